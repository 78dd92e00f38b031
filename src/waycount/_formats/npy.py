"""NumPy's `.npy` files. Only the header is left to NumPy, so nothing is ever unpickled."""

import io
import math
import warnings
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy_format

from waycount._base.errors import GridError, shown
from waycount._base.memory import memory_limit, require_memory
from waycount._formats.files import MAPPING, check_size, read_chunk, size_on_disk
from waycount._grids.bands import CELLS_PER_BAND, Band, band_edges
from waycount._grids.wrapping import as_grid

MAGIC = b"\x93NUMPY"


def read_npy(file: IO[Any], head: bytes, name: str, *, mappable: bool, floats: bool, may_map: bool) -> Any:
    """`mappable` says that the file is on disk, and `may_map` that the caller will not rewrite it."""
    shape, fortran, dtype, offset = _read_header(head, name)
    size, order = offset + math.prod(shape) * dtype.itemsize, "F" if fortran else "C"
    found = size_on_disk(file) if mappable else 0
    data = None if found else bytearray(head)
    while data is not None and (chunk := read_chunk(file)):
        data += chunk
        check_size(len(data), name)
    found = found if data is None else len(data)
    if found != size:
        problem = "is cut short" if found < size else "holds more than one array"
        raise GridError(f"{name} {problem}: it has {found} bytes; expected {shown(size)} for its shape")
    array: Any
    # A map breaks when its file is rewritten. Floats and wider cells leave as a copy, but bytes as they are.
    if dtype.itemsize == 1 and not floats and not may_map:
        require_memory(size, f"reading {name}", MAPPING)
    if data is None and (floats or dtype.itemsize == 1) and size <= memory_limit():
        data = bytearray(size)
        file.seek(0)
        if file.readinto(data) != size:  # type: ignore[attr-defined]
            raise GridError(f"{name} changed while it was being read")
    if data is None:
        array = np.memmap(file, dtype, "r", offset, shape, order)  # type: ignore[call-overload]
    else:
        array = np.frombuffer(data, dtype, offset=offset).reshape(shape, order=order)  # type: ignore[call-overload]
    return array if floats or dtype == np.uint8 else as_codes(array, name)


def _read_header(head: bytes, name: str) -> tuple[tuple[int, ...], bool, "np.dtype[Any]", int]:
    header = io.BytesIO(head)
    try:
        with warnings.catch_warnings(action="ignore"):
            major, _ = npy_format.read_magic(header)
            read = {1: npy_format.read_array_header_1_0, 2: npy_format.read_array_header_2_0}[
                2 if major == 3 else major
            ]
            shape, fortran, dtype = read(header)
    except Exception as error:  # NumPy evaluates the header as a Python literal, which can fail in many ways
        raise GridError(f"{name} has a damaged .npy header: {shown(str(error))}") from None
    if dtype.kind not in "biuf":
        raise GridError(f"{name} holds {shown(str(dtype))} values; expected numbers (objects are never unpickled)")
    if len(shape) != 2 or min(shape) < 1 or any(isinstance(side, bool) for side in shape):
        raise GridError(f"{name} has the shape {shown(shape)}; expected 2 dimensions, not empty")
    return shape, fortran, dtype, header.tell()


def as_codes(array: Any, name: str) -> Any:
    """Check every cell. One-byte cells stay where they are."""
    in_place = array.dtype.itemsize == 1
    if not in_place:
        require_memory(array.size, f"reading {name}", f"saved with np.save, {MAPPING}")
    codes = array.view(np.uint8) if in_place else np.empty(array.shape, np.uint8)
    grid, allowed = (as_grid(codes, name), 2) if array.dtype == bool else (as_grid(array, name), 256)
    for first, end in band_edges(len(array), max(1, CELLS_PER_BAND // array.shape[1])):
        band = Band(grid, None, tuple(range(allowed)), first, end)
        band.check()
        if not in_place:
            codes[first:end] = band.cell_rows
    return codes
