"""An automaton's transitions as offsets into a frame."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._navigation.frame import Frame
from waycount._navigation.units import length_of
from waycount._rules.automaton import Automaton, automaton_of
from waycount._rules.rules import Rules
from waycount._rules.sizes import cached_for_rules

# Cython holds this to the struct in board.pxd.
_FIELDS = "source target offset first_clear end_clear closed length turns rows columns"
TRANSITION = np.dtype([(name, np.int64) for name in _FIELDS.split()])


class Moves(NamedTuple):
    """An automaton in arrays; board.pxd describes them."""

    transitions: NDArray[np.void]
    firsts: NDArray[np.int64]
    clears: NDArray[np.int64]
    closed: NDArray[np.uint8]
    arrivals: NDArray[np.int64]
    arrival_firsts: NDArray[np.int64]
    accepts_no_moves: bool

    @property
    def states(self) -> int:
        return len(self.firsts) - 2


@cached_for_rules
def moves_across(rules: Rules, frame: Frame, heading: str | None, *, forgetful: bool = False) -> Moves:
    """With `forgetful`, one state stands for all: any move that may come first may come at any time."""
    automaton = automaton_of(rules, heading)
    if forgetful:
        automaton = Automaton([[each._replace(target=1) for each in automaton.leaving[0]]] * 2, True)
    clears, by_move, closed_sets = [0], {}, dict[frozenset[int], int]()
    for move in rules.moves.values():
        by_move[move] = (frame.offset(move.step), len(clears), len(clears) + len(move.clear), length_of(move))
        clears += map(frame.offset, move.clear)
    # A last, empty state and a last, unused row keep every array from being empty.
    leaving = automaton.leaving + [[]] * (len(automaton.leaving) == 1)
    rows = []
    for source, transitions in enumerate(leaving, -1):
        for target, move, turns, codes in transitions:
            offset, first_clear, end_clear, length = by_move[move]
            flags = 256 * closed_sets.setdefault(codes, len(closed_sets))
            rows.append((source, target - 1, offset, first_clear, end_clear, flags, length, turns, *move.step))
    table = np.array([*rows, (0, len(leaving), *[0] * 8)], TRANSITION)
    closed = np.zeros((len(closed_sets) + 1, 256), np.uint8)
    for codes, index in closed_sets.items():
        closed[index, list(codes)] = True
    arrivals = np.argsort(table["target"], kind="stable")
    return Moves(
        table,
        np.cumsum([0, *map(len, leaving)], dtype=np.int64),
        np.array(clears, np.int64),
        closed.ravel(),
        arrivals,
        np.searchsorted(table["target"][arrivals], np.arange(len(leaving))),
        automaton.accepts_no_moves,
    )
