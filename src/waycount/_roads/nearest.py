"""Finding the junction nearest to a point."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._roads.components import strong_components
from waycount._roads.turn_graph import TurnGraph

EARTH_RADIUS = 6_371_008.8  # the mean, in metres
LEAF_SIZE = 512
ALWAYS_NEAR = 10_000  # metres
LARGE_COMPONENT = 2000  # states


def on_sphere(points: Any) -> NDArray[np.float64]:
    """(latitude, longitude) as metres from the Earth's centre, where the date line is nothing special."""
    latitude, longitude = np.radians(points).T
    ring = np.cos(latitude)
    directions: NDArray[np.float64] = np.stack(
        [ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)], -1
    )
    return EARTH_RADIUS * directions


def arc_length(chord: Any) -> Any:
    return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chord / (2 * EARTH_RADIUS), 1))


def usable_junctions(turns: TurnGraph) -> NDArray[np.int64]:
    """Those that a car can both reach and leave: not on a stub at the map's edge, or in a closed car park."""
    with_edges = np.union1d(turns.tails, turns.heads)
    labels = strong_components(turns.forward, turns.backward, len(turns.edges))
    sizes = np.bincount(labels)[labels]
    enough = max(2, min(sizes.max(initial=0), LARGE_COMPONENT))
    connected = np.unique(turns.heads[turns.edges[sizes >= enough]])
    # Where no part is the main one, none is preferred.
    return (connected if 2 * len(connected) > len(with_edges) else with_edges).astype(np.int64)


class SpatialIndex:
    """A k-d tree, laid out in one array: the middle point of each range splits it."""

    def __init__(self, points: NDArray[np.float64], labels: NDArray[np.int64]) -> None:
        self._points, self._labels = on_sphere(points), labels.copy()
        self._axes: dict[int, int] = {}
        self._reach = max(ALWAYS_NEAR, float(np.linalg.norm(np.ptp(self._points, axis=0))) / 2)
        self._split(0, len(labels))

    def _split(self, first: int, end: int) -> None:
        if end - first > LEAF_SIZE:
            middle, part = (first + end) // 2, slice(first, end)
            axis = self._axes[middle] = int(np.ptp(self._points[part], axis=0).argmax())
            order = np.argpartition(self._points[part, axis], middle - first)
            self._points[part], self._labels[part] = self._points[part][order], self._labels[part][order]
            self._split(first, middle)
            self._split(middle + 1, end)

    def _search(self, target: Any, first: int, end: int, best: tuple[float, int]) -> tuple[float, int]:
        middle = (first + end) // 2
        part = slice(first, end) if end - first <= LEAF_SIZE else slice(middle, middle + 1)
        chords = np.linalg.norm(self._points[part] - target, axis=1)
        best = min(best, (float(chords.min()), int(self._labels[part][chords == chords.min()].min())))
        if end - first > LEAF_SIZE:
            gap = target[self._axes[middle]] - self._points[middle, self._axes[middle]]
            near, far = [(first, middle), (middle + 1, end)][:: 1 if gap < 0 else -1]
            best = self._search(target, *near, best)
            if abs(gap) <= best[0]:
                best = self._search(target, *far, best)
        return best

    def nearest(self, lat: float, lon: float) -> int:
        def search(*point: float) -> tuple[float, int]:
            return self._search(on_sphere(point), 0, len(self._labels), (math.inf, 0))

        if not (abs(lat) <= 90 and abs(lon) <= 180):
            swapped = "; are they swapped?" if abs(lat) <= 180 and abs(lon) <= 90 else ""
            raise ValueError(
                f"lat={lat}, lon={lon} is no place; expected lat within +-90 and lon within +-180{swapped}"
            )
        chord, label = search(lat, lon)
        if chord > self._reach:
            swapped = "; latitude and longitude look swapped" if search(lon, lat)[0] <= self._reach else ""
            raise ValueError(
                f"lat={lat}, lon={lon} is outside the map, {arc_length(chord) / 1000:.0f} km from the nearest junction;"
                f" expected a point within {self._reach / 1000:.0f} km of one{swapped}"
            )
        return label
