"""Searches between the junctions of a road network."""

import math
import numbers
from collections.abc import Iterator, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import whole_number
from waycount._base.errors import shown
from waycount._base.memory import memory_limit, require_memory
from waycount._places.lists import Accepted, Form, PlaceList, more_like_it
from waycount._roads.adjacency import NEVER, Arcs
from waycount._roads.contents import Contents
from waycount._roads.edge_labels import require_edge_order
from waycount._roads.hierarchy.effort import Effort
from waycount._roads.hierarchy.preparing import Hierarchy
from waycount._roads.hierarchy.sweeping import (
    LANES,
    HierarchySweep,
    Times,
    kernels,
    sweep_between,
    sweep_everywhere,
)
from waycount._roads.road_search import RoadSearch, TimedSearch
from waycount._roads.street_data import junction_ids
from waycount._roads.ticks import ticks_per_unit
from waycount._roads.turn_graph import junction_ends
from waycount._routes.arc_list import ArcList, ExactPrices
from waycount._routes.router import CostWriter, Job, Question, Router, Sites, Workspace, finite_values
from waycount._routes.search import Search

BYTES_PER_ARC = 48  # at the peak of listing them
BYTES_PER_NODE = 20  # a label, and its number in a dag
# Filling in a time on demand costs about this many times what a lane of a sweep does.
SWEEP_ADVANTAGE = 10
SEARCHES_PER_SAMPLE, MOST_SAMPLES = 32, 4


class JunctionRouter(Router[RoadSearch]):
    """A subclass with more sites says how they begin a search, and what their ends are."""

    accepted = Accepted((Form.JUNCTIONS, Form.DEGREES), (Form.JUNCTIONS, Form.DEGREES), shapes=True)
    sites_are_places = False

    def __init__(self, contents: Contents) -> None:
        super().__init__()
        self.contents = contents
        self.site_count, self.place_count = len(contents.streets.junctions), len(contents.streets.tails)
        self._hierarchy = contents.hierarchy if self.place_count else None
        self.seeds_at_once = 1 if self._hierarchy is None else LANES
        self._whole_sweeps: dict[bool, HierarchySweep] = {}
        self.effort = Effort()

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
        samples = min(job.searches // SEARCHES_PER_SAMPLE, MOST_SAMPLES)
        visits = 0
        with self.workspace() as space:
            for sample in range(samples):
                self.search(space, *job.search_at((2 * sample + 1) * job.searches // (2 * samples)))
                visits += space.searcher.visited
        return visits * job.searches / max(samples, 1)

    def sites_of(self, given: Any, name: str) -> Sites:
        if isinstance(given, numbers.Integral) or getattr(given, "ndim", None) == 0:
            return np.array([self.site_of(given, name)], np.int64)
        if isinstance(given, Set):
            raise TypeError(f"{name} must be a junction's id, or a list of them in order, not {shown(given)}")
        ids = junction_ids(given, name)
        junctions = self.contents.streets.junctions
        sites = junctions.searchsorted(ids).astype(np.int64, copy=False)
        known = junctions.take(sites, mode="clip") == ids if len(junctions) else np.zeros(len(ids), bool)
        if not known.all():
            index = int(known.argmin())
            raise _unknown(int(ids[index]), f"{name}[{index}]", more_like_it(ids[~known]))
        return sites

    def listed_junctions(self, listed: PlaceList) -> Sites:
        """Those of a table, or of the command line."""
        ids = listed.values[:, 0]
        junctions = self.contents.streets.junctions
        fits = (ids >= -(2**63)) & (ids < 2**63)
        narrow = np.where(fits, ids, 0).astype(np.int64)
        sites = junctions.searchsorted(narrow).astype(np.int64, copy=False)
        known = junctions.take(sites, mode="clip") == narrow if len(junctions) else np.zeros(len(ids), bool)
        unknown = np.flatnonzero(~(known & fits))
        if len(unknown):
            raise ValueError(
                f"{listed.where(unknown[0])}: {shown(ids[unknown[0]])} is an unknown junction; expected one's id,"
                f" or LAT,LON{more_like_it(unknown)}"
            )
        return sites

    def site_of(self, given: Any, name: str) -> int:
        junction = whole_number(given, name)
        junctions = self.contents.streets.junctions
        site = int(junctions.searchsorted(junction)) if -(2**63) <= junction < 2**63 else len(junctions)
        if site == len(junctions) or junctions[site] != junction:
            raise _unknown(junction, name)
        return site

    def labels_of(self, sites: Sites) -> list[Any]:
        ids: list[Any] = self.contents.streets.junctions.take(sites, mode="clip").tolist()
        return ids

    def values_at_places(self, given: Any, name: str) -> NDArray[np.float64]:
        require_edge_order(given, name, self.contents.streets.tails, self.contents.streets.heads)
        return finite_values(given, name, self.contents.streets.times < math.inf, "edge")

    def arcs(self) -> ArcList:
        """The states keep their numbers, and the junctions' starts follow them."""
        turns = self.contents.turns
        forward = turns.forward
        states = len(turns.edges)
        require_memory(BYTES_PER_ARC * len(forward.heads), "a list of the network's turns", "a smaller area needs less")
        is_open = forward.costs < NEVER
        junctions = np.arange(self.site_count, dtype=np.int32)
        return ArcList(
            firsts=np.append([0], is_open.cumsum(dtype=np.int64))[forward.firsts],
            heads=forward.heads[is_open],
            costs=forward.costs[is_open] / ticks_per_unit(turns.decimals),
            places=np.append(turns.edges, np.full_like(junctions, -1)),
            sites=np.append(turns.heads[turns.edges], junctions),
            starts=states + junctions,
            inner=states,
        )

    def exact_prices(self, arcs: ArcList) -> ExactPrices:
        per_unit = ticks_per_unit(self.contents.turns.decimals)
        return ExactPrices(np.rint(arcs.costs * per_unit), np.broadcast_to(0.0, len(arcs.costs)), 1 / per_unit)

    def node_order(self, arcs: ArcList) -> NDArray[np.int32]:
        return self._ranks().argsort().astype(np.int32)

    def _ranks(self) -> NDArray[np.int32]:
        return self.effort.ranks(self.contents.turns) if self._hierarchy is None else self._hierarchy.ranks

    def _begin(self, space: Workspace[RoadSearch], seeds: Sites, outward: bool, efficient: bool) -> TimedSearch:
        """Sow the seeds in the workspace's searcher, and return the search that will answer for all the sites."""
        space.searcher.begin(seeds, outward, efficient, space.poll)
        return space.searcher

    def _ends_of(self, sites: Sites, leaving: bool) -> Arcs:
        return junction_ends(self.contents.turns, sites, leaving=leaving)

    def search(self, space: Workspace[RoadSearch], seeds: Sites, question: Question) -> Search:
        search = self._begin(space, seeds, question.outward, question.efficient)
        if self._hierarchy is None:
            search.settle(question.sites, math.inf)
            self.effort.visits += space.searcher.visited
        else:
            space.searcher.climb()
        return search

    def search_everywhere(self, seeds: Sites, outward: bool, limit: float) -> Search:
        search = self._begin(self._own_workspace(), seeds, outward, False)
        search.settle(None, limit)
        return search

    def state_times(self, seeds: Sites, outward: bool, limit: float) -> NDArray[np.int64]:
        """In ticks. Those over the limit may be too high."""
        space = self._own_workspace()
        self._begin(space, seeds, outward, False).settle(None, limit)
        return space.searcher.state_times()

    def _own_workspace(self) -> Workspace[RoadSearch]:
        turns = self.contents.turns
        require_memory(len(turns.forward.firsts) * 32, "a field on this network", "a smaller area needs less")
        return Workspace(RoadSearch(turns, None))

    def search_each(self, space: Workspace[RoadSearch], seeds: Sites, questions: list[Question]) -> Iterator[Search]:
        """Where routes cover much of a prepared network, one sweep serves all the seeds."""
        states = len(self.contents.turns.edges)
        # The times that a seed needs filled in: at least those of its sites, until one has shown.
        work = 2 * sum(len(question.sites) for question in questions) // len(seeds)
        for index, question in enumerate(questions):
            if self._hierarchy and work * (len(seeds) - index) * SWEEP_ADVANTAGE > states * LANES:
                swept = self._sweep_from(space, self._hierarchy, seeds[index:], question.outward)
                if swept:
                    yield from self._adopting(space, self._hierarchy, *swept, seeds[index:], question)
                    return
            yield self.search(space, seeds[index : index + 1], question)
            work = space.searcher.filled

    def _sweep_from(
        self, space: Workspace[RoadSearch], hierarchy: Hierarchy, seeds: Sites, outward: bool
    ) -> tuple[Times, Times] | None:
        return self._whole_sweep(hierarchy, outward).run(seeds, space.words, len(hierarchy.ranks) + self.site_count)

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
        if question.efficient:
            return self._adopting_times(space, hierarchy, times, memory, seeds, question)
        return self._adopting_heads(space, hierarchy, times, memory, seeds, question.outward)

    def _adopting_times(
        self,
        space: Workspace[RoadSearch],
        hierarchy: Hierarchy,
        times: Times,
        memory: Times,
        seeds: Sites,
        question: Question,
    ) -> Iterator[Search]:
        tables = memory[: len(seeds) * len(hierarchy.ranks)].reshape(len(seeds), -1)
        kernels.write_columns(times, hierarchy.ranks, tables)
        for lane, table in enumerate(tables):
            search = self._begin(space, seeds[lane : lane + 1], question.outward, question.efficient)
            space.searcher.adopt(table)
            yield search

    def _adopting_heads(
        self,
        space: Workspace[RoadSearch],
        hierarchy: Hierarchy,
        times: Times,
        memory: Times,
        seeds: Sites,
        outward: bool,
    ) -> Iterator[Search]:
        turns = self.contents.turns
        states = len(hierarchy.ranks)
        tables = memory.view(np.int32)[: len(seeds) * (states + self.site_count)].reshape(len(seeds), -1)
        if outward:
            back, far_ends = turns.backward, turns.arriving
        else:
            back = turns.forward
            far_ends = turns.forward._replace(firsts=turns.forward.firsts[states:])
        kernels.write_only_heads(times, hierarchy.ranks, back, far_ends, seeds, tables)
        for lane, table in enumerate(tables):
            search = self._begin(space, seeds[lane : lane + 1], outward, False)
            space.searcher.adopt_lane(times, lane, table)
            yield search

    def cost_writer(self, question: Question, seeds: Sites) -> CostWriter[RoadSearch]:
        sites, outward, _ = question
        one_by_one = super().cost_writer(question, seeds)
        if self._hierarchy is None:
            return one_by_one
        sweep = sweep_between(
            self._hierarchy, outward, self._ends_of(seeds, outward), self._ends_of(sites, not outward)
        )
        far_ends = sweep.far_ends
        assert far_ends is not None
        per_unit = ticks_per_unit(self.contents.turns.decimals)

        def write(space: Workspace[RoadSearch], part: slice, rows: NDArray[np.float64]) -> None:
            swept = sweep.run(np.arange(part.start, part.stop, dtype=np.int64), space.words)
            if swept is None:
                return one_by_one(space, part, rows)
            kernels.write_seconds(swept[0], far_ends, seeds[part], sites, per_unit, rows)

        return write


def _unknown(junction: int, name: str, others: str = "") -> ValueError:
    return ValueError(f"{name} is {shown(junction)}, an unknown junction{others}; nearest() finds one by its place")
