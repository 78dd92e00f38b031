"""Lines of (latitude, longitude), measured on a sphere."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.ranges import ranges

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


def parts_of(
    points: NDArray[np.float64],
    firsts: NDArray[np.int64],
    shapes: NDArray[np.int64],
    begins: NDArray[np.float64],
    ends: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """`part_of` for many, end to end, and the size of each. Shape i is `points[firsts[i]:firsts[i + 1]]`."""
    starts = firsts[shapes]
    whole_sizes = firsts[shapes + 1] - starts
    sizes = whole_sizes.copy()
    cut = np.flatnonzero((begins > 0) | (ends < 1))
    batches = []
    for size in np.unique(whole_sizes[cut]).tolist():
        rows = cut[whole_sizes[cut] == size]
        parts, sizes[rows] = _parts_of_alike(points[starts[rows, None] + np.arange(size)], begins[rows], ends[rows])
        batches.append((rows, parts))
    joined = points.take(ranges(starts, sizes), 0)
    offsets = sizes.cumsum() - sizes
    for rows, parts in batches:
        joined[ranges(offsets[rows], sizes[rows])] = parts
    return joined, sizes


def _parts_of_alike(
    shapes: NDArray[np.float64], begins: NDArray[np.float64], ends: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Of shapes of one size. Each is measured as `part_of` does, so that both agree on a cut at a corner."""
    count, size, _ = shapes.shape
    points = on_sphere(shapes.reshape(-1, 2)).reshape(count, size, 3)
    reached = np.zeros((count, size))
    reached[:, 1:] = np.linalg.norm(np.diff(points, axis=1), axis=2).cumsum(1)
    cuts = reached[:, -1:] * np.stack([begins, ends], 1)
    rows = np.arange(count)[:, None]
    before = (reached[:, None, 1:-1] <= cuts[:, :, None]).sum(2)
    lengths = reached[rows, before + 1] - reached[rows, before]
    along = (cuts - reached[rows, before]) / np.where(lengths > 0, lengths, 1)
    tips = points[rows, before] + along[:, :, None] * (points[rows, before + 1] - points[rows, before])
    first, last = in_degrees(tips[:, 0]), in_degrees(tips[:, 1])
    is_kept = (reached > cuts[:, :1]) & (reached < cuts[:, 1:])
    is_kept[:, [0, -1]] = True
    shapes[begins > 0, 0] = first[begins > 0]
    shapes[ends < 1, -1] = last[ends < 1]
    return shapes[is_kept], is_kept.sum(1)
