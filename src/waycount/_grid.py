"""Every form of grid, behind one interface: a shape, and bands of rows that a kernel can read."""

import itertools
import math
import mmap
import numbers
import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NoReturn

from waycount import _backend
from waycount._arguments import Cell
from waycount._errors import GridError, shown

# Anything that API.md calls a grid; no narrower type covers buffers and lazy arrays.
GridLike = Any

LARGEST_CACHED_BLOCK = 192 << 20
CHARACTER_CODES = {**{str(code): code for code in range(10)}, ".": 0, "#": 1, "*": 1}
NATIVE_FORMATS = {order + code for order in ("", "@", "=", "<") for code in "?BHILQNbhilqnfd"}


class Grid:
    """An open grid of a given shape, and the base of the others."""

    in_memory = True  # a band of any height costs nothing

    def __init__(self, name: str, shape: Sequence[int]) -> None:
        if len(shape) != 2:
            raise GridError(f"{name} has {len(shape)} dimensions, shape {tuple(shape)}; expected 2, rows and columns")
        if not all(isinstance(size, numbers.Integral) for size in shape):
            raise GridError(f"{name} has the shape {tuple(shape)}; expected its size to be known")
        if 0 in shape:
            raise GridError(f"{name} is empty, shape {tuple(shape)}; expected at least one row and one column")
        self.name = name
        self.shape: Cell = (int(shape[0]), int(shape[1]))

    def band(self, first: int, end: int) -> Any:
        """These rows as a 2-D buffer of native numbers, or None for open cells."""
        return None

    def band_memory(self, rows: int) -> int:
        return 0


class ArrayGrid(Grid):
    """A buffer that the kernels read in place."""

    def __init__(self, name: str, array: Any, shape: Sequence[int]) -> None:
        super().__init__(name, shape)
        self.array = array

    def band(self, first: int, end: int) -> Any:
        return self.array if end - first == self.shape[0] else self.array[first:end]


class ListGrid(Grid):
    """A sequence of rows."""

    in_memory = False

    def __init__(self, name: str, rows: Sequence[Any]) -> None:
        super().__init__(name, (len(rows), _row_length(name, 0, rows[0]) if rows else 0))
        self._rows = rows

    def band(self, first: int, end: int) -> memoryview:
        rows = list(self._rows[first:end])
        if len(rows) != end - first:
            raise GridError(f"{self.name} changed size while it was being read")
        return _read_rows(self.name, rows, first, self.shape[1])

    def band_memory(self, rows: int) -> int:
        return rows * (self.shape[1] + 16)


class LazyGrid(Grid):
    """An array that is sliced a band at a time: one on disk, or one whose numbers need converting."""

    in_memory = False

    def __init__(self, name: str, array: Any, *, floats: bool = False) -> None:
        super().__init__(name, array.shape)
        self._array, self._floats = array, floats
        self._row_bytes = self.shape[1] * getattr(array.dtype, "itemsize", 8)
        # Reading whole chunks decodes each once. The block that holds them serves several bands.
        chunks = getattr(array, "chunksize", None) or getattr(array, "chunks", None)
        chunk_rows = chunks[0] if isinstance(chunks, tuple) and isinstance(chunks[0], int) else 1
        pieces = math.ceil(chunk_rows * self._row_bytes / LARGEST_CACHED_BLOCK)
        self._block_rows = max(1, math.ceil(chunk_rows / max(pieces, 1)))
        self._block: Any = None
        self._block_first = 0

    def band(self, first: int, end: int) -> Any:
        import numpy as np

        if self._block_rows == 1:
            return self._read(first, end)
        kept = []
        if self._block is not None and self._block_first <= first < self._block_first + len(self._block):
            if end <= self._block_first + len(self._block):
                return self._block[first - self._block_first : end - self._block_first]
            kept = [np.array(self._block[first - self._block_first :])]
            first += len(kept[0])
        self._block = None  # free it before the next is read
        block_end = min(-(-end // self._block_rows) * self._block_rows, self.shape[0])
        self._block, self._block_first = self._read(first, block_end), first
        return np.concatenate([*kept, self._block[: end - first]])

    def _read(self, first: int, end: int) -> Any:
        _release_pages(self._array)
        rows = as_ndarray(self._array[first:end], self.name, first)
        if rows.shape != (end - first, self.shape[1]):
            raise GridError(f"{self.name} gave the shape {rows.shape} for rows {first} to {end - 1} of {self.shape}")
        return _native_floats(rows, self.name) if self._floats else _native_codes(rows, self.name, first)

    def band_memory(self, rows: int) -> int:
        return (2 * rows + min(self._block_rows, self.shape[0])) * self._row_bytes


def _release_pages(array: Any) -> None:
    """Let go of the pages of a mapped file that were read, so that they don't add up in this process."""
    if not _is_memmap(array) or array.mode not in ("r", "r+", "w+") or not hasattr(mmap, "MADV_DONTNEED"):
        return
    while array is not None and not isinstance(array, mmap.mmap):
        array = getattr(array, "base", None)
    if array is not None:
        array.madvise(mmap.MADV_DONTNEED)


def _is_memmap(array: Any) -> bool:
    return "numpy" in sys.modules and isinstance(array, sys.modules["numpy"].memmap)


def is_sliceable(array: Any) -> bool:
    return hasattr(array, "shape") and hasattr(array, "dtype") and hasattr(array, "__getitem__")


def as_ndarray(array: Any, name: str, first_row: int = 0) -> Any:
    import numpy as np

    array = np.asanyarray(array.toarray() if hasattr(array, "toarray") else array)
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        row, *others = np.argwhere(np.ma.getmaskarray(array))[0].tolist()
        raise GridError(f"{name} is masked at {(row + first_row, *others)}; expected a value, as from .filled(1)")
    return np.asarray(array)


def _native_codes(array: Any, name: str, first_row: int) -> Any:
    import numpy as np

    if array.dtype.kind == "O" or array.dtype.char == "g":
        return np.asarray(_read_rows(name, array.tolist(), first_row, array.shape[1]))
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} has the dtype {array.dtype}; expected integers, bools or floats")
    return array.astype("f4" if array.dtype.char == "e" else array.dtype.newbyteorder("="), copy=False)


def _native_floats(array: Any, name: str) -> Any:
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{name} has the dtype {array.dtype}; expected numbers")
    try:
        return array.astype("f4" if array.dtype.char == "f" else "f8", copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise GridError(f"{name} holds something that is no float: {error}") from None


def _row_length(name: str, index: int, row: Any) -> int:
    try:
        if not isinstance(row, Mapping | Set):
            return len(row)
    except TypeError:
        pass
    raise GridError(f"{name} has {shown(row)} for row {index}; expected 2 dimensions, a list of rows")


def _read_rows(name: str, rows: list[Any], first_row: int, columns: int) -> memoryview:
    codes = bytearray(len(rows) * columns)
    index = 0
    while (index := _backend.kernels.read_rows(rows, index, columns, codes)) < len(rows):
        codes[index * columns : (index + 1) * columns] = _read_unusual_row(
            name, rows[index], first_row + index, columns
        )
        index += 1
    return memoryview(codes).cast("B", (len(rows), columns))


def _read_unusual_row(name: str, row: Any, index: int, columns: int) -> bytearray:
    _row_length(name, index, row)
    cells = list(row)
    if len(cells) != columns:
        raise GridError(f"{name} is ragged: row {index} has {len(cells)} cells; expected {columns}, as in row 0")
    codes = bytearray(columns)
    for column, cell in enumerate(cells):
        code = CHARACTER_CODES.get(cell) if isinstance(row, str) else _code_of(cell)
        if code is None:
            expected = "a digit, '.', '#' or '*'" if isinstance(row, str) else "a cell code: 0 (open), 1 (wall), ..."
            if isinstance(cell, list | tuple) or getattr(cell, "ndim", 0):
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


def refuse_cell(name: str, cell: Sequence[int], found: object, expected: str) -> NoReturn:
    raise GridError(f"{name} has {shown(found)} at row {cell[0]}, column {cell[1]}; expected {expected}") from None


def as_grid(grid: GridLike, name: str = "grid") -> Grid:
    """Wrap a grid without reading a cell."""
    if isinstance(grid, list | tuple):
        return ListGrid(name, grid)
    if isinstance(grid, str | bytes | bytearray | Mapping | Set) or not (isinstance(grid, Iterable) or _is_array(grid)):
        hint = "; read_grid() reads a file" if isinstance(grid, str) or hasattr(grid, "__fspath__") else ""
        raise TypeError(f"{name} must be a list of rows or a 2-D array, not {shown(grid)}{hint}")
    if not _is_array(grid):
        if not isinstance(grid, Sequence):
            raise TypeError(f"{name} must be a list of rows or a 2-D array, not a {type(grid).__name__}")
        return ListGrid(name, list(itertools.islice(grid, len(grid))))
    if not is_sliceable(grid):
        grid = grid if has_native_numbers(grid) and len(memoryview(grid).shape or ()) == 2 else as_ndarray(grid, name)
    if not is_sliceable(grid):
        return BufferGrid(name, grid)
    if type(grid).__name__ == "ndarray" and grid.ndim == 1 and grid.dtype.kind in "UOT":
        return ListGrid(name, grid.tolist())
    if type(grid).__name__ == "ndarray" and has_native_numbers(grid):
        return ArrayGrid(name, grid, grid.shape)
    return LazyGrid(name, grid)


class BufferGrid(ArrayGrid):
    """A buffer that is no NumPy array. NumPy is imported only if it has to be sliced."""

    def __init__(self, name: str, buffer: Any) -> None:
        super().__init__(name, buffer, memoryview(buffer).shape or ())

    def band(self, first: int, end: int) -> Any:
        return self.array if end - first == self.shape[0] else as_ndarray(self.array, self.name)[first:end]


def has_native_numbers(candidate: Any) -> bool:
    try:
        with memoryview(candidate) as view:
            return view.format in NATIVE_FORMATS
    except (TypeError, ValueError, BufferError):
        return False


def _is_array(candidate: Any) -> bool:
    if is_sliceable(candidate) or any(hasattr(candidate, name) for name in ("__array__", "__array_interface__")):
        return True
    try:
        memoryview(candidate).release()
    except TypeError:
        return False
    return True


def as_floats(values: GridLike, name: str) -> Grid:
    """Wrap weights or costs, whose bands are float32 or float64."""
    import numpy as np

    if isinstance(values, list | tuple):
        for index, row in enumerate(values):
            if _row_length(name, index, row) != len(values[0]):
                raise GridError(f"{name} is ragged: row {index} has {len(row)} cells; expected {len(values[0])}")
    elif not _is_array(values):
        raise TypeError(f"{name} must be a list of rows or a 2-D array, not {shown(values)}")
    if not is_sliceable(values):
        try:
            values = np.asarray(values)
        except ValueError:
            raise GridError(f"{name} has rows that hold lists; expected 2 dimensions") from None
    if type(values) is np.ndarray and values.dtype.char in "fd" and values.dtype.isnative:
        return ArrayGrid(name, values, values.shape)
    return LazyGrid(name, values, floats=True)


def grid_with_floats(grid: GridLike, values: GridLike, name: str) -> tuple[Grid, Grid | None]:
    """Wrap a grid and its weights or costs. With those, the grid may be None for all open."""
    if values is None:
        return as_grid(grid), None
    floats = as_floats(values, name)
    cells = Grid("grid", floats.shape) if grid is None else as_grid(grid)
    if cells.shape != floats.shape:
        raise GridError(f"{name} has the shape {floats.shape}; expected the grid's shape, {cells.shape}")
    return cells, floats
