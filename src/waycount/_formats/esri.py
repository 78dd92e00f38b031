"""ESRI ASCII rasters, which need no library, and ArcInfo's .prj files, which GDAL reads."""

import math
import re
from typing import Any

import numpy as np

from waycount._base.errors import GridError, shown
from waycount._base.extras import import_extra
from waycount._base.memory import require_memory
from waycount._formats.document import Document
from waycount._formats.position import Position
from waycount._formats.request import Request, Sheet

ESRI_NO_DATA = -9999.0  # the format's default
_KEYS = ("ncols", "nrows", "xllcorner", "yllcorner", "xllcenter", "yllcenter", "cellsize", "dx", "dy", "nodata_value")
_SIZE_LINE = re.compile(rb'(?im)(?:^|\r|\xef\xbb\xbf)[ \t"]*+n(cols|rows)[ \t",;:=]++[-+]?\d')
_OTHER_KEY = re.compile(rb"(?im)^[ \t]*+([xy]llc(orner|enter)|cellsize|nodata_value)[ \t]++[-+.\d]")
_HEADER_LINE = re.compile(rb"\s*+(?!(?i:nan?|null|inf|infinity)\b)([A-Za-z]\w*+)([^\n]*+)")
_NUMBER = re.compile(r"(?ai)[-+]?(\d++[.,]?\d*+|[.,]\d++)(e[-+]?\d+)?|[-+]?inf")
_NO_VALUE = re.compile(r"(?i)[-+]?(nan?|null|inf|infinity)")


def is_esri(head: bytes) -> bool:
    """Also with one size spoilt: as a table under titles, its no-data would pass for values."""
    sizes = len({key.lower() for key in _SIZE_LINE.findall(head)})
    return sizes == 2 or (sizes == 1 and bool(_OTHER_KEY.search(head)))


def read_esri(text: bytearray, name: str) -> Sheet:
    """With NaN for no-data."""
    document = Document(text, Request(name, costs=True))
    header, start = _esri_header(document)
    position = _esri_position(header, name)
    values = _esri_values(document, start, header["nrows"], header["ncols"])
    no_data = header.get("nodata_value", ESRI_NO_DATA)
    slack = _slack_of(no_data)
    values[((values >= no_data - slack) & (values <= no_data + slack)) | (values == np.inf)] = np.nan
    return Sheet(values, position)


def _slack_of(no_data: float) -> float:
    """A trip through float32 moves all but small whole numbers, and the end of its range is often printed short."""
    size = abs(no_data)
    if not size < 1e39 or (no_data.is_integer() and size <= 2**24):
        return 0
    return size * (1e-5 if size > 1e38 else 2**-23)


def with_wkt(position: Position) -> Position:
    """ArcInfo's .prj has a keyword on each line. Any other CRS, and one that GDAL can't read, is left as it is."""
    if not (position.crs and re.match(r"(?i)\s*projection\s+\w", position.crs)):
        return position
    rasterio = import_extra("rasterio", "raster", "reading a .prj in ArcInfo's form")
    # rasterio reaches GDAL's reader of this form only through a raster.
    with rasterio.MemoryFile(b"ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 2\n0\n", ext="asc") as raster:
        folder, name = raster.name.split("/")[-2:]
        prj = rasterio.MemoryFile(position.crs.encode(), dirname=folder, filename=name.removesuffix("asc") + "prj")
        with prj, raster.open(driver="AAIGrid") as dataset:
            crs, scale = dataset.crs, dataset.transform.a / 2  # seconds of arc become degrees
    if not crs:
        return position
    heights = re.search(r"(?im)^\s*zunits[ \t]+(\S+)", position.crs)
    transform = tuple(term * scale for term in position.transform)
    return Position(transform, crs.to_wkt(), position.unit or (heights[1] if heights else None))


def _esri_header(document: Document) -> tuple[dict[str, float], int]:
    header: dict[str, float] = {}
    end = 0
    while line := _HEADER_LINE.match(document.text, end):
        key = line[1].decode().lower().replace("centre", "center")
        word = line[2].decode("utf-8", "replace").strip()
        if key not in _KEYS and "ncols" in header and "nrows" in header and len(word.split()) != 1:
            break  # a spoilt first cell
        if key not in _KEYS or key in header:
            found = f"a second {key}" if key in header else document.quote(*line.span(1))
            raise document.error(line.start(1), f"found {found}; expected an ESRI header: {', '.join(_KEYS)}")
        value = float(word.replace(",", ".")) if _NUMBER.fullmatch(word) else math.nan
        if key in ("ncols", "nrows"):
            expected = "a whole number, 1 or more"
            fits = value >= 1 and value.is_integer()
        elif key in ("cellsize", "dx", "dy"):
            expected = "a positive number"
            fits = 0 < value < math.inf
        else:
            expected = "a number"
            fits = math.isfinite(value) or (key == "nodata_value" and bool(_NO_VALUE.fullmatch(word)))
        if not fits:
            raise document.error(line.start(1), f"{key} is {shown(word)}; expected {expected}, after a space")
        header[key] = value
        end = line.end()
    if "ncols" not in header or "nrows" not in header:
        key = "nrows" if "ncols" in header else "ncols"
        at, stop, _ = next(document.lines(end + 1), (end, end, b""))
        raise document.error(at, f"found {document.quote(at, stop)}; expected {key}, as an ESRI header comes first")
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
    left, bottom = one_of("xllcorner", "xllcenter"), one_of("yllcorner", "yllcenter")
    if "xllcenter" in header:
        left -= width / 2
    if "yllcenter" in header:
        bottom -= height / 2
    return Position((width, 0.0, left, 0.0, -height, bottom + header["nrows"] * height))


def _esri_values(document: Document, start: int, rows: float, columns: float) -> Any:
    """Rows may be wrapped anywhere. With as many lines as rows, though, each line must be one."""
    text = document.text
    needed = len(text) + 11 * int(min(rows * columns, len(text)))
    require_memory(needed, f"reading {document.name}", "crop it or make it coarser")
    # ArcGIS writes decimal commas where the language has them.
    mark = b"." if text.find(b".", start) >= 0 else b","
    values, lengths, starts, _ = document.read(start, memoryview(text)[start:], b" ", mark)
    is_odd = lengths != columns
    if len(lengths) == rows and is_odd.any():
        row = int(is_odd.argmax())
        raise document.error(start + starts[row], f"the row has {lengths[row]} values; expected ncols, {columns:.15g}")
    if len(values) != rows * columns:
        expected = f"{rows * columns:.15g}, for nrows {rows:.15g} and ncols {columns:.15g}"
        raise document.error(start + starts.max(initial=0), f"the values end after {len(values)}; expected {expected}")
    return values.reshape(int(rows), -1)
