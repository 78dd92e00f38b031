"""The `lengths` of a landscape's moves: metres, or with an elevation the seconds of a walk."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._base.errors import RulesError, shown
from waycount._grid_search.lengths import view_of
from waycount._grid_search.priced_grid import PricedGrid
from waycount._grids.bands import band_edges
from waycount._landscapes.distances import CELLS_AT_ONCE, Distances, Floats, Lattice
from waycount._rules.rules import Move, Rules

# Tobler's hiking function: 6 km/h at best, on a slope of 5% downhill.
BEST_PACE = 0.6
BEST_SLOPE = -0.05
STEEPNESS = 3.5
CLIFF = math.log(1e7) + STEEPNESS * abs(BEST_SLOPE)  # the exponent of a step 1e7 times slower than on the flat


def require_no_jumps(rules: Rules) -> None:
    for name, move in rules.moves.items():
        if not _is_unbroken(move):
            raise RulesError(
                f"the move {shown(name)} has the step {move.step}, which would jump over the cells between;"
                " a landscape expects steps to neighbouring cells, or the cells between in crosses"
            )


def _is_unbroken(move: Move) -> bool:
    """Whether the cells that it crosses lead from one end to the other, from neighbour to neighbour."""
    reached, ahead = [(0, 0)], {move.step, *move.crosses}
    for row, column in reached:
        beside = {cell for cell in ahead if max(abs(cell[0] - row), abs(cell[1] - column)) == 1}
        reached += beside
        ahead -= beside
    return move.step in reached


def lengths_of(rules: Rules, distances: Distances, shape: Cell, heights: NDArray[Any] | None, up: float) -> Any:
    """`up` is the metres in a unit of height."""
    lengths: dict[str, Any] = {}
    for name, move in rules.moves.items():
        metres = distances.of(move.step)
        if heights is not None or isinstance(metres, Lattice):
            lengths[name] = CellLengths(move.step, distances, shape, heights, up)
        elif isinstance(metres, np.ndarray):
            lengths[name] = np.full((shape[0], 1), np.inf)
            lengths[name][_landings(move.step, shape)[0]] = metres
        else:
            lengths[name] = metres
    return lengths


def require_no_slopes(priced: PricedGrid, distances: Distances) -> None:
    """A map keeps only its lengths, so an elevation shows in their being no metres."""
    assert priced.rulers is not None
    shape, unit = priced.padding.shape, 10.0**priced.lengths.exponent
    for move, metres in enumerate(lengths_of(priced.given_rules, distances, shape, None, 1).values()):
        kept = view_of(priced.rulers, priced.padding, move) * unit
        if not (np.isclose(kept, np.asarray(metres), 1e-4, 0) | (kept == 0)).all():
            raise ValueError(
                "circuit() takes no elevation, since a link conducts alike both ways; use walks() for that"
            )


def moves_by_cell(rules: Rules, distances: Distances) -> int:
    """How many moves have a length for each cell, even with no elevation."""
    return sum(isinstance(distances.of(move.step), Lattice) for move in rules.moves.values())


def _landings(step: Cell, shape: Cell) -> tuple[slice, ...]:
    return tuple(slice(max(part, 0), max(side + min(part, 0), 0)) for part, side in zip(step, shape))


class CellLengths:
    """Computed when it is read, so that the moves' arrays never exist together."""

    def __init__(self, step: Cell, distances: Distances, shape: Cell, heights: NDArray[Any] | None, up: float) -> None:
        self.shape = shape
        self._step = step
        self._heights = heights
        self._up = up
        self._metres = distances.of(step)
        self._wraps = distances.wraps

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        down, right = self._step
        # Where the edges are joined, a move lands on every column, and the columns are rolled instead of cut.
        cut, rolled = (0, right) if self._wraps else (right, 0)
        lengths = np.full(self.shape, np.inf)
        landings = _landings((down, cut), self.shape)
        inner = lengths[landings]
        if isinstance(self._metres, Lattice):
            self._metres.write(inner)
        else:
            inner[:] = self._metres
        for edges in band_edges(len(inner), max(1, CELLS_AT_ONCE // self.shape[1])):
            band = slice(*edges)
            if rolled > 0:  # a box is indexed by its left column
                inner[band] = np.roll(inner[band], rolled, 1)
            if self._heights is not None:
                left = self._heights[_landings((-down, -cut), self.shape)][band]
                if rolled:
                    left = np.roll(left, rolled, 1)
                self._walk(inner[band], left, self._heights[landings][band])
        return lengths

    def _walk(self, metres: Floats, left: NDArray[Any], reached: NDArray[Any]) -> None:
        """Turn the metres into seconds."""
        with np.errstate(invalid="ignore", over="ignore"):
            exponent = STEEPNESS * abs(np.subtract(reached, left, dtype=np.float64) * self._up / metres - BEST_SLOPE)
            metres *= np.where(exponent <= CLIFF, BEST_PACE * np.exp(exponent), np.inf)
