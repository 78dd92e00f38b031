"""Choosing a reader by what a file holds; its name is never asked."""

import os
import re
import warnings
from collections.abc import Mapping
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._base.errors import GridError, printable, shown
from waycount._base.memory import memory_limit, require_memory
from waycount._formats import npy, packed, pictures, rasters
from waycount._formats.brackets import read_lists
from waycount._formats.document import Document, Line
from waycount._formats.files import read_bytes, read_head, read_text
from waycount._formats.legend import NAME_THE_WALLS, Legend, Listed, legend_of
from waycount._formats.moving_ai import read_map
from waycount._formats.position import Position
from waycount._formats.table import Table

MOST_TITLE_LINES = 1000
MOST_TITLE_BYTES = 100_000
_SEPARATOR_LINE = re.compile(rb'(?i)"?sep=([,;|\t ])"?[\s,;]*')

_OPENING_FENCE = re.compile(rb"\s*+```\w*+")

PathOrFile = str | bytes | os.PathLike[str] | os.PathLike[bytes] | IO[bytes] | IO[str]


class Sheet(NamedTuple):
    values: NDArray[Any]
    position: Position | None = None
    letters: Mapping[str, list[Cell]] = {}  # where each letter stands in a drawing


class _Request(NamedTuple):
    costs: bool
    header: bool | None
    legend: Legend | None
    shape: tuple[int, int] | None


def read_grid(
    path_or_file: PathOrFile, *, header: bool | None = None, walls: Listed | None = None, passable: Listed | None = None
) -> NDArray[np.uint8]:
    """Read a grid from text, CSV, JSON, a drawing, an `.npy` file, a Moving AI map, a picture or a raster.

    `header=True` or `False` settles whether the first line gives the size. With None, a file that
    fits both readings is a `GridError`. `walls` or `passable` lists the characters (a string) or the values
    (numbers) of one kind; all else is the other. The array never depends on the file afterwards, so one over the memory
    limit is a `TooLargeError`; `np.load(path, mmap_mode="r")` maps such an `.npy` file.
    """
    return read_sheet(path_or_file, costs=False, header=header, walls=walls, passable=passable).values


def read_costs(path_or_file: PathOrFile, *, header: bool | None = None) -> NDArray[np.float64]:
    """Read costs from a table or a raster. No-data, NaN and an empty cell are `inf`; `header` is as in `read_grid`."""
    return read_sheet(path_or_file, costs=True, header=header).values


def read_sheet(
    path_or_file: PathOrFile,
    *,
    costs: bool,
    header: bool | None = None,
    walls: Listed | None = None,
    passable: Listed | None = None,
    shape: tuple[int, int] | None = None,
    may_map: bool = False,
) -> Sheet:
    """Of several readings of a text, one that has `shape` is preferred; the caller checks that it got one.

    With `may_map`, an `.npy` file over the memory limit is mapped, and the caller must not write to that file.
    """
    if header is not None and not isinstance(header, bool | np.bool_):
        raise TypeError(f"header must be True, False or None, not {shown(header)}")
    request = _Request(costs, None if header is None else bool(header), legend_of(walls, passable), shape)
    doubts: list[str] = []
    if isinstance(path_or_file, str | bytes | os.PathLike):
        with open(path_or_file, "rb") as file:
            sheet = _read_file(
                file, printable(os.fsdecode(path_or_file)), request, doubts, mappable=True, may_map=may_map
            )
    elif hasattr(path_or_file, "read"):
        name = getattr(path_or_file, "name", None)
        sheet = _read_file(path_or_file, printable(name) if isinstance(name, str) else "the file", request, doubts)
    else:
        raise TypeError(f"path_or_file must be a path or an open file, not {shown(path_or_file)}")
    for doubt in dict.fromkeys(doubts):
        warnings.warn(doubt, stacklevel=3)
    return sheet


def _read_file(
    file: Any, name: str, request: _Request, doubts: list[str], *, mappable: bool = False, may_map: bool = False
) -> Sheet:
    head = read_head(file)
    if head.startswith(packed.MAGIC):
        file, mappable = packed.Unpacked(file, head, name), False
        head = read_head(file)
    by_value = request.costs or request.legend is not None
    if head.startswith(npy.MAGIC):
        values = npy.read_npy(file, head, name, mappable=mappable, floats=by_value, may_map=may_map)
        return Sheet(_of_values(values, name, request) if by_value else values)
    if rasters.is_tiff(head) or pictures.is_picture(head):
        data = read_bytes(file, head, name)
        if not rasters.is_tiff(head) or rasters.is_tiff_picture(data):
            values = pictures.read_picture(data, name, costs=request.costs, by_value=request.legend is not None)
            return Sheet(_of_values(values, name, request) if by_value else values)
        raster = rasters.read_tiff(data, name)
    else:
        text = read_text(file, head, name)
        _remove_fence(text)
        if not rasters.is_esri(bytes(text[:4096])):
            return _of_text(text, name, request, doubts)
        raster = rasters.read_esri(text, name)
    return Sheet(_of_values(raster.values, name, request), raster.position)


def _of_values(values: Any, name: str, request: _Request) -> Any:
    """Turn numbers, with NaN for no-data, into costs or cell codes."""
    if request.costs:
        if values.dtype != np.float64 or not values.flags.writeable or not values.flags.c_contiguous:
            require_memory(9 * values.size, f"reading {name}", "cut out the part that is needed")
            values = np.array(values, np.float64, order="C")
        values[np.isnan(values)] = np.inf
        return values
    if request.legend is not None:
        require_memory(4 * values.size, f"reading {name}", "cut out the part that is needed")
        return request.legend.codes_of_values(np.asarray(values), name)
    values[np.isnan(values)] = 1
    try:
        return npy.as_codes(values, name)
    except GridError as error:
        raise GridError(f"{error}; read it as costs, or {NAME_THE_WALLS}") from None


def _readings(request: _Request) -> list[_Request]:
    """The ways to read a text, the likeliest first."""
    legend = request.legend
    if legend is not None and legend.characters is not None and legend.values is not None:
        # Digits stand for values in a table, and for characters in a drawing.
        return [request._replace(legend=legend._replace(characters=None)), request]
    if request.shape is not None and request.header is None:
        return [request._replace(header=header) for header in (None, False, True)]
    return [request]


def _of_text(text: bytearray, name: str, request: _Request, doubts: list[str]) -> Sheet:
    outcomes: list[Sheet | GridError] = []
    for reading in _readings(request):
        document = Document(text, name, **reading._asdict())
        if document.floats and 10 * len(text) > memory_limit():
            numbers = sum(map(text.count, b" \t\n,;|"))
            require_memory(len(text) + 9 * numbers, f"reading {name}", "save it with numpy.save")
        try:
            values = _read_document(document)
            if values is None or values.size == 0:
                raise GridError(f"{name} is empty; expected rows of cells")
        except GridError as error:
            outcomes.append(GridError(*error.args))
            continue
        sheet = Sheet(_of_values(values, name, request) if document.floats else values, None, document.letters)
        if request.shape is None:
            doubts += document.doubts
        if request.shape in (None, values.shape):
            return sheet
        outcomes.append(sheet)
    if isinstance(outcomes[0], GridError):
        raise outcomes[0]
    return outcomes[0]


def _remove_fence(text: bytearray) -> None:
    """Blank out the two lines of backquotes around a grid copied from Markdown."""
    opening, closing = _OPENING_FENCE.match(text), text.rfind(b"\n```")
    if (
        opening
        and closing >= opening.end()
        and not text[closing : closing + 4096].strip(b"`\n ")
        and len(text) < closing + 4096
    ):
        text[: opening.end()] = re.sub(rb"\S", b" ", opening[0])
        del text[closing:]


def _read_document(document: Document) -> Any:
    titles: list[Line] = []
    delimiter = None
    for line in document.lines():
        if delimiter is None and (declared := _SEPARATOR_LINE.fullmatch(line.text)):
            delimiter = declared[1]
            continue
        for read in (read_map, read_lists):
            if (grid := read(document, line)) is not None:
                return grid
        if (grid := Table(document, delimiter).read_from(line, titles)) is not None:
            return grid
        titles.append(line)
        if len(titles) > MOST_TITLE_LINES or sum(len(title.text) for title in titles) > MOST_TITLE_BYTES:
            limits = f"{MOST_TITLE_LINES} lines or {MOST_TITLE_BYTES // 1000} kB"
            raise document.error(line.start, f"still no row of cells; expected one within {limits} of text")
    if titles:
        found = document.quote(titles[0].start, titles[0].end)
        raise document.error(titles[0].start, f"found {found}, and no row of cells below it; the grid is empty")
    return None
