"""The road network as its users see it."""

import math
import os
from collections.abc import Iterable, Mapping
from typing import Any, Self, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from waycount._base.errors import shown
from waycount._base.progress import Progress, reporting
from waycount._places.door import is_index, read_lists
from waycount._places.lists import Form
from waycount._roads.areas import road_areas
from waycount._roads.contents import Contents
from waycount._roads.edge_labels import require_edge_order
from waycount._roads.frames import edge_frame, junction_frame
from waycount._roads.from_networkx import read_graph
from waycount._roads.hierarchy.preparing import build_hierarchy
from waycount._roads.hierarchy.retiming import plan_for, retimed
from waycount._roads.isochrones import isochrone_frame
from waycount._roads.nearby import nearby_on_roads
from waycount._roads.osm.importing import read_osm
from waycount._roads.osm.profiles import profile_named
from waycount._roads.paths import road_paths
from waycount._roads.router import RoadRouter
from waycount._roads.routes import RoadRoutes
from waycount._roads.snapping.given_points import GivenPoints
from waycount._roads.snapping.lines import Lines
from waycount._roads.snapping.spots import Spots
from waycount._roads.storage import old_pickles, restoring, saving
from waycount._roads.street_data import checked_streets, checked_times
from waycount._roads.turn_graph import timed, turn_graph
from waycount._routes import trips
from waycount._routes.groups import located_singly
from waycount._routes.nearby import Nearby
from waycount._routes.results import Field, Flows
from waycount._routes.router import Job
from waycount._walks.walks import Walks, walks_on

Places = Any  # junction ids, spots, shapes, a table, or the path of a file
Banned = Iterable[Iterable[int]]
TurnTimes = Mapping[tuple[int, int], float] | None


class RoadNetwork:
    """One-way edges between junctions, with turn bans. Many threads may query one network.

    Places are junction ids or `Spots`; or shapes, a table of junctions or of `lat` and `lon`, or the path of either.

    Args:
        tails, heads: edge `i` runs from junction `tails[i]` to `heads[i]`; ids are any signed 64-bit integers.
        lengths, times: metres and seconds, or other units. Times are rounded to ticks; inf closes the edge.
        banned: sequences of two or more edge indices that may not be driven in a row.
        turn_times: a pair of edges -> the seconds that the turn between them adds.
        u_turns: whether U-turns are allowed everywhere, or only where every edge leaving is one.
        no_through: junctions at which a route may start or end, but which it may not pass.
    """

    __module__ = "waycount"
    _router: RoadRouter

    def __init__(
        self,
        tails: ArrayLike,
        heads: ArrayLike,
        lengths: ArrayLike,
        times: ArrayLike,
        *,
        banned: Banned = (),
        turn_times: TurnTimes = None,
        u_turns: bool = False,
        no_through: Iterable[int] = (),
    ) -> None:
        streets = checked_streets(tails, heads, lengths, times, banned, turn_times, u_turns, no_through)
        self._adopt(Contents(streets, turn_graph(streets)))

    def __getstate__(self) -> bytes:
        return saving.to_bytes(self._contents)

    def __setstate__(self, state: bytes | tuple[Any, ...]) -> None:
        if isinstance(state, bytes):
            self._adopt(restoring.from_bytes(state, "the pickled network"))
        else:
            self._adopt(old_pickles.contents_of(state))

    @property
    def _contents(self) -> Contents:
        return self._router.contents

    def _adopt(self, contents: Contents, lines: Lines | None = None) -> None:
        for array in contents.streets[:4]:
            array.flags.writeable = False
        router = RoadRouter(contents, lines)
        if "_router" in vars(self):
            router.shared_index = self._router.shared_index
        # One attribute, so that a query during `prepare` gets searches that fit its contents.
        self._router = router

    @classmethod
    def _of(cls, contents: Contents, lines: Lines | None = None) -> Self:
        network = cls.__new__(cls)
        network._adopt(contents, lines)
        return network

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        *,
        length: str = "length",
        time: str = "travel_time",
        banned: Banned = (),
        turn_times: TurnTimes = None,
        u_turns: bool = False,
        no_through: Iterable[int] = (),
    ) -> Self:
        """Build a network from a directed graph with integer nodes. Edge `i` is the i-th of `graph.edges`."""
        streets, geography = read_graph(graph, length, time, banned, turn_times, u_turns, no_through)
        return cls._of(Contents(streets, turn_graph(streets), geography))

    @classmethod
    def from_osm(cls, path: str | os.PathLike[str], *, profile: str = "car", progress: Progress = None) -> Self:
        """Import an OpenStreetMap PBF or XML file, for the `profile` "car", "bike" or "foot"."""
        chosen = profile_named(profile)
        with reporting(progress) as report:
            streets, geography, skipped = read_osm(path, chosen, report)
            return cls._of(Contents(streets, turn_graph(streets), geography, skipped))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote."""
        return cls._of(restoring.load(path))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the network, and its precomputation if any. A failure leaves an existing file as it was."""
        saving.save(self._contents, path)

    @property
    def tails(self) -> NDArray[np.int64]:
        """The junction at which each edge begins."""
        return self._contents.streets.tails

    @property
    def heads(self) -> NDArray[np.int64]:
        """The junction at which each edge ends."""
        return self._contents.streets.heads

    @property
    def lengths(self) -> NDArray[np.float64]:
        """Each edge's metres."""
        return self._contents.streets.lengths

    @property
    def times(self) -> NDArray[np.float64]:
        """Each edge's seconds, as given; inf if it is closed."""
        return self._contents.streets.times

    @property
    def junctions(self) -> NDArray[np.int64]:
        """The ids, sorted. A `Field` has its values in this order."""
        return self._contents.streets.junctions

    @property
    def report(self) -> dict[str, int]:
        """How many things `from_osm` skipped or closed, by reason."""
        return dict(self._contents.report or {})

    def prepare(self) -> Self:
        """Precompute, in place, what makes queries fast. Answers stay the same. Returns the network."""
        contents = self._contents
        if contents.hierarchy is None:
            self._adopt(contents._replace(hierarchy=build_hierarchy(contents.turns)), self._router.lines)
        return self

    def fastest(self, origin: Places, destination: Places) -> RoadRoutes:
        """Return all the routes tied for the least time."""
        return self._trip(origin, destination, None)

    def efficient_routes(self, origin: Places, destination: Places, *, theta: float = 0) -> RoadRoutes:
        """Return the routes whose every edge lowers the least time still needed; each weighs `exp(-theta * time)`."""
        return self._trip(origin, destination, trips.checked_theta(theta))

    def field(self, places: Places, *, outward: bool = False, limit: float = math.inf) -> Field:
        """Return the least time from every junction to any of `places`, or with `outward` from any, up to `limit`."""
        return trips.field(self._router, places, outward, limit)

    def matrix(
        self,
        origins: Places,
        destinations: Places | None = None,
        *,
        along: ArrayLike | None = None,
        threads: int = 1,
        progress: Progress = None,
    ) -> NDArray[np.float64]:
        """Return the least seconds from each origin to each destination, or inf. None means the origins again.

        With `along`, a value for each edge, return its mean sum over each trip's fastest routes instead, or NaN.
        """
        return trips.matrix(self._router, origins, destinations, along, threads, progress, self._router_for)

    def flows(
        self,
        origins: Places,
        destinations: Places | None = None,
        demand: Any = None,
        *,
        nearest: bool = False,
        theta: float | None = None,
        threads: int = 1,
        progress: Progress = None,
    ) -> Flows:
        """Return the load on each edge. The arguments are as for `GridMap.flows`."""
        return trips.flows(
            self._router, origins, destinations, demand, nearest, theta, threads, progress, self._router_for
        )

    def nearby(
        self,
        origins: Places,
        destinations: Places | None = None,
        *,
        limit: float = math.inf,
        k: int | None = None,
        threads: int = 1,
        progress: Progress = None,
    ) -> Nearby:
        """Return the entries of `matrix` up to `limit`, and of those the `k` cheapest for each origin.

        The matrix is never held: time and memory follow what is found.
        """
        return nearby_on_roads(self._router, origins, destinations, limit, k, threads, progress, self._router_for)

    def paths(
        self,
        origins: Places,
        destinations: Places | None = None,
        *,
        pairs: Any = None,
        nearest: bool = False,
        threads: int = 1,
        progress: Progress = None,
    ) -> Any:
        """Return a GeoDataFrame with a row for each trip: `origin`, `destination`, `cost`, `length` and its line.

        The trips are `pairs`, rows of two indices; or with `nearest`, each origin's to its nearest destination; or
        else all, row by row. The line is the `central()` one of the cheapest routes, and its length is in metres.
        """
        return road_paths(self._router, origins, destinations, pairs, nearest, threads, progress, self._router_for)

    def service_areas(
        self, places: Places, limits: ArrayLike, *, outward: bool = True, each: bool = False, reach: float = 100
    ) -> Any:
        """Return a GeoDataFrame with a polygon for each `limit`, or with `each` for each `place` and limit.

        It is the land within `reach` metres of the road that is reached in so many seconds, to a tenth of `reach`.
        """
        return road_areas(self._router, places, limits, outward, each, reach)

    def walks(self, theta: float, *, prior: str | None = "uniform", log_weights: ArrayLike | None = None) -> Walks:
        """Return all the walks, as `GridMap.walks` does. `theta` is per second, and `log_weights` are for each edge.

        The `prior` is "uniform" or None.
        """
        return walks_on(self, self._router, theta, prior, log_weights, ("uniform",))

    def _router_for(self, router: RoadRouter, job: Job) -> RoadRouter:
        """Prepare where that pays, and leave the hierarchy aside where its sweeps would not fit the memory limit."""
        contents = router.contents
        if not router.has_room_to_sweep(job):
            if contents.hierarchy is None:
                return router
            return RoadRouter(contents._replace(hierarchy=None), router.lines).with_stops(router.stops)
        if contents.hierarchy is not None or not job.searches:
            return router
        coming = router.coming_visits(job)
        if not router.effort.pays(contents.turns, coming):
            return router
        if self._contents.hierarchy is None:
            hierarchy = router.effort.hierarchy(contents.turns, coming)
            if hierarchy is not None:
                self._adopt(contents._replace(hierarchy=hierarchy), router.lines)
        return self._router.with_stops(router.stops)

    def with_times(self, times: ArrayLike) -> Self:
        """Return a network that differs only in each edge's seconds; inf closes one. It is prepared if this one is."""
        require_edge_order(times, "times", self.tails, self.heads)
        contents = self._contents
        seconds = checked_times(times)
        if len(seconds) != len(contents.streets.tails):
            raise ValueError(
                f"times has {len(seconds)} items; expected one for each of {len(contents.streets.tails)} edges"
            )
        turns = timed(contents.turns, seconds)
        hierarchy = contents.hierarchy
        effort = self._router.effort
        if hierarchy is None:
            hierarchy = effort.known_hierarchy(turns)
        else:
            plan = hierarchy.plan
            if plan is None:
                plan = plan_for(turns, hierarchy)
                self._adopt(contents._replace(hierarchy=hierarchy._replace(links=None, plan=plan)), self._router.lines)
            hierarchy = retimed(turns, plan)
        changed = self._of(
            contents._replace(streets=contents.streets._replace(times=seconds), turns=turns, hierarchy=hierarchy),
            self._router.lines,
        )
        changed._router.effort = effort
        changed._router.shared_index = self._router.shared_index
        return changed

    @overload
    def nearest(self, *, lat: float, lon: float, within: float = 1000) -> int: ...
    @overload
    def nearest(self, *, lat: ArrayLike, lon: ArrayLike, within: float = 1000) -> NDArray[np.int64]: ...
    def nearest(self, *, lat: ArrayLike, lon: ArrayLike, within: float = 1000) -> int | NDArray[np.int64]:
        """Return the id of the nearest junction that can be both reached and left; for arrays, an array of them.

        A point over `within` metres from every road is refused, as by `snap`. Closures make no difference.
        """
        found = self._router.index().nearest(lat, lon, within)
        return found if found.ndim else int(found)

    def snap(
        self, points: Any = None, *, lat: ArrayLike | None = None, lon: ArrayLike | None = None, within: float = 1000
    ) -> Spots:
        """Return the nearest point on an open road that can be reached and left, and is no motorway, ferry or tunnel.

        Give `lat` and `lon`, as numbers or arrays; or `points`, as geometries, a table or a path. A bridge counts as
        30 m further away than it is. A point over `within` metres from every such road is refused.
        """
        router = self._router
        if (lat is None, lon is None) != (points is not None,) * 2:
            raise TypeError("snap() takes points, or else both lat and lon")
        if points is None:
            return Spots(router.index().snap(GivenPoints(lat, lon), within, router.is_open), router.fingerprint)
        accepted = router.accepted._replace(tables=(Form.DEGREES,), unheaded=(Form.DEGREES,))
        listed, *others = read_lists(points, "points", accepted)
        if others or listed.form not in (Form.DEGREES, Form.SHAPES):
            raise TypeError(
                f"points must be geometries, a table with the headings 'lat' and 'lon', or a path, not {shown(points)};"
                " bare numbers could be in either order, so pass them as lat= and lon="
            )
        return router.snapped(listed._replace(within=within))

    def isochrone(self, places: Places, limit: float, *, outward: bool = True) -> Any:
        """Return a GeoDataFrame of the road within `limit` seconds from `places`, or without `outward` to them.

        Each row is a stretch: its shape, its `edge`, the fractions `begin` and `end` of that edge, and its `length`.
        """
        return isochrone_frame(self._router, places, limit, outward)

    def to_geodataframe(self, **columns: ArrayLike) -> Any:
        """Return a GeoDataFrame with a row for each edge: shape, tail, head, length, time, osm_ways and `columns`.

        It also has `highway` and `name` where the network knows them, unless `columns` has its own.
        """
        return edge_frame(self._contents.streets, self._contents.geography, columns)

    def to_points(self, **columns: ArrayLike) -> Any:
        """Return a GeoDataFrame with a row for each of `junctions`: its point, `junction` and `columns`."""
        return junction_frame(self._contents.streets, self._contents.geography, columns)

    def __repr__(self) -> str:
        streets, _, _, _, hierarchy = self._contents
        sizes = f"{len(streets.junctions):,} junctions, {len(streets.tails):,} edges, {len(streets.banned):,} bans"
        if hierarchy is None:
            return f"<RoadNetwork: {sizes}>"
        return f"<RoadNetwork: {sizes}, prepared>"

    def _trip(self, origin: Places, destination: Places, theta: float | None) -> RoadRoutes:
        if is_index(origin) and is_index(destination):
            roads = self._router
            found: RoadRoutes = roads.trip(
                roads.site_of(origin, "origin"), roads.site_of(destination, "destination"), theta
            )
            return found
        router, (starts, goals) = located_singly(self._router, origin=origin, destination=destination)
        return cast(RoadRouter, router).trip_between(starts.sites, goals.sites, theta)


def contents_of(network: RoadNetwork) -> Contents:
    """For the pictures and the command line, which show more than a network makes public."""
    return network._contents
