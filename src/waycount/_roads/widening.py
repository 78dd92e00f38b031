"""The land within some metres of many lines.

It is drawn in Mercator's projection, where a small circle stays one, and only its radius depends on the latitude.
Shapely's union of buffers takes long for each line, and a raster for each cell, so the cheaper of them is used.

As parts of the reach, a raster errs by at most 0.079 for its cells and 0.008 for the gaps between its discs. The
projection adds 0.005, and taking the Earth for a sphere 0.006.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.memory import fits_memory, require_memory
from waycount._base.ranges import ranges
from waycount._roads.shapes import EARTH_RADIUS, in_degrees, on_sphere
from waycount._routes.areas import outline_of
from waycount._routes.lines import import_geometry

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

CELLS_PER_REACH = 9
DISCS_PER_REACH = 4
MOST_STRETCHING = 0.01  # of the projection's scale, across one reach
STRAIGHT_METRES = 500  # so much of a great circle is a straight line on the map
CELLS_PER_BUFFER = 10_000  # which take about as long
BYTES_PER_CELL, BYTES_PER_POINT = 8, 200


def widened(points: Floats, sizes: Indices, reach: float, least_latitude: float) -> Any:
    """A MultiPolygon in longitude and latitude. The lines' points, (latitude, longitude), come end to end.

    None is nearer to the equator than `least_latitude`. That sets the cells, so that a network's areas share them.
    """
    _, shapely = import_geometry("service_areas()")
    if not len(sizes):
        return shapely.MultiPolygon()
    _require_small(reach, float(abs(points[:, 0]).max()))
    corners, lines = on_sphere(points), np.arange(len(sizes)).repeat(sizes)
    corners, lines = _with_points_every(STRAIGHT_METRES, corners, lines)
    plane, radii = _projected(corners, lines, reach)
    side = reach / EARTH_RADIUS / math.cos(math.radians(least_latitude)) / CELLS_PER_REACH
    cells = np.prod((np.ptp(plane, axis=0) + 2 * radii.max()) / side)
    if cells < CELLS_PER_BUFFER * len(sizes) and fits_memory(int(BYTES_PER_CELL * cells)):
        area = _by_raster(*_projected(*_with_points_every(reach / DISCS_PER_REACH, corners, lines), reach), side)
    else:
        area = _by_buffers(plane, radii, lines)
    return _within_the_world(shapely.transform(area, _unprojected))


def _require_small(reach: float, latitude: float) -> None:
    angle = reach / EARTH_RADIUS
    if angle * math.tan(min(math.radians(latitude) + angle, math.pi / 2)) > MOST_STRETCHING:
        raise ValueError(
            f"reach is {reach:g} m, which is too far to draw around roads {latitude:.4g} degrees from the equator;"
            " expected less"
        )


def _with_points_every(metres: float, corners: Floats, lines: Indices) -> tuple[Floats, Indices]:
    """The same lines in space, with no longer steps than that."""
    steps = np.diff(corners, axis=0, append=corners[-1:])
    steps[np.diff(lines, append=-1) != 0] = 0
    counts = np.maximum(np.ceil(np.sqrt(np.einsum("ij,ij->i", steps, steps)) / metres), 1).astype(np.int64)
    require_memory(BYTES_PER_POINT * int(counts.sum()), "this service area", "a lower limit needs less")
    taken = ranges(np.zeros_like(counts), counts)[:, None]
    return corners.repeat(counts, 0) + taken * (steps / counts[:, None]).repeat(counts, 0), lines.repeat(counts)


def _projected(corners: Floats, lines: Indices, reach: float) -> tuple[Floats, Floats]:
    """The points in radians, and the reach at each. The longitudes go on across the antimeridian."""
    latitudes, longitudes = np.radians(in_degrees(corners)).T
    if np.ptp(longitudes) > math.pi:
        longitudes = np.unwrap(longitudes)
        firsts = longitudes[lines.searchsorted(lines)]
        longitudes -= math.tau * np.round((firsts - longitudes[0]) / math.tau)
    return np.stack([longitudes, np.arcsinh(np.tan(latitudes))], 1), reach / EARTH_RADIUS / np.cos(latitudes)


def _unprojected(plane: Floats) -> Floats:
    degrees: Floats = np.degrees(np.stack([plane[:, 0], np.arctan(np.sinh(plane[:, 1]))], 1))
    return degrees


def _by_buffers(plane: Floats, radii: Floats, lines: Indices) -> Any:
    """A line is cut wherever its radius has changed by a hundredth."""
    _, shapely = import_geometry("service_areas()")
    bands = np.floor(100 * np.log(radii / radii[lines.searchsorted(lines)]) + 0.5)
    is_first = np.diff(lines, prepend=-1) != 0
    is_cut = ~is_first & (np.diff(bands, prepend=0) != 0) & (np.diff(lines, append=-1) == 0)
    rows = np.arange(len(lines)).repeat(1 + is_cut)
    begins_part = is_first[rows] | (np.diff(rows, prepend=-1) == 0)
    parts = shapely.linestrings(plane[rows], indices=begins_part.cumsum() - 1)
    area = shapely.union_all(shapely.buffer(parts, radii[rows[begins_part]], quad_segs=8))
    # Buffers drop the points of a straight line, which is a curve in degrees.
    return shapely.segmentize(area, STRAIGHT_METRES / EARTH_RADIUS)


def _by_raster(plane: Floats, radii: Floats, side: float) -> Any:
    """The cells whose centres lie in a disc around any point."""
    _, shapely = import_geometry("service_areas()")
    margin = math.ceil(radii.max() / side) + 1
    corner = np.floor(plane.min(0) / side) - (margin + 1)
    x, y = np.ascontiguousarray((plane / side - corner).T) - 0.5
    rows, columns = int(y.max()) + margin + 2, int(x.max()) + margin + 2

    # Along a row, the count of discs rises where one begins and falls where it ends.
    changes = np.zeros(rows * columns, np.int32)
    squares, middles, one = (radii / side) ** 2, np.rint(y), np.int32(1)
    for offset in range(1 - margin, margin):
        row = middles + offset
        half = np.sqrt(np.maximum(squares - (row - y) ** 2, 0))
        centres = row * columns + x + 1
        np.add.at(changes, (centres - half).astype(np.intp), one)
        np.subtract.at(changes, (centres + half).astype(np.intp), one)
    mask = np.cumsum(changes, out=changes).reshape(rows, columns) > 0
    return shapely.transform(_bevelled(outline_of(mask)), lambda cells: (corner + cells) * side)


def _bevelled(outline: Any) -> Any:
    """Cut half a cell off each corner, which turns stairs into slopes. No cell's centre changes sides."""
    _, shapely = import_geometry("service_areas()")
    _, corners, (ring_edges, polygon_edges, _) = shapely.to_ragged_array([outline])
    tails = np.delete(np.arange(len(corners)), ring_edges[1:] - 1)
    first, last = corners[tails], corners[tails + 1]
    half = np.sign(last - first) / 2
    points = np.stack([first + half, last - half], 1).reshape(-1, 2)
    rings = np.arange(len(ring_edges) - 1).repeat(2 * (np.diff(ring_edges) - 1))
    is_new = np.append([True], np.diff(points, axis=0).any(1))
    owners = np.arange(len(polygon_edges) - 1).repeat(np.diff(polygon_edges))
    closed = shapely.linearrings(points[is_new], indices=rings[is_new])
    return shapely.multipolygons(shapely.polygons(closed, indices=owners))


def _within_the_world(area: Any) -> Any:
    """What lies beyond the antimeridian is moved to its other side."""
    _, shapely = import_geometry("service_areas()")
    west, _, east, _ = area.bounds
    if west < -180 or east > 180:
        parts = []
        for turn in range(math.floor((west + 180) / 360), math.ceil((east + 180) / 360)):
            shift = np.array([360.0 * turn, 0])
            moved = shapely.transform(area, lambda points, shift=shift: points - shift)
            parts.append(moved.intersection(shapely.box(-180, -90, 180, 90)))
        area = shapely.union_all(parts)
    polygons = shapely.get_parts(area)
    return shapely.multipolygons(polygons[shapely.area(polygons) > 0])
