"""The cells that a caller names, as places in a padded grid."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from waycount._base.arguments import cell_in
from waycount._base.errors import GridError, shown
from waycount._base.headings import by_headings
from waycount._base.masks import with_masks
from waycount._grid_search.padding import Padding
from waycount._routes.router import Sites


def _are_truths(values: Any) -> bool:
    return set(map(type, values)) <= {bool, np.bool_}


def _is_mask(given: Any, padding: Padding) -> bool:
    """The labels of a raster in a frame are no headings."""
    if getattr(given, "shape", None) != padding.shape:
        return False
    array = with_masks(given)
    return bool(array.dtype == np.bool_) or (array.dtype == object and _are_truths(np.ma.compressed(array)))


def checked_places(padding: Padding, given: Any, name: str) -> Sites:
    """One cell, a sequence or an array of cells, or a mask."""
    if isinstance(given, str | bytes | Set | Mapping) or not (
        isinstance(given, Iterable) or hasattr(given, "__array__")
    ):
        raise TypeError(f"{name} must be a cell, a list of cells or a boolean mask, not {shown(given)}")
    if not _is_mask(given, padding):
        given = by_headings(given, name)
    if not hasattr(given, "__array__"):
        given = list(given)
        if not set(map(type, given)) <= {tuple, list, int}:
            given = [by_headings(cell, f"{name}[{index}]") for index, cell in enumerate(given)]
    try:
        array = with_masks(given)
    except ValueError:
        array = np.zeros(len(given), object)  # ragged; its first wrong entry is named below
    if array.dtype == object and array.size and array.ndim == 2 and _are_truths(np.ma.compressed(array)):
        array = array.astype(bool)  # pandas' nullable booleans
    if array.dtype == np.bool_:
        array = np.ma.filled(array, False)
        if array.shape != padding.shape:
            raise GridError(f"{name} is a mask of the shape {array.shape}; expected the grid's, {padding.shape}")
        places = np.flatnonzero(array).astype(np.int64, copy=False)
        return places + places // padding.shape[1] * padding.margin[1] + padding.first
    if array.shape in ((0,), (0, 2)):
        return np.zeros(0, np.int64)
    if array.ndim == 0 or (array.ndim == 1 and not isinstance(given[0] if type(given) is list else array[0], Iterable)):
        return np.array([padding.place(cell_in(padding.shape, given, name))], np.int64)
    if array.ndim > 1 and array.shape[1:] != (2,):
        raise GridError(
            f"{name} has the shape {array.shape}; expected pairs (row, column), as np.argwhere gives,"
            f" or a boolean mask of the shape {padding.shape}"
        )
    is_plain = array.dtype.kind in "iu" and not np.ma.is_masked(array)
    if not (is_plain and ((array < padding.shape) & (array >= np.negative(padding.shape))).all()):
        entries = array if hasattr(given, "__array__") else given
        array = np.array([cell_in(padding.shape, cell, f"{name}[{index}]") for index, cell in enumerate(entries)])
    rows, columns = (np.asarray(array, np.int64) % padding.shape).T
    sites: Sites = padding.first + rows * padding.pitch + columns
    return sites
