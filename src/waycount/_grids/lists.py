"""Grids that are sequences of rows."""

import numbers
from collections.abc import Mapping, Sequence, Set
from typing import Any

from waycount._base.errors import GridError, shown
from waycount._base.masks import with_masks
from waycount._grids import reading
from waycount._grids.base import Grid, as_ndarray, native_floats, refuse_cell

CHARACTER_CODES = {**{str(code): code for code in range(10)}, ".": 0, "#": 1, "*": 1}


class ListGrid(Grid):
    """A sequence of rows."""

    in_memory = False

    def __init__(self, name: str, rows: Sequence[Any]) -> None:
        columns = row_length(name, 0, rows[0]) if len(rows) else 0
        super().__init__(name, (len(rows), columns))
        self._rows = rows

    def band(self, first: int, end: int) -> Any:
        return read_rows(self.name, self._slice(first, end), first, self.shape[1])

    def _slice(self, first: int, end: int) -> list[Any]:
        rows = list(self._rows[first:end])
        if len(rows) != end - first:
            raise GridError(f"{self.name} changed size while it was being read")
        return rows

    def band_memory(self, rows: int) -> int:
        return rows * (self.shape[1] + 16)


class FloatListGrid(ListGrid):
    """Rows of weights or costs."""

    def __init__(self, name: str, rows: Sequence[Any], masked_as: float | None) -> None:
        super().__init__(name, rows)
        self._masked_as = masked_as

    def band(self, first: int, end: int) -> Any:
        import numpy as np

        floats = np.empty((end - first, self.shape[1]))
        is_single = True
        for index, row in enumerate(self._slice(first, end), first):
            if isinstance(row, list):
                row = row[:]  # NumPy may crash on a list that another thread changes
            _check_length(self.name, index, row_length(self.name, index, row), self.shape[1])
            try:
                values = with_masks(row)
            except ValueError:
                values = None
            if values is None or values.ndim != 1:
                raise GridError(f"{self.name} has {shown(row)} for row {index}; expected 2 dimensions, rows of numbers")
            as_band = as_ndarray(values[None], self.name, index, self._masked_as)
            floats[index - first] = native_floats(as_band, self.name)
            is_single &= values.dtype.char == "f"
        return floats.astype(np.float32) if is_single else floats

    def band_memory(self, rows: int) -> int:
        return (rows + 2) * (8 * self.shape[1] + 16)


def _check_length(name: str, index: int, found: int, columns: int) -> None:
    if found != columns:
        raise GridError(f"{name} is ragged: row {index} has {found} cells; expected {columns}, as in row 0")


def row_length(name: str, index: int, row: Any) -> int:
    try:
        if not isinstance(row, Mapping | Set):
            return len(row)
    except TypeError:
        pass
    raise GridError(f"{name} has {shown(row)} for row {index}; expected 2 dimensions, a list of rows")


def read_rows(name: str, rows: list[Any], first_row: int, columns: int) -> memoryview:
    codes = bytearray(len(rows) * columns)
    index = 0
    while (index := reading.read_rows(rows, index, columns, codes)) < len(rows):
        unusual = _read_unusual_row(name, rows[index], first_row + index, columns)
        codes[index * columns : (index + 1) * columns] = unusual
        index += 1
    return memoryview(codes).cast("B", (len(rows), columns))


def _read_unusual_row(name: str, row: Any, index: int, columns: int) -> bytearray:
    row_length(name, index, row)
    cells = list(row)
    _check_length(name, index, len(cells), columns)
    codes = bytearray(columns)
    for column, cell in enumerate(cells):
        code = CHARACTER_CODES.get(cell) if isinstance(row, str) else _code_of(cell)
        if code is None:
            expected = "a digit, '.', '#' or '*'" if isinstance(row, str) else "a cell code: 0 (open), 1 (wall), ..."
            if isinstance(cell, list | tuple) or getattr(cell, "ndim", False):
                expected = "2 dimensions, not 3"
            refuse_cell(name, (index, column), cell, expected)
        codes[column] = code
    return codes


def _code_of(cell: Any) -> int | None:
    if type(cell).__module__ == "numpy" and cell.ndim == 0:
        cell = cell.item()
    try:
        return int(cell) if isinstance(cell, numbers.Number) and 0 <= cell <= 255 and int(cell) == cell else None  # type: ignore[call-overload, operator]
    except (TypeError, ArithmeticError):
        return None
