"""Runs of consecutive indices."""

import numpy as np
from numpy.typing import NDArray


def ranges(firsts: NDArray[np.int64], sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """The ranges `first, ..., first + size - 1`, end to end."""
    joined: NDArray[np.int64] = np.arange(sizes.sum()) + np.repeat(firsts - (np.cumsum(sizes) - sizes), sizes)
    return joined
