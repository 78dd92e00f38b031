"""The `.map` files of the Moving AI Lab's benchmarks."""

import re
from typing import Any

from waycount._formats.document import Document, Line, character_table

_TERRAIN = character_table({**dict.fromkeys(".GS", 0), **dict.fromkeys("@OTW", 1)})
_TYPE = re.compile(rb"(?i)\s*+type\s++\w++\s++(?=height|width)")
_HEADER = re.compile(
    rb"(?i)(height|width)\s++(\d{1,10})\s++(?!\1)(?:height|width)\s++(\d{1,10})\s++map[ \t]*+(?:\n|\Z)"
)


def read_map(document: Document, line: Line) -> Any:
    """Read the map whose header begins on this line, or return None if none does."""
    kind = _TYPE.match(document.text, line.start)
    if kind is None:
        return None
    header = _HEADER.match(document.text, kind.end())
    if header is None:
        raise document.error(kind.end(), "expected a map's header: the lines 'height N', 'width N' and 'map'")
    first, second = int(header[2]), int(header[3])
    size = (first, second) if header[1].lower() == b"height" else (second, first)
    if document.floats:
        raise document.error(line.start, "this is a Moving AI map, which holds characters; expected numbers")
    terrain = _TERRAIN if document.legend is None else document.characters
    grid = document.read(header.end(), memoryview(document.text)[header.end() :], b"", b"", terrain)
    if grid.shape != size:
        message = "the size is given as {} x {}, but {} x {} cells follow".format(*size, *grid.shape)
        raise document.error(kind.end(), message)
    return grid
