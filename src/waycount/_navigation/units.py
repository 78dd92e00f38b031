"""The integers in which costs are compared. A move's price is its length times a cell's cost."""

import math

from waycount._rules.rules import Move

COST_UNITS = 10**6
LENGTH_UNITS = 10**12
LARGEST_COST = 9e12  # in COST_UNITS it fits 63 bits
LONGEST_LENGTH = 1e6


def length_of(move: Move) -> int:
    """In LENGTH_UNITS. Of a Euclidean length k * sqrt(s), only sqrt(s) is rounded."""
    if move.length is not None:
        return round(min(move.length, LONGEST_LENGTH) * COST_UNITS) * (LENGTH_UNITS // COST_UNITS)
    square = move.step[0] ** 2 + move.step[1] ** 2
    whole = max(k for k in range(1, math.isqrt(square) + 1) if square % k**2 == 0)
    return whole * ((math.isqrt(4 * square // whole**2 * LENGTH_UNITS**2) + 1) // 2)
