"""The cells of shapes, and of points in a table."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._base.errors import GridError
from waycount._base.extras import import_extra
from waycount._formats.position import Position
from waycount._landscapes.crs import full_turn, horizontal
from waycount._places.geometries import load_shapely, mover, reprojected, simple_parts
from waycount._places.lists import Form, PlaceList, more_like_it

Cells = NDArray[np.int64]
NO_CELLS = np.zeros((0, 2), np.int64)


def cells_of(listed: PlaceList, position: Position, shape: Cell) -> tuple[Cells, NDArray[np.int64]]:
    """The cells of each place in turn, in row-major order, and how many each has."""
    turn = full_turn(position.crs)
    # A raster may run past the antimeridian, or from 0 to 360 degrees.
    placings = [_placing(position, east) for east in ((0, turn, -turn) if turn else (0,))]
    if listed.form is Form.SHAPES:
        shapely = load_shapely()
        shapes = reprojected(listed, position.crs and horizontal(position.crs), turn, GridError)
        bounds = shapely.bounds(shapes)
        others = np.flatnonzero(shapely.get_type_id(shapes) != shapely.GeometryType.POINT)
        copies = [shapely.transform(shapes[others], placing) for placing in placings]
        found = [_cells_of_parts(shapely, simple_parts(list(placed))[0], shape) for placed in zip(*copies)]
    else:
        bounds = np.tile(_coordinates(listed, position), 2)
        others, found = np.zeros(0, np.int64), []
    point_cells = np.full((len(bounds), 2), -1, np.int64)
    for placing in reversed(placings):
        is_inside, cells = _cells_of_points(placing(bounds[:, :2]), shape)
        point_cells[is_inside] = cells
    sizes = (point_cells[:, 0] >= 0).astype(np.int64)
    sizes[others] = list(map(len, found))
    outside = np.flatnonzero(sizes == 0)
    if len(outside):
        raise _outside(listed, outside, bounds[outside[0]], position, shape)
    cells = point_cells.repeat(sizes, 0)
    for end, each in zip(sizes.cumsum()[others], found):
        cells[end - len(each) : end] = each
    return cells, sizes


def _coordinates(listed: PlaceList, position: Position) -> Any:
    """A table's points, in the raster's CRS."""
    if listed.form is Form.COORDINATES:
        return listed.values
    if not position.crs:
        raise GridError(
            f"{listed.name} has latitudes and longitudes, and the raster has no CRS; give it one, or head the columns"
            " 'x' and 'y'"
        )
    return mover(listed, "EPSG:4326", horizontal(position.crs), GridError)(listed.values[:, ::-1])


def _placing(position: Position, east: float) -> Callable[[Any], Any]:
    """To x in columns and y in rows. Rounded, so that what was meant to lie on an edge or a centre does."""
    a, b, c, d, e, f = position.transform
    inverse = np.linalg.inv([[a, d], [b, e]])

    def placed(points: Any) -> Any:
        with np.errstate(invalid="ignore", over="ignore"):
            return ((points - (c - east, f)) @ inverse).round(7)

    return placed


def _cells_of_points(points: Any, shape: Cell) -> tuple[NDArray[np.bool_], Cells]:
    """Whether each lies on the raster, and the cells of those that do."""
    is_inside = ((points >= 0) & (points <= shape[::-1])).all(1)
    return is_inside, np.minimum(points[is_inside, ::-1].astype(np.int64), np.subtract(shape, 1))


def _cells_of_parts(shapely: Any, parts: Any, shape: Cell) -> Cells:
    """Lines have the cells that they touch, and so have polygons that cover no centre."""
    points, lines, areas = ([part for part in parts if shapely.get_dimensions(part) == kind] for kind in range(3))
    lines = [_off_the_far_edges(shapely, line, shape) for line in lines]
    covered = [_burnt(shapely, area, shape, by_centre=True) for area in areas]
    outlined = lines if any(map(len, covered)) else lines + areas
    touched = [_burnt(shapely, part, shape) for part in outlined]
    marked = [_cells_of_points(shapely.get_coordinates(point), shape)[1] for point in points]
    found = [cells for cells in (*covered, *touched, *marked) if len(cells)]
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


def _outside(listed: PlaceList, outside: Any, bounds: Any, position: Position, shape: Cell) -> GridError:
    corners = np.reshape(position.transform, (2, 3)) @ [[0, shape[1]] * 2, [0, 0, shape[0], shape[0]], [1] * 4]
    spans = "x from {0:.10g} to {2:.10g} and y from {1:.10g} to {3:.10g}".format
    advice = {
        Form.SHAPES: "Only a GeoSeries or GeoDataFrame with a CRS is reprojected",
        Form.DEGREES: "Are latitude and longitude swapped?",
        Form.COORDINATES: "An x and a y must be in the raster's CRS",
    }
    return GridError(
        f"{listed.where(outside[0])} lies outside the raster{more_like_it(outside)}: it has {spans(*bounds)}, and the"
        f" raster has {spans(*corners.min(1), *corners.max(1))}. {advice[listed.form]}"
    )
