"""The turn graph with every road cut at every stop.

Each state of a cut edge becomes a chain of nodes, one for each part of the edge, so nobody turns at a cut. The last
keeps the state's number. The others, the cut nodes, follow the states, chain by chain, and each stands at a stop. Then
come the starts of the junctions, and those of the stops.

The parts' ticks add up to the edge's, so passing a stop costs nothing. The part between two stops within one tick
therefore takes no time, while a search counts a tick for that trip.
"""

import numpy as np
from numpy.typing import NDArray

from waycount._base.memory import require_memory
from waycount._base.ranges import ranges
from waycount._roads.adjacency import NEVER, Arcs
from waycount._roads.stops.stops import Stops
from waycount._roads.ticks import ticks_per_unit
from waycount._roads.turn_graph import TurnGraph
from waycount._routes.arc_list import ArcList

BYTES_PER_ARC, BYTES_PER_NODE = 80, 120  # at the peak


def cut_arcs(turns: TurnGraph, stops: Stops) -> ArcList:
    states = len(turns.edges)
    forward = turns.forward
    site_count = stops.junctions + len(stops.rows)

    # The open sides, in order along each edge.
    sides = np.flatnonzero(stops.edges >= 0)
    sides = sides[np.lexsort((stops.fractions[sides], stops.edges[sides]))]
    on_edge = np.bincount(stops.edges[sides], minlength=len(turns.tails))
    sizes = on_edge[turns.edges]  # each state's cut nodes
    inner = states + int(sizes.sum())
    require_memory(
        BYTES_PER_ARC * (len(forward.heads) + inner - states + len(sides)) + BYTES_PER_NODE * (inner + site_count),
        "a list of the turns between {:,} spots",
        "fewer at a time need less",
        len(stops.rows),
    )

    # Each cut node's state and side, and the node after it.
    cuts = np.arange(states, inner)
    cut_states = np.arange(states).repeat(sizes)
    cut_sides = sides[ranges((on_edge.cumsum() - on_edge)[turns.edges], sizes)]
    is_last = np.diff(cut_states, append=states) > 0
    following = np.where(is_last, cut_states, cuts + 1)
    entries = np.where(sizes > 0, states + sizes.cumsum() - sizes, np.arange(states))  # each chain's first node

    # The ticks from the beginning of each inner node's edge to that node.
    reached = np.append(turns.edge_times[turns.edges], stops.before[cut_sides])
    cut_costs = reached[following] - reached[cuts]

    # A turn into a state now leads to the first node of its chain.
    is_open = forward.costs < NEVER
    turn_tails, entered = forward.tails[is_open], forward.heads[is_open]
    turn_tails[turn_tails >= states] += inner - states
    turn_costs = forward.costs[is_open] - reached[entered] + reached[entries[entered]]

    # A start remembers no road, so it joins the chains of the edges' own states. An edge of one tick has none left
    # after a stop, and yet leaving takes one.
    own = np.flatnonzero(cut_states < len(turns.tails))
    start_tails = inner + stops.junctions + stops.owners[cut_sides[own]]
    start_costs = reached[following[own]] - reached[cut_states[own]] + stops.after[cut_sides[own]]

    arcs = Arcs.of(
        inner + site_count,
        np.concatenate([turn_tails, cuts, start_tails]),
        np.concatenate([entries[entered], following, following[own]]),
        np.concatenate([turn_costs, cut_costs, start_costs]),
    )
    spans = np.tile([0.0, 1.0], (inner + site_count, 1))
    spans[cuts, 1] = spans[following, 0] = stops.fractions[cut_sides]
    sites = np.arange(site_count, dtype=np.int32)
    cut_sites = (stops.junctions + stops.owners[cut_sides]).astype(np.int32)
    return ArcList(
        firsts=arcs.firsts,
        heads=arcs.heads,
        costs=arcs.costs / ticks_per_unit(turns.decimals),
        places=np.concatenate([turns.edges, turns.edges[cut_states], np.full_like(sites, -1)]),
        sites=np.concatenate([turns.heads[turns.edges], cut_sites, sites]),
        starts=inner + sites,
        inner=inner,
        spans=spans,
    )


def cut_order(arcs: ArcList, ranks: NDArray[np.int32]) -> NDArray[np.int32]:
    """The inner nodes by the ranks of the states, with each chain just before its own."""
    states = len(ranks)
    following = arcs.heads[arcs.firsts[states : arcs.inner]]  # a cut node has one arc
    lasts = np.flatnonzero(following < states)
    cut_states = following[lasts].repeat(np.diff(lasts, prepend=-1))
    keys = np.append(2 * ranks.astype(np.int64) + 1, 2 * ranks[cut_states].astype(np.int64))
    return keys.argsort(kind="stable").astype(np.int32)
