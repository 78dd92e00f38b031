"""Rules as a finite automaton: turn limits become states, and bans become closed cell codes."""

from typing import Any, NamedTuple

from waycount._base.arguments import Cell
from waycount._base.errors import RulesError, shown
from waycount._base.memory import require_memory
from waycount._rules.cache import cached_for_rules
from waycount._rules.rules import ANY, Move, Rules, listed_names
from waycount._rules.sizes import compiled_size

WALL = 1
STRAIGHT_ONLY = 2


class Transition(NamedTuple):
    target: int
    name: str
    move: Move
    turns: bool
    closed: frozenset[int]  # codes, besides walls, of the cells that can't be left this way


class Automaton(NamedTuple):
    """State 0 is the start, and nothing leads back to it. Transitions are in the order of their moves."""

    leaving: list[list[Transition]]
    accepts_no_moves: bool
    last_moves: list[str | None]  # by which each state is reached


def checked_rules(rules: Any, heading: Any) -> Rules:
    if not isinstance(rules, Rules):
        raise TypeError(f"rules must be a Rules object, such as waycount.CITY, not {shown(rules)}")
    if heading is not None and not isinstance(heading, str):
        raise TypeError(f"heading must be the name of a move, or None, not {shown(heading)}")
    if heading is not None and heading not in rules.moves:
        raise RulesError(f"heading is {shown(heading)}; expected one of {listed_names(rules.moves)}")
    return rules


def is_forward(rules: Rules) -> bool:
    return all(move.step > (0, 0) for move in rules.moves.values())


def goes_left(rules: Rules) -> bool:
    return any(move.step[1] < 0 for move in rules.moves.values())


def skew_of(rules: Rules) -> int:
    """The least positive skew for which every forward step raises `skew * row + column`."""
    steps = (move.step for move in rules.moves.values())
    return max([1] + [-columns // rows + 1 for rows, columns in steps if rows > 0])


def cell_codes(rules: Rules) -> tuple[int, ...]:
    return (0, WALL, STRAIGHT_ONLY, *sorted(rules.bans))


def fitted(rules: Rules, shape: Cell) -> Rules:
    """Equal rules for a grid of this shape, without the limits that it is too small to reach."""
    if rules.max_turns is None and rules.turn_gap == 1:
        return rules
    rows, columns = shape
    if rules.turn_gap >= max(rows, columns, 2):
        return rules.with_turn_gap(1).with_max_turns(0 if rules.max_turns == 0 else 1)
    if is_forward(rules):
        most_moves = skew_of(rules) * (rows - 1) + columns - 1
    else:
        # A cheapest route never meets a cell twice in one state.
        most_moves = rows * columns * len(rules.moves) * rules.turn_gap
    if rules.max_turns is not None and rules.max_turns * rules.turn_gap >= most_moves:
        return rules.with_max_turns(None)
    return rules


@cached_for_rules
def for_distinct_ends(rules: Rules) -> Rules:
    """Without a `first` that lists every move, which forbids only the route that has no moves."""
    if rules.first is None or len(rules.first) < len(rules.moves):
        return rules
    return Rules(rules.moves, bans=rules.bans, max_turns=rules.max_turns, turn_gap=rules.turn_gap)


@cached_for_rules
def automaton_of(rules: Rules, heading: str | None) -> Automaton:
    cheaper = "lower max_turns or turn_gap, which multiply the states"
    require_memory(compiled_size(rules), "compiling these rules", cheaper)
    following = _following(rules)
    # A state is (last move, turns made, moves still to go straight).
    states: list[tuple[str | None, int, int]] = [(heading, 0, 0)]
    numbers: dict[tuple[str | None, int, int], int] = {}
    leaving = []
    for last, turns_made, wait in states:
        transitions = []
        for name, turns, closed in following[last]:
            if turns and (wait or turns_made == rules.max_turns):
                continue
            made = turns_made + 1 if turns and rules.max_turns is not None else turns_made
            if made == rules.max_turns:
                next_wait = 0
            elif turns:
                next_wait = rules.turn_gap - 1
            else:
                next_wait = max(wait - 1, 0)
            target = numbers.setdefault((name, made, next_wait), len(states))
            if target == len(states):
                states.append((name, made, next_wait))
            transitions.append(Transition(target, name, rules.moves[name], turns, closed))
        leaving.append(transitions)
    return Automaton(leaving, heading is not None or rules.first is None, [last for last, _, _ in states])


def _following(rules: Rules) -> dict[str | None, list[tuple[str, bool, frozenset[int]]]]:
    """For each move, and None for the start: (next move, whether it turns, closed codes)."""
    codes: dict[tuple[str | None, str], set[int]] = {}
    for code, pairs in rules.bans.items():
        for pair in pairs:
            codes.setdefault(pair, set()).add(code)
    shared: dict[frozenset[int], frozenset[int]] = {}
    following: dict[str | None, list[tuple[str, bool, frozenset[int]]]] = {}
    for last in (None, *rules.moves):
        allowed = rules.first if last is None else rules.moves[last].then
        names = set(rules.moves if allowed is None else allowed)
        following[last] = []
        for name, move in rules.moves.items():
            if name in names:
                turns = last is not None and move.step != rules.moves[last].step
                closed = frozenset([STRAIGHT_ONLY] if turns else [])
                if codes:
                    closed = closed.union(*(codes.get((a, b), ()) for a in (last, ANY) for b in (name, ANY)))
                following[last].append((name, turns, shared.setdefault(closed, closed)))
    return following
