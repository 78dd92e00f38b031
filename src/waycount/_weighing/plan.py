"""Forward rules as the sums that each cell takes.

    node(cell) = exp(its weight at the cell) * the sum of its terms
    term       = source node(the cell a step away), unless the term's mask is closed here

Onward, a node sums the routes from a cell to the goal. Outward, the same graph is turned round, and sums those
from the start. Nodes are in an order in which a term without a step reads an earlier one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._rules.automaton import WALL, Transition, automaton_of, goes_left, skew_of
from waycount._rules.minimal import state_classes
from waycount._rules.rules import Rules
from waycount._rules.sizes import cached_for_rules

# Cython holds these to the structs in job.pxd.
NODE = np.dtype([(name, np.int64) for name in ("weight", "first_term", "end_term", "is_seed", "masked")])
TERM = np.dtype([(name, np.int64) for name in ("source", "rise", "run", "delay", "mask")])
PROBE = np.dtype([(name, np.int64) for name in ("mask", "row", "column", "code")])
NO_WEIGHT, CELL_WEIGHT = -1, 0  # weight k above those is the cell's and the k-th weighted move's

Mask = frozenset[tuple[int, int, int]]  # closed where any (row offset, column offset) holds its code


class _Term(NamedTuple):
    source: int
    step: Cell = (0, 0)
    mask: Mask = frozenset()


class _Node(NamedTuple):
    weight: int
    terms: list[_Term]
    is_seed: bool = False


class Plan(NamedTuple):
    """The arrays end in one spare entry. `result` is the node of the start, or outward of the total."""

    nodes: NDArray[np.void]
    terms: NDArray[np.void]
    probes: NDArray[np.void]
    masks: int
    result: int
    result_is_rare: bool  # it is the last node, and only the start's cell needs it
    skew: int
    goes_left: bool
    outward: bool


@cached_for_rules
def plan_of(
    rules: Rules, heading: str | None, codes: tuple[int, ...], weighted: tuple[str, ...], outward: bool
) -> Plan:
    """`codes` are those that the grid may hold, and `weighted` the moves that have weights of their own."""
    nodes, result = _onward_nodes(rules, heading, frozenset(codes), weighted)
    is_rare = all(term.source != result for node in nodes for term in node.terms) and result == len(nodes) - 1
    if outward:
        nodes, result, is_rare = _turned_round(nodes, result), len(nodes), False
    skew, masks = skew_of(rules), dict[Mask, int]()
    node_rows: list[tuple[int, ...]] = []
    term_rows: list[tuple[int, ...]] = []
    for weight, terms, is_seed in nodes:
        node_rows.append((weight, len(term_rows), len(term_rows) + len(terms), is_seed, any(t.mask for t in terms)))
        for source, (rise, run), mask in terms:
            term_rows.append((source, rise, run, skew * rise + run, masks.setdefault(mask, len(masks)) if mask else -1))
    probe_rows = [(number, *probe) for mask, number in masks.items() for probe in sorted(mask)]
    nodes_, terms_, probes = (
        np.array([*rows, (0,) * len(kind.names or ())], kind)
        for rows, kind in ((node_rows, NODE), (term_rows, TERM), (probe_rows, PROBE))
    )
    return Plan(nodes_, terms_, probes, len(masks), result, is_rare, skew, goes_left(rules), outward)


def _onward_nodes(
    rules: Rules, heading: str | None, codes: frozenset[int], weighted: tuple[str, ...]
) -> tuple[list[_Node], int]:
    automaton, weight_of = automaton_of(rules, heading), {name: k for k, name in enumerate(weighted, 1)}

    def meaning(each: Transition) -> tuple[Cell, Mask, int]:
        probes = [*((*offset, WALL) for offset in each.move.clear), *((0, 0, code) for code in each.closed & codes)]
        return each.move.step, frozenset(probes), weight_of.get(each.name, CELL_WEIGHT)

    classes = state_classes(automaton, meaning)
    weights = [CELL_WEIGHT, *(weight_of.get(str(name), CELL_WEIGHT) for name in automaton.last_moves[1:])]
    members: dict[int, dict[int, int]] = {}  # for each class, a state for each of its weights; the start's come last
    for state in [*range(1, len(classes)), 0]:
        members.setdefault(classes[state], {}).setdefault(weights[state], state)
    # States that differ only in their weight share one sum, which is a node of its own.
    layout = [
        (number, weight)
        for number, states in sorted(members.items(), key=lambda item: item[0] == classes[0])
        for weight in [NO_WEIGHT] * (len(states) > 1) + list(states)
    ]
    index, nodes = {key: place for place, key in enumerate(layout)}, []
    for number, weight in layout:
        if weight != NO_WEIGHT and len(members[number]) > 1:
            nodes.append(_Node(weight, [_Term(index[number, NO_WEIGHT])]))
            continue
        state = next(iter(members[number].values()))
        terms = [_Term(index[classes[t.target], weights[t.target]], *meaning(t)[:2]) for t in automaton.leaving[state]]
        nodes.append(_Node(weight, terms, state > 0 or automaton.accepts_no_moves))
    return nodes, index[classes[0], CELL_WEIGHT]


def _turned_round(nodes: list[_Node], start: int) -> list[_Node]:
    last = len(nodes) - 1
    turned = [_Node(node.weight, [], number == start) for number, node in enumerate(nodes)]
    for number, node in enumerate(nodes):
        for source, step, mask in node.terms:
            moved = frozenset((row - step[0], column - step[1], code) for row, column, code in mask)
            turned[source].terms.append(_Term(last - number, step, moved))
    return [*turned[::-1], _Node(NO_WEIGHT, [_Term(last - n) for n, node in enumerate(nodes) if node.is_seed])]
