"""Places once they have been read, and how a message names a bad one."""

from collections.abc import Sequence, Sized
from enum import Enum, auto
from typing import Any, NamedTuple

from waycount._base.headings import CELL_HEADINGS
from waycount._formats.places import Columns

WITHIN = 1000.0  # metres


class Form(Enum):
    """What the values of a `PlaceList` are."""

    OWN = auto()  # what the map itself checks: cells or a mask; junction ids or spots
    ONE = auto()  # the same, where one place is wanted
    CELLS = auto()  # rows of (row, column), as Python's integers
    JUNCTIONS = auto()  # rows of one id, likewise
    DEGREES = auto()  # rows of (latitude, longitude)
    COORDINATES = auto()  # rows of (x, y)
    SHAPES = auto()  # an array of geometries, of which none is empty
    PATCHES = auto()


COLUMNS: dict[Form, Columns] = {
    Form.CELLS: {**CELL_HEADINGS},
    # A plain "id" beside other columns usually numbers the lines.
    Form.JUNCTIONS: {"junction": ("junction", "junctions", "junctionid", "node", "nodes", "nodeid", "osmid")},
    Form.DEGREES: {
        "latitude": ("latitude", "lat", "stoplat"),
        "longitude": ("longitude", "lon", "lng", "long", "stoplon"),
    },
    Form.COORDINATES: {"x": ("x", "easting"), "y": ("y", "northing")},
}


class Accepted(NamedTuple):
    """What one map takes."""

    tables: tuple[Form, ...]  # a table that has the headings of several is taken for the first
    unheaded: tuple[Form, ...]  # what a file without headings may hold
    shapes: bool
    error: type[ValueError] = ValueError
    grid_shape: tuple[int, int] | None = None  # a frame of this shape may be a mask


class PlaceList(NamedTuple):
    form: Form
    values: Any
    name: str  # of the argument or the file
    entries: Sequence[str] | None = None  # where each place stands, unless that is at its index
    crs: Any = None  # of shapes
    demand: Sequence[float] = ()  # a file's
    ids: Sequence[str] | None = None  # the column of a file that was asked for
    within: float = WITHIN  # how far from a road each may be

    def where(self, index: int) -> str:
        return f"{self.name}[{index}]" if self.entries is None else self.entries[index]


def more_like_it(bad: Sized) -> str:
    """For the message about the first of these."""
    return f" ({len(bad) - 1:,} more like it)" if len(bad) > 1 else ""
