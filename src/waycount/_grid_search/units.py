"""The integers in which costs are compared. Each unit is a power of ten, chosen from the numbers that it counts.

A move's price is its length times a cell's cost, plus a turn's cost. Lengths, costs and turns each fit one word,
and the total of any route two.
"""

import math
from fractions import Fraction
from typing import NamedTuple

from waycount._base.errors import RulesError, shown
from waycount._grid_search.rounding import typed
from waycount._rules.cache import cached_for_rules
from waycount._rules.rules import Move, Rules

SMALLEST, LARGEST = 1e-100, 1e100  # of the largest cost, and of any length
ONE_WORD, SIGNED_WORD, TWO_WORDS = 2**62, 9.2e18, 2**123
DEAREST_TURN = 2**108
WIDEST_LENGTHS = 10**14  # the longest over the shortest
FEWEST_UNITS = 10**5  # that have six digits
NEGLIGIBLE = 1e-9  # of the typical cost, as people write for "free"
CHEAPEST_MOVE = 128  # so that a search can cut a move into that many keys
ROOT_DECIMALS = 12
MOST_PARTS = 10**6  # of a unit, for the means over crossed cells

Pair = tuple[str, str] | None  # the moves (arrived by, leaves by); None for every turn
TurnCosts = tuple[tuple[Pair, float], ...]  # none is 0


class Lengths(NamedTuple):
    values: tuple[int, ...]  # of each move, at its longest
    exponent: int
    least: tuple[int, ...]  # and at its shortest
    headroom: int = 1  # as `headroom_of` gives it


class Tariff(NamedTuple):
    """A price is `length * cost + turn * turn_scale`, in units of `1 / scale`.

    A move that crosses cells pays the sum of the costs, so its length here is less by as much.
    """

    lengths: tuple[int, ...]
    turns: tuple[tuple[Pair, int], ...] = ()
    turn_scale: int = 1
    scale: int | Fraction = 1
    length_scale: int = 1  # from the unit of `Lengths` to that of `lengths`, for a move that crosses nothing
    move_scales: tuple[int, ...] = ()  # and for each move

    @property
    def dearest_turn(self) -> int:
        return max((abs(turn) for _, turn in self.turns), default=0) * self.turn_scale


def exponent_for(size: float, room: float) -> int:
    """The lowest power of ten of which `size` has at most `room`."""
    return math.ceil(math.log10(size) - math.log10(room))


def _in_units(digits: int, exponent: int, unit: int) -> tuple[int, bool]:
    """At least one unit, and whether that keeps six digits."""
    if exponent >= unit:
        return digits * 10 ** (exponent - unit), True
    divisor = 10 ** (unit - exponent)
    units = (digits + divisor // 2) // divisor
    return max(units, 1), units >= FEWEST_UNITS or units * divisor == digits


def _length_of(move: Move) -> tuple[int, int, int]:
    """A whole factor, digits and an exponent. Of a Euclidean length k * sqrt(s), only sqrt(s) is rounded."""
    if move.length is not None:
        return 1, *typed(move.length, False)
    square = move.step[0] ** 2 + move.step[1] ** 2
    whole = max(k for k in range(1, math.isqrt(square) + 1) if square % k**2 == 0)
    if whole**2 == square:
        return whole, 1, 0
    return whole, (math.isqrt(4 * square // whole**2 * 100**ROOT_DECIMALS) + 1) // 2, -ROOT_DECIMALS


def _parts(rules: Rules, ends: int) -> int:
    """Into how many a unit is cut, so that each move's mean over `ends` and the cells that it crosses is whole."""
    return math.lcm(ends, *(ends + len(move.crosses) for move in rules.moves.values())) // ends


@cached_for_rules
def headroom_of(rules: Rules) -> int:
    """The most by which `shared_out` multiplies. Every unit is chosen to leave room for that."""
    parts = max(_parts(rules, 1), _parts(rules, 2))
    if parts > MOST_PARTS:
        counts = sorted({len(move.crosses) for move in rules.moves.values()})
        raise RulesError(
            f"the moves cross {shown(counts)} cells, too many different numbers for their mean costs to be compared"
            " exactly; let more of them cross the same number"
        )
    return parts


def shared_out(tariff: Tariff, rules: Rules, ends: int) -> Tariff:
    """For moves that pay a mean over the cells that they cross and 1 or 2 `ends`."""
    parts = _parts(rules, ends)
    weights = [parts * ends // (ends + len(move.crosses)) for move in rules.moves.values()]
    return Tariff(
        tuple(length * weight for length, weight in zip(tariff.lengths, weights)),
        tariff.turns,
        tariff.turn_scale * parts,
        tariff.scale * parts,
        tariff.length_scale * parts,
        tuple(tariff.length_scale * weight for weight in weights),
    )


@cached_for_rules
def lengths_of(rules: Rules) -> Lengths:
    sizes = {name: move.length or math.hypot(*move.step) for name, move in rules.moves.items()}
    shortest, longest = min(sizes, key=sizes.__getitem__), max(sizes, key=sizes.__getitem__)
    for name in (shortest, longest):
        if not SMALLEST <= sizes[name] <= LARGEST:
            raise RulesError(f"move {shown(name)} has the length {sizes[name]}; expected {SMALLEST:g} to {LARGEST:g}")
    parts = [_length_of(move) for move in rules.moves.values()]
    headroom = headroom_of(rules)
    unit = max(min(0, *(exponent for _, _, exponent in parts)), exponent_for(sizes[longest], ONE_WORD // headroom))
    rounded = [_in_units(digits, exponent, unit) for _, digits, exponent in parts]
    if sizes[longest] * headroom > WIDEST_LENGTHS * sizes[shortest] or not all(is_fine for _, is_fine in rounded):
        raise RulesError(
            f"the moves {shown(shortest)} and {shown(longest)} have the lengths {sizes[shortest]} and"
            f" {sizes[longest]}, too far apart for both to keep six digits; leave out a move that is never to be made"
        )
    values = tuple(whole * units for (whole, _, _), (units, _) in zip(parts, rounded))
    return Lengths(values, unit, values, headroom)


def _dearest_price(cells: int, lengths: Lengths) -> int:
    """A route of such moves through every cell still has a total that fits."""
    return TWO_WORDS // max(cells, 2**20) // lengths.headroom


def cost_exponent(largest: float, total: float, lengths: Lengths) -> int:
    """The lowest that has room for the largest cost, and for a route through all the cells."""
    longest = max(lengths.values) * lengths.headroom
    return max(exponent_for(largest, SIGNED_WORD), exponent_for(total * longest, TWO_WORDS))


def turn_exponent(turns: TurnCosts, lengths: Lengths, cells: int) -> int:
    """The lowest exponent of the cells' costs that has room for a turn on every cell."""
    dearest = max((abs(cost) for _, cost in turns), default=0)
    return exponent_for(dearest or SMALLEST**3, _dearest_price(cells, lengths)) - lengths.exponent


def tariff_of(lengths: Lengths, turns: TurnCosts, exponent: int, least: int, most: int, cells: int) -> Tariff:
    """The cells cost from `least` to `most` units of `10**exponent`."""
    unit = step_unit = lengths.exponent + exponent
    length_scale = turn_scale = 1
    rounded = []
    if turns:
        longest, dearest = max(lengths.values), max(abs(cost) for _, cost in turns)
        word = ONE_WORD // lengths.headroom
        finer = min(word // longest, _dearest_price(cells, lengths) // (longest * max(most, -least, 1)))
        parts = [typed(abs(cost), False) for _, cost in turns]
        turn_unit = max(
            min(power for _, power in parts),
            exponent_for(dearest, ONE_WORD),
            step_unit - len(str(max(finer, 1))) + 1,
        )
        unit = min(unit, turn_unit)
        turn_unit = min(
            turn_unit, unit + 16 - math.ceil(math.log10(lengths.headroom))
        )  # the rest must fit the turns' own word
        length_scale, turn_scale = 10 ** (step_unit - unit), 10 ** (turn_unit - unit)
        for (pair, cost), (digits, power) in zip(turns, parts):
            units, is_fine = _in_units(digits, power, turn_unit)
            if units * turn_scale * lengths.headroom > DEAREST_TURN or (abs(cost) == dearest and not is_fine):
                raise _turn_too_far(pair, cost, "the cost of a move")
            rounded.append((pair, units if cost > 0 else -units))
    finer = CHEAPEST_MOVE if 0 < min(lengths.least) * length_scale * least < CHEAPEST_MOVE else 1
    scale = finer * 10**-unit if unit <= 0 else Fraction(finer, 10**unit)
    values = tuple(each * length_scale * finer for each in lengths.values)
    length_scale *= finer
    return Tariff(values, tuple(rounded), turn_scale * finer, scale, length_scale, (length_scale,) * len(values))


def require_six_digits(turns: TurnCosts, tariff: Tariff, cheapest_move: int) -> None:
    """Of every turn's cost, unless it is negligible beside a move's price, both as given and as rounded."""
    for (pair, cost), (_, units) in zip(turns, tariff.turns):
        digits, power = typed(abs(cost), False)
        given, paid = digits * Fraction(10) ** power * tariff.scale, abs(units) * tariff.turn_scale
        is_negligible = given < NEGLIGIBLE * cheapest_move and paid * FEWEST_UNITS <= cheapest_move
        if paid != given and abs(units) < FEWEST_UNITS and not is_negligible:
            raise _turn_too_far(pair, cost, "the dearest turn or move")


def _turn_too_far(pair: Pair, cost: float, other: str) -> ValueError:
    name = "turn_cost" if pair is None else f"turn_cost[{shown(pair)}]"
    return ValueError(
        f"{name} is {cost}, too far from {other} for both to keep six digits; use inf for a wall, and to forbid a"
        " turn, leave it out of the move's then"
    )
