"""Which cells: checking the ends and the band."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import BOTTOM_RIGHT, TOP_LEFT, Cell, cell_in, integer_pair, whole_number
from waycount._base.errors import GridError, shown
from waycount._base.masks import unmasked

Box = tuple[int, int, int, int]  # top, left, bottom and right; negative indices count from the end
Sizes = NDArray[np.int64]  # the rows and columns of each grid

SIDES = {
    "top": (0, 0, 0, -1),
    "bottom": (-1, 0, -1, -1),
    "left": (0, 0, -1, 0),
    "right": (0, -1, -1, -1),
    "any": (0, 0, -1, -1),
}
WIDEST = 1 << 40  # a radius that holds any grid


class Region(NamedTuple):
    start: Box
    goal: Box
    band: int | NDArray[np.int64] | None

    def has_distinct_ends(self, smallest: Cell, largest: Cell) -> bool:
        """Whether surely no cell is both a start and a goal, in any grid between these two shapes."""
        return any(
            all(before[axis + 2] % shape[axis] < after[axis] % shape[axis] for shape in (smallest, largest))
            for before, after in ((self.start, self.goal), (self.goal, self.start))
            for axis in (0, 1)
        )


CORNERS = Region(TOP_LEFT * 2, BOTTOM_RIGHT * 2, None)


def region_of_one(shape: Cell, start: Any, goal: Any, band: Any) -> Region:
    if start is TOP_LEFT and goal is BOTTOM_RIGHT and band is None:
        return CORNERS
    start, goal = (
        _side(end, name) if isinstance(end, str) else cell_in(shape, end, name) * 2
        for name, end in (("start", start), ("goal", goal))
    )
    return Region(start, goal, checked_band(band, shape))


def region_of_many(shape: Cell, sizes: Sizes, start: Any, goal: Any, band: Any) -> Region:
    """`shape` is that of the padded grids."""

    def box_of(end: Any, name: str) -> Box:
        if isinstance(end, str):
            return _side(end, name)
        cell = integer_pair(end, name)
        if len(sizes) == 0:
            return TOP_LEFT * 2
        for index in sizes.argmin(axis=0).tolist():
            cell_in(tuple(sizes[index].tolist()), cell, name, f"grid {index}")
        return cell * 2

    return Region(box_of(start, "start"), box_of(goal, "goal"), checked_band(band, shape, sizes))


def _side(side: str, name: str) -> Box:
    if side not in SIDES:
        raise GridError(
            f"{name} is {shown(side)}; expected a cell (row, column), or one of {', '.join(map(repr, SIDES))}"
        )
    return SIDES[side]


def checked_band(band: Any, shape: Cell, sizes: Sizes | None = None) -> int | NDArray[np.int64] | None:
    """With the `sizes` of a batch, each grid may have a table of its own, whose rows past the grid's are padding."""
    if band is None:
        return None
    if not isinstance(band, list | tuple) and not getattr(band, "ndim", 0):
        radius = whole_number(band, "band")
        if radius < 0:
            raise GridError(f"band is {shown(radius)}; expected a radius of 0 or more")
        return min(radius, WIDEST)
    try:
        table = unmasked(band, "band", "a column")
    except ValueError as error:
        raise GridError(str(error)) from None
    if table.dtype.kind not in "iu":
        raise TypeError(f"band must be a radius, or integers: each row's first and last column; not {table.dtype}")
    if table.shape != (shape[0], 2) and (sizes is None or table.shape != (len(sizes), shape[0], 2)):
        raise GridError(f"band has the shape {table.shape}; expected {(shape[0], 2)}: each row's first and last column")
    first, last = table[..., 0], table[..., 1]
    falls = np.zeros(first.shape, bool)
    falls[..., 1:] = (first[..., 1:] < first[..., :-1]) | (last[..., 1:] < last[..., :-1])
    in_use = True if sizes is None or table.ndim == 2 else np.arange(shape[0]) < sizes[:, :1]
    for faults, expected in (
        ((first < 0) | (last >= shape[1]), f"columns from 0 to {shape[1] - 1}"),
        (first > last, "the first column, and then the last"),
        (falls, "neither column to be less than in the row before"),
    ):
        places = np.argwhere(faults & in_use)
        if len(places):
            place = places[0].tolist()
            grid = f" in grid {place[0]}" if len(place) > 1 else ""
            raise GridError(
                f"band has {tuple(table[tuple(place)].tolist())}{grid} at row {place[-1]}; expected {expected}"
            )
    return np.array(table, np.int64)
