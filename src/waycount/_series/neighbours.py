"""What the searches for the nearest series and the nearest windows share."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import whole_number
from waycount._base.errors import shown
from waycount._base.memory import require_memory
from waycount._simd.dispatch import dispatched
from waycount._weighing.region import WIDEST

if TYPE_CHECKING:
    from waycount._series import sift_portable as sieves
else:
    sieves = dispatched("waycount._series.sift")

__all__ = ["Neighbours", "checked_k", "no_neighbours", "radius_around", "sieves"]

BYTES_PER_NEIGHBOUR = 56  # with the copies that sorting makes


class Neighbours(NamedTuple):
    """The `index` and `cost` of each match, cheapest first, and the lower index first among ties.

    Where fewer than `k` have a finite cost, the rest are -1 and inf.
    """

    index: NDArray[np.int64]  # type: ignore[assignment]  # it hides the method of tuples
    cost: NDArray[np.float64]


Neighbours.__module__ = "waycount"


def checked_k(k: Any) -> int:
    count = whole_number(k, "k")
    if count < 1:
        raise ValueError(f"k is {shown(k)}; expected 1 or more")
    return count


def no_neighbours(rows: int, k: int) -> Neighbours:
    require_memory(BYTES_PER_NEIGHBOUR * max(rows, 1) * k, "a list of so many neighbours", "a lower k needs less")
    return Neighbours(np.full((rows, k), -1, np.int64), np.full((rows, k), np.inf))


def radius_around(band: int | NDArray[np.int64] | None) -> int:
    """That of a band which holds this one."""
    if isinstance(band, np.ndarray):
        return int(abs(band - np.arange(len(band))[:, None]).max())
    return WIDEST if band is None else band
