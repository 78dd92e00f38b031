"""A whole map as plain arrays, for sums that no search can give."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class ArcList(NamedTuple):
    """Every move that a map allows. Any path along these arcs from a start obeys all the rules.

    Node n is the tail of the arcs `firsts[n]` to `firsts[n + 1] - 1`. An arc loads the place of its head, and a trip
    also that of its start.
    """

    firsts: NDArray[np.int64]
    heads: NDArray[np.int32]
    costs: NDArray[np.float64]  # in the caller's unit, with the turn
    places: NDArray[np.int32]  # of each node: a cell or an edge; -1 for none
    sites: NDArray[np.int32]  # at which each node stands
    starts: NDArray[np.int32]  # the node at which a trip from each site begins; -1 for a wall
    inner: int  # the nodes from this one on are only starts, which no arc enters
    spans: NDArray[np.float64] | None = None  # the two fractions of its place between which each node lies; or all

    @property
    def tails(self) -> NDArray[np.int32]:
        return np.repeat(np.arange(len(self.places), dtype=np.int32), np.diff(self.firsts))


class ExactPrices(NamedTuple):
    """Each arc costs `(high + low) * unit`. The two floats hold a whole number that one may be too short for."""

    high: NDArray[np.float64]
    low: NDArray[np.float64]
    unit: float
