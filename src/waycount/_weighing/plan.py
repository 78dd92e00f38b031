"""Forward rules as the table that the weighted sweep runs.

    node(cell) = its weight at the cell * the sum, or the largest, of its terms
    term       = source node(the cell a step away), unless the term's mask is closed here

Onward, a node holds the routes from a cell to the goal. Outward, the same graph is turned round, and holds those
from the start. Nodes are in an order in which a term without a step reads an earlier one.
"""

import itertools
from array import array
from typing import Literal, NamedTuple

from waycount._base.arguments import Cell
from waycount._rules.automaton import WALL, Transition, fitted, goes_left, skew_of
from waycount._rules.cache import cached_for_rules
from waycount._rules.minimal import Minimal, minimal_form
from waycount._rules.rules import Rules, kept_open
from waycount._rules.turning import checked_turn, turned_rules

NO_WEIGHT, CELL_WEIGHT = -1, 0  # weight k above those is the cell's and the k-th weighted move's
COMMON_STEPS = (0, 1), (1, 0), (1, 1)

# Onward, moves that weigh alike are alike, unless they must be told apart by name. A walk takes the first of
# the terms that tie, so "diagonal first" is "named" with the diagonal moves before the others.
Kind = Literal["onward", "named", "diagonal first", "outward"]
Mask = frozenset[tuple[int, int, int]]  # closed where any (row offset, column offset) holds its code


class _Term(NamedTuple):
    source: int
    step: Cell = (0, 0)
    mask: Mask = frozenset()
    move: int = -1


class _Node(NamedTuple):
    weight: int
    terms: list[_Term]
    is_seed: bool = False


def plan_of(
    rules: Rules, heading: str | None, shape: Cell, codes: tuple[int, ...], weighted: tuple[str, ...], kind: Kind
) -> bytes:
    """The structs of sweep/plan.pxd, end to end: a WeighingPlan, and its Nodes, NodeTerms and Probes.

    The grids are no larger than `shape` and hold only these `codes`. The moves in `weighted` have weights of their own.
    """
    if rules.max_turns is not None or rules.turn_gap > 1:
        turn = checked_turn(rules, heading)
        limits = fitted(turned_rules(rules, turn), turn.shape(shape))
        rules = rules.with_max_turns(limits.max_turns).with_turn_gap(limits.turn_gap)
    return _plan_of(rules, heading, codes, weighted, kind)


@cached_for_rules
def _plan_of(rules: Rules, heading: str | None, codes: tuple[int, ...], weighted: tuple[str, ...], kind: Kind) -> bytes:
    turn = checked_turn(rules, heading)
    steps = [move.step for move in rules.moves.values()]
    rules = turned_rules(rules, turn)
    is_named = kind in ("named", "diagonal first")
    weights = {name: weighted.index(name) + 1 if name in weighted else CELL_WEIGHT for name in rules.moves}
    automaton = minimal_form(rules, heading, codes, tuple(weights if is_named else weights.values()))
    nodes, result = _onward_nodes(automaton, weights)
    is_rare = all(term.source != result for node in nodes for term in node.terms) and result == len(nodes) - 1
    if kind == "diagonal first":
        for node in nodes:
            node.terms.sort(key=lambda term: _rank_in_ties(steps[term.move]))
    if kind == "outward":
        nodes, result, is_rare = _turned_round(nodes, result), len(nodes), False
    skew = skew_of(rules)
    masks: dict[Mask, int] = {}
    sign = 1 if kind == "outward" else -1
    down, right = zip(turn.step((sign, 0)), turn.step((0, sign)))
    node_rows: list[tuple[int, ...]] = []
    term_rows: list[tuple[int, ...]] = []
    for weight, terms, is_seed in nodes:
        node_rows.append((weight, len(term_rows), len(term_rows) + len(terms), is_seed, any(t.mask for t in terms)))
        for source, (rise, run), mask, move in terms:
            number = masks.setdefault(mask, len(masks)) if mask else -1
            step = (sign * (rise * by_row + run * by_column) for by_row, by_column in zip(down, right))
            term_rows.append((source, rise, run, skew * rise + run, number, move, *step))
    probe_rows = [
        (n, sign * row, sign * column, code) for mask, n in masks.items() for row, column, code in sorted(mask)
    ]
    timings = [(move.step[0], skew * move.step[0] + move.step[1]) for move in rules.moves.values()]
    header = (
        *(len(node_rows), len(term_rows), len(probe_rows), len(masks), result, is_rare),
        *(kind == "outward", goes_left(rules), skew),
        max(delay for _, delay in timings),
        max(rise for rise, _ in timings),
        max(0, *(-(-delay // skew) - rise for rise, delay in timings)),
        max(-(-rise // delay) for rise, delay in timings),
        *down,
        *right,
        *_common_layers(nodes),
    )
    return array("q", itertools.chain(header, *node_rows, *term_rows, *probe_rows)).tobytes()


def _rank_in_ties(step: Cell) -> int:
    """The diagonal comes first, and then its mirror images."""
    if step == (1, 1):
        return 0
    return 1 if abs(step[0]) == abs(step[1]) == 1 else 2


def _onward_nodes(automaton: Minimal, weights: dict[str, int]) -> tuple[list[_Node], int]:
    futures = automaton.futures
    move_numbers = {name: number for number, name in enumerate(weights)}
    keys = [(futures[0], CELL_WEIGHT), *zip(futures[1:], (weights[str(name)] for name in automaton.last_moves[1:]))]
    members: dict[int, dict[int, int]] = {}  # for each future, a state for each of its weights; the start's come last
    for state in [*range(1, len(keys)), 0]:
        members.setdefault(futures[state], {}).setdefault(keys[state][1], state)
    # States that differ only in their weight share one sum, which is a node of its own.
    layout = [
        (future, weight)
        for future, states in sorted(members.items(), key=lambda item: item[0] == futures[0])
        for weight in ([NO_WEIGHT, *states] if len(states) > 1 else states)
    ]
    index = {key: place for place, key in enumerate(layout)}
    nodes = []

    def term_of(each: Transition) -> _Term:
        mask = frozenset(
            [*((*offset, WALL) for offset in kept_open(each.move)), *((0, 0, code) for code in each.closed)]
        )
        return _Term(index[keys[each.target]], each.move.step, mask, move_numbers[each.name])

    for future, weight in layout:
        state = next(iter(members[future].values()))
        if weight != NO_WEIGHT and len(members[future]) > 1:
            nodes.append(_Node(weight, [_Term(index[future, NO_WEIGHT])]))
        else:
            nodes.append(
                _Node(weight, list(map(term_of, automaton.leaving[state])), state > 0 or automaton.accepts_no_moves)
            )
    return nodes, index[keys[0]]


def _common_layers(nodes: list[_Node]) -> list[int]:
    """For the register kernels: the weight of each of their steps, if one state makes just some of those; else -1."""
    state, *others = nodes
    layers = {term.step: nodes[term.source].weight for term in state.terms if not term.mask}
    is_common = len(layers) == len(state.terms) and layers.keys() <= set(COMMON_STEPS) and state.is_seed
    is_common &= all(node.terms == [_Term(0)] for node in others)
    return [layers.get(step, -1) if is_common else -1 for step in COMMON_STEPS]


def _turned_round(nodes: list[_Node], start: int) -> list[_Node]:
    last = len(nodes) - 1
    turned = [_Node(node.weight, [], number == start) for number, node in enumerate(nodes)]
    for number, node in enumerate(nodes):
        for source, step, mask, _ in node.terms:
            moved = frozenset((row - step[0], column - step[1], code) for row, column, code in mask)
            turned[source].terms.append(_Term(last - number, step, moved))
    return [*turned[::-1], _Node(NO_WEIGHT, [_Term(last - n) for n, node in enumerate(nodes) if node.is_seed])]
