"""A GeoTIFF of compressed tiles, written one at a time.

GDAL makes the header. We add the tiles, since GDAL may keep quiet about a full disk as it closes a file.
"""

import struct
import warnings
import zlib
from collections.abc import Iterator
from typing import IO

import numpy as np

from waycount._base.atomic import Sink
from waycount._grids.bands import band_edges
from waycount._grids.base import Grid

TILE = 256
TILE_BYTES = 8 * TILE * TILE
LARGEST_CLASSIC = 4 * 10**9  # a larger file needs BigTIFF's offsets
_OFFSETS_TAG, _SIZES_TAG = 324, 325


def write_tiff(file: Sink | IO[bytes], grid: Grid, transform: list[float], no_data: float, crs: str | None) -> None:
    """`file` must be able to seek."""
    rows, columns = grid.shape
    count = -(-rows // TILE) * -(-columns // TILE)
    is_big = count * TILE_BYTES > LARGEST_CLASSIC
    header = _header(grid.shape, transform, no_data, crs, is_big)
    file.write(header)
    sizes = [file.write(tile) for tile in _tiles(grid, no_data)]
    *offsets, end = np.cumsum([len(header), *sizes]).tolist()
    word, kind = ("Q", 16) if is_big else ("I", 4)
    entries = _entries(header, is_big)
    for tag, numbers in ((_OFFSETS_TAG, offsets), (_SIZES_TAG, sizes)):
        # An entry holds one number itself, and points to more.
        struct.pack_into(f"<HH2{word}", header, entries[tag], tag, kind, count, numbers[0] if count == 1 else end)
        end += file.write(struct.pack(f"<{count}{word}", *numbers))
    file.seek(0)
    file.write(header)


def _header(shape: tuple[int, int], transform: list[float], no_data: float, crs: str | None, is_big: bool) -> bytearray:
    """A whole file, all of whose tiles are missing."""
    import rasterio

    place = {"transform": rasterio.Affine(*transform), "crs": crs, "nodata": no_data, "dtype": "float64"}
    tiles = {"tiled": True, "blockxsize": TILE, "blockysize": TILE, "compress": "deflate", "sparse_ok": True}
    form = {"bigtiff": "yes" if is_big else "no", "endianness": "little"}
    with warnings.catch_warnings(action="ignore"), rasterio.MemoryFile() as memory:
        memory.open("GTiff", shape[1], shape[0], 1, **place, **tiles, **form).close()
        return bytearray(memory.getbuffer())


def _entries(header: bytearray, is_big: bool) -> dict[int, int]:
    """Where the directory has each tag."""
    (start,) = struct.unpack_from("<8xQ" if is_big else "<4xI", header)
    counter, width = (struct.Struct("<Q"), 20) if is_big else (struct.Struct("<H"), 12)
    (count,) = counter.unpack_from(header, start)
    places = (start + counter.size + width * index for index in range(count))
    return {struct.unpack_from("<H", header, place)[0]: place for place in places}


def _tiles(grid: Grid, no_data: float) -> Iterator[bytes]:
    rows, columns = grid.shape
    tile = np.empty((TILE, TILE), "<f8")
    for first, end in band_edges(rows, TILE):
        band = np.asarray(grid.band(first, end))
        for left in range(0, columns, TILE):
            part = band[:, left : left + TILE]
            tile.fill(no_data)
            np.copyto(tile[: end - first, : part.shape[1]], part, where=np.isfinite(part))
            packed = zlib.compress(tile.data)
            yield packed + b"\0" * (len(packed) % 2)  # offsets are even
