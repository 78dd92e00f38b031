"""The trips that reach a stop along one edge. They pass no state, so no sweep finds them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.ranges import ranges
from waycount._roads.stops.stops import Stops
from waycount._roads.turn_graph import TurnGraph
from waycount._routes.router import Sites

PAIRS_AT_ONCE = 4096  # spots on one road make a pair for each cell of the matrix


class _Ends(NamedTuple):
    """Two ends may make a trip if they have the same key: an edge, or after those the junction that begins it."""

    keys: Sites
    owners: Sites  # indices into the sites
    fractions: NDArray[np.float64]
    ticks: Sites  # from the edge's beginning

    def sorted_by(self, values: Sites) -> "_Ends":
        order = values.argsort(kind="stable")
        return _Ends(self.keys[order], self.owners[order], self.fractions[order], self.ticks[order])


def _ends_of(turns: TurnGraph, stops: Stops, sites: Sites, leaving: bool) -> _Ends:
    owners, sides = stops.sides_of(sites)
    on_edges = _Ends(stops.edges[sides], owners, stops.fractions[sides], stops.before[sides])
    if leaving:
        plain = np.flatnonzero(sites < stops.junctions)
        at_junctions = _Ends(len(turns.tails) + sites[plain], plain, np.zeros(len(plain)), np.zeros_like(plain))
    else:
        at_junctions = on_edges._replace(keys=len(turns.tails) + turns.tails[on_edges.keys].astype(np.int64))
    return _Ends._make(map(np.append, on_edges, at_junctions))


class DirectTrips:
    """Between the seeds of a matrix and its other sites."""

    def __init__(self, turns: TurnGraph, stops: Stops, seeds: Sites, sites: Sites, outward: bool) -> None:
        near = _ends_of(turns, stops, seeds, outward)
        far = _ends_of(turns, stops, sites, not outward)
        self._near, self._far = near.sorted_by(near.owners), far.sorted_by(far.keys)
        self._direction = 1 if outward else -1
        self._firsts = self._far.keys.searchsorted(self._near.keys)
        self._sizes = self._far.keys.searchsorted(self._near.keys, "right") - self._firsts
        self._pairs_before = np.append([0], self._sizes.cumsum())

    def lower(self, part: slice, rows: NDArray[np.float64], ticks_per_unit: float) -> None:
        """Write their times into the rows of these seeds, where they are faster."""
        near, far = self._near, self._far
        first, last = near.owners.searchsorted([part.start, part.stop]).tolist()
        while first < last:
            fitting = int(self._pairs_before.searchsorted(self._pairs_before[first] + PAIRS_AT_ONCE, "right")) - 1
            end = min(max(fitting, first + 1), last)
            sizes = self._sizes[first:end]
            one = np.arange(first, end).repeat(sizes)
            other = ranges(self._firsts[first:end], sizes)
            is_ahead = (far.fractions[other] - near.fractions[one]) * self._direction > 0
            one, other = one[is_ahead], other[is_ahead]
            ticks = np.maximum((far.ticks[other] - near.ticks[one]) * self._direction, 1)
            np.minimum.at(rows, (near.owners[one] - part.start, far.owners[other]), ticks / ticks_per_unit)
            first = end
