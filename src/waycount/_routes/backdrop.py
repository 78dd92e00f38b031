"""What a result keeps of its map, so that it can be drawn."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# Where a grid lies: its affine transform, and 360 if that gives degrees. Plain, since `Flows` pickles it.
Placement = tuple[tuple[float, ...], float | None]


class Backdrop(NamedTuple):
    """What a picture shows beside a result. Points are (row, column), or (latitude, longitude)."""

    marks: NDArray[Any] | None
    cells: NDArray[np.uint8] | None = None
    junction_points: NDArray[np.float64] | None = None
    shape_firsts: NDArray[np.int64] | None = None
    shape_points: NDArray[np.float64] | None = None
    tails: NDArray[np.int32] | None = None  # as indices into the junctions
    heads: NDArray[np.int32] | None = None
    times: NDArray[np.float64] | None = None  # of the edges
    placement: Placement | None = None
