"""What a `Routes` is computed from."""

import itertools
import math
from collections.abc import Iterator
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from waycount._base.cached import cached
from waycount._base.errors import shown
from waycount._base.memory import require_memory
from waycount._routes.graph import Graph, ListedGraph
from waycount._routes.onward import ExactOnward, Onward, count_roughly

Route = TypeVar("Route")
Places = NDArray[np.int64]


class RouteStore(Generic[Route]):
    """A graph of routes, which gives their count and their order. Subclasses say what its places mean."""

    graph: Graph
    cost: float | None = None

    def route_of(self, places: Places) -> Route:
        raise NotImplementedError

    def has_a_route(self) -> bool:
        raise NotImplementedError

    def log_count(self) -> float:
        raise NotImplementedError

    def share(self, move: object) -> NDArray[np.float64]:
        raise NotImplementedError

    def sample(self, count: int, generator: np.random.Generator) -> list[Route]:
        raise NotImplementedError

    def central(self) -> Route:
        raise NotImplementedError

    def why_no_route(self) -> str:
        return "there is no route from the start to the goal"

    def require(self, extra: float, job: str, cheaper: str = "count and log_count need less") -> None:
        """Check the memory for a job, beside the table of scaled floats that all of them use."""
        require_memory(16 * self.graph.size + 32 * self.graph.reach + extra, job, cheaper)

    @cached
    def unweighted(self) -> Onward:
        self.require(0, "the table of routes")
        return Onward(self.graph, 0)

    @cached
    def ranks(self) -> ExactOnward:
        return self._exact(keep_all=True)

    def _exact(self, *, keep_all: bool) -> ExactOnward:
        exact = ExactOnward(self.unweighted, keep_all)
        if keep_all:
            self.require(exact.memory, "r[k]", "sample() and iteration need less")
        else:
            self.require(exact.memory, "count", "log_count needs less")
        exact.fill()
        return exact

    def count(self) -> int:
        return self._exact(keep_all=False).count if self.has_a_route() else 0

    def rough_count(self) -> tuple[float, int | None]:
        """Without the table: the log of the count, and the count itself if a double holds it."""
        value, exponent = count_roughly(self.graph)
        if value == 0:
            return -math.inf, 0
        log_count = math.log(value) + exponent * math.log(2)
        return log_count, round(math.ldexp(value, exponent)) if exponent < 53 else None

    def in_order(self) -> Iterator[Route]:
        return map(self.route_of, self.unweighted.in_order())


class FoundRoutes(RouteStore[Route]):
    """The routes that a search has listed. Each weighs `exp(-theta * its cost)`."""

    graph: ListedGraph

    def __init__(self, graph: ListedGraph, cost: float, theta: float = 0) -> None:
        self.graph, self.cost, self.theta = graph, cost, theta
        self.places = len(graph.places)

    def laid_out(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        """A new array of the shares, in the shape that the caller knows."""
        raise NotImplementedError

    def move_number(self, move: object) -> int:
        raise NotImplementedError

    @cached
    def onward(self) -> Onward:
        if self.theta == 0:
            return self.unweighted
        self.require(0, "the table of routes")
        return Onward(self.graph, self.theta)

    @cached
    def _visits(self) -> NDArray[np.float64]:
        self.require(16 * self.places, "share()")
        return self.onward.shares(self.places, -1)

    def log_count(self) -> float:
        log_count = self.onward.log_count
        return log_count - self.theta * self.cost if self.theta and self.cost and self.has_a_route() else log_count

    def has_a_route(self) -> bool:
        return self.graph.size > 0

    def share(self, move: object) -> NDArray[np.float64]:
        if move is None:
            return self.laid_out(self._visits)
        number = self.move_number(move)
        self.require(16 * self.places, "share()")
        return self.laid_out(self.onward.shares(self.places, number))

    def sample(self, count: int, generator: np.random.Generator) -> list[Route]:
        routes = [self.onward.sample(1, generator)[0]]
        self.require(count * (300 + 40 * len(routes[0])), f"a sample of {shown(count)} routes", "draw fewer at a time")
        places, ends = self.onward.sample(count - 1, generator)
        routes += [places[first:end] for first, end in itertools.pairwise([0, *ends.tolist()])]
        return list(map(self.route_of, routes))

    def central(self) -> Route:
        return self.route_of(self.central_places())

    def central_places(self) -> Places:
        places = self.onward.central(self._visits, False)
        if places is None:  # it came to a choice between shares too small for a double
            self.require(24 * self.places, "central()")
            places = self.onward.central(self.onward.scaled_shares(self.places), True)
        assert places is not None
        return places
