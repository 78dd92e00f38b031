"""New times on a hierarchy whose ranks stay."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.memory import memory_limit
from waycount._roads.adjacency import NEVER, Arcs
from waycount._roads.arc_kernels import grouped
from waycount._roads.hierarchy.contraction import finite_arcs, list_triangles
from waycount._roads.hierarchy.preparing import Hierarchy, RetimingPlan, links_of, shortcut_costs
from waycount._roads.turn_graph import TurnGraph
from waycount._simd.dispatch import dispatched

if TYPE_CHECKING:
    from waycount._roads.hierarchy import descent_portable as kernels
else:
    kernels = dispatched("waycount._roads.hierarchy.descent")

SHORTEST_FAN = 32  # fewer triangles are faster in the flat lists, which take more memory
WORDS = (3, 4, 7)  # of a triangle, a quad and a fan
BYTES_PER_ARC = 12  # its head and its cost


def plan_for(turns: TurnGraph, hierarchy: Hierarchy) -> RetimingPlan:
    links = hierarchy.links or links_of(turns, hierarchy.ranks)
    nodes = len(hierarchy.ranks)
    # Turns are one-way, so about half of the links' directions are infinite whatever the times.
    possible = shortcut_costs(links, 0)[:-1].T < NEVER
    before = np.concatenate([[0], possible.cumsum(dtype=np.int64)])
    count = int(before[-1])
    upward = int(before[len(links.heads)])
    firsts = before[np.concatenate([links.firsts[:-1], links.firsts + len(links.heads)])]
    heads = np.concatenate([links.heads[side] for side in possible])
    link, goes_down = np.divmod(links.slots, 2)
    slots = np.where(link < len(links.heads), before[link + goes_down * len(links.heads)], count)
    rows = heads.astype(np.int64)
    rows[upward:] += nodes
    arcs = (firsts, heads, Arcs(firsts, heads, rows).tails, *grouped(rows, 2 * nodes))
    lists = _listed_triangles(arcs, memory_limit() - count * BYTES_PER_ARC)
    order = slots.argsort()
    return RetimingPlan(
        hierarchy.ranks,
        firsts[: nodes + 1],
        firsts[nodes:] - upward,
        heads,
        slots[order].astype(np.int32),
        order.astype(np.int32),
        *lists,
    )


def _listed_triangles(arcs: tuple[Any, Any, Any, Any, Any], spare_bytes: int) -> list[NDArray[np.int32]]:
    """The triangles, the quads and the fans; only fans if the others would be too many."""
    shortest = SHORTEST_FAN
    counts = list_triangles(*arcs, shortest)
    if 4 * np.dot(counts, WORDS) > spare_bytes or max(counts) >= 2**31:
        shortest = 1
        counts = list_triangles(*arcs, shortest)
    triangles, quads, fans = (np.empty((count + 1, words), np.int32) for count, words in zip(counts, WORDS))
    list_triangles(*arcs, shortest, triangles, quads, fans)
    return [triangles, quads, fans[:-1]]  # the spare row gives an empty list an address


def retimed(turns: TurnGraph, plan: RetimingPlan) -> Hierarchy:
    """It is not pruned, which would take longer than all the rest."""
    costs = kernels.relax(plan, turns.backward.costs)
    split = plan.upward_firsts[-1]
    sides = [
        Arcs(plan.upward_firsts, plan.heads[:split], costs[:split]),
        Arcs(plan.downward_firsts, plan.heads[split:], costs[split:-1]),
    ]
    if turns.edge_times.max(initial=0) == NEVER:  # only a closed edge leaves an arc infinite
        sides = [Arcs(*finite_arcs(side.firsts, side.heads, side.costs.reshape(-1, 1), 0)) for side in sides]
    return Hierarchy(plan.ranks, sides[0], sides[1], plan=plan)
