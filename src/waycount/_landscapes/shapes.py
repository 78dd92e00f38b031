"""The cells of Shapely's geometries."""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._base.errors import GridError, printable, shown
from waycount._base.extras import import_extra
from waycount._formats.position import Position
from waycount._landscapes.crs import full_turn, horizontal
from waycount._rules.automaton import WALL

Cells = NDArray[np.int64]
NO_CELLS = np.zeros((0, 2), np.int64)


def are_shapes(given: Any) -> bool:
    shapely = sys.modules.get("shapely")
    if shapely is None:  # then nobody has made one
        return False
    if isinstance(given, shapely.Geometry) or hasattr(given, "to_crs"):
        return True
    is_list = isinstance(given, list | tuple) or (getattr(given, "ndim", 0) == 1 and given.dtype.kind == "O")
    return is_list and any(isinstance(each, shapely.Geometry) for each in given)


def cells_of(given: Any, name: str, position: Position, codes: NDArray[np.uint8]) -> list[Cells]:
    """For each geometry, its cells in row-major order. By the map's cell `codes`, one of those must be open."""
    shape = codes.shape[0], codes.shape[1]
    shapely = import_extra("shapely", "geo", "a shape as a place")
    is_one = isinstance(given, shapely.Geometry)
    listed = [given] if is_one else list(_reprojected(shapely, given, name, position))
    labels = [name] if is_one else [f"{name}[{index}]" for index in range(len(listed))]
    for label, each in zip(labels, listed):
        if each is not None and not isinstance(each, shapely.Geometry):
            raise TypeError(f"{label} must be a geometry, as the others are, not {shown(each)}")
        if each is None or each.is_empty:
            raise GridError(f"{label} is {'missing' if each is None else 'empty'}; expected a point, line or polygon")
    geometries = np.array(listed, object)
    turn = full_turn(position.crs)
    # A raster may run past the antimeridian, or from 0 to 360 degrees.
    shifts = (0, turn, -turn) if turn else (0,)
    copies = [_in_cells(shapely, geometries, position, east) for east in shifts]
    found = []
    for label, geometry, *placed in zip(labels, listed, *copies):
        if geometry.geom_type == "Point":
            cells = next(filter(len, (_cell_of(point, shape) for point in placed)), NO_CELLS)
        else:
            cells = _cells_of_parts(shapely, [part for each in placed for part in _parts(each)], shape)
        if not len(cells):
            raise _outside(label, geometry, position, shape)
        found.append(cells)
    require_open_cells(labels, found, codes)
    return found


def require_open_cells(labels: list[str], places: list[Cells], codes: NDArray[np.uint8]) -> None:
    """A place on walls alone would serve nobody, and nothing would show it."""
    closed = [index for index, cells in enumerate(places) if (codes[cells[:, 0], cells[:, 1]] == WALL).all()]
    if closed:
        row, column = places[closed[0]][0].tolist()
        others = f" ({len(closed) - 1} more like it)" if len(closed) > 1 else ""
        raise GridError(
            f"{labels[closed[0]]} has no open cell: it lies on a wall or no-data, at row {row}, column {column}"
            f"{others}; move it, buffer it or leave it out"
        )


def _reprojected(shapely: Any, given: Any, name: str, position: Position) -> Any:
    if not hasattr(given, "to_crs"):
        return given
    geometries = getattr(given, "geometry", given)
    if not (geometries.crs and position.crs):
        return geometries
    crs = horizontal(position.crs)
    try:
        moved = np.array(geometries.to_crs(crs), object)
    except RuntimeError:  # as pyproj's errors are
        source, target = printable(geometries.crs.name), printable(crs.name)
        raise GridError(f"{name} has the CRS {source}, which can't be turned into the raster's, {target}") from None
    turn = full_turn(position.crs)
    if turn and geometries.crs.is_projected:
        west, _, east, _ = shapely.bounds(moved).T
        for index in np.flatnonzero((east > west + turn / 2) & (east < np.inf)):
            parts = _parts(np.asarray(geometries)[index])
            moved[index] = shapely.GeometryCollection(
                [_unwrapped(shapely, it, geometries.crs, crs, turn) for it in parts]
            )
    return moved


def _unwrapped(shapely: Any, part: Any, source: Any, crs: Any, turn: float) -> Any:
    """Reprojected in short edges, none of which may go round the globe for crossing the antimeridian."""
    move = import_extra("pyproj", "raster", "reprojecting").Transformer.from_crs(source, crs, always_xy=True).transform

    def in_degrees(points: Any) -> Any:
        lon, lat = move(*points.T.tolist())
        return np.transpose([np.unwrap(lon, period=turn), lat])

    return shapely.transform(shapely.segmentize(part, part.length / 64 or 1), in_degrees)


def _in_cells(shapely: Any, geometries: Any, position: Position, east: float) -> Any:
    """With x in columns and y in rows. Rounded, so that what was meant to lie on an edge or a centre does."""
    a, b, c, d, e, f = position.transform
    inverse = np.linalg.inv([[a, d], [b, e]])
    with np.errstate(invalid="ignore"):
        return shapely.transform(geometries, lambda points: ((points - (c - east, f)) @ inverse).round(7))


def _parts(geometry: Any) -> list[Any]:
    if hasattr(geometry, "geoms"):
        return [part for each in geometry.geoms for part in _parts(each)]
    return [] if geometry.is_empty else [geometry]


def _cell_of(point: Any, shape: Cell) -> Cells:
    x, y = point.x, point.y
    if not (0 <= y <= shape[0] and 0 <= x <= shape[1]):
        return NO_CELLS
    return np.array([[min(int(y), shape[0] - 1), min(int(x), shape[1] - 1)]], np.int64)


def _cells_of_parts(shapely: Any, parts: list[Any], shape: Cell) -> Cells:
    """Lines have the cells that they touch, and so have polygons that cover no centre."""
    points, lines, areas = ([part for part in parts if shapely.get_dimensions(part) == kind] for kind in range(3))
    lines = [_off_the_far_edges(shapely, line, shape) for line in lines]
    covered = [_burnt(shapely, area, shape, by_centre=True) for area in areas]
    outlined = lines if any(map(len, covered)) else lines + areas
    touched = [_burnt(shapely, part, shape) for part in outlined]
    found = [cells for cells in (*covered, *touched, *(_cell_of(point, shape) for point in points)) if len(cells)]
    if not found:
        return NO_CELLS
    if len(found) == 1:
        return found[0]
    flat = np.unique(np.concatenate(found) @ (shape[1], 1))
    return np.stack(np.divmod(flat, shape[1]), 1)


def _off_the_far_edges(shapely: Any, line: Any, shape: Cell) -> Any:
    """A cell has only its first two edges, but the raster has all four, as it does for a point."""
    return shapely.transform(line, lambda points: np.where(points == shape[::-1], points - 1e-6, points))


def _burnt(shapely: Any, part: Any, shape: Cell, *, by_centre: bool = False) -> Cells:
    """Only the window around the part is rasterised."""
    if not np.isfinite(shapely.get_coordinates(part)).all():
        return NO_CELLS
    west, north, east, south = part.bounds
    left, top = max(0, math.floor(west)), max(0, math.floor(north))
    right, bottom = min(shape[1], math.floor(east) + 1), min(shape[0], math.floor(south) + 1)
    if left >= right or top >= bottom:
        return NO_CELLS
    features = import_extra("rasterio.features", "raster", "a line or a polygon as a place")
    window = {"out_shape": (bottom - top, right - left), "transform": features.Affine.translation(left, top)}
    mask = features.geometry_mask([part], all_touched=not by_centre, invert=True, **window)
    if by_centre:  # GDAL keeps a centre on the outline on some sides only
        rows, columns = np.nonzero(features.geometry_mask([part.boundary], all_touched=True, invert=True, **window))
        shapely.prepare(part)
        mask[rows, columns] = shapely.intersects_xy(part, columns + left + 0.5, rows + top + 0.5)
    cells: Cells = np.argwhere(mask).astype(np.int64, copy=False)
    cells += (top, left)
    return cells


def _outside(label: str, geometry: Any, position: Position, shape: Cell) -> GridError:
    corners = np.reshape(position.transform, (2, 3)) @ [[0, shape[1]] * 2, [0, 0, shape[0], shape[0]], [1] * 4]
    spans = "x from {0:.10g} to {2:.10g} and y from {1:.10g} to {3:.10g}".format
    return GridError(
        f"{label} lies outside the raster: it has {spans(*geometry.bounds)}, and the raster has"
        f" {spans(*corners.min(1), *corners.max(1))}. Only a GeoSeries or GeoDataFrame with a CRS is reprojected"
    )
