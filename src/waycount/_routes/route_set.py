"""Sets of routes, whether on a grid or on roads."""

import math
import operator
from collections.abc import Iterator
from typing import Any, Generic, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import whole_number
from waycount._base.cached import cached
from waycount._base.errors import shown
from waycount._routes.store import Route, RouteStore


class Routes(Generic[Route]):
    """A set of routes, from `routes`, `shortest` or a map's queries. Each part is computed when it is first asked for.

    A grid route is an integer array of shape `(cells, 2)`, start and goal included. `r[k]` is the k-th
    route, in lexicographic order of moves as the rules list them, and iteration gives them all, lazily.
    """

    __module__ = "waycount"

    def __init__(self, store: RouteStore[Route], /) -> None:
        if not isinstance(store, RouteStore):
            raise TypeError("Routes come from routes(), shortest() and a RoadNetwork's queries")
        self._store = store

    @property
    def count(self) -> int:
        """The exact number of routes."""
        return self._count

    @property
    def log_count(self) -> float:
        """The natural log of the count, weighted under `log_weights` or `theta`; -inf with no route."""
        return self._log_count

    @property
    def cost(self) -> float:
        """The least cost, or inf with no route. Those from `routes` have none."""
        if self._store.cost is None:
            raise AttributeError("these routes have no cost; shortest() finds the cheapest ones")
        return self._store.cost

    def __bool__(self) -> bool:
        return self._store.has_a_route()

    def share(self, move: str | None = None) -> NDArray[np.float64]:
        """The mean number of visits that a route pays each cell, or each edge of a road network.

        With the name of a `move`, on a grid, only the landings by that move count.
        """
        return self._store.share(move)

    def sample(self, n: int, *, rng: Any = None) -> list[Route]:
        """Draw `n` routes with replacement, uniformly or by weight. `rng` is as `default_rng` takes it."""
        n = whole_number(n, "n")
        if n < 0:
            raise ValueError(f"n must be 0 or more, not {shown(n)}")
        generator = np.random.default_rng(rng)
        self._require_a_route("sample")
        return self._store.sample(n, generator) if n else []

    def central(self) -> Route:
        """The route whose every step goes where the share is largest. On a tie, the earlier move wins."""
        self._require_a_route("central")
        return self._store.central()

    def __getitem__(self, k: int) -> Route:
        if not hasattr(k, "__index__"):
            raise TypeError(f"a route's index must be an integer, not {shown(k)}; for a range, use itertools.islice")
        rank = operator.index(k)
        if not -self.count <= rank < self.count:
            raise IndexError(f"route {shown(rank)} is out of range: the count is {shown(self.count)}")
        return self._store.route_of(self._store.ranks.route(rank % self.count))

    def __iter__(self) -> Iterator[Route]:
        return self._store.in_order() if self else iter(())

    def __repr__(self) -> str:
        log_count, count = self._rough_count
        digits = log_count / math.log(10)
        if digits < 15:
            size = "1 route" if count == 1 else f"{count:,} routes"
        else:
            leading, _, extra = f"{10 ** (digits % 1):.2e}".partition("e")
            size = f"about {leading}e+{int(digits) + int(extra)} routes"
        return f"<{type(self).__name__}: {size}{self._details()}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"{type(self).__name__} can't be pickled; send what you need of them, such as count, share() or sample(),"
            " or send the map and the rules, and find the routes there"
        )

    def __copy__(self) -> Self:
        return self

    def _details(self) -> str:
        return "" if self._store.cost is None else f", cost {self._store.cost:.10g}"

    def _require_a_route(self, method: str) -> None:
        if not self:
            raise ValueError(f"{method}() needs a route, and {self._store.why_no_route()}")

    @cached
    def _rough_count(self) -> tuple[float, int | None]:
        return self._store.rough_count()

    @cached
    def _count(self) -> int:
        return self._store.count()

    @cached
    def _log_count(self) -> float:
        return self._store.log_count()


def store_of(routes: Routes[Route]) -> RouteStore[Route]:
    """For the pictures and the command line, which show more than a `Routes` makes public."""
    return routes._store
