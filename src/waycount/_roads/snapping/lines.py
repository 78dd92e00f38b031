"""The edges that share a line: a road's two directions, and any that are drawn over them between the same junctions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.cached import cached
from waycount._base.ranges import ranges
from waycount._roads.adjacency import Arcs
from waycount._roads.contents import Contents
from waycount._roads.street_data import Geography, barred_segments

Edges = NDArray[np.int64]
Mask = NDArray[np.bool_]


class _Table(NamedTuple):
    leaders: Edges  # of each edge: the first on its line
    is_against: Mask  # whether it runs against that
    members: Arcs  # of each leader


class Lines:
    """Found at first use. Networks that differ only in their times share them."""

    def __init__(self, contents: Contents) -> None:
        self._tails, self._heads, self._geography = contents.turns.tails, contents.turns.heads, contents.geography

    @cached
    def _table(self) -> _Table:
        edges = np.arange(len(self._tails), dtype=np.int64)
        leaders = edges.copy()
        is_against = np.zeros(len(edges), np.bool_)
        if self._geography is not None:
            barred = barred_segments(self._geography)
            tails = self._tails
            heads = self._heads
            ends = np.minimum(tails, heads).astype(np.int64) << 32 | np.maximum(tails, heads)
            waiting = ends.argsort(kind="stable")
            # In each round, the first edge left between two junctions takes those that follow its line.
            while len(waiting):
                is_first = np.diff(ends[waiting], prepend=-1) > 0
                firsts = waiting[is_first][is_first.cumsum() - 1][~is_first]
                waiting = waiting[~is_first]
                for against, starts in ((False, tails), (True, heads)):
                    taken = starts[waiting] == tails[firsts]
                    taken[taken] = _coincide(self._geography, barred, firsts[taken], waiting[taken], against)
                    leaders[waiting[taken]] = firsts[taken]
                    is_against[waiting[taken]] = against
                    firsts, waiting = firsts[~taken], waiting[~taken]
        return _Table(leaders, is_against, Arcs.of(len(edges), leaders, edges))

    @property
    def leaders(self) -> Edges:
        return self._table.leaders

    def on_leaders(self, edges: Edges, fractions: NDArray[np.float64]) -> tuple[Edges, NDArray[np.float64]]:
        """The same points, on the first edge of each one's line."""
        return self.leaders[edges], np.where(self._table.is_against[edges], 1 - fractions, fractions)

    def any_on_line(self, marked: Mask) -> Mask:
        """For each edge, whether some edge on its line is marked."""
        found = np.zeros_like(marked)
        found[self.leaders[marked]] = True
        return found[self.leaders]

    def along(self, edges: Edges) -> tuple[Edges, Edges, Mask]:
        """For each edge on the line of one of these: the index of that one, itself, and whether they are opposed."""
        leaders, is_against, members = self._table
        owners, arcs = members.arcs_of(leaders[edges])
        found = members.heads[arcs].astype(np.int64)
        return owners, found, is_against[found] != is_against[edges[owners]]


def _coincide(geography: Geography, barred: Mask, ones: Edges, others: Edges, against: bool) -> Mask:
    """Whether each pair has one shape. A tunnel or a motorway is not on the line of a street that is drawn over it."""
    firsts, points = geography.shape_firsts, geography.shape_points
    sizes = firsts[ones + 1] - firsts[ones]
    same: Mask = sizes == firsts[others + 1] - firsts[others]
    pairs = np.flatnonzero(same).repeat(sizes[same])
    here = ranges(firsts[ones[same]], sizes[same])
    steps = here - firsts[ones[pairs]]
    there = firsts[others[pairs] + 1] - 1 - steps if against else firsts[others[pairs]] + steps
    differs = (points[here] != points[there]).any(1)
    differs |= (barred[here] != barred[there - against]) & (steps < sizes[pairs] - 1)
    same[pairs[differs]] = False
    return same
