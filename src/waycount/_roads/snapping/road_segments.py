"""The straight parts of the roads, and the spots on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.ranges import ranges
from waycount._roads.shapes import arc_length, in_degrees, on_sphere
from waycount._roads.snapping.segment_tree import Floats, SegmentTree
from waycount._roads.snapping.spots import SPOT
from waycount._roads.street_data import BRIDGE, Geography, barred_segments

AT_JUNCTION = 0.01  # metres
BRIDGE_HANDICAP = 30  # metres: an address beside a bridge is more likely on the street below


class RoadSegments:
    """The straight parts of some edges' shapes."""

    def __init__(self, geography: Geography, edges: NDArray[np.int64]) -> None:
        sizes = np.diff(geography.shape_firsts)[edges] - 1
        self.edges, self._firsts = edges.repeat(sizes), ranges(geography.shape_firsts[edges], sizes)
        self._geography = geography
        self.is_barred = barred_segments(geography)[self._firsts]
        levels = geography.levels
        self.is_bridge = np.zeros(len(self.edges), np.bool_) if levels is None else levels[self._firsts] == BRIDGE
        begins, ends = self._ends(slice(None))
        self.tree = SegmentTree(begins, ends)
        self._reached = np.append([0], np.linalg.norm(ends - begins, axis=1).cumsum())
        self._bounds = np.zeros((len(geography.shape_firsts) - 1, 2))  # of each edge, in `_reached`
        self._bounds[edges] = self._reached[np.stack([sizes.cumsum() - sizes, sizes.cumsum()], 1)]

    def corners(self, segments: Any) -> tuple[Floats, Floats]:
        """The beginnings and the ends, as (latitude, longitude)."""
        points = self._geography.shape_points
        firsts = self._firsts[segments]
        return points[firsts], points[firsts + 1]

    def _ends(self, segments: Any) -> tuple[Floats, Floats]:
        begins, ends = self.corners(segments)
        return on_sphere(begins), on_sphere(ends)

    def spots(self, segments: NDArray[np.int64], along: Floats, targets: Floats) -> NDArray[np.void]:
        """Without their reverses."""
        edges = self.edges[segments]
        begins, ends = self._ends(segments)
        geography = self._geography
        points = in_degrees(begins + along[:, None] * (ends - begins))
        first, last = self._bounds[edges].T
        reached = self._reached[segments] + along * (self._reached[segments + 1] - self._reached[segments])
        before, after = reached - first, last - reached
        is_end = np.minimum(before, after) <= AT_JUNCTION
        is_head = after < before
        corners = geography.shape_firsts[edges + is_head] - is_head
        points[is_end] = geography.shape_points[corners[is_end]]
        rows = np.zeros(len(edges), SPOT)
        rows["edge"], (rows["lat"], rows["lon"]) = edges, points.T
        rows["fraction"] = np.where(is_end, is_head, before / np.maximum(last - first, AT_JUNCTION))
        rows["distance"] = arc_length(np.linalg.norm(on_sphere(points) - targets, axis=1))
        return rows

    def along(self, segments: NDArray[np.int64], targets: Floats) -> Floats:
        """The fraction of each segment before its nearest point to a target."""
        begins, ends = self._ends(segments)
        steps = ends - begins
        return np.asarray(((targets - begins) * steps).sum(1) / (steps**2).sum(1).clip(1e-30)).clip(0, 1)

    def metres(self, edges: NDArray[np.int64], fractions: Floats) -> Floats:
        """From the beginning of each edge, along its shape."""
        first, last = self._bounds[edges].T
        return np.asarray(fractions * (last - first))

    def segments_at(self, edges: NDArray[np.int64], metres: Floats) -> tuple[NDArray[np.int64], Floats]:
        """The segment of each edge that lies so far along it, and the fraction of it before that point."""
        reached = self._bounds[edges, 0] + metres
        segments = (self._reached.searchsorted(reached) - 1).clip(
            self.edges.searchsorted(edges), self.edges.searchsorted(edges, "right") - 1
        )
        begins, ends = self._reached[segments], self._reached[segments + 1]
        return segments, ((reached - begins) / (ends - begins).clip(1e-30)).clip(0, 1)
