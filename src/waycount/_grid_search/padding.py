"""The walls that pad a private copy of a grid, so that kernels need no bounds checks."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._grids.bands import CELLS_PER_COPY, Band, band_edges, copying_edges
from waycount._grids.base import Grid
from waycount._rules.automaton import WALL, cell_codes
from waycount._rules.cache import cached_for_rules
from waycount._rules.rules import Rules, kept_open
from waycount._rules.turning import UNTURNED, Turn


class Padding(NamedTuple):
    """Where a grid's cells lie in a flat array. One gap between rows pads both of their ends.

    The array holds the grid under `turn`, so that rules which that makes forward only ever go to later places.

    A grid that `wraps` is a cylinder: its last column is beside its first. That changes only the offsets of steps
    from the columns near that *seam*, which therefore each get links of their own.
    """

    shape: Cell
    margin: Cell  # in the turned grid
    turn: Turn = UNTURNED
    wraps: bool = False  # only with no turn

    @classmethod
    def around(cls, shape: Cell, rules: Rules, turn: Turn = UNTURNED, wraps: bool = False) -> "Padding":
        rows, columns = map(min, _reach(rules), shape)
        return cls(shape, turn.shape((rows, columns)), turn, wraps)

    @property
    def pitch(self) -> int:
        return self.shape[not self.turn.transposes] + self.margin[1]

    @property
    def size(self) -> int:
        return (self.shape[self.turn.transposes] + 2 * self.margin[0]) * self.pitch + 2 * self.margin[1]

    @property
    def first(self) -> int:
        return self.margin[0] * self.pitch + self.margin[1]

    def place(self, cell: Cell) -> int:
        row, column = self.turn.cell(cell, self.shape)
        return self.first + row * self.pitch + column

    @property
    def seam(self) -> list[int]:
        """The columns whose links may reach across it. Backward, a link looks a step and then a `clear` away."""
        width = 2 * self.margin[1] if self.wraps else 0
        return sorted({column % self.shape[1] for column in range(-width, width)})

    def offset(self, step: Cell, column: int | None = None) -> int:
        """From a `column` of the seam, or with None from any other.

        A step longer than the grid is cut to one that still ends in the padding.
        """
        rows, columns = (max(-most, min(most, size)) for size, most in zip(self.turn.step(step), self.margin))
        if column is not None:
            columns = (column + step[1]) % self.shape[1] - column
        return rows * self.pitch + columns

    def inside(self, flat: NDArray[Any]) -> NDArray[Any]:
        first = self.first
        rows, columns = self.turn.shape(self.shape)
        view: NDArray[Any] = self.turn.array_back(
            flat[first : first + rows * self.pitch].reshape(rows, -1)[:, :columns]
        )
        return view

    def unpadded(self, flat: NDArray[Any]) -> NDArray[Any]:
        """The same as `inside`, but contiguous; for no turn. The cells move up in place, so `flat` is used up."""
        packed = flat[: self.shape[0] * self.shape[1]].reshape(self.shape)
        for first, end in band_edges(self.shape[0], max(1, 2**14 // self.shape[1])):
            packed[first:end] = self.inside(flat)[first:end]
        return packed

    def cells_at(self, places: NDArray[np.int64]) -> NDArray[np.int64]:
        cells = np.empty((len(places), 2), np.int64)
        np.divmod(places - self.first, self.pitch, out=(cells[:, 0], cells[:, 1]))
        found: NDArray[np.int64] = self.turn.cells_back(cells, self.shape)
        return found

    def bands(self) -> Iterator[tuple[int, int]]:
        return copying_edges(self.shape)


@cached_for_rules
def _reach(rules: Rules) -> Cell:
    offsets = [offset for move in rules.moves.values() for offset in (move.step, *kept_open(move))]
    return max(abs(rows) for rows, _ in offsets), max(abs(columns) for _, columns in offsets)


def copy_cells(padding: Padding, grid: Grid, rules: Rules) -> NDArray[np.uint8]:
    """Check and copy the cells."""
    cells = np.empty(padding.size, np.uint8)
    for first in range(0, padding.size, 16 * CELLS_PER_COPY):
        cells[first : first + 16 * CELLS_PER_COPY] = WALL
    for first, end in padding.bands():
        Band(grid, None, cell_codes(rules), first, end).copy_into(padding.inside(cells)[first:end], None)
    return cells
