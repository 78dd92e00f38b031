"""An automaton's transitions as links between the cells of a padded grid, with their prices in integers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._grid_search.padding import Padding
from waycount._grid_search.units import Tariff
from waycount._rules.automaton import cell_codes
from waycount._rules.cache import cached_for_rules
from waycount._rules.minimal import compact_form, minimal_form
from waycount._rules.rules import Move, Rules, kept_open

# Cython holds this to the struct in state_graph.pxd.
_FIELDS = "offset left state first_clear first_crossed end_clear closed length turn move rows columns"
LINK = np.dtype([(name, np.int64) for name in _FIELDS.split()])
Span = tuple[int, int, int]  # of `clears`: its first, the first that is crossed, and its end


class Side(NamedTuple):
    """State s has the links `firsts[s]` to `firsts[s + 1] - 1`. One spare link keeps the array from being empty.

    A copy of all those links follows for each column of a seam, with the offsets that hold there.
    """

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
    seam_links: NDArray[np.int64] | None  # [cell % pitch]: where that column's copy of the links begins

    @property
    def states(self) -> int:
        return len(self.forward.firsts) - 1


@cached_for_rules
def moves_across(rules: Rules, padding: Padding, heading: str | None, compact: bool, tariff: Tariff) -> Moves:
    automaton = compact_form(rules) if compact else minimal_form(rules, heading, cell_codes(rules), tuple(rules.moves))
    turn_costs = dict(tariff.turns)
    numbers = {name: number for number, name in enumerate(rules.moves)}
    clears = [0]
    closed_sets: dict[frozenset[int], int] = {}
    forward: list[list[tuple[int, ...]]] = []
    backward: list[list[tuple[int, ...]]] = []
    for column in (None, *padding.seam):
        placed = {name: _placed(move, padding, column, clears) for name, move in rules.moves.items()}
        leaving: list[list[tuple[int, ...]]] = [[] for _ in automaton.leaving]
        arriving: list[list[tuple[int, ...]]] = [[] for _ in automaton.leaving]
        for source, (transitions, last) in enumerate(zip(automaton.leaving, automaton.last_moves)):
            for target, name, move, turns, codes in transitions:
                ahead, clear_ahead, behind, clear_behind = placed[name]
                turn = turn_costs.get(None, 0) * turns + (0 if last is None else turn_costs.get((last, name), 0))
                flags = 256 * closed_sets.setdefault(codes, len(closed_sets))
                shared = flags, tariff.lengths[numbers[name]], turn, numbers[name]
                rows, columns = move.step
                leaving[source].append((ahead, 0, target, *clear_ahead, *shared, rows, columns))
                arriving[target].append((behind, behind, source, *clear_behind, *shared, -rows, -columns))
        forward += leaving
        backward += arriving
    closed = np.zeros((len(closed_sets) + 1, 256), np.uint8)
    for codes, index in closed_sets.items():
        closed[index, list(codes)] = True
    states = len(automaton.leaving)
    return Moves(
        _side(forward, states),
        _side(backward, states),
        np.array(clears, np.int64),
        closed.ravel(),
        automaton.accepts_no_moves,
        compact,
        tariff,
        _seam_links(padding, sum(map(len, automaton.leaving))),
    )


def _placed(move: Move, padding: Padding, column: int | None, clears: list[int]) -> tuple[int, Span, int, Span]:
    """The offset of a move that leaves this column, and its part of `clears`; then those of one that arrives."""

    def cleared(left: int | None) -> Span:
        first = len(clears)
        clears.extend(padding.offset(each, left) for each in kept_open(move))
        return first, len(clears) - len(move.crosses), len(clears)

    ahead, clear_ahead = padding.offset(move.step, column), cleared(column)
    if column is None:
        return ahead, clear_ahead, -ahead, clear_ahead
    left = (column - move.step[1]) % padding.shape[1]
    return ahead, clear_ahead, -padding.offset(move.step, left), cleared(left)


def _seam_links(padding: Padding, links_each: int) -> NDArray[np.int64] | None:
    seam = padding.seam
    if not seam:
        return None
    shifts = np.zeros(padding.pitch, np.int64)
    shifts[np.add(seam, padding.first) % padding.pitch] = links_each * np.arange(1, len(seam) + 1)
    return shifts


def _side(by_state: list[list[tuple[int, ...]]], states: int) -> Side:
    links = [*(link for state in by_state for link in state), (0,) * len(_FIELDS.split())]
    return Side(np.array(links, LINK), np.cumsum([0, *map(len, by_state[:states])], dtype=np.int64))
