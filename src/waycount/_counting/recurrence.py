"""Forward rules as the table that the sweep runs."""

import functools
from typing import NamedTuple

from waycount._base.arguments import Cell
from waycount._counting.bounds import rough_rate
from waycount._rules.automaton import STRAIGHT_ONLY, WALL, Automaton, automaton_of, cell_codes, goes_left, skew_of
from waycount._rules.presets import CITY, PIPE
from waycount._rules.rules import Move, Rules

UNTUNED, TUNED_CITY, TUNED_PIPE = range(3)
# What one run of steps may multiply a digit by. Less would carry too often; more would leave short digits.
STATE_GROWTH_BITS = 17
# The total of all states may grow further, up to what folding under a long modulus allows.
TOTAL_GROWTH_BITS = 29

Probe = tuple[int, int, int]  # row offset, column offset, cell code


class Channel(NamedTuple):
    """The counts that leave each cell in one state."""

    rise: int  # rows that its move goes down
    delay: int  # steps of the sweep until its move arrives
    terms: list[tuple[int, int]]  # (source channel, mask); the start, numbered as the total is, comes last


class Recurrence(NamedTuple):
    channels: list[Channel]  # the states, then the total of all that arrive
    probes: list[Probe]
    masks: list[list[int]]  # a mask is closed where any of its probes finds its code
    codes: tuple[int, ...]
    skew: int
    halo: tuple[int, int, int, int]  # how far probes look above, below, left and right
    run_steps: int  # steps between carries
    digit_bits: int
    bits_per_row_and_column: tuple[float, float]
    tuned: int
    plain_city: bool  # the city's rules, and nothing special at the start
    goes_left: bool


def states_by_step(automaton: Automaton) -> dict[int, Move]:
    moves = {transition.target: transition.move for leaving in automaton.leaving for transition in leaving}
    return dict(sorted(moves.items(), key=lambda item: item[1].step))


def _meaning(automaton: Automaton, *, with_start: bool) -> object:
    """What a small automaton does, whatever the names and order of its moves."""

    def options(state: int) -> list[tuple[Cell, list[Cell], list[int]]]:
        return sorted(
            (move.step, sorted(move.clear), sorted(closed)) for _, _, move, _, closed in automaton.leaving[state]
        )

    states = [(move.step, options(state)) for state, move in states_by_step(automaton).items()]
    return (states, options(0), automaton.accepts_no_moves) if with_start else states


def _acts_as(preset: Rules, automaton: Automaton, *, with_start: bool = False) -> bool:
    model = automaton_of(preset, None)
    same_size = len(automaton.leaving) == len(model.leaving)
    return same_size and _meaning(automaton, with_start=with_start) == _meaning(model, with_start=with_start)


def _run_and_digit(channels: list[Channel]) -> tuple[int, int]:
    """Choose the steps between carries and the bits of a digit, by running the recurrence on bounds.

    Before a run every value is at most 1, in units of the largest digit. So are the start, and
    what comes from the strip above. Open cells everywhere then give the most that can follow.
    """
    states = len(channels) - 1
    longest = min(32, max(1, 2**19 // max(1, sum(len(channel.terms) for channel in channels))))
    history: list[list[int]] = []
    chosen = (1, 1)
    for steps in range(1, longest + 1):
        arriving = [
            history[-channel.delay][index] if channel.delay <= len(history) else 1
            for index, channel in enumerate(channels[:states])
        ] + [1]
        history.append([max(1, sum(arriving[source] for source, _ in channel.terms)) for channel in channels])
        growth = max(map(max, history))
        state_growth = max(history[-1][:states], default=1)
        if steps > 1 and (state_growth > 2**STATE_GROWTH_BITS or growth > 2**TOTAL_GROWTH_BITS):
            break
        if steps & (steps - 1) == 0:  # so that runs divide a plane's 32 steps
            chosen = (steps, growth)
    return chosen[0], 63 - (chosen[1] - 1).bit_length()


def recurrence_of(rules: Rules, heading: str | None) -> Recurrence:
    automaton, skew = automaton_of(rules, heading), skew_of(rules)
    tuned = TUNED_CITY if _acts_as(CITY, automaton) else TUNED_PIPE if _acts_as(PIPE, automaton) else UNTUNED
    probes = {(0, 0, WALL): 0, (0, 0, STRAIGHT_ONLY): 1}
    masks: dict[frozenset[int], int] = {}

    @functools.cache
    def mask_of(clear: tuple[Cell, ...], closed: frozenset[int]) -> int:
        wanted = [(0, 0, WALL), *((*offset, WALL) for offset in clear), *((0, 0, code) for code in closed)]
        return masks.setdefault(frozenset(probes.setdefault(probe, len(probes)) for probe in wanted), len(masks))

    # The tuned kernels rely on these masks coming first, and on the order of the states.
    walls = mask_of((), frozenset())
    if tuned == TUNED_PIPE:
        mask_of(PIPE.moves["diagonal"].clear, frozenset())
    moves = states_by_step(automaton)
    numbers = {state: number for number, state in enumerate([*moves, 0])}
    channels = [Channel(move.step[0], move.step[0] * skew + move.step[1], []) for move in moves.values()]
    for state, number in numbers.items():
        for target, _, move, _, closed in automaton.leaving[state]:
            channels[numbers[target]].terms.append((number, mask_of(move.clear, closed)))
    channels.append(Channel(0, 0, [(number, walls) for number in range(len(moves) + automaton.accepts_no_moves)]))
    return Recurrence(
        channels,
        list(probes),
        [sorted(mask) for mask in masks],
        cell_codes(rules),
        skew,
        halo_of(list(probes)),
        *_run_and_digit(channels),
        rough_rate(rules),
        tuned,
        _acts_as(CITY, automaton, with_start=True) and not rules.bans,
        goes_left(rules),
    )


def halo_of(probes: list[Probe]) -> tuple[int, int, int, int]:
    rows, columns, _ = zip(*probes)
    return -min(rows), max(rows), -min(columns), max(columns)
