"""Handing bands of a grid to the kernels, and naming the cell that they refuse."""

from collections.abc import Iterator
from typing import Any, NoReturn

from waycount._base.errors import GridError
from waycount._grids.base import Grid, refuse_cell
from waycount._grids.reading import Matrix, copy_rows, find_bad_row

CELLS_PER_BAND = 1 << 22
CELLS_PER_COPY = 1 << 20  # few enough for Ctrl-C to be seen between copies
LARGEST_WEIGHT = 1e9
CLOSING_WEIGHT = -1e9  # anything under it is a mask
EXPECTED_WEIGHT = "a number from -1e9 to 1e9, or -inf (or under -1e9) to close it"


def band_height(grids: list[Grid], multiple: int = 1) -> int:
    rows, columns = grids[0].shape
    if all(grid.in_memory for grid in grids):
        return rows
    return min(rows, max(1, CELLS_PER_BAND // (columns + 16) // multiple) * multiple)


def band_edges(rows: int, height: int, through: int = 0) -> Iterator[tuple[int, int]]:
    """Cut the rows into bands, one of which begins at row `through` unless one band holds them all."""
    first = through % height - height if through % height and height < rows else 0
    for top in range(first, rows, height):
        yield max(top, 0), min(top + height, rows)


def is_bad_weight(weights: Any) -> Any:
    return ~((abs(weights) <= LARGEST_WEIGHT) | (weights < CLOSING_WEIGHT))


class Band:
    """Some rows of a grid, and of its weights if it has any."""

    def __init__(self, grid: Grid, weights: Grid | None, codes: tuple[int, ...], first: int, end: int) -> None:
        self._name, self._codes, self._first = grid.name, codes, first
        self._weights_name = "" if weights is None else weights.name
        self.cell_rows = grid.band(first, end)
        self.weight_rows = None if weights is None else weights.band(first, end)
        place = (first, end - first, grid.shape[1])
        self.cells = Matrix(self.cell_rows, *place)
        self.weights = None if weights is None else Matrix(self.weight_rows, *place)

    def first_bad_row(self) -> int:
        """-1 if every cell is good."""
        return find_bad_row(self.cells, self.weights, self._defined())

    def check(self) -> None:
        """Raise GridError for the first bad cell, if there is one."""
        row = self.first_bad_row()
        if row >= 0:
            self._refuse_row(row)

    def copy_into(self, codes: Any, weights: Any) -> None:
        """Check and copy the rows. A closing weight becomes 0 and a wall. `weights` is None if there are none."""
        if codes.strides[1] != 1 and codes.shape[1] > 1:  # the kernel writes along rows
            plain_codes = codes.copy()
            plain_weights = None if weights is None else weights.copy()
            self.copy_into(plain_codes, plain_weights)
            codes[:] = plain_codes
            if weights is not None:
                weights[:] = plain_weights
        elif not copy_rows(self.cells, self.weights, self._defined(), codes, weights):
            self.explain()

    def _defined(self) -> bytes:
        defined = bytearray(256)
        for code in self._codes:
            defined[code] = True
        return bytes(defined)

    def explain(self) -> NoReturn:
        """Raise GridError for a band that a kernel refused."""
        self.check()
        raise GridError(f"{self._name} changed while it was being read") from None

    def _refuse_row(self, row: int) -> NoReturn:
        import numpy as np

        if self.cell_rows is not None:
            cells = np.asarray(self.cell_rows)[row - self._first]
            is_bad = ~np.isin(cells, self._codes)
            if is_bad.any():
                column = int(is_bad.argmax())
                refuse_cell(self._name, (row, column), cells[column], self._expected_codes())
        if self.weight_rows is not None:
            weights = self.weight_rows[row - self._first]
            is_bad = is_bad_weight(weights)
            if is_bad.any():
                column = int(is_bad.argmax())
                refuse_cell(self._weights_name, (row, column), weights[column], EXPECTED_WEIGHT)
        raise GridError(f"{self._name} changed while it was being read") from None

    def _expected_codes(self) -> str:
        if len(self._codes) == 256:
            return "a whole number from 0 to 255"
        common = "0 (open), 1 (wall) or 2 (straight only)"
        further = ", ".join(map(str, self._codes[3:]))
        return f"{common}, or a code in bans: {further}" if further else common


def copying_edges(shape: tuple[int, int]) -> Iterator[tuple[int, int]]:
    return band_edges(shape[0], max(1, CELLS_PER_COPY // shape[1]))
