"""Recurrences in the kernels' memory."""

import array
from typing import Any, NamedTuple

from waycount._base.arguments import Cell
from waycount._counting.program import Program
from waycount._counting.recurrence import Channel, Recurrence, halo_of, recurrence_of
from waycount._rules.automaton import WALL
from waycount._rules.cache import cached_for_rules
from waycount._rules.rules import Rules, kept_open
from waycount._rules.sizes import most_transitions
from waycount._rules.turning import forward_turn, turned_rules

SMALL_RULES = 150  # transitions


class Compiled(NamedTuple):
    program: Program
    recurrence: Recurrence


@cached_for_rules
def compiled(rules: Rules, heading: str | None, backward: bool = False) -> Compiled:
    recurrence = recurrence_of(rules, heading, backward=backward)
    return Compiled(Program(recurrence), recurrence)


def quick_program(rules: Any, heading: Any) -> Program | None:
    """The table for `count_directly`, which looks in `rules._programs` first.

    None if the arguments need the driver to refuse them, or to trim the rules' limits.
    """
    if not isinstance(rules, Rules) or not (heading is None or (isinstance(heading, str) and heading in rules.moves)):
        return None
    program = _turning_program(rules, heading) if most_transitions(rules) <= SMALL_RULES else None
    # Another thread may be using the one that it put there first.
    kept: Program | None = rules._programs.setdefault(heading, program)
    return kept


@cached_for_rules
def _turning_program(rules: Rules, heading: str | None) -> Program | None:
    """Equal rules share it, so those that are built anew for each call are compiled once."""
    turn = forward_turn(rules)
    return turn and Program(recurrence_of(turned_rules(rules, turn), heading), turn)


@cached_for_rules
def flattened(rules: Rules, heading: str | None, shape: Cell) -> tuple[Program, bytes]:
    """The table for grids laid out flat, one to a lane, and each state's box; see batch.pxi."""
    recurrence, (rows, columns) = recurrence_of(rules, heading), shape
    boxes = array.array("i")
    channels = list(recurrence.channels)
    for index, move in enumerate(recurrence.moves):
        above, below, left, right = halo_of([(*offset, WALL) for offset in ((0, 0), move.step, *kept_open(move))])
        boxes.extend((above, rows - 1 - below, left, columns - 1 - right))
        # A step wider than the grid has an empty box, so any delay will do.
        channels[index] = Channel(0, max(1, move.step[0] * columns + move.step[1]), channels[index].terms)
    probes = [(0, row * columns + column, code) for row, column, code in recurrence.probes]
    flat = recurrence._replace(channels=channels, probes=probes, skew=0, halo=halo_of(probes))
    return Program(flat), boxes.tobytes()
