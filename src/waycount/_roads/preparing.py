"""The precomputation behind `prepare`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.extras import import_extra
from waycount._base.memory import memory_limit, require_memory
from waycount._roads.adjacency import NEVER, Arcs
from waycount._roads.contraction import add_shortcuts, link_up, make_exact
from waycount._roads.turn_graph import TurnGraph

BYTES_PER_LINK = 72


class Hierarchy(NamedTuple):
    """Both sets of arcs are listed at their lower rank, and their heads are the higher."""

    ranks: NDArray[np.int32]  # of each state
    upward: Arcs
    downward: Arcs


def build_hierarchy(turns: TurnGraph) -> Hierarchy:
    pymetis = import_extra("pymetis", "prepare", "prepare()")
    states, arcs = len(turns.edges), turns.backward
    proper = arcs.heads != arcs.tails  # a loop shortens no route
    sources, targets, costs = arcs.heads[proper].astype(np.int64), arcs.tails[proper], arcs.costs[proper]
    ranks = np.arange(states, dtype=np.int32)
    if len(costs):
        neighbours = _without_repeats(states, np.concatenate([sources, targets]), np.concatenate([targets, sources]))
        adjacency = pymetis.CSRAdjacency(neighbours.firsts, neighbours.heads.astype(np.int64))
        ranks[:] = pymetis.nested_dissection(adjacency)[1]
    sources, targets = ranks[sources].astype(np.int64), ranks[targets].astype(np.int64)
    lower, higher = np.minimum(sources, targets), np.maximum(sources, targets)
    most_links = memory_limit() // BYTES_PER_LINK
    links = link_up(_without_repeats(states, lower, higher), most_links)
    if links is None:
        require_memory(2 * (most_links + 1) * BYTES_PER_LINK, "prepare()", "queries work without it")
    assert links is not None
    firsts, heads = links
    tails = np.repeat(np.arange(states, dtype=np.int64), np.diff(firsts))
    # Column 0 is the cost up, and column 1 the cost down. The spare row keeps the array from being empty.
    shortcuts = np.full((len(heads) + 1, 2), NEVER, np.int64)
    shortcuts[np.searchsorted(tails * states + heads, lower * states + higher), (sources > targets) * 1] = costs
    add_shortcuts(firsts, heads, shortcuts)
    exact = shortcuts.copy()
    make_exact(firsts, heads, exact)
    needed = (shortcuts == exact)[:-1] & (exact[:-1] < NEVER)
    upward, downward = (
        Arcs.of(states, tails[keep], heads[keep], cost[keep]) for keep, cost in zip(needed.T, exact[:-1].T)
    )
    return Hierarchy(ranks, upward, downward)


def _without_repeats(nodes: int, tails: Any, heads: Any) -> Arcs:
    return Arcs.of(nodes, *np.divmod(np.unique(tails * nodes + heads), max(nodes, 1)))
