"""Where a raster lies on the earth."""

import math
from typing import NamedTuple


class Position(NamedTuple):
    # (a, b, c, d, e, f), as rasterio has it: the first corner of a cell is at
    # x = a * column + b * row + c, y = d * column + e * row + f.
    transform: tuple[float, ...]
    crs: str | None = None  # as well-known text

    def agrees_with(self, other: "Position", shape: tuple[int, ...]) -> bool:
        """Whether the cells of two rasters of this shape lie on one another, to a tenth of a cell."""
        a, b, c, d, e, f = (mine - theirs for mine, theirs in zip(self.transform, other.transform))
        corners = [(row, column) for row in (0, shape[0]) for column in (0, shape[1])]
        apart = max(math.hypot(a * column + b * row + c, d * column + e * row + f) for row, column in corners)
        return apart <= math.hypot(self.transform[0], self.transform[3]) / 10
