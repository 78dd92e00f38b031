"""Sets of routes on roads."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.cached import cached
from waycount._base.errors import shown
from waycount._roads.contents import Contents
from waycount._roads.shapes import part_of
from waycount._roads.stops.stops import Pieces, Stops, on_edges, pieces_of
from waycount._roads.street_data import Geography, Streets, require_geography
from waycount._roads.ticks import in_ticks, ticks_per_unit
from waycount._routes.graph import ListedGraph
from waycount._routes.route_set import Routes
from waycount._routes.store import FoundRoutes, Places


class _RouteFields(NamedTuple):
    nodes: NDArray[np.int64]
    edges: NDArray[np.int64]
    distance: float
    time: float


class RoadRoute(_RouteFields):
    """One route: its junction ids `nodes`, its indices `edges`, its `distance` in metres and its `time` in seconds.

    It unpacks as a tuple of those four, and compares by their values. The time includes the turns. From or to a
    spot, it has the junctions that it passes, and the edges of which it drives any part.
    """

    __module__ = "waycount"
    _map: tuple[Streets, Geography | None] | None = None
    _spans: list[tuple[float, float]] | None = None  # the fractions of each edge between which it runs

    @cached
    def coordinates(self) -> NDArray[np.float64]:
        """Rows of latitude and longitude along its whole shape."""
        geography = require_geography(self._map and self._map[1], "coordinates")
        assert self._map is not None
        if not len(self.edges):
            return geography.junction_points[self._map[0].junctions.searchsorted(self.nodes)]
        spans = [(0.0, 1.0)] * len(self.edges) if self._spans is None else self._spans
        shapes = [part_of(geography.shape_of(edge), *span) for edge, span in zip(self.edges, spans)]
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
    origin: int  # sites
    destination: int


def points_of(sites: Places, geography: Geography, stops: Stops | None) -> NDArray[np.float64]:
    junctions = len(geography.junction_points)
    points = geography.junction_points.take(sites, 0, mode="clip")
    if stops:
        rows = stops.rows[sites[sites >= junctions] - junctions]
        points[sites >= junctions] = np.stack([rows["lat"], rows["lon"]], 1)
    return points


class FoundOnRoads(FoundRoutes[RoadRoute]):
    """Routes whose places are edges, and the pieces of stops. Origins and destinations are sites."""

    cost: float

    def __init__(
        self,
        graph: ListedGraph,
        contents: Contents,
        stops: Stops | None,
        origins: Places,
        destinations: Places,
        cost: float,
        theta: float,
    ) -> None:
        super().__init__(graph, cost, theta)
        self.streets, self.turns, self.geography = contents[:3]
        self.stops = stops
        self._ends = (origins, destinations)

    @cached
    def pieces(self) -> Pieces:
        return pieces_of(self.graph.places, self.turns, self.stops)

    @cached
    def trip(self) -> Trip:
        """Of a field's several places, the one that the central route takes; or else any."""
        if max(map(len, self._ends)) > 1 and self.has_a_route():
            return self._trip_of(self.central_places())
        return Trip(*np.concatenate(self._ends)[[0, -1]].tolist())

    def _trip_of(self, places: Places) -> Trip:
        if not len(places):  # it lies at the one site that is among both ends
            return Trip(*min(self._ends, key=len)[[0, 0]].tolist())
        edge_count, junctions = len(self.streets.tails), len(self.streets.junctions)
        ends = [self.turns.tails[self.pieces.edges[places[0]]], self.turns.heads[self.pieces.edges[places[-1]]]]
        for end, is_inside in enumerate([self.pieces.begins[places[0]] > 0, self.pieces.ends[places[-1]] < 1]):
            if self.stops and is_inside:
                side = (self.graph.places[places[-end]] - edge_count) % len(self.stops.edges)
                ends[end] = junctions + self.stops.owners[side]
        return Trip(*map(int, ends))

    @cached
    def distance(self) -> float:
        edges, begins, ends, _ = self.pieces
        return self.graph.least_sum(self.streets.lengths[edges] * (ends - begins))

    def route_of(self, places: Places) -> RoadRoute:
        streets = self.streets
        edges, begins, ends, ticks = self.pieces.at(places)
        time = max(int(ticks.sum()), len(edges) > 0)
        distance = float((streets.lengths[edges] * (ends - begins)).sum())
        if len(edges) and ends[0] == 0:  # a skip, and the piece that reaches the destination
            edges, ends = edges[1:], ends[1:]
        if streets.turn_times:
            turns = itertools.pairwise(edges.tolist())
            time += int(in_ticks([streets.turn_times.get(turn, 0) for turn in turns], self.turns.decimals).sum())
        origin = np.array(self._trip_of(places)[:1])
        nodes = np.append(streets.junctions[origin[origin < len(streets.junctions)]], streets.heads[edges[ends == 1]])
        route = RoadRoute(nodes, edges, distance, time / ticks_per_unit(self.turns.decimals))
        route._map = streets, self.geography
        if self.stops:
            route._spans = list(zip(begins.tolist(), ends.tolist()))
            if self.geography and not len(edges):
                vars(route)["coordinates"] = points_of(origin, self.geography, self.stops)
        return route

    def laid_out(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        return on_edges(shares, self.pieces, len(self.streets.tails))

    def used_stretches(self) -> list[tuple[int, float, float, float]]:
        """Each one's edge, the fractions of it at which it begins and ends, and the share of routes that drive it."""
        shares = self.share(None)
        edges, begins, ends, _ = self.pieces
        cut = np.unique(edges[((begins != 0) | (ends != 1)) & (edges >= 0)])
        found = [(edge, 0.0, 1.0, float(shares[edge])) for edge in np.setdiff1d(np.flatnonzero(shares), cut).tolist()]
        for edge in cut.tolist():
            on = edges == edge
            for begin, end in itertools.pairwise(np.union1d(begins[on], ends[on]).tolist()):
                amounts = self._visits[on] * ((begins[on] <= begin).astype(int) - (ends[on] <= begin))
                if amounts.sum() > 1e-12 * abs(amounts).sum():  # a skip cancels a piece, but for rounding
                    found.append((edge, begin, end, float(amounts.sum())))
        return sorted(found)

    def move_number(self, move: object) -> int:
        raise ValueError(f"move is {shown(move)}; expected None, since roads have no named moves")


class RoadRoutes(Routes[RoadRoute]):
    """Routes on a road network. `share()` is per edge, and each route is a `RoadRoute`."""

    __module__ = "waycount"
    _store: FoundOnRoads

    @property
    def time(self) -> float:
        """The least time, in seconds; inf with no route. `cost` is the same."""
        return self._store.cost

    @property
    def distance(self) -> float:
        """The length in metres of the shortest among the fastest routes; inf with no route."""
        return self._store.distance

    @property
    def mean_time(self) -> float:
        """The mean time over all the routes, weighted under `theta`, in seconds; inf with no route."""
        return self.time + self._store.onward.mean_excess() if self else math.inf

    def _details(self) -> str:
        return f", {self.time:.1f} s, {self.distance:.0f} m" if self else ""


def road_store_of(routes: RoadRoutes) -> FoundOnRoads:
    return routes._store
