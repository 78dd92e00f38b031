"""Sets of routes on roads."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._roads.street_data import Geography, Streets, milliseconds
from waycount._roads.turn_graph import TurnGraph
from waycount._routes.graph import Graph
from waycount._routes.route_set import Routes
from waycount._routes.source import Places, RouteSource


class RoadRoute(NamedTuple):
    """One route: its junction ids, its edge indices, metres, and seconds with the turns included."""

    nodes: NDArray[np.int64]
    edges: NDArray[np.int64]
    distance: float
    time: float


class Trip(NamedTuple):
    origin: int  # junction ids
    destination: int
    time: float
    distance: float


class RoadSource(RouteSource[RoadRoute]):
    """Routes whose places are edges."""

    def __init__(
        self, graph: Graph, streets: Streets, turns: TurnGraph, geography: Geography | None, trip: Trip
    ) -> None:
        super().__init__(graph, len(streets.tails))
        self.streets, self.turns, self.geography, self.trip = streets, turns, geography, trip

    def route_of(self, places: Places) -> RoadRoute:
        streets, time = self.streets, int(self.turns.edge_times[places].sum())
        if streets.turn_times:
            time += int(
                milliseconds([streets.turn_times.get(turn, 0) for turn in itertools.pairwise(places.tolist())]).sum()
            )
        nodes = np.concatenate([[self.trip.origin], streets.heads[places]])
        return RoadRoute(nodes, places.copy(), float(streets.lengths[places].sum()), time / 1000)


class RoadRoutes(Routes[RoadRoute]):
    """Routes on a road network. `share()` is per edge, and a route has `nodes`, `edges`, `distance` and `time`."""

    __module__ = "waycount"
    _source: RoadSource

    @property
    def time(self) -> float:
        """The least time, in seconds; inf with no route."""
        return self._source.trip.time

    @property
    def distance(self) -> float:
        """The length in metres of the shortest among the fastest routes; inf with no route."""
        return self._source.trip.distance

    @property
    def mean_time(self) -> float:
        """The mean time over all the routes, in seconds; inf with no route."""
        return self._source.onward.mean_cost() / 1000 if self else math.inf

    def _details(self) -> str:
        return f", {self.time:.1f} s, {self.distance:.0f} m" if self else ""


def road_source_of(routes: RoadRoutes) -> RoadSource:
    return routes._source
