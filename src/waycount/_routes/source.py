"""What a `Routes` is computed from."""

import math
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from waycount._base.cached import cached
from waycount._base.memory import require_memory
from waycount._routes.exact import Exact
from waycount._routes.graph import Graph
from waycount._routes.onward import Onward, count_roughly

Route = TypeVar("Route")
Places = NDArray[np.int64]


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

    def has_a_route(self) -> bool:
        return self.graph.size > 0

    def rough_count(self) -> tuple[float, int | None]:
        """Without the table: the log of the count, and the count itself if a double holds it."""
        value, exponent = count_roughly(self.graph)
        if value == 0:
            return -math.inf, 0
        return math.log(value) + exponent * math.log(2), round(math.ldexp(value, exponent)) if exponent < 53 else None
