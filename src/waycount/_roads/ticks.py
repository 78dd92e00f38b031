"""Times as whole ticks, so that ties are exact. A tick is `10**-decimals` of the unit that the times came in."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._roads.adjacency import LARGEST_TOTAL, NEVER

FEWEST_DECIMALS, MOST_DECIMALS = 3, 290
TICKS_IN_THE_MEDIAN = 1000


def decimals_for(times: NDArray[np.float64]) -> int:
    """The fewest that give the median positive time enough ticks."""
    positive = (times > 0) & (times < np.inf)
    if not positive.any() or 2 * np.count_nonzero(positive & (times < 1)) < np.count_nonzero(positive):
        return FEWEST_DECIMALS
    # The margin keeps a median of 0.001 from counting as a little less.
    needed = math.log10(TICKS_IN_THE_MEDIAN) - math.log10(np.median(times[positive])) - 1e-12
    return min(max(FEWEST_DECIMALS, math.ceil(needed)), MOST_DECIMALS)


def ticks_per_unit(decimals: int) -> float:
    return float(10**decimals)


def in_ticks(times: Any, decimals: int, least: int = 0) -> NDArray[np.int64]:
    """Inf becomes NEVER, and any other time that is too long more than all may take together."""
    ticks = np.asarray(np.multiply(times, ticks_per_unit(decimals), dtype=np.float64))
    closed = ticks == np.inf
    np.rint(ticks, out=ticks).clip(least, 2 * LARGEST_TOTAL, out=ticks)
    ticks[closed] = NEVER
    return ticks.astype(np.int64)
