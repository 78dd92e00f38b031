"""Arrays that are read a band at a time."""

import math
import mmap
import sys
from typing import Any

from waycount._base.errors import GridError
from waycount._base.masks import without_wrapping
from waycount._grids.base import Grid, as_ndarray, native_floats
from waycount._grids.lists import read_rows

LARGEST_CACHED_BLOCK = 192 << 20


class LazyGrid(Grid):
    """An array that is sliced a band at a time: one on disk, or one whose numbers need converting."""

    in_memory = False

    def __init__(self, name: str, array: Any, *, floats: bool = False, masked_as: float | None = None) -> None:
        super().__init__(name, array.shape)
        if getattr(array, "format", None) in ("coo", "dia", "bsr"):  # SciPy slices these slowly, or not at all
            array = without_wrapping(array).tocsr()
        self._array, self._floats, self._masked_as = array, floats, masked_as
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
        self._block = self._read(first, block_end)
        self._block_first = first
        return np.concatenate([*kept, self._block[: end - first]])

    def _read(self, first: int, end: int) -> Any:
        _release_pages(self._array)
        rows = as_ndarray(self._array[first:end], self.name, first, self._masked_as)
        if rows.shape != (end - first, self.shape[1]):
            raise GridError(f"{self.name} gave the shape {rows.shape} for rows {first} to {end - 1} of {self.shape}")
        return native_floats(rows, self.name) if self._floats else _native_codes(rows, self.name, first)

    def band_memory(self, rows: int) -> int:
        return (2 * rows + min(self._block_rows, self.shape[0])) * self._row_bytes

    def has_wide_cells(self) -> bool:
        return bool(self._row_bytes > self.shape[1])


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


def _native_codes(array: Any, name: str, first_row: int) -> Any:
    import numpy as np

    if array.dtype.kind == "O" or array.dtype.char == "g":
        return np.asarray(read_rows(name, array.tolist(), first_row, array.shape[1]))
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} has the dtype {array.dtype}; expected integers, bools or floats")
    return array.astype("f4" if array.dtype.char == "e" else array.dtype.newbyteorder("="), copy=False)
