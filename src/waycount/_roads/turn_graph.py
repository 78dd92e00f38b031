"""The turn graph, in which every route that obeys the bans is a plain path.

State e, for each edge e, means "just drove e". Further states remember longer beginnings of bans,
as in the Aho-Corasick automaton: they are numbered by length, and then by their edges. Then come those of
destination_roads.py, and one origin for each junction.
An arc's cost is the turn's time and the next edge's, or NEVER if that is closed.
A saved hierarchy refers to these numbers, so they are part of the file format.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.memory import require_memory
from waycount._base.ranges import ranges
from waycount._roads.adjacency import LARGEST_TOTAL, NEVER, Arcs
from waycount._roads.arc_kernels import arc_costs
from waycount._roads.destination_roads import with_phases
from waycount._roads.street_data import Streets
from waycount._roads.ticks import decimals_for, in_ticks

U_TURN_METRES = 0.01 + 1e-9  # the margin keeps a difference of exactly 1 cm within it
BYTES_PER_TURN = 120
BANNED = -1


class TurnGraph(NamedTuple):
    edges: NDArray[np.int32]  # of each state
    tails: NDArray[np.int32]  # of each edge, as an index into the junctions
    heads: NDArray[np.int32]
    lengths: NDArray[np.float64]
    edge_times: NDArray[np.int64]  # in ticks
    forward: Arcs
    backward: Arcs  # without the origins
    arriving: Arcs  # from each junction to the states that end there, at no cost
    most_arcs: int  # of any node, in any of the three
    # The turns' times, beginning with 0, and each forward and backward arc's index among them.
    delays: tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64]] | None
    decimals: int = 0  # of a tick


def turn_graph(streets: Streets, decimals: int | None = None) -> TurnGraph:
    """Until the end, an arc's cost is only the index of its turn's time."""
    junctions, edge_count = len(streets.junctions), len(streets.tails)
    tails, heads = (np.searchsorted(streets.junctions, ids).astype(np.int32) for ids in (streets.tails, streets.heads))
    leaving = Arcs.of(junctions, tails, np.arange(edge_count))
    exits = np.diff(leaving.firsts)[heads]
    remembered = sum(int(exits[list(ban[1:-1])].sum()) for ban in streets.banned if len(ban) > 2)
    size = BYTES_PER_TURN * (int(exits.sum()) + edge_count + 3 * remembered)
    rules = streets.road_rules
    has_phases = rules is not None and bool(rules.destination_only.any())
    require_memory(size * (1 + 2 * has_phases), "the network's turns", "a smaller area needs less")
    before = np.repeat(np.arange(edge_count, dtype=np.int64), exits)
    after = leaving.heads[ranges(leaving.firsts[heads], exits)].astype(np.int64)
    if rules is not None:
        allowed = np.where(after == rules.reverses[before], rules.turns_back[before], ~rules.ends_at_barrier[before])
        before, after = before[allowed], after[allowed]
    elif not streets.u_turns:
        u_turn = (heads[after] == tails[before]) & (
            abs(streets.lengths[after] - streets.lengths[before]) <= U_TURN_METRES
        )
        allowed = ~u_turn | (np.bincount(before[u_turn], minlength=edge_count) == exits)[before]
        before, after = before[allowed], after[allowed]
    if len(streets.no_through):
        allowed = ~np.isin(streets.heads, streets.no_through)[before]
        before, after = before[allowed], after[allowed]
    turns = _Turns(before, after, np.zeros(len(after), np.int64), edge_count)
    if streets.turn_times:
        found, places = turns.find(list(streets.turn_times))
        turns.costs[places] = 1 + np.flatnonzero(found)
    edges, sources, targets, costs = _with_bans(turns, streets.banned)
    if rules is not None and has_phases:
        edges, sources, targets, costs = with_phases(
            edges, sources, targets, costs, destination_only=rules.destination_only, tails=tails, heads=heads
        )
    states = len(edges)
    forward = Arcs.of(
        states + junctions,
        np.concatenate([sources, tails.astype(np.int64) + states]),
        np.concatenate([targets, np.arange(edge_count)]),
        np.concatenate([costs, np.zeros(edge_count, np.int64)]),
    )
    backward = Arcs.of(states, targets, sources, costs)
    arriving = Arcs.of(junctions, heads[edges], np.arange(states), np.zeros(states, np.int64))
    most_arcs = max(int(np.diff(arcs.firsts).max(initial=0)) for arcs in (forward, backward, arriving))
    delays = (
        (np.array([0, *streets.turn_times.values()]), forward.costs, backward.costs) if streets.turn_times else None
    )
    untimed = TurnGraph(edges, tails, heads, streets.lengths, costs, forward, backward, arriving, most_arcs, delays)
    return timed(untimed, streets.times, decimals)


def without_phases(streets: Streets, turns: TurnGraph) -> TurnGraph:
    """The graph in which destination-only roads are ordinary. It joins the same junctions."""
    rules = streets.road_rules
    if rules is None or not rules.destination_only.any():
        return turns
    ordinary = rules._replace(destination_only=np.zeros_like(rules.destination_only))
    return turn_graph(streets._replace(road_rules=ordinary), turns.decimals)


def timed(turns: TurnGraph, times: NDArray[np.float64], decimals: int | None = None) -> TurnGraph:
    """The same graph with these times on its edges. Only a stored network says what its tick is."""
    decimals = decimals or decimals_for(times)
    edge_times = in_ticks(times, decimals, least=1)
    forward, backward = arc_costs(edge_times.take(turns.edges), turns.forward, turns.backward)
    if turns.delays is not None:
        delays = in_ticks(turns.delays[0], decimals)
        forward, backward = (
            np.where(costs < NEVER, np.minimum(costs + delays[which], NEVER - 1), NEVER)
            for costs, which in zip((forward, backward), turns.delays[1:])
        )
    may_be_too_large = int(forward.max(initial=0)) * len(forward) > LARGEST_TOTAL
    if may_be_too_large and forward.sum(dtype=np.float64, where=forward < NEVER) > LARGEST_TOTAL:
        raise ValueError(
            f"times are too large, or too far apart: all turns together take over 1e{18 - decimals}, and the median"
            f" time needs ticks of 1e-{decimals}; use inf to close an edge"
        )
    return turns._replace(
        decimals=decimals,
        edge_times=edge_times,
        forward=turns.forward._replace(costs=forward),
        backward=turns.backward._replace(costs=backward),
    )


def junction_ends(turns: TurnGraph, junctions: NDArray[np.int64], *, leaving: bool) -> Arcs:
    """For each junction, the states in which a route from it begins, or one to it ends, and the time on the way."""
    arcs, nodes = (turns.forward, junctions + len(turns.edges)) if leaving else (turns.arriving, junctions)
    sizes = arcs.firsts[nodes + 1] - arcs.firsts[nodes]
    chosen = ranges(arcs.firsts[nodes], sizes)
    return Arcs(np.append([0], np.cumsum(sizes)), arcs.heads[chosen], arcs.costs[chosen])


class _Turns(NamedTuple):
    """The pairs of edges that may follow each other but for bans, sorted."""

    before: NDArray[np.int64]
    after: NDArray[np.int64]
    costs: NDArray[np.int64]
    edge_count: int

    def find(self, pairs: list[tuple[int, int]]) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
        """Which of the pairs are turns, and their places."""
        keys = np.append(self.before * self.edge_count + self.after, [np.iinfo(np.int64).max])
        wanted = np.array(pairs, np.int64).reshape(-1, 2) @ np.array([self.edge_count, 1])
        places = np.searchsorted(keys, wanted)
        found = keys[places] == wanted
        return found, places[found]


def _with_bans(turns: _Turns, banned: list[tuple[int, ...]]) -> tuple[Any, ...]:
    """Return each state's edge, and the arcs' sources, targets and costs."""
    edge_count = turns.edge_count
    edges: list[int] = []
    firsts = np.searchsorted(turns.before, np.arange(edge_count + 1))
    # Where a state and an edge lead, if not to that edge's own state.
    follow: dict[tuple[int, int], int] = {}
    extra: list[tuple[int, int, int]] = []
    unfinished = [(ban[0], ban) for ban in sorted(set(banned))]
    depth = 1
    while unfinished:
        follow.update({(state, ban[depth]): BANNED for state, ban in unfinished if len(ban) == depth + 1})
        longer = []
        added = dict[tuple[int, int], tuple[int, int]]()
        for state, ban in unfinished:
            step = state, ban[depth]
            if follow.get(step) == BANNED:
                continue
            if step not in added:
                # The new state, and the one that would have been reached without it: a shorter ending.
                added[step] = edge_count + len(edges), follow.get(step, step[1])
                edges.append(step[1])
            longer.append((added[step][0], ban))
        follow.update({step: state for step, (state, _) in added.items()})
        # A new state goes on as its shorter ending does, unless the next round says otherwise.
        for (_, edge), (state, shorter) in added.items():
            for following in turns.after[firsts[edge] : firsts[edge + 1]].tolist():
                if (shorter, following) in follow:
                    follow[state, following] = follow[shorter, following]
        unfinished = longer
        depth = depth + 1
    for state, edge in enumerate(edges, edge_count):
        for place in range(firsts[edge], firsts[edge + 1]):
            following = int(turns.after[place])
            extra.append((state, follow.get((state, following), following), turns.costs[place]))
    targets = turns.after.copy()
    pairs = [step for step in follow if step[0] < edge_count]
    found, places = turns.find(pairs)
    targets[places] = np.array([follow[step] for step in pairs], np.int64)[found]
    arcs = np.concatenate([np.stack([turns.before, targets, turns.costs], 1), np.array(extra, np.int64).reshape(-1, 3)])
    state_edges = np.concatenate([np.arange(edge_count), np.array(edges, np.int64)]).astype(np.int32)
    return state_edges, *arcs[arcs[:, 1] != BANNED].T
