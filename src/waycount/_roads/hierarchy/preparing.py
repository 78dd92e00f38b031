"""The precomputation behind `prepare`."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import TooLargeError
from waycount._base.memory import memory_limit, require_memory
from waycount._roads.adjacency import NEVER, Arcs
from waycount._roads.hierarchy.contraction import add_shortcuts, finite_arcs, link_up, make_exact
from waycount._roads.turn_graph import TurnGraph
from waycount._sparse.dissection import dissection_order

BYTES_PER_LINK = 72
MOST_LINKS = 2**30 - 1  # a plan numbers both directions in 32 bits
# How much of each step takes as long as a search's visit to one state, on cities, lattices and random graphs.
DISSECTION_WORK_PER_VISIT, LINKS_PER_VISIT, TRIANGLES_PER_VISIT = 56, 1, 15
# Roads have 2 to 5 links for each turn, and lattices about 10. With many more, a query is slower than a plain search.
MOST_USEFUL_LINKS_PER_TURN = 32


class OverBudgetError(Exception):
    """Preparing would take longer than the searching that it is meant to save."""


class Links(NamedTuple):
    """The part of a hierarchy that no time changes. Links are listed at their lower rank."""

    firsts: NDArray[np.int64]
    heads: NDArray[np.int32]
    slots: NDArray[np.int64]  # of each backward arc: twice its link, and 1 more if it goes down


class RetimingPlan(NamedTuple):
    """How new times reach the arcs that can ever be finite. Upward arcs are numbered before downward ones."""

    ranks: NDArray[np.int32]
    upward_firsts: NDArray[np.int64]
    downward_firsts: NDArray[np.int64]
    heads: NDArray[np.int32]
    slots: NDArray[np.int32]  # the arcs that are turns, in rising order; loops have a spare one
    turns: NDArray[np.int32]  # the backward arc of the turn graph that each of those is
    triangles: NDArray[np.int32]  # as in triangles.pxd
    quads: NDArray[np.int32]
    fans: NDArray[np.int32]


class Hierarchy(NamedTuple):
    """Both sets of arcs are listed at their lower rank, and their heads are the higher."""

    ranks: NDArray[np.int32]  # of each state
    upward: Arcs
    downward: Arcs
    links: Links | None = None  # not saved, since the ranks give them
    plan: RetimingPlan | None = None  # takes their place at the first new times


def build_hierarchy(turns: TurnGraph, budget: float = math.inf) -> Hierarchy:
    """Each of the three steps may take as long as `budget` visits to a state."""
    ranks = choose_ranks(turns, budget)
    useful_links = math.inf if budget == math.inf else MOST_USEFUL_LINKS_PER_TURN * len(turns.forward.heads)
    links = links_of(turns, ranks, min(budget * LINKS_PER_VISIT, useful_links))
    degrees = np.diff(links.firsts).astype(np.float64)
    if (degrees * (degrees - 1)).sum() / 2 > budget * TRIANGLES_PER_VISIT:
        raise OverBudgetError
    costs = shortcut_costs(links, turns.backward.costs)
    # Pruning spares queries a fifth of the arcs.
    exact = costs.copy()
    make_exact(links.firsts, links.heads, exact)
    costs[costs != exact] = NEVER
    upward, downward = (Arcs(*finite_arcs(links.firsts, links.heads, costs, direction)) for direction in (0, 1))
    return Hierarchy(ranks, upward, downward, links)


def choose_ranks(turns: TurnGraph, budget: float = math.inf) -> NDArray[np.int32]:
    states = len(turns.edges)
    arcs = turns.backward
    proper = arcs.heads != arcs.tails  # a loop shortens no route
    sources = arcs.heads[proper].astype(np.int64)
    targets = arcs.tails[proper]
    neighbours = _without_repeats(states, np.concatenate([sources, targets]), np.concatenate([targets, sources]))
    order = dissection_order(neighbours.firsts, neighbours.heads, int(min(budget * DISSECTION_WORK_PER_VISIT, NEVER)))
    if order is None:
        raise OverBudgetError
    ranks = np.empty(states, np.int32)
    ranks[order] = np.arange(states)
    return ranks


def links_of(turns: TurnGraph, ranks: NDArray[np.int32], affordable: float = math.inf) -> Links:
    states = len(ranks)
    arcs = turns.backward
    sources, targets = ranks[arcs.heads].astype(np.int64), ranks[arcs.tails].astype(np.int64)
    lower = np.minimum(sources, targets)
    higher = np.maximum(sources, targets)
    proper = sources != targets
    most_links = min(memory_limit() // BYTES_PER_LINK, MOST_LINKS)
    links = link_up(_without_repeats(states, lower[proper], higher[proper]), int(min(most_links, affordable)))
    if links is None and affordable < most_links:
        raise OverBudgetError
    if links is None:
        require_memory(2 * (most_links + 1) * BYTES_PER_LINK, "prepare()", "queries work without it")
        raise TooLargeError(f"prepare() would need over {MOST_LINKS:,} shortcuts; queries work without it")
    firsts, heads = links
    tails = np.repeat(np.arange(states, dtype=np.int64), np.diff(firsts))
    # Loops go to a spare link after the others.
    found = np.where(proper, np.searchsorted(tails * states + heads, lower * states + higher), len(heads))
    return Links(firsts, heads, 2 * found + (sources > targets))


def shortcut_costs(links: Links, turn_costs: NDArray[np.int64] | int) -> NDArray[np.int64]:
    """Each link's cost up, and its cost down, by way of lower nodes."""
    costs = np.full((len(links.heads) + 1, 2), NEVER, np.int64)
    costs.ravel()[links.slots] = turn_costs
    add_shortcuts(links.firsts, links.heads, costs)
    return costs


def _without_repeats(nodes: int, tails: Any, heads: Any) -> Arcs:
    keys = np.sort(tails * nodes + heads)  # np.unique hashes, which is far slower
    return Arcs.of(nodes, *np.divmod(keys[np.diff(keys, prepend=-1) > 0], max(nodes, 1)))
