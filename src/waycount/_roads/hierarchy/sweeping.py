"""Sweeps of a hierarchy, cut down to the part that some junctions need (RPHAST)."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.memory import fits_memory
from waycount._roads.adjacency import NEVER, Arcs
from waycount._roads.hierarchy.contraction import mark_above, restricted
from waycount._roads.hierarchy.preparing import Hierarchy
from waycount._roads.turn_graph import TurnGraph, junction_ends
from waycount._routes.router import Sites
from waycount._simd.dispatch import dispatched

if TYPE_CHECKING:
    from waycount._roads.hierarchy import descent_portable as kernels
else:
    kernels = dispatched("waycount._roads.hierarchy.descent")

__all__ = ["LANES", "HierarchySweep", "Times", "kernels", "ranked", "sweep_between", "sweep_everywhere"]

LANES = 16  # as in descent.pxi
LARGEST_COST = 2**30 - 1
CLIMBED, DESCENDED = np.uint8(1), np.uint8(2)


Times = NDArray[np.unsignedinteger[Any]]


class HierarchySweep:
    """Nodes are in the order of their ranks. Ends are listed for each seed, and for each other site."""

    def __init__(self, climbing: Arcs, descending: Arcs, near_ends: Arcs, far_ends: Arcs | None = None) -> None:
        self.climbing, self.descending, self.near_ends, self.far_ends = climbing, descending, near_ends, far_ends
        self.nodes = len(climbing.firsts) - 1
        largest = max(arcs.costs.max(initial=0) for arcs in (climbing, descending))
        self._narrow = largest <= LARGEST_COST and _fits(near_ends) and (far_ends is None or _fits(far_ends))

    def run(
        self, seeds: Sites, words: Callable[[int], NDArray[np.uint32]], spare: int = 0, ends: Arcs | None = None
    ) -> tuple[Times, Times] | None:
        """The times as `[node, lane]`, and `spare` more items for each lane. `ends` replace the seeds' own.

        Lanes have 32 bits until some time needs more. Returns None if the memory limit refuses those.
        """
        size = LANES * (self.nodes + 1)
        items = LANES * (self.nodes + 2 + spare)
        arcs = self.climbing, self.descending, ends or self.near_ends
        if self._narrow and (ends is None or _fits(ends)):
            memory = _aligned(words(items))
            times = memory[:size].reshape(-1, LANES)
            if kernels.sweep(*arcs, seeds, times):
                return times, memory[size:]
            self._narrow = False
        if not fits_memory(8 * items):
            return None
        wide = _aligned(words(2 * items))[: 2 * (items - LANES)].view(np.uint64)
        wide_times = wide[:size].reshape(-1, LANES)
        kernels.sweep_wide(*arcs, seeds, wide_times)
        return wide_times, wide[size:]


def _fits(ends: Arcs) -> bool:
    return bool(ends.costs.max(initial=0, where=ends.costs < NEVER) <= LARGEST_COST)


def _aligned(memory: NDArray[np.uint32]) -> NDArray[np.uint32]:
    return memory[-memory.ctypes.data % 64 // 4 :]


def _sides(hierarchy: Hierarchy, outward: bool) -> tuple[Arcs, Arcs]:
    """The arcs by which a sweep climbs, and those by which it descends."""
    if outward:
        return hierarchy.upward, hierarchy.downward
    return hierarchy.downward, hierarchy.upward


def ranked(ends: Arcs, hierarchy: Hierarchy) -> Arcs:
    return ends._replace(heads=hierarchy.ranks[ends.heads])


def sweep_everywhere(turns: TurnGraph, hierarchy: Hierarchy, outward: bool) -> HierarchySweep:
    """Its nodes are the ranks, and its seeds are given as junctions."""
    ends = junction_ends(turns, np.arange(len(turns.arriving.firsts) - 1, dtype=np.int64), leaving=outward)
    climbing, descending = _sides(hierarchy, outward)
    return HierarchySweep(climbing, descending, ranked(ends, hierarchy))


def sweep_between(hierarchy: Hierarchy, outward: bool, near: Arcs, far: Arcs) -> HierarchySweep:
    """Between the sites that have these ends. Its seeds are given as indices into `near`."""
    climbing, descending = _sides(hierarchy, outward)
    near, far = ranked(near, hierarchy), ranked(far, hierarchy)
    marks, numbers = np.zeros(len(hierarchy.ranks), np.uint8), np.empty(len(hierarchy.ranks), np.int32)
    above = (
        mark_above(climbing, near.heads, marks, int(CLIMBED)),
        mark_above(descending, far.heads, marks, int(DESCENDED)),
    )
    used = np.sort(np.concatenate(above))
    numbers[used] = np.arange(len(used))
    return HierarchySweep(
        Arcs(*restricted(climbing, used, marks[used] & CLIMBED, numbers)),
        Arcs(*restricted(descending, used, marks[used] & DESCENDED, numbers)),
        near._replace(heads=numbers[near.heads]),
        far._replace(heads=numbers[far.heads]),
    )
