"""Lines of (latitude, longitude), measured on a sphere."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

EARTH_RADIUS = 6_371_008.8  # the mean, in metres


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


def in_degrees(points: Any) -> NDArray[np.float64]:
    """The reverse of `on_sphere`, also for points below the surface."""
    x, y, z = points.T
    degrees: NDArray[np.float64] = np.degrees(np.stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)], -1))
    return degrees


def part_of(shape: NDArray[np.float64], begin: float, end: float) -> NDArray[np.float64]:
    """Between two fractions of its length."""
    if (begin, end) == (0, 1):
        return shape
    points = on_sphere(shape)
    reached = np.append([0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    cuts = reached[-1] * np.array([begin, end])
    first, last = in_degrees(np.stack([np.interp(cuts, reached, axis) for axis in points.T], 1))
    inner = shape[(reached > cuts[0]) & (reached < cuts[1])]
    return np.vstack([shape[0] if begin == 0 else first, inner, shape[-1] if end == 1 else last])
