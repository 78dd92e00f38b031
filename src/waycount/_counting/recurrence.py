"""Forward rules as the table that the sweep runs."""

from collections.abc import Iterable
from typing import NamedTuple

from waycount._counting.bounds import Bound, rough_bound
from waycount._counting.fitting import STRAIGHTS, WALLS, Probe, Terms, best_fits
from waycount._rules.automaton import WALL, cell_codes, goes_left, skew_of
from waycount._rules.minimal import Minimal, minimal_form
from waycount._rules.rules import Move, Rules, kept_open

# What one run of steps may multiply a digit by. Less would carry too often; more would leave short digits.
STATE_GROWTH_BITS = 17
# The total of all states may grow further, up to what folding under a long modulus allows.
TOTAL_GROWTH_BITS = 29


class Channel(NamedTuple):
    """The counts that leave each cell in one state."""

    rise: int  # rows that its move goes down
    delay: int  # steps of the sweep until its move arrives
    terms: list[tuple[int, int]]  # (source channel, mask); the start, numbered as the total is, comes last


class Kernel(NamedTuple):
    shape: int  # in SHAPES; -1 for the table kernel
    first_mask: int
    masks: int


class Recurrence(NamedTuple):
    channels: list[Channel]  # the states, then the total of all that arrive
    states: list[int]  # each channel's in the automaton
    moves: list[Move]  # and the move that it makes
    probes: list[Probe]
    masks: list[list[int]]  # a mask is closed where any of its probes finds its code; without any, everywhere
    kernels: tuple[Kernel, Kernel, Kernel]  # for any step; for any but the ends; where no cell is straight-only
    codes: tuple[int, ...]
    skew: int
    halo: tuple[int, int, int, int]  # how far probes look above, below, left and right
    run_steps: int  # steps between carries
    digit_bits: int
    bound: Bound
    is_boxed: bool  # a move looks only at cells between its two ends, so none outside the grid matters
    goes_left: bool
    may_wrap: bool  # whatever lies beyond the ends of a row changes no count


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


def _terms(automaton: Minimal, states: Iterable[int], backward: bool) -> Terms:
    terms: Terms = {state: [] for state in states}
    sign = -1 if backward else 1
    for state in [*terms, *([0] * (not backward))]:
        for target, _, move, _, closed in automaton.leaving[state]:
            clear = ((sign * rows, sign * columns, WALL) for rows, columns in kept_open(move))
            mask = WALLS.union(clear, ((0, 0, code) for code in closed))
            own, source = (state, target) if backward else (target, state)
            terms[own].append((source, mask))
    for own in terms if backward else ():
        terms[own].append((0, WALLS))
    return terms


def recurrence_of(rules: Rules, heading: str | None, *, backward: bool = False) -> Recurrence:
    """`backward` counts from the goal, on the grid turned half round: a channel holds its state's routes onward."""
    automaton, skew = minimal_form(rules, heading, cell_codes(rules), (None,) * len(rules.moves)), skew_of(rules)
    arrivals = ((state, rules.moves[str(name)]) for state, name in enumerate(automaton.last_moves) if state)
    moves = dict(sorted(arrivals, key=lambda arrival: arrival[1].step))
    terms = _terms(automaton, moves, backward)
    timing = {state: (move.step[0], move.step[0] * skew + move.step[1]) for state, move in moves.items()}
    states, fits = best_fits(timing, terms)
    numbers, masks = {state: number for number, state in enumerate([*states, 0])}, {WALLS: 0}
    channels = [
        Channel(
            *timing[state], [(numbers[source], masks.setdefault(mask, len(masks))) for source, mask in terms[state]]
        )
        for state in states
    ]
    channels.append(Channel(0, 0, [(number, 0) for number in range(len(states) + automaton.accepts_no_moves)]))
    all_masks, kernels = list(masks), [Kernel(-1, 0, len(masks))]
    for fit in fits:
        kernels.append(kernels[0] if fit is None else Kernel(fit.shape, len(all_masks), len(fit.masks)))
        all_masks += fit.masks if fit else []
    probes = list(dict.fromkeys([*WALLS, *STRAIGHTS, *sorted(frozenset().union(*masks))]))
    index = {probe: number for number, probe in enumerate(probes)}
    return Recurrence(
        channels,
        states,
        [moves[state] for state in states],
        probes,
        [sorted(map(index.__getitem__, mask)) for mask in all_masks],
        (kernels[0], kernels[1], kernels[2]),
        cell_codes(rules),
        skew,
        halo_of(probes),
        *_run_and_digit(channels),
        rough_bound(rules),
        all(
            0 <= rows <= move.step[0] and 0 <= columns <= move.step[1]
            for move in rules.moves.values()
            for rows, columns in kept_open(move)
        ),
        goes_left(rules),
        # A move that looks beyond a row then lands there too, and no route comes back.
        all(0 <= columns <= move.step[1] for move in rules.moves.values() for _, columns in ((0, 0), *kept_open(move))),
    )


def halo_of(probes: list[Probe]) -> tuple[int, int, int, int]:
    rows, columns, _ = zip(*probes)
    return -min(rows), max(rows), -min(columns), max(columns)
