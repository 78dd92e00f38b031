"""Upper bounds on a count, known before a cell is read.

Give each move the weight 2**-(a * rows + b * columns). If the weights of the moves that may follow
any one move sum to 1 at most, they are the probabilities of a random walk. A forward walk meets a
cell once at most, so the routes to offset (r, c) number no more than 2**(a * r + b * c).
"""

import math

from waycount._rules.automaton import skew_of
from waycount._rules.rules import Rules
from waycount._rules.sizes import cached_for_rules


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


@cached_for_rules
def rough_rate(rules: Rules) -> tuple[float, float]:
    return _rate(rules, skew_of(rules))


@cached_for_rules
def _rates(rules: Rules) -> list[tuple[float, float]]:
    steps = (move.step for move in rules.moves.values())
    steepest = max([0.0] + [-columns / rows for rows, columns in steps if rows])
    return [rough_rate(rules), *(_rate(rules, steepest + 2.0**power) for power in range(-34, 35))]


def count_bits(rules: Rules, rows: int, columns: int) -> int:
    """The count of routes to a cell at most this far down and right is under 2**count_bits."""
    per_row, per_column = rough_rate(rules)
    bits = per_row * rows + per_column * columns
    if bits >= 63:
        bits = min(per_row * rows + per_column * columns for per_row, per_column in _rates(rules))
    if rules.max_turns is not None and len({move.step for move in rules.moves.values()}) == len(rules.moves):
        # A route is then its straight runs: a move and a length for each.
        longest = max(skew_of(rules) * rows + columns, 0)
        bits = min(bits, (rules.max_turns + 1) * math.log2(len(rules.moves) * (longest + 1)))
    return max(int(bits * (1 + 1e-12) + 0.001) + 1, 1)
