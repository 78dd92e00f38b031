"""Recurrences in the kernels' memory."""

import array
from typing import NamedTuple

from waycount._base.arguments import Cell
from waycount._counting.program import Program
from waycount._counting.recurrence import Channel, halo_of, recurrence_of, states_by_step
from waycount._rules.automaton import WALL, automaton_of
from waycount._rules.rules import Rules
from waycount._rules.sizes import cached_for_rules


class Compiled(NamedTuple):
    program: Program
    above: int
    below: int
    goes_left: bool


@cached_for_rules
def compiled(rules: Rules, heading: str | None) -> Compiled:
    recurrence = recurrence_of(rules, heading)
    return Compiled(Program(recurrence), *recurrence.halo[:2], recurrence.goes_left)


@cached_for_rules
def flattened(rules: Rules, heading: str | None, shape: Cell) -> tuple[Program, bytes]:
    """The table for grids laid out flat, one to a lane, and each state's box; see batch.pxi."""
    recurrence, (rows, columns) = recurrence_of(rules, heading), shape
    boxes = array.array("i")
    channels = list(recurrence.channels)
    for index, move in enumerate(states_by_step(automaton_of(rules, heading)).values()):
        above, below, left, right = halo_of([(*offset, WALL) for offset in ((0, 0), move.step, *move.clear)])
        boxes.extend((above, rows - 1 - below, left, columns - 1 - right))
        # A step wider than the grid has an empty box, so any delay will do.
        channels[index] = Channel(0, max(1, move.step[0] * columns + move.step[1]), channels[index].terms)
    probes = [(0, row * columns + column, code) for row, column, code in recurrence.probes]
    flat = recurrence._replace(channels=channels, probes=probes, skew=0, halo=halo_of(probes))
    return Program(flat), boxes.tobytes()
