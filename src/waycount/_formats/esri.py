"""ESRI ASCII rasters, which need no library."""

import array
import math
import re

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import GridError, shown
from waycount._base.memory import require_memory
from waycount._formats.position import Position
from waycount._formats.request import Sheet

ESRI_NO_DATA = -9999.0  # the format's default
_KEYS = ("ncols", "nrows", "xllcorner", "yllcorner", "xllcenter", "yllcenter", "cellsize", "dx", "dy", "nodata_value")
_SIZE_LINE = re.compile(rb'(?im)(?:^|\r|\xef\xbb\xbf)[ \t"]*+n(cols|rows)[ \t",;:=]++[-+]?\d')
_HEADER_LINE = re.compile(rb"\s*+(?!(?i:nan?|null|inf|infinity)\b)([A-Za-z]\w*+)([^\n]*+)")
_PIECE = re.compile(rb"\S[^\n]{0,65536}+\S*+")  # a line, or whole values from a long one
_NO_VALUE = re.compile(rb"(?i)(?<!\S)(null|na)(?!\S)")


def is_esri(head: bytes) -> bool:
    return len({key.lower() for key in _SIZE_LINE.findall(head)}) == 2


def read_esri(text: bytearray, name: str) -> Sheet:
    """With NaN for no-data."""
    header, start = _esri_header(text, name)
    rows, columns = int(header["nrows"]), int(header["ncols"])
    position = _esri_position(header, name)
    values = _esri_values(text, start, rows, columns, name)
    no_data = header.get("nodata_value", ESRI_NO_DATA)
    # A trip through float32 moves all but small whole numbers, and the end of its range is often printed short.
    is_kept = not abs(no_data) < 1e39 or (no_data.is_integer() and abs(no_data) <= 2**24)
    slack = 0 if is_kept else abs(no_data) * (1e-5 if abs(no_data) > 1e38 else 2**-23)
    values[(values >= no_data - slack) & (values <= no_data + slack)] = np.nan
    return Sheet(values.reshape(rows, columns), position)


def _error(text: bytearray, at: int, name: str, message: str) -> GridError:
    line = text.count(b"\n", 0, at) + 1
    return GridError(f"{name}, line {line}: {message}")


def _quoted(word: bytes) -> str:
    return shown(word[:200].decode("utf-8", "replace"))


def _numbers(words: bytes) -> list[float] | None:
    """ArcGIS writes decimal commas where the language has them."""
    words = _NO_VALUE.sub(b"nan", words) if b"n" in words or b"N" in words else words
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
        value = numbers[0] if numbers and len(numbers) == 1 else math.nan
        if key in ("ncols", "nrows"):
            expected, fits = "a whole number, 1 or more", value >= 1 and value.is_integer()
        elif key in ("cellsize", "dx", "dy"):
            expected, fits = "a positive number", 0 < value < math.inf
        else:
            expected, fits = "a number", len(numbers or ()) == 1 and (key == "nodata_value" or math.isfinite(value))
        if not fits:
            message = f"{key} is {_quoted(line[2].strip())}; expected {expected}, after a space"
            raise _error(text, line.start(1), name, message)
        header[key], end = value, line.end()
    for key in ("ncols", "nrows"):
        if key not in header:
            at, line_text = next(((piece.start(), piece[0]) for piece in _PIECE.finditer(text, end)), (end, b""))
            raise _error(text, at, name, f"found {_quoted(line_text)}; expected {key}, as an ESRI header comes first")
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


def _esri_values(text: bytearray, start: int, rows: int, columns: int, name: str) -> NDArray[np.float64]:
    """Rows may be wrapped anywhere. With as many lines as rows, though, each line must be one."""
    if (comma := text.find(b",", start)) >= 0 and text.find(b".", start) >= 0:
        raise _error(text, comma, name, "found a comma among numbers with points; expected spaces between plain values")
    require_memory(len(text) + 11 * min(rows * columns, len(text)), f"reading {name}", "crop it or make it coarser")
    values, filled, lines, previous, uneven = array.array("d"), 0, 0, start, None
    for piece in _PIECE.finditer(text, start):
        if (numbers := _numbers(piece[0])) is None:
            word = next(word for word in piece[0].split() if _numbers(word) is None)
            raise _error(text, piece.start(), name, f"found {_quoted(word)}; expected numbers with spaces between them")
        if text.find(b"\n", previous, piece.start()) >= 0:
            if uneven is None and filled != lines * columns:
                uneven = previous, f"the row has {filled - (lines - 1) * columns} values; expected ncols, {columns}"
            lines += 1
        values.fromlist(numbers if filled < rows * columns else [])
        filled, previous = filled + len(numbers), piece.start()
    if uneven and lines == rows:
        raise _error(text, uneven[0], name, uneven[1])
    if filled != rows * columns:
        expected = f"{shown(rows * columns)}, for nrows {shown(rows)} and ncols {shown(columns)}"
        raise _error(text, previous, name, f"the values end after {filled}; expected {expected}")
    return np.frombuffer(values)
