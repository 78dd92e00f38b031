"""An automaton's transitions as links between the cells of a padded grid, with their prices in integers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._grid_search.padding import Padding
from waycount._grid_search.units import Tariff
from waycount._rules.automaton import cell_codes
from waycount._rules.cache import cached_for_rules
from waycount._rules.minimal import compact_form, minimal_form
from waycount._rules.rules import Rules

# Cython holds this to the struct in state_graph.pxd.
_FIELDS = "offset left state first_clear end_clear closed length turn move rows columns"
LINK = np.dtype([(name, np.int64) for name in _FIELDS.split()])


class Side(NamedTuple):
    """State s has the links `firsts[s]` to `firsts[s + 1] - 1`. One spare link keeps the array from being empty."""

    links: NDArray[np.void]
    firsts: NDArray[np.int64]


class Moves(NamedTuple):
    """State 0 is the start."""

    forward: Side
    backward: Side
    clears: NDArray[np.int64]
    closed: NDArray[np.uint8]
    accepts_no_moves: bool
    compact: bool
    tariff: Tariff

    @property
    def states(self) -> int:
        return len(self.forward.firsts) - 1


@cached_for_rules
def moves_across(rules: Rules, padding: Padding, heading: str | None, compact: bool, tariff: Tariff) -> Moves:
    automaton = compact_form(rules) if compact else minimal_form(rules, heading, cell_codes(rules), tuple(rules.moves))
    turn_costs = dict(tariff.turns)
    clears, described, closed_sets = [0], {}, dict[frozenset[int], int]()
    for number, (name, move) in enumerate(rules.moves.items()):
        described[name] = number, padding.offset(move.step), len(clears), len(clears) + len(move.clear)
        clears += map(padding.offset, move.clear)
    forward: list[list[tuple[int, ...]]] = [[] for _ in automaton.leaving]
    backward: list[list[tuple[int, ...]]] = [[] for _ in automaton.leaving]
    for source, (transitions, last) in enumerate(zip(automaton.leaving, automaton.last_moves)):
        for target, name, move, turns, codes in transitions:
            number, offset, first_clear, end_clear = described[name]
            turn = turn_costs.get(None, 0) * turns + (0 if last is None else turn_costs.get((last, name), 0))
            flags = 256 * closed_sets.setdefault(codes, len(closed_sets))
            shared, (rows, columns) = (
                (first_clear, end_clear, flags, tariff.lengths[number], turn, number),
                move.step,
            )
            forward[source].append((offset, 0, target, *shared, rows, columns))
            backward[target].append((-offset, -offset, source, *shared, -rows, -columns))
    closed = np.zeros((len(closed_sets) + 1, 256), np.uint8)
    for codes, index in closed_sets.items():
        closed[index, list(codes)] = True
    return Moves(
        _side(forward),
        _side(backward),
        np.array(clears, np.int64),
        closed.ravel(),
        automaton.accepts_no_moves,
        compact,
        tariff,
    )


def _side(by_state: list[list[tuple[int, ...]]]) -> Side:
    links = [*(link for state in by_state for link in state), (0,) * len(_FIELDS.split())]
    return Side(np.array(links, LINK), np.cumsum([0, *map(len, by_state)], dtype=np.int64))
