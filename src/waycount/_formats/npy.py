"""NumPy's `.npy` files, which are never unpickled."""

import io
import os
from typing import Any

import numpy as np

from waycount._base.errors import GridError, shown
from waycount._base.memory import memory_limit, require_memory
from waycount._formats.files import MAPPING, library_reading
from waycount._grids.bands import CELLS_PER_BAND, Band, band_edges
from waycount._grids.wrapping import as_grid

MAGIC = b"\x93NUMPY"


def read_npy(source: str | bytes, name: str, *, may_map: bool) -> Any:
    """Of a path, or a file's bytes. The array stays mapped only if it is wider than its codes, or `may_map`."""
    is_path = isinstance(source, str)
    file: Any = source if isinstance(source, str) else io.BytesIO(source)
    with library_reading(f"{name} is damaged or cut short, or holds objects, which are never unpickled"):
        array = np.load(file, "r" if is_path else None, allow_pickle=False)
    if array.dtype.kind not in "biuf":
        raise GridError(f"{name} holds {shown(str(array.dtype))} values; expected numbers")
    if array.ndim != 2 or not array.size:
        raise GridError(f"{name} has the shape {array.shape}; expected 2 dimensions, not empty")
    has_more = os.path.getsize(file) > array.offset + array.nbytes if is_path else bool(file.read(1))
    if has_more:
        raise GridError(f"{name} holds more than one array; expected one grid in a file")
    if not is_path or array.itemsize > 1 or (may_map and array.nbytes > memory_limit()):
        return array
    require_memory(array.nbytes, f"reading {name}", MAPPING)
    return np.array(array)  # a map breaks when its file is rewritten


def as_codes(array: Any, name: str) -> Any:
    """Check every cell. One-byte cells stay where they are."""
    if array.dtype == np.uint8:
        return array
    in_place = array.dtype.itemsize == 1
    if in_place:
        codes = array.view(np.uint8)
    else:
        require_memory(array.size, f"reading {name}", f"saved with np.save, {MAPPING}")
        codes = np.empty(array.shape, np.uint8)
    is_bool = array.dtype == bool
    grid = as_grid(codes if is_bool else array, name)
    allowed = tuple(range(2 if is_bool else 256))
    for first, end in band_edges(len(array), max(1, CELLS_PER_BAND // array.shape[1])):
        band = Band(grid, None, allowed, first, end)
        band.check()
        if not in_place:
            codes[first:end] = band.cell_rows
    return codes
