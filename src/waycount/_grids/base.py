"""The interface, and the grids that kernels read in place."""

import numbers
from collections.abc import Sequence
from typing import Any, NoReturn

from waycount._base.arguments import Cell
from waycount._base.errors import GridError, shown
from waycount._base.masks import with_masks
from waycount._grids.reading import Matrix

# No narrower type covers nested lists, buffers and lazy arrays.
GridLike = Any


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

    def has_wide_cells(self) -> bool:
        """Whether a band's cells have several bytes each, and lie close together along its rows."""
        return False


class ArrayGrid(Grid):
    """A buffer that the kernels read in place."""

    def __init__(self, name: str, array: Any, shape: Sequence[int]) -> None:
        super().__init__(name, shape)
        self.array = array

    def band(self, first: int, end: int) -> Any:
        return self.array if end - first == self.shape[0] else self.array[first:end]

    def has_wide_cells(self) -> bool:
        return Matrix(self.array, 0, *self.shape).is_wide


class BufferGrid(ArrayGrid):
    """A buffer that is no NumPy array. NumPy is imported only if it has to be sliced."""

    def __init__(self, name: str, buffer: Any) -> None:
        super().__init__(name, buffer, memoryview(buffer).shape or ())

    def band(self, first: int, end: int) -> Any:
        return self.array if end - first == self.shape[0] else as_ndarray(self.array, self.name)[first:end]


def as_ndarray(array: Any, name: str, first_row: int = 0, masked_as: float | None = None) -> Any:
    import numpy as np

    array = with_masks(array)
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        if masked_as is not None:
            return native_floats(array, name).filled(masked_as)
        wall = "-np.inf" if "weights" in name else "1"
        row, *others = np.argwhere(np.ma.getmaskarray(array))[0].tolist()
        raise GridError(
            f"{name} is masked at {(row + first_row, *others)}; expected a value, or .filled({wall}) for a wall"
        )
    return np.asarray(array)


def refuse_cell(name: str, cell: Sequence[int], found: object, expected: str) -> NoReturn:
    raise GridError(f"{name} has {shown(found)} at row {cell[0]}, column {cell[1]}; expected {expected}") from None


def native_floats(array: Any, name: str) -> Any:
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{name} has the dtype {array.dtype}; expected numbers")
    try:
        return array.astype("f4" if array.dtype.char == "f" else "f8", copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise GridError(f"{name} holds something that is no float: {error}") from None
