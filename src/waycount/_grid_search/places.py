"""The cells that a caller names, as places in a padded grid."""

from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import cell_in
from waycount._base.errors import GridError, shown
from waycount._base.headings import by_headings
from waycount._base.masks import with_masks
from waycount._grid_search.padding import Padding
from waycount._places.lists import Form, PlaceList, more_like_it
from waycount._routes.router import Groups, Sites
from waycount._rules.automaton import WALL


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
        array = _each_checked(padding, entries, PlaceList(Form.OWN, given, name).where, "grid")
    return _sites_at(padding, *(np.asarray(array, np.int64) % padding.shape).T)


def listed_cells(padding: Padding, listed: PlaceList) -> Sites:
    """Those of a file, or of the command line."""
    cells = map(tuple, listed.values.tolist())
    return _sites_at(padding, *_each_checked(padding, cells, lambda at: f"{listed.where(at)}: the cell", "the grid").T)


def patch_groups(padding: Padding, codes: NDArray[np.uint8], listed: PlaceList) -> Groups:
    patches = listed.values
    if patches._shape != padding.shape:
        raise GridError(f"{listed.name} has patches of a grid of the shape {patches._shape}; expected {padding.shape}")
    groups = Groups.of_sizes(_sites_at(padding, *np.divmod(patches._cells, padding.shape[1])), patches._sizes)
    require_open_cells(padding, codes, groups, lambda at: f"{listed.where(at)}, the patch {patches.ids[at]},")
    return groups


def require_open_cells(padding: Padding, codes: NDArray[np.uint8], groups: Groups, where: Callable[[int], str]) -> None:
    """A place on walls alone would serve nobody, and nothing would show it. `codes` are the padded grid's."""
    closed = np.flatnonzero(np.logical_and.reduceat(codes[groups.sites] == WALL, groups.edges()[:-1]))
    if len(closed):
        row, column = padding.cells_at(groups.leaders[closed[:1]])[0].tolist()
        raise GridError(
            f"{where(closed[0])} has no open cell: it lies on a wall or no-data, at row {row}, column {column}"
            f"{more_like_it(closed)}; move it, buffer it or leave it out"
        )


def _sites_at(padding: Padding, rows: Any, columns: Any) -> Sites:
    sites: Sites = padding.first + rows * padding.pitch + columns
    return sites


def _each_checked(padding: Padding, cells: Iterable[Any], where: Callable[[int], str], grid_name: str) -> Sites:
    checked, errors = [], []
    for index, cell in enumerate(cells):
        try:
            checked.append(cell_in(padding.shape, cell, where(index), grid_name))
        except (TypeError, GridError) as error:
            errors.append(type(error)(*error.args))  # without its frames, as there may be many
    if errors:
        raise type(errors[0])(f"{errors[0]}{more_like_it(errors)}")
    return np.array(checked, np.int64).reshape(-1, 2)
