"""Finding the junction nearest to a point."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import real_number
from waycount._base.errors import shown
from waycount._base.labels import require_same_order
from waycount._base.masks import unmasked
from waycount._roads.components import strong_components
from waycount._roads.point_search import find_nearest
from waycount._roads.shapes import arc_length, on_sphere
from waycount._roads.turn_graph import TurnGraph

LEAF_SIZE = 128
ALWAYS_NEAR = 10_000  # metres
LARGE_COMPONENT = 2000  # states


def usable_junctions(turns: TurnGraph) -> NDArray[np.int64]:
    """Those that a route can both reach and leave: not on a stub at the map's edge, or in a closed car park."""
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
        self._points, self._labels = np.ascontiguousarray(on_sphere(points)), labels.copy()
        self._axes = np.zeros(len(labels), np.uint8)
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

    def _search(self, points: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        return find_nearest(self._points, self._labels, self._axes, LEAF_SIZE, on_sphere(points))

    def nearest(self, lat: Any, lon: Any) -> NDArray[np.int64]:
        """The result has the shape that the two broadcast to."""
        require_same_order({"lat": lat, "lon": lon})
        lat, lon = _degrees(lat, "lat"), _degrees(lon, "lon")
        try:
            points = np.stack(np.broadcast_arrays(lat, lon), -1)
        except ValueError:
            raise ValueError(
                f"lat and lon have the shapes {np.shape(lat)} and {np.shape(lon)}; expected the same"
            ) from None
        flat = points.reshape(-1, 2)

        def quote(index: Any) -> str:
            entry = list(map(int, np.unravel_index(index, points.shape[:-1]))) or ""
            return "lat{0}={1}, lon{0}={2}".format(entry, *flat[index])

        for index in np.flatnonzero(~(abs(flat) <= (90, 180)).all(1))[:1]:
            swapped = "; are they swapped?" * bool((abs(flat[index]) <= (180, 90)).all())
            raise ValueError(f"{quote(index)} is no place; expected lat within +-90 and lon within +-180{swapped}")
        chords, labels = self._search(flat)
        for index in np.flatnonzero(chords > self._reach)[:1]:
            swapped = "; latitude and longitude look swapped" * bool(
                self._search(flat[[index], ::-1])[0] <= self._reach
            )
            raise ValueError(
                f"{quote(index)} is outside the map, {arc_length(chords[index]) / 1000:.0f} km from the nearest"
                f" junction; expected a point within {self._reach / 1000:.0f} km of one{swapped}"
            )
        return labels.reshape(points.shape[:-1])


def _degrees(given: Any, name: str) -> NDArray[np.float64]:
    if not isinstance(given, list | tuple) and np.ndim(given) == 0 and not isinstance(given, np.ndarray):
        return np.array(real_number(given, name))
    if (degrees := unmasked(given, name)).dtype.kind not in "iuf":
        raise TypeError(f"{name} must be a number or an array of numbers, not {shown(given)}")
    return np.asarray(degrees, np.float64)
