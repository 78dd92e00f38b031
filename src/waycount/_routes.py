"""Sets of routes, whether on a grid or on roads."""

import itertools
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from waycount._arguments import whole_number
from waycount._errors import shown
from waycount._kernels.exact import Exact
from waycount._kernels.graph import Graph
from waycount._kernels.onward import Onward
from waycount._memory import require_memory

Route = TypeVar("Route")
Value = TypeVar("Value")
Places = NDArray[np.int64]


class cached(Generic[Value]):
    """`functools.cached_property` without the lock that, in Python 3.11, all instances share."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    @overload
    def __get__(self, instance: None, owner: type) -> "cached[Value]": ...
    @overload
    def __get__(self, instance: object, owner: type) -> Value: ...
    def __get__(self, instance: object, owner: type) -> "Value | cached[Value]":
        if instance is None:
            return self
        value: Value = vars(instance).setdefault(self._compute.__name__, self._compute(instance))
        return value


class RouteSource(Generic[Route]):
    """A graph of routes, and what its places mean. Subclasses say the second part."""

    log_weights: NDArray[np.float64] | None = None
    cost: float | None = None

    def __init__(self, graph: Graph, places: int) -> None:
        self.graph, self.places = graph, places

    def route_of(self, places: Places) -> Route:
        raise NotImplementedError

    def laid_out(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        """A new array of the shares, in the shape that the caller knows."""
        return shares.copy()

    def require(self, extra: float, job: str, cheaper: str = "count and log_count need less") -> None:
        """Check the memory for a job, beside the table of scaled floats that all of them use."""
        require_memory(16 * self.graph.size + 32 * self.graph.reach + extra, job, cheaper)

    @cached
    def unweighted(self) -> Onward:
        self.require(0, "the table of routes")
        return Onward(self.graph, None)

    @cached
    def onward(self) -> Onward:
        if self.log_weights is None:
            return self.unweighted
        self.require(0, "the table of routes")
        return Onward(self.graph, self.log_weights)

    def exact(self, *, keep_all: bool) -> Exact:
        exact = Exact(self.unweighted, keep_all)
        job, cheaper = ("r[k]", "sample() and iteration need less") if keep_all else ("count", "log_count needs less")
        self.require(exact.memory, job, cheaper)
        exact.fill()
        return exact

    def count(self) -> int:
        return self.exact(keep_all=False).count if self.graph.size else 0

    def log_count(self, *, weighted: bool) -> float:
        return (self.onward if weighted else self.unweighted).log_count


class Routes(Generic[Route]):
    """A set of routes, from `routes` or `shortest`. Each part is computed when it is first asked for.

    A grid route is an integer array of shape `(cells, 2)`, start and goal included. `r[k]` is the k-th
    route, in lexicographic order of moves as the rules list them, and iteration gives them all, lazily.
    """

    __module__ = "waycount"

    def __init__(self, source: RouteSource[Route], /) -> None:
        if not isinstance(source, RouteSource):
            raise TypeError("Routes come from routes(), shortest() and a RoadNetwork's queries")
        self._source = source

    @property
    def count(self) -> int:
        """The exact number of routes."""
        return self._count

    @property
    def log_count(self) -> float:
        """The natural log of the count, weighted under `log_weights`; -inf with no route."""
        return self._log_count

    @property
    def cost(self) -> float:
        """The least cost, or inf with no route. Only `shortest` gives one."""
        if self._source.cost is None:
            raise AttributeError("these routes have no cost; shortest() finds the cheapest ones")
        return self._source.cost

    def __bool__(self) -> bool:
        return self._log_count > -math.inf

    def share(self) -> NDArray[np.float64]:
        """The mean number of visits that a route pays each cell, or each edge of a road network."""
        return self._source.laid_out(self._shares)

    def sample(self, n: int, *, rng: Any = None) -> list[Route]:
        """Draw `n` routes with replacement, uniformly or by weight. `rng` is as `default_rng` takes it."""
        if (n := whole_number(n, "n")) < 0:
            raise ValueError(f"n must be 0 or more, not {shown(n)}")
        generator = np.random.default_rng(rng)
        self._require_a_route("sample")
        if n == 0:
            return []
        onward = self._source.onward
        routes = [onward.sample(1, generator)[0]]
        self._source.require(n * (300 + 40 * len(routes[0])), f"a sample of {shown(n)} routes", "draw fewer at a time")
        places, ends = onward.sample(n - 1, generator)
        bounds = [0, *ends.tolist()]
        routes += [places[first:end] for first, end in itertools.pairwise(bounds)]
        return [self._source.route_of(route) for route in routes]

    def central(self) -> Route:
        """The route whose every step goes where the share is largest. On a tie, the earlier move wins."""
        self._require_a_route("central")
        source = self._source
        places = source.onward.central(self._shares, False)
        if places is None:  # it came to a choice between shares too small for a double
            source.require(24 * source.places, "central()")
            places = source.onward.central(source.onward.scaled_shares(source.places), True)
        assert places is not None
        return source.route_of(places)

    def __getitem__(self, k: int) -> Route:
        if not hasattr(k, "__index__"):
            raise TypeError(f"a route's index must be an integer, not {shown(k)}; for a range, use itertools.islice")
        rank = operator.index(k)
        if not -self.count <= rank < self.count:
            raise IndexError(f"route {shown(rank)} is out of range: the count is {shown(self.count)}")
        return self._source.route_of(self._ranks.route(rank % self.count))

    def __iter__(self) -> Iterator[Route]:
        return map(self._source.route_of, self._source.onward.in_order()) if self else iter(())

    def __repr__(self) -> str:
        digits = self._source.log_count(weighted=False) / math.log(10)
        if digits < 15:
            size = f"{self.count:,} route" + "s" * (self.count != 1)
        else:
            leading, _, extra = f"{10 ** (digits % 1):.2e}".partition("e")
            size = f"about {leading}e+{int(digits) + int(extra)} routes"
        return f"<{type(self).__name__}: {size}{self._details()}>"

    def _details(self) -> str:
        return "" if self._source.cost is None else f", cost {self._source.cost:.10g}"

    def _require_a_route(self, method: str) -> None:
        if not self:
            raise ValueError(f"{method}() needs a route, and there is no route from the start to the goal")

    @cached
    def _count(self) -> int:
        return self._source.count()

    @cached
    def _log_count(self) -> float:
        return self._source.log_count(weighted=True)

    @cached
    def _shares(self) -> NDArray[np.float64]:
        source = self._source
        source.require(16 * source.places, "share()")
        return source.onward.shares(source.places)

    @cached
    def _ranks(self) -> Exact:
        return self._source.exact(keep_all=True)
