"""Choosing a reader by what a file holds; its name is never asked."""

import os
import re
from collections.abc import Mapping
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import GridError, printable, shown
from waycount._formats import npy
from waycount._formats.brackets import read_lists
from waycount._formats.document import Document, Line, LineError
from waycount._formats.files import read_head, read_text
from waycount._formats.moving_ai import read_map
from waycount._formats.table import Table

if TYPE_CHECKING:
    from waycount._formats.position import Position

MOST_TITLE_LINES = 1000
MOST_TITLE_BYTES = 100_000
_SEPARATOR_LINE = re.compile(rb'(?i)"?sep=([,;|\t ])"?[\s,;]*')

_OPENING_FENCE = re.compile(rb"\s*+```\w*+")

PathOrFile = str | bytes | os.PathLike[str] | os.PathLike[bytes] | IO[bytes] | IO[str]


def read_grid(path_or_file: PathOrFile, *, header: bool | None = None) -> NDArray[np.uint8]:
    """Read a grid from text, CSV, JSON, a printed array, an `.npy` file or a Moving AI map.

    `header=True` or `False` settles whether the first line gives the size. With None, a file that
    fits both readings is a `GridError`. An `.npy` file of bytes that is over the memory limit is mapped,
    read-only; it must not be rewritten while the array is in use.
    """
    if header is not None and not isinstance(header, bool | np.bool_):
        raise TypeError(f"header must be True, False or None, not {shown(header)}")
    grid: NDArray[np.uint8] = read_array(path_or_file, None if header is None else bool(header), floats=False)
    return grid


class Sheet(NamedTuple):
    values: NDArray[Any]
    position: "Position | None" = None
    letters: Mapping[str, list[tuple[int, int]]] = {}  # where each letter stands in a drawing


def read_sheet(
    path_or_file: PathOrFile,
    *,
    costs: bool,
    header: bool | None = None,
    walls: Any = None,
    passable: Any = None,
    shape: tuple[int, int] | None = None,
) -> Sheet:
    return Sheet(read_array(path_or_file, header, floats=costs))


def read_array(path_or_file: PathOrFile, header: bool | None, *, floats: bool) -> Any:
    if isinstance(path_or_file, str | bytes | os.PathLike):
        with open(path_or_file, "rb") as file:
            return _read_file(file, printable(os.fsdecode(path_or_file)), header, floats, mappable=True)
    if not hasattr(path_or_file, "read"):
        raise TypeError(f"path_or_file must be a path or an open file, not {shown(path_or_file)}")
    name = getattr(path_or_file, "name", None)
    return _read_file(path_or_file, printable(name) if isinstance(name, str) else "the file", header, floats)


def _read_file(file: IO[Any], name: str, header: bool | None, floats: bool, *, mappable: bool = False) -> Any:
    head = read_head(file)
    if head.startswith(npy.MAGIC):
        return npy.read_npy(file, head, name, mappable=mappable, floats=floats)
    try:
        grid = _read_document(Document(read_text(file, head, name), name, floats), header)
    except LineError as error:
        raise GridError(*error.args) from None
    if grid is None or grid.size == 0:
        raise GridError(f"{name} is empty; expected rows of cells")
    return grid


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


def _read_document(document: Document, header: bool | None) -> Any:
    _remove_fence(document.text)
    titles: list[Line] = []
    delimiter = None
    for line in document.lines():
        if delimiter is None and (declared := _SEPARATOR_LINE.fullmatch(line.text)):
            delimiter = declared[1]
            continue
        for read in (read_map, read_lists):
            if (grid := read(document, line)) is not None:
                return grid
        if (grid := Table(document, header, delimiter).read_from(line, titles)) is not None:
            return grid
        titles.append(line)
        if len(titles) > MOST_TITLE_LINES or sum(len(title.text) for title in titles) > MOST_TITLE_BYTES:
            limits = f"{MOST_TITLE_LINES} lines or {MOST_TITLE_BYTES // 1000} kB"
            raise document.error(line.start, f"still no row of cells; expected one within {limits} of text")
    if titles:
        found = document.quote(titles[0].start, titles[0].end)
        raise document.error(titles[0].start, f"found {found}, and no row of cells below it; the grid is empty")
    return None
