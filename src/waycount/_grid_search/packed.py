"""Lengths for every cell in 32 bits each: whole numbers that keep their 28 highest bits.

A code's upper five bits are a shift, as in a float, so codes rise with their lengths. 0 closes the move.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._grid_search.lengths import Rulers, summary_of, view_of
from waycount._grid_search.padding import Padding
from waycount._grid_search.units import ONE_WORD, Lengths, exponent_for, headroom_of
from waycount._grids.bands import band_edges
from waycount._rules.rules import Rules

Codes = NDArray[np.uint32]
BITS = 27  # below the shift; as in state_graph.pxd
MOST_UNITS = 2**57
BYTES_PER_LENGTH = 4
CELLS_PER_BAND = 1 << 14


def packed_exponent(longest: float, rules: Rules) -> int:
    """Of the finest unit that has room for such a length."""
    return exponent_for(longest, min(MOST_UNITS, ONE_WORD // headroom_of(rules) // 2))


def packed(lengths: NDArray[np.float64], exponent: int) -> Codes:
    """In units of `10**exponent`, and at least one. Inf and NaN close the move."""
    units = np.maximum(lengths * 10.0**-exponent, 1)
    # From 2**BITS on, a code is the float's own bits, rounded, with another bias.
    dropped = 52 - BITS
    codes = ((units.view(np.int64) + (1 << dropped - 1)) >> dropped) - (1022 + BITS << BITS)
    is_small = units < 1 << BITS
    codes[is_small] = units[is_small].round()
    codes[~np.isfinite(units)] = 0
    return codes.astype(np.uint32)


def unpacked(codes: Any) -> NDArray[np.int64]:
    whole = np.asarray(codes, np.int64)
    shifts = np.maximum(whole >> BITS, 1) - 1
    units: NDArray[np.int64] = (whole - (shifts << BITS)) << shifts
    return units


def bands_of(shape: Cell) -> Iterator[slice]:
    return (slice(*edges) for edges in band_edges(shape[0], max(1, CELLS_PER_BAND // shape[1])))


class PackedLengths(NamedTuple):
    """`codes` gives those of a move, by its name, where it lands on some rows."""

    codes: Callable[[str, slice], Codes]
    exponent: int

    def measure(self, rules: Rules, padding: Padding) -> tuple[Lengths, Rulers]:
        moves = len(rules.moves)
        steps = np.array([(move, moves, 0) for move in range(moves)], np.int64)
        rulers = Rulers(np.zeros(padding.size * moves, np.uint32), steps)
        views = [view_of(rulers, padding, move) for move in range(moves)]
        least, most = np.full(moves, 2**32 - 1, np.uint32), np.zeros(moves, np.uint32)
        for rows in bands_of(padding.shape):
            for move, name in enumerate(rules.moves):
                views[move][rows] = codes = self.codes(name, rows)
                least[move] = codes.min(where=codes > 0, initial=least[move])
                most[move] = codes.max(initial=most[move])
        ends = unpacked(np.minimum(least, most)).tolist(), unpacked(most).tolist()
        return summary_of(*ends, self.exponent, headroom_of(rules)), rulers
