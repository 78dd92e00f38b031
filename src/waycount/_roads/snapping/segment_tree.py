"""Finding the nearest of many segments on the Earth."""

import numpy as np
from numpy.typing import NDArray

from waycount._roads.shapes import EARTH_RADIUS
from waycount._roads.snapping.point_search import find_nearest

Floats = NDArray[np.float64]
SMALLEST_LEAF = 6
MARGIN = 1e-6  # metres, for rounding


class SegmentTree:
    """A balanced tree of boxes over one or more segments. Points are as `on_sphere` gives them."""

    def __init__(self, begins: Floats, ends: Floats) -> None:
        self._count = len(begins)
        middles = (begins + ends) / 2
        depth = max(self._count // SMALLEST_LEAF, 1).bit_length() - 1
        self._labels = order = _halved(middles, depth)
        begins, ends, middles = begins[order], ends[order], middles[order]
        self._segments = np.hstack([middles, ends - begins])
        bulges = EARTH_RADIUS + MARGIN - np.linalg.norm(middles, axis=1, keepdims=True)  # of an arc over its chord
        lows = (np.minimum(begins, ends) - bulges).reshape(2**depth, -1, 3).min(1)
        highs = (np.maximum(begins, ends) + bulges).reshape(2**depth, -1, 3).max(1)
        self._boxes = np.zeros((2 * len(lows), 6))
        while len(lows):
            self._boxes[len(lows) : 2 * len(lows)] = np.hstack([lows, highs])
            lows, highs = np.minimum(lows[:-1:2], lows[1::2]), np.maximum(highs[:-1:2], highs[1::2])

    def nearest(
        self, targets: Floats, within: float, allowed: NDArray[np.bool_] | None = None
    ) -> tuple[NDArray[np.int64], Floats]:
        """Each target's segment, or -1 if none is `within` metres, and the fraction of it before the nearest point."""
        angle = within / (2 * EARTH_RADIUS)
        reach = 2 * EARTH_RADIUS * np.sin(angle) + MARGIN if angle < np.pi / 2 else np.inf
        mask = np.ones(self._count, np.uint8) if allowed is None else allowed.view(np.uint8)
        return find_nearest(self._boxes, self._segments, self._labels, mask, targets, EARTH_RADIUS, reach)


def _halved(points: Floats, depth: int) -> NDArray[np.int64]:
    """An order in which each half, quarter and so on lies close together. Some repeat, so that the parts are equal."""
    order = np.arange(-(-len(points) // 2**depth) * 2**depth, dtype=np.int64) % len(points)
    axes = np.ascontiguousarray((points - points[0]).T, np.float32)
    for level in range(depth):
        parts = order.reshape(2**level, -1)
        values = axes.take(parts, axis=1)
        widest = values[np.ptp(values, axis=2).argmax(0), np.arange(len(parts))]
        order = np.take_along_axis(parts, widest.argpartition(parts.shape[1] // 2, axis=1), 1).ravel()
    return order
