"""The rasters of a GIS: ESRI ASCII, and GeoTIFF through rasterio."""

import math
import re
import struct
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import GridError, printable, shown
from waycount._base.extras import import_extra
from waycount._base.memory import require_memory
from waycount._formats.position import Position

ESRI_NO_DATA = -9999.0  # the format's default
CHEAPER = "crop it or make it coarser"
_KEYS = ("ncols", "nrows", "xllcorner", "yllcorner", "xllcenter", "yllcenter", "cellsize", "dx", "dy", "nodata_value")
_SIZE_LINE = re.compile(rb'(?im)(?:^|\r|\xef\xbb\xbf)[ \t"]*+n(cols|rows)[ \t",;:=]++[-+]?\d')
_HEADER_LINE = re.compile(rb"\s*+(?!(?i:nan|inf|infinity)\b)([A-Za-z]\w*+)([^\n]*+)")
_PIECE = re.compile(rb"\S[^\n]{0,65536}+\S*+")  # a line, or whole values from a long one
_GEO_TAGS = {33550, 33922, 34264, 34735, 42113}  # scale, tie points, transform, CRS, no-data
_SAMPLE_FORMAT, _BITS_PER_SAMPLE, _SHORT = 339, 258, 3


class Raster(NamedTuple):
    values: NDArray[np.float64]  # NaN for no-data
    position: Position | None


def is_esri(head: bytes) -> bool:
    return len({key.lower() for key in _SIZE_LINE.findall(head)}) == 2


def read_esri(text: bytearray, name: str) -> Raster:
    header, start = _esri_header(text, name)
    rows, columns = int(header["nrows"]), int(header["ncols"])
    position = _esri_position(header, name)
    values = _esri_values(text, start, rows, columns, name)
    no_data = header.get("nodata_value", ESRI_NO_DATA)
    # Programs print the end of float32's range to one length in the header, and to another below it.
    slack = abs(no_data) * 1e-5 if 1e38 < abs(no_data) < 1e39 else 0
    values[(values >= no_data - slack) & (values <= no_data + slack)] = np.nan
    return Raster(values.reshape(rows, columns), position)


def _error(text: bytearray, at: int, name: str, message: str) -> GridError:
    line = text.count(b"\n", 0, at) + 1
    return GridError(f"{name}, line {line}: {message}")


def _quoted(word: bytes) -> str:
    return shown(word[:200].decode("utf-8", "replace"))


def _numbers(words: bytes) -> list[float] | None:
    """ArcGIS writes decimal commas where the language has them."""
    try:
        return None if b"_" in words else list(map(float, words.replace(b",", b".").split()))
    except ValueError:
        return None


def _esri_header(text: bytearray, name: str) -> tuple[dict[str, float], int]:
    header: dict[str, float] = {}
    end = 0
    while line := _HEADER_LINE.match(text, end):
        key, numbers = line[1].decode().lower().replace("centre", "center"), _numbers(line[2])
        if key not in _KEYS and "ncols" in header and "nrows" in header and len(line[2].split()) != 1:
            break  # a spoilt first cell
        if key not in _KEYS or key in header:
            found = f"a second {key}" if key in header else _quoted(line[1])
            raise _error(text, line.start(1), name, f"found {found}; expected an ESRI header: {', '.join(_KEYS)}")
        value = numbers[0] if numbers and len(numbers) == 1 else None
        if key in ("ncols", "nrows"):
            expected, fits = "a whole number, 1 or more", value is not None and value >= 1 and value.is_integer()
        elif key in ("cellsize", "dx", "dy"):
            expected, fits = "a positive number", value is not None and 0 < value < math.inf
        else:
            expected, fits = "a number", value is not None and (key == "nodata_value" or math.isfinite(value))
        if value is None or not fits:
            message = f"{key} is {_quoted(line[2].strip())}; expected {expected}, after a space"
            raise _error(text, line.start(1), name, message)
        header[key], end = value, line.end()
    for key in ("ncols", "nrows"):
        if key not in header:
            at, line_text = next(((piece.start(), piece[0]) for piece in _PIECE.finditer(text, end)), (end, b""))
            message = f"found {_quoted(line_text)}; expected {key}, since an ESRI header comes first"
            raise _error(text, at, name, message)
    return header, end


def _esri_position(header: dict[str, float], name: str) -> Position | None:
    if header.keys() <= {"ncols", "nrows", "nodata_value"}:
        return None

    def one_of(first: str, second: str) -> float:
        if (first in header) == (second in header):
            found = f"both {first} and" if first in header else f"neither {first} nor"
            raise GridError(f"{name}: the ESRI header has {found} {second}; expected one of them")
        return header[first if first in header else second]

    width, height = one_of("cellsize", "dx"), one_of("cellsize", "dy")
    left = one_of("xllcorner", "xllcenter") - ("xllcenter" in header) * width / 2
    bottom = one_of("yllcorner", "yllcenter") - ("yllcenter" in header) * height / 2
    return Position((width, 0.0, left, 0.0, -height, bottom + header["nrows"] * height))


def _esri_pieces(text: bytearray, start: int, name: str) -> Iterator[tuple[int, list[float]]]:
    if (comma := text.find(b",", start)) >= 0 and text.find(b".", start) >= 0:
        raise _error(text, comma, name, "found a comma among numbers with points; expected spaces between plain values")
    for piece in _PIECE.finditer(text, start):
        if (numbers := _numbers(piece[0])) is None:
            word = next(word for word in piece[0].split() if _numbers(word) is None)
            raise _error(text, piece.start(), name, f"found {_quoted(word)}; expected numbers with spaces between them")
        yield piece.start(), numbers


def _esri_values(text: bytearray, start: int, rows: int, columns: int, name: str) -> NDArray[np.float64]:
    """Rows may be wrapped anywhere. With as many lines as rows, though, each line must be one."""
    cells = min(rows * columns, len(text))
    require_memory(len(text) + 11 * cells, f"reading {name}", CHEAPER)
    values = np.empty(cells)
    size = f"nrows {shown(rows)} and ncols {shown(columns)}"
    filled = lines = 0
    previous, uneven = start, None
    for at, numbers in _esri_pieces(text, start, name):
        if text.find(b"\n", previous, at) >= 0:
            if uneven is None and filled != lines * columns:
                uneven = previous, f"the row has {filled - (lines - 1) * columns} values; expected ncols, {columns}"
            lines += 1
        if filled + len(numbers) <= cells:
            values[filled : filled + len(numbers)] = numbers
        filled, previous = filled + len(numbers), at
    if uneven and lines == rows:
        raise _error(text, uneven[0], name, uneven[1])
    if filled != rows * columns:
        raise _error(
            text, previous, name, f"the values end after {filled}; expected {shown(rows * columns)}, for {size}"
        )
    return values


def is_tiff(head: bytes) -> bool:
    return head[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def is_tiff_picture(data: bytes) -> bool:
    """Whether a TIFF is for `read_picture`: it has no position and no no-data, and its pixels are a picture's."""
    order, is_big = "<" if data[:1] == b"I" else ">", b"+" in data[2:4]
    offset, count, entry = (order + kinds for kinds in (("8xQ", "Q", "HHQH6x") if is_big else ("4xI", "H", "HHIH2x")))
    try:
        (first,) = struct.unpack_from(offset, data)
        (entries,) = struct.unpack_from(count, data, first)
        first += struct.calcsize(count)
        tags = list(struct.iter_unpack(entry, data[first : first + min(entries, 4096) * struct.calcsize(entry)]))
    except (struct.error, OverflowError):
        return False
    single = {tag: value for tag, kind, length, value in tags if kind == _SHORT and length == 1}
    is_placed = any(tag in _GEO_TAGS for tag, *_ in tags)
    return not is_placed and single.get(_SAMPLE_FORMAT, 1) == 1 and single.get(_BITS_PER_SAMPLE, 8) <= 16


def read_tiff(data: bytes, name: str) -> Raster:
    """GDAL sees only these bytes, and only as a TIFF, since its other formats can name files and URLs."""
    rasterio = import_extra("rasterio", "raster", f"reading {name}, a GeoTIFF,")
    alone = rasterio.Env(GDAL_PAM_ENABLED="NO", GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR")
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            alone,
            rasterio.MemoryFile(bytes(data), filename="raster.tif") as memory,
            memory.open(driver="GTiff") as dataset,
        ):
            return _read_dataset(dataset, name)
    except (GridError, MemoryError):
        raise
    except Exception as error:  # GDAL's errors share no public class
        cause = re.sub(r"\S*raster\.tif[:,]? ?", "", str(error.__cause__ or error))
        raise GridError(f"{name} is a damaged TIFF: {printable(cause[:200])}") from None


def _read_dataset(dataset: Any, name: str) -> Raster:
    if dataset.tags(ns="OVERVIEWS"):  # GDAL would open it while looking for a mask
        raise GridError(f"{name} names another file for its overviews; expected a GeoTIFF that stands alone")
    if dataset.count != 1 and [band.name for band in dataset.colorinterp[1:]] != ["alpha"]:
        raise GridError(f"{name} has {dataset.count} bands; expected one, as 'gdal_translate -b 1' would leave")
    if dataset.dtypes[0].startswith("complex"):
        raise GridError(f"{name} holds complex values; expected real numbers")
    # A block is unpacked whole, and may be larger than the raster.
    cells, block = dataset.height * dataset.width, math.prod(dataset.block_shapes[0])
    unpacked = np.dtype(dataset.dtypes[0]).itemsize * dataset.count * (cells + block)
    require_memory(11 * cells + unpacked, f"reading {name}, of {dataset.height} x {dataset.width} cells,", CHEAPER)
    values = dataset.read(1, out_dtype=np.float64)
    values *= dataset.scales[0]
    values += dataset.offsets[0]
    values[dataset.read_masks(1) == 0] = np.nan
    if dataset.count == 2:  # GDAL takes only an alpha of 8 or 16 bits for a mask
        values[dataset.read(2) == 0] = np.nan
    if dataset.transform.is_identity and not dataset.crs:
        return Raster(values, None)
    return Raster(values, Position(tuple(dataset.transform)[:6], dataset.crs.to_wkt() if dataset.crs else None))
