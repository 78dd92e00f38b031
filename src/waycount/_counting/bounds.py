"""Upper bounds on a count, known before a cell is read.

Give each move the weight 2**-(a * rows + b * columns). If the weights of the moves that may follow
any one move sum to 1 at most, they are the probabilities of a random walk. A forward walk meets a
cell once at most, so the routes to offset (r, c) number no more than 2**(a * r + b * c).

Where some moves have fewer choices after them than others, each move can also have a worth. It is then enough that
the weighted worths of the moves that may follow sum to its own at most, and the bound gains a constant factor.
"""

import math
from typing import NamedTuple

from waycount._rules.automaton import skew_of
from waycount._rules.cache import cached_for_rules
from waycount._rules.rules import Rules

MOST_MOVES_WITH_WORTH = 16


def _rate(rules: Rules, ratio: float) -> tuple[float, float]:
    """The least valid (a, b) with a / b = `ratio`, from above."""
    choices = {move.then for move in rules.moves.values()} | {rules.first}
    if None in choices or len(choices) * len(rules.moves) > 2000:
        choices = {tuple(rules.moves)}
    advance = {name: move.step[0] * ratio + move.step[1] for name, move in rules.moves.items()}
    advances = [[advance[name] for name in names or ()] for names in choices]
    # Halving the range of the logarithm keeps tiny rates accurate too, and long thin grids multiply those.
    low, high = (math.log2(max(1, *map(len, advances))) / pick(advance.values()) for pick in (max, min))
    for _ in range(20):
        middle = math.sqrt(low * high)
        if all(sum(2 ** (-middle * each) for each in choice) <= 1 - 1e-15 * (len(choice) > 1) for choice in advances):
            high = middle
        else:
            low = middle
    return high * ratio, high


class Bound(NamedTuple):
    """The bits of a count are at most `per_row * rows + per_column * columns + extra`."""

    per_row: float
    per_column: float
    extra: float
    runs: float  # the most straight runs in a route, where a move and a length tell each; else 0
    moves: int


@cached_for_rules
def rough_bound(rules: Rules) -> Bound:
    skew, moves = skew_of(rules), rules.moves
    (_, rate), extra = _rate(rules, skew), 0.0
    if len(moves) <= MOST_MOVES_WITH_WORTH and any(move.then is not None for move in moves.values()):
        rate, extra = _with_worths(rules, skew, rate)
    has_runs = rules.max_turns is not None and len({move.step for move in moves.values()}) == len(moves)
    return Bound(rate * skew, rate, extra, min(rules.max_turns or 0, 1e300) + 1 if has_runs else 0, len(moves))


def _with_worths(rules: Rules, skew: int, high: float) -> tuple[float, float]:
    """A lower rate than `high`, and the bits of its factor. Worths are only guessed, but the rate is then checked."""
    names, low, extra = list(rules.moves), 0.0, 0.0
    following = [[names.index(name) for name in (names if m.then is None else m.then)] for m in rules.moves.values()]
    worths = [1.0] * len(names)
    for _ in range(8):
        rate = (low + high) / 2
        weights = [2 ** (-rate * (move.step[0] * skew + move.step[1])) for move in rules.moves.values()]
        sums = worths
        for _ in range(4):
            top = max(sums) or 1
            worths = [max((worth + total / top) / 2, 1 / 16) for worth, total in zip(worths, sums)]
            sums = [sum([weights[after] * worths[after] for after in choice]) for choice in following]
        if all(total <= worth * (1 - 1e-12) for total, worth in zip(sums, worths)):
            first = sum(weight * worth for weight, worth in zip(weights, worths))
            high, extra = rate, math.log2(max(first, *worths) / min(worths))
        else:
            low = rate
    return high, extra


@cached_for_rules
def _rates(rules: Rules) -> list[tuple[float, float]]:
    steps = (move.step for move in rules.moves.values())
    steepest = max([0.0] + [-columns / rows for rows, columns in steps if rows])
    return [_rate(rules, skew_of(rules)), *(_rate(rules, steepest + 2.0**power) for power in range(-34, 35))]


def count_bits(rules: Rules, rows: int, columns: int) -> int:
    """The count of routes to a cell at most this far down and right is under 2**count_bits."""
    bound = rough_bound(rules)
    bits = bound.per_row * rows + bound.per_column * columns + bound.extra
    if bits >= 63:
        bits = min(bits, *(per_row * rows + per_column * columns for per_row, per_column in _rates(rules)))
    if bound.runs:
        bits = min(bits, bound.runs * math.log2(bound.moves * (max(skew_of(rules) * rows + columns, 0) + 1)))
    return max(int(bits * (1 + 1e-12) + 0.001) + 1, 1)
