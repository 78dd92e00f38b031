"""The router that a network holds, and the one that it makes for a query with spots."""

from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from waycount._base.cached import cached
from waycount._roads.adjacency import Arcs
from waycount._roads.contents import Contents
from waycount._roads.hierarchy.preparing import Hierarchy
from waycount._roads.hierarchy.sweeping import Times, ranked
from waycount._roads.junction_router import JunctionRouter
from waycount._roads.road_search import RoadSearch, TimedSearch
from waycount._roads.routes import FoundOnRoads, RoadRoutes, points_of
from waycount._roads.snapping.lines import Lines
from waycount._roads.snapping.spots import Spots, fingerprint, spots_in
from waycount._roads.stops.cutting import cut_arcs, cut_order
from waycount._roads.stops.direct_trips import DirectTrips
from waycount._roads.stops.stop_search import StopSearch
from waycount._roads.stops.stops import Stops, on_edges, pieces_of
from waycount._roads.ticks import ticks_per_unit
from waycount._routes.arc_list import ArcList
from waycount._routes.backdrop import Backdrop
from waycount._routes.graph import ListedGraph
from waycount._routes.router import CostWriter, Question, Sites, Workspace
from waycount._routes.search import Search


class RoadRouter(JunctionRouter):
    """Its sites are the junctions. `including` gives a `StopRouter` where the places have spots."""

    stops: Stops | None = None

    def __init__(self, contents: Contents, lines: Lines | None = None) -> None:
        super().__init__(contents)
        self.lines = lines or Lines(contents)
        self._stop_searches: WeakKeyDictionary[Workspace[RoadSearch], StopSearch] = WeakKeyDictionary()

    @cached
    def fingerprint(self) -> int:
        return fingerprint(self.contents.streets)

    def including(self, **places: Any) -> "RoadRouter":
        rows = [self.stops.rows] if self.stops else []
        for name, given in places.items():
            for spots in spots_in(given):
                if spots._network != self.fingerprint:
                    raise ValueError(f"{name} has spots on another network; expected those of this one's snap()")
                rows.append(spots._rows)
        if len(rows) == bool(self.stops):
            return self
        return self.with_stops(Stops(self.contents.turns, self.lines, np.concatenate(rows)))

    def with_stops(self, stops: Stops | None) -> "RoadRouter":
        return self if stops is None else StopRouter(self, stops)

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
