"""An automaton's transitions as links between the cells of a frame, with their prices in integers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._navigation.frame import Frame
from waycount._navigation.units import Tariff
from waycount._rules.automaton import STRAIGHT_ONLY, Automaton, Transition, automaton_of
from waycount._rules.rules import Rules
from waycount._rules.sizes import cached_for_rules

# Cython holds this to the struct in board.pxd.
_FIELDS = "offset left state first_clear end_clear closed length turn move rows columns"
LINK = np.dtype([(name, np.int64) for name in _FIELDS.split()])
_ALL_BUT_STRAIGHT_ONLY = frozenset(range(256)) - {STRAIGHT_ONLY}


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
def only_forbids_reversing(rules: Rules) -> bool:
    """If so, on open cells the last move doesn't matter: no cheapest or efficient route would reverse anyway."""
    if rules.first is not None or rules.max_turns is not None or rules.turn_gap > 1:
        return False
    return all(
        rules.moves[name].step == (-move.step[0], -move.step[1])
        for move in rules.moves.values()
        if move.then is not None
        for name in rules.moves.keys() - move.then
    )


def _compact_automaton(rules: Rules) -> Automaton:
    """An open cell has only state 0. A straight-only cell also has one for each move, which it must repeat."""
    any_move = [
        Transition(state, name, move, False, frozenset()) for state, (name, move) in enumerate(rules.moves.items(), 1)
    ]
    repeating = [[each._replace(closed=_ALL_BUT_STRAIGHT_ONLY)] for each in any_move]
    return Automaton([any_move, *repeating], True, [None, *rules.moves])


@cached_for_rules
def moves_across(
    rules: Rules, frame: Frame, heading: str | None, compact: bool = False, tariff: Tariff | None = None
) -> Moves:
    automaton = _compact_automaton(rules) if compact else automaton_of(rules, heading)
    tariff = tariff or Tariff((1,) * len(rules.moves))
    turn_costs = dict(tariff.turns)
    clears, described, closed_sets = [0], {}, dict[frozenset[int], int]()
    for number, (name, move) in enumerate(rules.moves.items()):
        described[name] = number, frame.offset(move.step), len(clears), len(clears) + len(move.clear)
        clears += map(frame.offset, move.clear)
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
