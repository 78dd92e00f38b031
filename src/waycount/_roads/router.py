"""The router that a network holds, and the one that it makes for a query with spots."""

import math
from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from waycount._base.cached import cached
from waycount._places.lists import Form, PlaceList
from waycount._roads.adjacency import Arcs
from waycount._roads.contents import Contents
from waycount._roads.hierarchy.preparing import Hierarchy
from waycount._roads.hierarchy.sweeping import Times, ranked
from waycount._roads.junction_router import JunctionRouter
from waycount._roads.road_search import RoadSearch, TimedSearch
from waycount._roads.routes import FoundOnRoads, RoadRoute, RoadRoutes, points_of
from waycount._roads.snapping.lines import Lines
from waycount._roads.snapping.nearest import RoadIndex, SharedIndex
from waycount._roads.snapping.outlines import Mask, Outlines
from waycount._roads.snapping.shape_spots import Rows, are_points, merged, points_in, shape_spots
from waycount._roads.snapping.spots import SPOT, Spots, fingerprint, spots_in
from waycount._roads.stops.cutting import cut_arcs, cut_order
from waycount._roads.stops.direct_trips import DirectTrips
from waycount._roads.stops.stop_search import StopSearch
from waycount._roads.stops.stops import Stops, on_edges, pieces_of
from waycount._roads.ticks import ticks_per_unit
from waycount._roads.walked import walked_route
from waycount._routes.arc_list import ArcList
from waycount._routes.backdrop import Backdrop
from waycount._routes.graph import ListedGraph
from waycount._routes.groups import joined, route_ends
from waycount._routes.router import CostWriter, Groups, Question, Sites, Workspace
from waycount._routes.search import Search


class RoadRouter(JunctionRouter):
    """Its sites are the junctions. `locate` gives a `StopRouter` where the places have spots."""

    stops: Stops | None = None

    def __init__(self, contents: Contents, lines: Lines | None = None) -> None:
        super().__init__(contents)
        self.lines = lines or Lines(contents)
        self.shared_index = SharedIndex()
        self._stop_searches: WeakKeyDictionary[Workspace[RoadSearch], StopSearch] = WeakKeyDictionary()

    @cached
    def fingerprint(self) -> int:
        return fingerprint(self.contents.streets)

    @cached
    def is_open(self) -> Mask:
        return self.contents.streets.times < math.inf

    def index(self, purpose: str = "finding a place by lat and lon") -> RoadIndex:
        return self.shared_index.get(self.contents, self.lines, purpose)

    def snapped(self, listed: PlaceList) -> Spots:
        """The spots of a table of degrees, or of shapes that are points."""
        index = self.index(f"{listed.name}: a place by lat and lon")
        return Spots(index.snap(points_in(listed), listed.within, self.is_open), self.fingerprint)

    def locate(self, arguments: list[list[PlaceList]]) -> tuple["RoadRouter", list[Groups]]:
        """The stops that this router has keep their numbers."""
        arguments = [list(map(self._on_roads, lists)) for lists in arguments]
        every = [listed for lists in arguments for listed in lists]
        rows = [each for listed in every for each in self._rows_in(listed.values, listed.name)]
        crossed = [listed.values.rows for listed in every if listed.form is Form.SHAPES]
        if crossed:
            fixed = np.concatenate([self.stops.rows if self.stops else np.zeros(0, SPOT), *rows])
            moved = merged(self.index(), fixed, np.concatenate(crossed))
            for part, end in zip(crossed, np.cumsum(list(map(len, crossed)))):
                part[:] = moved[end - len(part) : end]
            rows.append(moved)
        router = self._with_rows(rows)
        return router, list(map(router._groups_of, arguments))

    def _on_roads(self, listed: PlaceList) -> PlaceList:
        """Points become `Spots`, and other shapes `ShapeSpots`."""
        if listed.form in (Form.OWN, Form.ONE, Form.JUNCTIONS):
            return listed
        if listed.form is Form.PATCHES:
            raise TypeError(f"{listed.name} must be places on roads, not the patches of a grid")
        if listed.form is Form.SHAPES and not are_points(listed):
            index = self.index(f"{listed.name}: a shape as a place")
            return listed._replace(values=shape_spots(index, listed, self.is_open))
        return listed._replace(form=Form.OWN, values=self.snapped(listed))

    def _rows_in(self, given: Any, name: str) -> list[Rows]:
        found = spots_in(given)
        if any(spots._network != self.fingerprint for spots in found):
            raise ValueError(f"{name} has spots on another network; expected those of this one's snap()")
        return [spots._rows for spots in found]

    def _with_rows(self, rows: list[Rows]) -> "RoadRouter":
        if not rows:
            return self
        earlier = [self.stops.rows] if self.stops else []
        return self.with_stops(Stops(self.contents.turns, self.lines, np.concatenate(earlier + rows)))

    def _groups_of(self, lists: list[PlaceList]) -> Groups:
        return Groups.in_turn([Groups(self._sites_in(listed)) for listed in lists])

    def _sites_in(self, listed: PlaceList) -> Sites:
        if listed.form is Form.ONE:
            return np.array([self.site_of(listed.values, listed.name)], np.int64)
        if listed.form is Form.JUNCTIONS:
            return self.listed_junctions(listed)
        return self.sites_of(listed.values, listed.name)

    def trip_between(self, starts: Sites, goals: Sites, theta: float | None) -> RoadRoutes:
        """As `trip`, from the cheapest of the starts to whichever goal is reached first."""
        if len(starts) == len(goals) == 1:
            found: RoadRoutes = self.trip(int(starts[0]), int(goals[0]), theta)
            return found
        question = Question(starts, False, theta is not None)
        with self.workspace() as space:
            search = self.search(space, goals, question)
            starts, cost = route_ends(self, search, starts)
            has_routes = space.dag.write(search, starts)
            listed = ListedGraph(joined(space.dag) if has_routes else None, question.efficient)
        return self.routes_of(listed, cost, starts, goals, theta or 0)

    def with_stops(self, stops: Stops | None) -> "RoadRouter":
        return self if stops is None else StopRouter(self, stops)

    def route_along(self, arcs: ArcList, start: int, taken: NDArray[np.int64]) -> RoadRoute:
        return walked_route(self.contents, self.stops, arcs, start, taken)

    def backdrop(self, marked: Sites) -> Backdrop:
        geography, turns = self.contents.geography, self.contents.turns
        if geography is None:
            return Backdrop(None)
        marks = points_of(marked, geography, self.stops)
        return Backdrop(marks, None, *geography[:3], turns.tails, turns.heads, self.contents.streets.times)

    def routes_of(
        self, graph: ListedGraph, cost: float, origins: Sites, destinations: Sites, theta: float = 0
    ) -> RoadRoutes:
        return RoadRoutes(FoundOnRoads(graph, self.contents, self.stops, origins, destinations, cost, theta))


class StopRouter(RoadRouter):
    """Its further sites are the stops, and its further places their pieces."""

    stops: Stops

    def __init__(self, router: RoadRouter, stops: Stops) -> None:
        vars(self).update(vars(router))  # so they share the workspaces and the sweeps
        self.stops = stops
        self.place_count = len(self.contents.streets.tails) + 3 * len(stops.edges)

    def _groups_of(self, lists: list[PlaceList]) -> Groups:
        if all(listed.form is not Form.SHAPES for listed in lists):
            return super()._groups_of(lists)
        members, outlines = [], []
        places = 0
        for listed in lists:
            if listed.form is Form.SHAPES:
                rows, owners, is_rim, (parts, part_owners) = listed.values
                members.append((places + owners, self.stops.sites_of(rows), is_rim))
                outlines.append((parts, places + part_owners))
                places += int(owners.max()) + 1
            else:
                sites = self._sites_in(listed)
                members.append((places + np.arange(len(sites)), sites, np.ones(len(sites), np.bool_)))
                places += len(sites)
        owners, sites, is_rim = map(np.concatenate, zip(*members))
        return self._gathered(owners, sites, is_rim, Outlines(*map(np.concatenate, zip(*outlines))))

    def widened(self, groups: Groups) -> Groups:
        if groups.outlines is None:
            return groups
        owners = np.arange(groups.places).repeat(np.diff(groups.edges()))
        is_rim = np.ones(len(owners), np.bool_) if groups.rims is None else groups.rims
        return self._gathered(owners, groups.sites, is_rim, groups.outlines)

    def _gathered(self, owners: Sites, sites: Sites, is_rim: Mask, outlines: Outlines) -> Groups:
        """Each place also gets the other stops that lie in it, so that places which overlap share a site."""
        holders, held = self.index().spots_within(outlines, self.stops.rows, self.is_open)
        site_count = self.site_count + len(self.stops.rows)
        keys = np.append(owners * site_count + sites, holders * site_count + self.site_count + held)
        distinct = np.unique(keys)
        rims = np.zeros(len(distinct), np.bool_)
        rims[distinct.searchsorted(keys[: len(is_rim)][is_rim])] = True
        owners, sites = np.divmod(distinct, site_count)
        rims |= (np.bincount(owners, rims) == 0)[owners] | np.isin(owners, outlines.lines_only())
        groups = Groups.of_sizes(sites, np.bincount(owners).astype(np.int64))
        return groups._replace(rims=None if rims.all() else rims, outlines=outlines)

    def sites_of(self, given: Any, name: str) -> Sites:
        if isinstance(given, Spots):
            return self.stops.sites_of(given._rows)
        if spots_in(given):
            return np.concatenate([self.sites_of(each, f"{name}[{index}]") for index, each in enumerate(given)])
        return super().sites_of(given, name)

    def site_of(self, given: Any, name: str) -> int:
        if isinstance(given, Spots):
            if len(given) != 1:
                raise ValueError(f"{name} has {len(given)} spots; expected one")
            return int(self.sites_of(given, name)[0])
        return super().site_of(given, name)

    def labels_of(self, sites: Sites) -> list[Any]:
        ids = super().labels_of(sites)
        return [label if site < self.site_count else "of a spot" for label, site in zip(ids, sites.tolist())]

    def by_place(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        edges = len(self.contents.streets.tails)
        pieces = self.stops.pieces(np.arange(edges, self.place_count))
        return values[:edges] + on_edges(values[edges:], pieces, edges)

    def values_at_places(self, given: Any, name: str) -> NDArray[np.float64]:
        values = super().values_at_places(given, name)
        pieces = pieces_of(np.arange(self.place_count), self.contents.turns, self.stops)
        return np.asarray(values[pieces.edges] * (pieces.ends - pieces.begins))

    def arcs(self) -> ArcList:
        """With every road cut at every stop; see stops/cutting.py."""
        return cut_arcs(self.contents.turns, self.stops)

    def node_order(self, arcs: ArcList) -> NDArray[np.int32]:
        return cut_order(arcs, self._ranks())

    def _begin(self, space: Workspace[RoadSearch], seeds: Sites, outward: bool, efficient: bool) -> TimedSearch:
        search = self._stop_searches.get(space)
        if search is None:
            search = self._stop_searches[space] = StopSearch(space.searcher, self.contents.turns.edge_times)
        search.begin(self.stops, seeds, outward, efficient, space.poll)
        return search

    def _ends_of(self, sites: Sites, leaving: bool) -> Arcs:
        return self.stops.ends_of(sites, leaving=leaving)

    def _sweep_from(
        self, space: Workspace[RoadSearch], hierarchy: Hierarchy, seeds: Sites, outward: bool
    ) -> tuple[Times, Times] | None:
        ends = ranked(self._ends_of(seeds, outward), hierarchy)
        lanes = np.arange(len(seeds), dtype=np.int64)
        return self._whole_sweep(hierarchy, outward).run(
            lanes, space.words, len(hierarchy.ranks) + self.site_count, ends
        )

    def _adopting(
        self,
        space: Workspace[RoadSearch],
        hierarchy: Hierarchy,
        times: Times,
        memory: Times,
        seeds: Sites,
        question: Question,
    ) -> Iterator[Search]:
        """A route to a stop has no chain of only heads."""
        return self._adopting_times(space, hierarchy, times, memory, seeds, question)

    def cost_writer(self, question: Question, seeds: Sites) -> CostWriter[RoadSearch]:
        by_states = super().cost_writer(question, seeds)
        if self._hierarchy is None:
            return by_states
        direct = DirectTrips(self.contents.turns, self.stops, seeds, question.sites, question.outward)
        per_unit = ticks_per_unit(self.contents.turns.decimals)

        def write(space: Workspace[RoadSearch], part: slice, rows: NDArray[np.float64]) -> None:
            by_states(space, part, rows)
            direct.lower(part, rows, per_unit)

        return write
