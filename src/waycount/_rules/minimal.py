"""The one minimal form of rules, from which every kernel's table is made."""

from collections.abc import Hashable
from typing import NamedTuple

from waycount._rules.automaton import STRAIGHT_ONLY, Transition, automaton_of
from waycount._rules.cache import cached_for_rules
from waycount._rules.rules import Rules, kept_open

MOST_WORK = 200_000  # transitions looked at; a long chain of states takes a round for each
_ALL_BUT_STRAIGHT_ONLY = frozenset(range(256)) - {STRAIGHT_ONLY}


class Minimal(NamedTuple):
    """An automaton whose states differ in their future, or in the move that reaches them. State 0 is the start."""

    leaving: list[list[Transition]]
    accepts_no_moves: bool
    last_moves: list[str | None]  # a move that reaches each state; any other is alike
    futures: list[int]  # a number for each state, the same where the routes onward are


@cached_for_rules
def minimal_form(rules: Rules, heading: str | None, codes: tuple[int, ...], labels: tuple[Hashable, ...]) -> Minimal:
    """For grids that hold only these `codes`. Two moves are alike if they step and clear alike and have one label."""
    automaton = automaton_of(rules, heading)
    present = frozenset(codes)
    kinds: dict[Hashable, int] = {}
    kind_of = {
        name: kinds.setdefault((move.step, frozenset(kept_open(move)), label), len(kinds))
        for (name, move), label in zip(rules.moves.items(), labels)
    }
    closing = {closed: closed & present for closed in {each.closed for state in automaton.leaving for each in state}}
    futures = _futures(
        [[((kind_of[each.name], closing[each.closed]), each.target) for each in state] for state in automaton.leaving],
        automaton.accepts_no_moves,
    )
    numbers: dict[tuple[int, int], int] = {}
    merged = [0]  # each state's new number
    kept = [0]  # the state that each new number stands for
    for state, name in enumerate(automaton.last_moves[1:], 1):
        merged.append(numbers.setdefault((futures[state], kind_of[str(name)]), len(kept)))
        if merged[state] == len(kept):
            kept.append(state)
    leaving = [
        [
            Transition(merged[target], name, move, turns, closing[closed])
            for target, name, move, turns, closed in automaton.leaving[state]
        ]
        for state in kept
    ]
    last_moves = [automaton.last_moves[state] for state in kept]
    return Minimal(leaving, automaton.accepts_no_moves, last_moves, [futures[state] for state in kept])


def _futures(leaving: list[list[tuple[Hashable, int]]], start_accepts: bool) -> list[int]:
    """Number the states, alike where their transitions mean the same, in order, and lead to like states.

    An automaton that would take too long keeps all its states.
    """
    classes = [int(state > 0 and not start_accepts) for state in range(len(leaving))]
    for _ in range(2 + MOST_WORK // (1 + sum(map(len, leaving)))):
        numbers: dict[Hashable, int] = {}
        refined = [
            numbers.setdefault((number, *((sense, classes[target]) for sense, target in options)), len(numbers))
            for number, options in zip(classes, leaving)
        ]
        if refined == classes:
            return classes
        classes = refined
    return list(range(len(leaving)))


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


def compact_form(rules: Rules) -> Minimal:
    """For searches under such rules. An open cell has only state 0, and a straight-only cell one for each move too."""
    any_move = [
        Transition(state, name, move, False, frozenset()) for state, (name, move) in enumerate(rules.moves.items(), 1)
    ]
    repeating = [[each._replace(closed=_ALL_BUT_STRAIGHT_ONLY)] for each in any_move]
    return Minimal([any_move, *repeating], True, [None, *rules.moves], list(range(len(any_move) + 1)))
