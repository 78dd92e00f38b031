"""The cheapest entries of a matrix that is never held."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Nearby(NamedTuple):
    """Trips from `nearby`: the indices `origin` and `destination`, and each `cost`.

    They are sorted by origin, cost and destination.
    """

    origin: NDArray[np.int64]
    destination: NDArray[np.int64]
    cost: NDArray[np.float64]


Nearby.__module__ = "waycount"
