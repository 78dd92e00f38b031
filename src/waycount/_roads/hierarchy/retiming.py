"""New times on a hierarchy whose ranks stay."""

from typing import TYPE_CHECKING

import numpy as np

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

SHORTEST_FAN = 6  # fewer triangles are faster in one flat list, which takes more memory
BYTES_PER_ARC = 12 * SHORTEST_FAN + 36  # at most, with that list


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
    shortest = SHORTEST_FAN if count * BYTES_PER_ARC <= memory_limit() and count * SHORTEST_FAN < 2**31 else 1
    triangle_count, fan_count = list_triangles(*arcs, shortest, None, None)
    triangles = np.empty((triangle_count + 1, 3), np.int32)
    fans = np.empty((fan_count, 6), np.int32)
    list_triangles(*arcs, shortest, triangles, fans)
    return RetimingPlan(hierarchy.ranks, firsts[: nodes + 1], firsts[nodes:] - upward, heads, slots, triangles, fans)


def retimed(turns: TurnGraph, plan: RetimingPlan) -> Hierarchy:
    """It is not pruned, which would take longer than all the rest."""
    costs = np.full(len(plan.heads) + 1, NEVER, np.int64)
    costs[plan.slots] = turns.backward.costs
    kernels.relax(plan.triangles, plan.fans, plan.heads, costs, len(plan.ranks))
    split = plan.upward_firsts[-1]
    sides = [
        Arcs(plan.upward_firsts, plan.heads[:split], costs[:split]),
        Arcs(plan.downward_firsts, plan.heads[split:], costs[split:-1]),
    ]
    if turns.edge_times.max(initial=0) == NEVER:  # only a closed edge leaves an arc infinite
        sides = [Arcs(*finite_arcs(side.firsts, side.heads, side.costs.reshape(-1, 1), 0)) for side in sides]
    return Hierarchy(plan.ranks, sides[0], sides[1], plan=plan)
