"""Choosing the kind of grid for what a caller gave."""

import itertools
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from waycount._base.errors import GridError, shown
from waycount._base.labels import require_same_order
from waycount._base.masks import with_masks
from waycount._grids.base import ArrayGrid, BufferGrid, Grid, GridLike, as_ndarray
from waycount._grids.lazy import LazyGrid
from waycount._grids.lists import FloatListGrid, ListGrid

NATIVE_FORMATS = {order + code for order in ("", "@", "=", "<") for code in "?BHILQNbhilqnfd"}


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
        if has_native_numbers(grid) and len(memoryview(grid).shape or ()) == 2:
            return BufferGrid(name, grid)
        grid = as_ndarray(grid, name)
    if type(grid).__name__ == "ndarray" and grid.ndim == 1 and grid.dtype.kind in "UOT":
        return ListGrid(name, grid.tolist())
    if type(grid).__name__ == "ndarray" and has_native_numbers(grid):
        return ArrayGrid(name, grid, grid.shape)
    return LazyGrid(name, grid)


def as_floats(values: GridLike, name: str, masked_as: float | None = None) -> Grid:
    """Wrap weights or costs, whose bands are float32 or float64."""
    import numpy as np

    if isinstance(values, list | tuple):
        return FloatListGrid(name, values, masked_as)
    if not _is_array(values):
        raise TypeError(f"{name} must be a list of rows or a 2-D array, not {shown(values)}")
    if not is_sliceable(values):
        values = _values_of(values) if hasattr(values, "dtypes") else with_masks(values)
    if type(values) is np.ndarray and values.dtype.char in "fd" and values.dtype.isnative:
        return ArrayGrid(name, values, values.shape)
    return LazyGrid(name, values, floats=True, masked_as=masked_as)


def _values_of(frame: Any) -> Any:
    """A data frame's values, which stay float32 where pandas would make objects of them."""
    values = with_masks(frame)
    is_single = all(str(dtype).lower() == "float32" for dtype in frame.dtypes)
    return values.astype("f4", copy=False) if is_single else values


def grid_with_floats(
    grid: GridLike, values: GridLike, name: str, masked_as: float | None = None
) -> tuple[Grid, Grid | None]:
    """Wrap a grid and its weights or costs. With those, the grid may be None for all open."""
    if values is None:
        return as_grid(grid), None
    require_same_order({"grid": grid, name: values}, GridError)
    floats = as_floats(values, name, masked_as)
    cells = Grid("grid", floats.shape) if grid is None else as_grid(grid)
    if cells.shape != floats.shape:
        raise GridError(f"{name} has the shape {floats.shape}; expected the grid's shape, {cells.shape}")
    return cells, floats


def is_sliceable(array: Any) -> bool:
    return hasattr(array, "shape") and hasattr(array, "dtype") and hasattr(array, "__getitem__")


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
