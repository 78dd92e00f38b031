"""Searches on a road network."""

import copy
import math
import numbers
from collections.abc import Iterator, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import whole_number
from waycount._base.cached import cached
from waycount._base.errors import shown
from waycount._base.memory import memory_limit, require_memory
from waycount._roads.adjacency import Arcs
from waycount._roads.contents import Contents
from waycount._roads.direct_trips import DirectTrips
from waycount._roads.edge_labels import require_edge_order
from waycount._roads.hierarchy.effort import Effort
from waycount._roads.hierarchy.preparing import Hierarchy
from waycount._roads.hierarchy.sweeping import (
    LANES,
    HierarchySweep,
    Times,
    kernels,
    ranked,
    sweep_between,
    sweep_everywhere,
)
from waycount._roads.road_search import RoadSearch
from waycount._roads.routes import FoundOnRoads, RoadRoutes, points_of
from waycount._roads.snapping.lines import Lines
from waycount._roads.snapping.spots import Spots, fingerprint, spots_in
from waycount._roads.stops import Stops, junction_ends, on_edges, pieces_of
from waycount._roads.street_data import junction_ids
from waycount._roads.ticks import ticks_per_unit
from waycount._routes.backdrop import Backdrop
from waycount._routes.graph import ListedGraph
from waycount._routes.router import CostWriter, Job, Question, Router, Sites, Workspace, finite_values
from waycount._routes.search import Search

BYTES_PER_NODE = 20  # a label, and its number in a dag
# Filling in a time on demand costs about this many times what a lane of a sweep does.
SWEEP_ADVANTAGE = 10
SEARCHES_PER_SAMPLE, MOST_SAMPLES = 32, 4


class RoadRouter(Router[RoadSearch]):
    stops: Stops | None = None

    def __init__(self, contents: Contents, lines: Lines | None = None) -> None:
        super().__init__()
        self.contents, self.lines = contents, lines or Lines(contents)
        self.site_count, self.place_count = len(contents.streets.junctions), len(contents.streets.tails)
        self._hierarchy = contents.hierarchy if self.place_count else None
        self.seeds_at_once = 1 if self._hierarchy is None else LANES
        self._whole_sweeps: dict[bool, HierarchySweep] = {}
        self.effort = Effort()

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
        if stops is None:
            return self
        extended = copy.copy(self)  # which shares the workspaces and the sweeps
        extended.stops, extended.place_count = stops, len(self.contents.streets.tails) + 3 * len(stops.edges)
        return extended

    def new_searcher(self) -> RoadSearch:
        return RoadSearch(self.contents.turns, self.contents.hierarchy)

    def workspace_memory(self) -> int:
        return self._memory_with(self.seeds_at_once)

    def _memory_with(self, lanes: int) -> int:
        return len(self.contents.turns.forward.firsts) * (BYTES_PER_NODE + 8 * (lanes - 1))

    def has_room_to_sweep(self, job: Job) -> bool:
        return job.memory + job.threads * self._memory_with(LANES) <= memory_limit()

    def coming_visits(self, job: Job) -> float:
        """A search ends at its last site, so a few are tried to see how far they go. 0 if no answer could matter."""
        turns = self.contents.turns
        if self.effort.has_prepared or not self.effort.pays(turns, job.searches * len(turns.edges)):
            return 0
        samples, visits = min(job.searches // SEARCHES_PER_SAMPLE, MOST_SAMPLES), 0
        with self.workspace() as space:
            for sample in range(samples):
                self.search(space, *job.search_at((2 * sample + 1) * job.searches // (2 * samples)))
                visits += space.searcher.visited
        return visits * job.searches / max(samples, 1)

    def sites_of(self, given: Any, name: str) -> Sites:
        if isinstance(given, Spots) and self.stops:
            return self.stops.sites_of(given._rows)
        if spots_in(given):
            return np.concatenate([self.sites_of(each, f"{name}[{index}]") for index, each in enumerate(given)])
        if isinstance(given, numbers.Integral) or getattr(given, "ndim", None) == 0:
            return np.array([self.site_of(given, name)], np.int64)
        if isinstance(given, Set):
            raise TypeError(f"{name} must be a junction's id, or a list of them in order, not {shown(given)}")
        ids, junctions = junction_ids(given, name), self.contents.streets.junctions
        sites = junctions.searchsorted(ids).astype(np.int64, copy=False)
        known = junctions.take(sites, mode="clip") == ids if len(junctions) else np.zeros(len(ids), bool)
        for index in np.flatnonzero(~known)[:1]:
            self.site_of(ids[index], f"{name}[{index}]")
        return sites

    def site_of(self, given: Any, name: str) -> int:
        if isinstance(given, Spots):
            if len(given) != 1:
                raise ValueError(f"{name} has {len(given)} spots; expected one")
            return int(self.sites_of(given, name)[0])
        junction, junctions = whole_number(given, name), self.contents.streets.junctions
        site = int(junctions.searchsorted(junction)) if -(2**63) <= junction < 2**63 else len(junctions)
        if site == len(junctions) or junctions[site] != junction:
            raise ValueError(f"{name} is {shown(junction)}, an unknown junction; nearest() finds one by its place")
        return site

    def labels_of(self, sites: Sites) -> list[Any]:
        ids = self.contents.streets.junctions.take(sites, mode="clip").tolist()
        return [label if site < self.site_count else "of a spot" for label, site in zip(ids, sites.tolist())]

    def by_place(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        if not self.stops:
            return values
        edges = len(self.contents.streets.tails)
        pieces = self.stops.pieces(np.arange(edges, self.place_count))
        return values[:edges] + on_edges(values[edges:], pieces, edges)

    def values_at_places(self, given: Any, name: str) -> NDArray[np.float64]:
        require_edge_order(given, name, self.contents.streets.tails, self.contents.streets.heads)
        values = finite_values(given, name, self.contents.streets.times < math.inf, "edge")
        pieces = pieces_of(np.arange(self.place_count), self.contents.turns, self.stops)
        return np.asarray(values[pieces.edges] * (pieces.ends - pieces.begins))

    def search(self, space: Workspace[RoadSearch], seeds: Sites, question: Question) -> Search:
        search = space.searcher
        search.begin(seeds, question.outward, question.efficient, space.poll, self.stops)
        if self._hierarchy is None:
            search.settle(seeds, question.sites, math.inf)
            self.effort.visits += search.visited
        else:
            search.climb(seeds)
        return search

    def search_everywhere(self, seeds: Sites, outward: bool, limit: float) -> RoadSearch:
        require_memory(
            len(self.contents.turns.forward.firsts) * 32, "a field on this network", "a smaller area needs less"
        )
        search = RoadSearch(self.contents.turns, None)
        search.begin(seeds, outward, False, None, self.stops)
        search.settle(seeds, None, limit)
        return search

    def search_each(self, space: Workspace[RoadSearch], seeds: Sites, questions: list[Question]) -> Iterator[Search]:
        """Where routes cover much of a prepared network, one sweep serves all the seeds."""
        states = len(self.contents.turns.edges)
        # The times that a seed needs filled in: at least those of its sites, until one has shown.
        work = 2 * sum(len(question.sites) for question in questions) // len(seeds)
        for index, question in enumerate(questions):
            if self._hierarchy and work * (len(seeds) - index) * SWEEP_ADVANTAGE > states * LANES:
                sweep, lanes, ends = self._whole_sweep(self._hierarchy, question.outward), seeds[index:], None
                if self.stops:
                    ends = ranked(self._ends_of(lanes, question.outward), self._hierarchy)
                    lanes = np.arange(len(lanes), dtype=np.int64)
                if swept := sweep.run(lanes, space.words, states + self.site_count, ends):
                    yield from self._adopting(space, self._hierarchy, *swept, seeds[index:], question)
                    return
            yield self.search(space, seeds[index : index + 1], question)
            work = space.searcher.filled

    def _ends_of(self, sites: Sites, leaving: bool) -> Arcs:
        if self.stops:
            return self.stops.ends_of(sites, leaving=leaving)
        return junction_ends(self.contents.turns, sites, leaving=leaving)

    def _whole_sweep(self, hierarchy: Hierarchy, outward: bool) -> HierarchySweep:
        if outward not in self._whole_sweeps:
            self._whole_sweeps[outward] = sweep_everywhere(self.contents.turns, hierarchy, outward)
        return self._whole_sweeps[outward]

    def _adopting(
        self,
        space: Workspace[RoadSearch],
        hierarchy: Hierarchy,
        times: Times,
        memory: Times,
        seeds: Sites,
        question: Question,
    ) -> Iterator[Search]:
        """Efficient routes read every time. Most states have one fastest arc, which all the lanes can find at once."""
        turns, (_, outward, efficient), states = self.contents.turns, question, len(hierarchy.ranks)
        by_times = efficient or self.stops is not None  # a route to a stop has no chain of only heads
        width = states if by_times else states + self.site_count
        tables: NDArray[Any] = memory if by_times else memory.view(np.int32)
        tables = tables[: len(seeds) * width].reshape(-1, width)
        if by_times:
            kernels.write_columns(times, hierarchy.ranks, tables)
        else:
            departing = turns.forward._replace(firsts=turns.forward.firsts[states:])
            back, far_ends = (turns.backward, turns.arriving) if outward else (turns.forward, departing)
            kernels.write_only_heads(times, hierarchy.ranks, back, far_ends, seeds, tables)
        for lane, table in enumerate(tables):
            space.searcher.begin(seeds[lane : lane + 1], outward, efficient, space.poll, self.stops)
            if by_times:
                space.searcher.adopt(table)
            else:
                space.searcher.adopt_lane(times, lane, table)
            yield space.searcher

    def cost_writer(self, question: Question, seeds: Sites) -> CostWriter[RoadSearch]:
        one_by_one, (sites, outward, _) = super().cost_writer(question, seeds), question
        if self._hierarchy is None:
            return one_by_one
        sweep = sweep_between(
            self._hierarchy, outward, self._ends_of(seeds, outward), self._ends_of(sites, not outward)
        )
        far_ends = sweep.far_ends
        assert far_ends is not None
        per_unit, direct = ticks_per_unit(self.contents.turns.decimals), None
        if self.stops:
            direct = DirectTrips(self.contents.turns, self.stops, seeds, sites, outward)

        def write(space: Workspace[RoadSearch], part: slice, rows: NDArray[np.float64]) -> None:
            swept = sweep.run(np.arange(part.start, part.stop, dtype=np.int64), space.words)
            if swept is None:
                return one_by_one(space, part, rows)
            kernels.write_seconds(swept[0], far_ends, seeds[part], sites, per_unit, rows)
            if direct:
                direct.lower(part, rows, per_unit)

        return write

    def backdrop(self, marked: Sites) -> Backdrop:
        geography, turns = self.contents.geography, self.contents.turns
        if geography is None:
            return Backdrop(None)
        marks, times = points_of(marked, geography, self.stops), self.contents.streets.times
        return Backdrop(marks, None, *geography[:3], turns.tails, turns.heads, times)

    def routes_of(
        self, graph: ListedGraph, cost: float, origins: Sites, destinations: Sites, theta: float = 0
    ) -> RoadRoutes:
        return RoadRoutes(FoundOnRoads(graph, self.contents, self.stops, origins, destinations, cost, theta))
