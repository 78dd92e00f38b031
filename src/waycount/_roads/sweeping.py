"""Sweeps of a hierarchy, cut down to the part that some junctions need (RPHAST)."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._roads.adjacency import NEVER, Arcs
from waycount._roads.contraction import mark_above, restricted
from waycount._roads.preparing import Hierarchy
from waycount._roads.stops import junction_ends
from waycount._roads.turn_graph import TurnGraph
from waycount._routes.terrain import Sites
from waycount._simd.dispatch import dispatched

if TYPE_CHECKING:
    from waycount._roads import descent_portable as kernels
else:
    kernels = dispatched("waycount._roads.descent")

__all__ = ["LANES", "Sweep", "kernels", "ranked", "sweep_between", "sweep_everywhere"]

LANES = 16  # as in descent.pxi
LARGEST_COST = 2**30 - 1
CLIMBED, DESCENDED = np.uint8(1), np.uint8(2)


class Sweep(NamedTuple):
    """Nodes are in the order of their ranks. Ends are listed for each seed, and for each other site."""

    climbing: Arcs
    descending: Arcs
    near_ends: Arcs
    far_ends: Arcs | None = None

    @property
    def nodes(self) -> int:
        return len(self.climbing.firsts) - 1

    def run(self, seeds: Sites, memory: NDArray[np.uint32]) -> NDArray[np.uint32] | None:
        """The times as `[node, lane]`, in `memory` of `LANES * (nodes + 2)` items; None if they don't fit 32 bits."""
        times = memory[-memory.ctypes.data % 64 // 4 :][: LANES * (self.nodes + 1)].reshape(-1, LANES)
        return times if kernels.sweep(self.climbing, self.descending, self.near_ends, seeds, times) else None

    def from_ends(self, near_ends: Arcs) -> "Sweep | None":
        fits = near_ends.costs.max(initial=0, where=near_ends.costs < NEVER) <= LARGEST_COST
        return self._replace(near_ends=near_ends) if fits else None

    def if_it_fits(self) -> "Sweep | None":
        ends = (arcs.costs[arcs.costs < NEVER] for arcs in self[2:] if arcs is not None)
        parts = (self.climbing.costs, self.descending.costs, *ends)
        return self if all(costs.max(initial=0) <= LARGEST_COST for costs in parts) else None


def ranked(ends: Arcs, hierarchy: Hierarchy) -> Arcs:
    return ends._replace(heads=hierarchy.ranks[ends.heads])


def sweep_everywhere(turns: TurnGraph, hierarchy: Hierarchy, outward: bool) -> Sweep | None:
    """Its nodes are the ranks, and its seeds are given as junctions."""
    ends = junction_ends(turns, np.arange(len(turns.arriving.firsts) - 1, dtype=np.int64), leaving=outward)
    sides = (hierarchy.upward, hierarchy.downward)[:: 1 if outward else -1]
    return Sweep(sides[0], sides[1], ranked(ends, hierarchy)).if_it_fits()


def sweep_between(hierarchy: Hierarchy, outward: bool, near: Arcs, far: Arcs) -> Sweep | None:
    """Between the sites that have these ends. Its seeds are given as indices into `near`."""
    climbing, descending = (hierarchy.upward, hierarchy.downward)[:: 1 if outward else -1]
    near, far = ranked(near, hierarchy), ranked(far, hierarchy)
    marks, numbers = np.zeros(len(hierarchy.ranks), np.uint8), np.empty(len(hierarchy.ranks), np.int32)
    above = (
        mark_above(climbing, near.heads, marks, int(CLIMBED)),
        mark_above(descending, far.heads, marks, int(DESCENDED)),
    )
    used = np.sort(np.concatenate(above))
    numbers[used] = np.arange(len(used))
    return Sweep(
        Arcs(*restricted(climbing, used, marks[used] & CLIMBED, numbers)),
        Arcs(*restricted(descending, used, marks[used] & DESCENDED, numbers)),
        near._replace(heads=numbers[near.heads]),
        far._replace(heads=numbers[far.heads]),
    ).if_it_fits()
