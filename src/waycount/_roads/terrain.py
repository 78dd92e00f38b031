"""Searches on a road network."""

import math
import numbers
from collections.abc import Iterator, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import whole_number
from waycount._base.errors import shown
from waycount._base.memory import require_memory
from waycount._roads.preparing import Hierarchy
from waycount._roads.road_search import RoadSearch
from waycount._roads.routes import RoadRoutes, RoadSource
from waycount._roads.saving import Contents
from waycount._roads.street_data import junction_ids
from waycount._roads.sweeping import LANES, Sweep, kernels, sweep_between, sweep_everywhere
from waycount._roads.ticks import ticks_per_unit
from waycount._routes.graph import ListedGraph
from waycount._routes.search import Search
from waycount._routes.terrain import CostWriter, Question, Scene, Sites, Terrain, Workspace

BYTES_PER_NODE = 20  # a label, and its number in a dag
# Filling in a time on demand costs about this many times what a lane of a sweep does.
SWEEP_ADVANTAGE = 10


class RoadTerrain(Terrain[RoadSearch]):
    def __init__(self, contents: Contents) -> None:
        super().__init__()
        self.contents = contents
        self.site_count, self.place_count = len(contents.streets.junctions), len(contents.streets.tails)
        self._hierarchy = contents.hierarchy if self.place_count else None
        self.seeds_at_once = 1 if self._hierarchy is None else LANES
        self._whole_sweeps: dict[bool, Sweep | None] = {}

    def new_searcher(self) -> RoadSearch:
        return RoadSearch(self.contents.turns, self.contents.hierarchy)

    def workspace_memory(self) -> int:
        return (len(self.contents.turns.forward.firsts)) * (BYTES_PER_NODE + 8 * (self.seeds_at_once - 1))

    def sites_of(self, given: Any, name: str) -> Sites:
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
        junction, junctions = whole_number(given, name), self.contents.streets.junctions
        site = int(junctions.searchsorted(junction)) if -(2**63) <= junction < 2**63 else len(junctions)
        if site == len(junctions) or junctions[site] != junction:
            raise ValueError(f"{name} is {shown(junction)}, an unknown junction; nearest() finds one by its place")
        return site

    def labels_of(self, sites: Sites) -> list[Any]:
        return list(self.contents.streets.junctions[sites].tolist())

    def has_any_label(self, labels: list[Any]) -> bool:
        return not set(labels).isdisjoint(self.contents.streets.junctions.tolist())

    def search(self, space: Workspace[RoadSearch], seeds: Sites, question: Question) -> Search:
        search = space.searcher
        search.begin(seeds, question.outward, question.efficient, space.poll)
        if self._hierarchy is None:
            search.settle(seeds, question.sites, math.inf)
        else:
            search.climb(seeds)
        return search

    def search_everywhere(self, seeds: Sites, outward: bool, limit: float) -> Search:
        require_memory(
            len(self.contents.turns.forward.firsts) * 32, "a field on this network", "a smaller area needs less"
        )
        search = RoadSearch(self.contents.turns, None)
        search.begin(seeds, outward, False, None)
        search.settle(seeds, None, limit)
        return search

    def search_each(self, space: Workspace[RoadSearch], seeds: Sites, questions: list[Question]) -> Iterator[Search]:
        """Where routes cover much of a prepared network, one sweep serves all the seeds."""
        states = len(self.contents.turns.edges)
        # The times that a seed needs filled in: at least those of its sites, until one has shown.
        work = 2 * sum(len(question.sites) for question in questions) // len(seeds)
        for index, question in enumerate(questions):
            if self._hierarchy and work * (len(seeds) - index) * SWEEP_ADVANTAGE > states * LANES:
                memory = space.words(LANES * (2 * states + self.site_count + 2))
                sweep = self._whole_sweep(self._hierarchy, question.outward)
                if sweep and (times := sweep.run(seeds[index:], memory)) is not None:
                    yield from self._adopting(
                        space, self._hierarchy, times, memory[LANES * (states + 2) :], seeds[index:], question
                    )
                    return
            yield self.search(space, seeds[index : index + 1], question)
            work = space.searcher.filled

    def _whole_sweep(self, hierarchy: Hierarchy, outward: bool) -> Sweep | None:
        if outward not in self._whole_sweeps:
            self._whole_sweeps[outward] = sweep_everywhere(self.contents.turns, hierarchy, outward)
        return self._whole_sweeps[outward]

    def _adopting(
        self,
        space: Workspace[RoadSearch],
        hierarchy: Hierarchy,
        times: NDArray[np.uint32],
        memory: NDArray[np.uint32],
        seeds: Sites,
        question: Question,
    ) -> Iterator[Search]:
        """Efficient routes read every time. Most states have one fastest arc, which all the lanes can find at once."""
        turns, (_, outward, efficient), states = self.contents.turns, question, len(hierarchy.ranks)
        width = states if efficient else states + self.site_count
        tables = memory[: len(seeds) * width].reshape(-1, width)
        if efficient:
            kernels.write_columns(times, hierarchy.ranks, tables)
        else:
            departing = turns.forward._replace(firsts=turns.forward.firsts[states:])
            back, far_ends = (turns.backward, turns.arriving) if outward else (turns.forward, departing)
            kernels.write_only_heads(times, hierarchy.ranks, back, far_ends, seeds, tables.view(np.int32))
        for lane, table in enumerate(tables):
            space.searcher.begin(seeds[lane : lane + 1], outward, efficient, space.poll)
            if efficient:
                space.searcher.adopt(table)
            else:
                space.searcher.adopt_lane(times, lane, table.view(np.int32))
            yield space.searcher

    def cost_writer(self, question: Question, seeds: Sites) -> CostWriter[RoadSearch]:
        one_by_one, (sites, outward, _) = super().cost_writer(question, seeds), question
        sweep = self._hierarchy and sweep_between(self.contents.turns, self._hierarchy, outward, seeds, sites)
        if not sweep or (far_ends := sweep.far_ends) is None:
            return one_by_one

        def write(space: Workspace[RoadSearch], part: slice, rows: NDArray[np.float64]) -> None:
            times = sweep.run(np.arange(part.start, part.stop, dtype=np.int64), space.words(LANES * (sweep.nodes + 2)))
            if times is None:
                one_by_one(space, part, rows)
            else:
                kernels.write_seconds(
                    times, far_ends, seeds[part], sites, ticks_per_unit(self.contents.turns.decimals), rows
                )

        return write

    def scene(self, marked: Sites) -> Scene:
        geography, turns = self.contents.geography, self.contents.turns
        if geography is None:
            return Scene(None)
        marks, times = geography.junction_points[marked], self.contents.streets.times
        return Scene(marks, None, *geography[:3], turns.tails, turns.heads, times)

    def routes_of(
        self, graph: ListedGraph, cost: float, origins: Sites, destinations: Sites, theta: float = 0
    ) -> RoadRoutes:
        return RoadRoutes(RoadSource(graph, self.contents, origins, destinations, cost, theta))
