"""Sets of routes on roads."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.cached import cached
from waycount._base.errors import shown
from waycount._roads.saving import Contents
from waycount._roads.street_data import Geography, Streets, require_geography
from waycount._roads.ticks import in_ticks, ticks_per_unit
from waycount._routes.graph import ListedGraph
from waycount._routes.route_set import Routes
from waycount._routes.source import Places, RouteSource


class _RouteFields(NamedTuple):
    nodes: NDArray[np.int64]
    edges: NDArray[np.int64]
    distance: float
    time: float


class RoadRoute(_RouteFields):
    """One route: its junction ids `nodes`, its indices `edges`, its `distance` in metres and its `time` in seconds.

    It unpacks as a tuple of those four, and compares by their values. The time includes the turns.
    """

    __module__ = "waycount"
    _map: tuple[Streets, Geography | None] | None = None

    @cached
    def coordinates(self) -> NDArray[np.float64]:
        """Rows of latitude and longitude along its whole shape."""
        geography = require_geography(self._map and self._map[1], "coordinates")
        assert self._map is not None
        if not len(self.edges):
            return geography.junction_points[self._map[0].junctions.searchsorted(self.nodes)]
        shapes = [geography.shape_of(edge) for edge in self.edges]
        repeats = [False] + [(before[-1] == after[0]).all() for before, after in itertools.pairwise(shapes)]
        return np.concatenate([shape[int(repeat) :] for shape, repeat in zip(shapes, repeats)])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, tuple):
            return NotImplemented
        fields: tuple[Any, ...] = self
        return len(fields) == len(other) and all(map(np.array_equal, fields, other))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((tuple(np.asarray(self.edges).tolist()), self.time))

    def __getstate__(self) -> dict[str, Any] | None:
        """The coordinates go along, and the network doesn't."""
        known = "coordinates" in vars(self) or (self._map and self._map[1])
        return {"coordinates": self.coordinates} if known else None


class Trip(NamedTuple):
    origin: int  # junction ids
    destination: int


class RoadSource(RouteSource[RoadRoute]):
    """Routes whose places are edges. Origins and destinations are indices into the junctions."""

    graph: ListedGraph
    cost: float

    def __init__(
        self, graph: ListedGraph, contents: Contents, origins: Places, destinations: Places, cost: float, theta: float
    ) -> None:
        super().__init__(graph, len(graph.places), cost, theta)
        self.streets, self.turns, self.geography = contents[:3]
        self._ends = origins, destinations

    @cached
    def trip(self) -> Trip:
        """Of a field's several places, the one that the central route takes; or else any."""
        if max(map(len, self._ends)) > 1 and self.has_a_route():
            return Trip(*self.central().nodes[[0, -1]].tolist())
        return Trip(*self.streets.junctions[np.concatenate(self._ends)[[0, -1]]].tolist())

    @cached
    def distance(self) -> float:
        return self.graph.least_sum(self.streets.lengths[self.graph.places])

    def route_of(self, places: Places) -> RoadRoute:
        streets, edges = self.streets, self.graph.places[places]
        time = int(self.turns.edge_times[edges].sum())
        if streets.turn_times:
            turns = itertools.pairwise(edges.tolist())
            time += int(in_ticks([streets.turn_times.get(turn, 0) for turn in turns], self.turns.decimals).sum())
        # A route without edges lies at the one junction that is among both ends.
        first = streets.tails[edges[:1]] if len(edges) else streets.junctions[min(self._ends, key=len)]
        nodes = np.concatenate([first, streets.heads[edges]])
        route = RoadRoute(nodes, edges, float(streets.lengths[edges].sum()), time / ticks_per_unit(self.turns.decimals))
        route._map = streets, self.geography
        return route

    def laid_out(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        laid_out = np.zeros(len(self.streets.tails))
        laid_out[self.graph.places] = shares
        return laid_out

    def move_number(self, move: object) -> int:
        raise ValueError(f"move is {shown(move)}; expected None, since roads have no named moves")


class RoadRoutes(Routes[RoadRoute]):
    """Routes on a road network. `share()` is per edge, and each route is a `RoadRoute`."""

    __module__ = "waycount"
    _source: RoadSource

    @property
    def time(self) -> float:
        """The least time, in seconds; inf with no route. `cost` is the same."""
        return self._source.cost

    @property
    def distance(self) -> float:
        """The length in metres of the shortest among the fastest routes; inf with no route."""
        return self._source.distance

    @property
    def mean_time(self) -> float:
        """The mean time over all the routes, weighted under `theta`, in seconds; inf with no route."""
        return self.time + self._source.onward.mean_excess() if self else math.inf

    def _details(self) -> str:
        return f", {self.time:.1f} s, {self.distance:.0f} m" if self else ""


def road_source_of(routes: RoadRoutes) -> RoadSource:
    return routes._source
