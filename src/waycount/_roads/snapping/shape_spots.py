"""The spots that stand for points, lines and polygons on roads."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._places.geometries import load_shapely, reprojected, simple_parts
from waycount._places.lists import Form, PlaceList, more_like_it
from waycount._roads.snapping.given_points import GivenPoints, PointError
from waycount._roads.snapping.nearest import RoadIndex
from waycount._roads.snapping.outlines import TOUCHING, Indices, Mask, Outlines

Rows = NDArray[np.void]
WGS_84 = "EPSG:4326"


class ShapeSpots(NamedTuple):
    """Every place has some. They come in any order, and may repeat."""

    rows: Rows
    owners: Indices
    is_rim: Mask
    outlines: Outlines


def are_points(listed: PlaceList) -> bool:
    return bool((load_shapely().get_num_coordinates(listed.values) == 1).all())


def points_in(listed: PlaceList) -> GivenPoints:
    """Of a table of degrees, or of shapes that must be points."""
    if listed.form is Form.DEGREES:
        return GivenPoints(listed.values[:, 0], listed.values[:, 1], listed.where)
    shapely = load_shapely()
    bad = np.flatnonzero(shapely.get_num_coordinates(listed.values) != 1)
    if len(bad):
        raise ValueError(
            f"{listed.where(bad[0])} is a {listed.values[bad[0]].geom_type}; expected a point{more_like_it(bad)}."
            " Other shapes are places as they are, with no snapping"
        )
    lon, lat = shapely.get_coordinates(_in_degrees(listed)).T
    return GivenPoints(lat, _wrapped(lon), listed.where)


def shape_spots(index: RoadIndex, listed: PlaceList, is_open: Mask) -> ShapeSpots:
    shapely = load_shapely()
    parts, owners = simple_parts(_in_degrees(listed))
    is_point = shapely.get_dimensions(parts) == 0
    points, point_owners = shapely.get_coordinates(parts[is_point]), owners[is_point]
    found, outlines = [], Outlines(parts[:0], owners[:0])
    if not is_point.all():
        plan, allowed = index.plan, index.allowed(is_open)
        outlines = plan.outlines(parts[~is_point], owners[~is_point])
        is_met = np.zeros(len(listed.values), np.bool_)
        for met, is_rim in ((plan.crossings(outlines, allowed), True), (plan.inner_ends(outlines, allowed), False)):
            found.append(
                (index.spots_on(met.segments, met.points[:, ::-1]), met.owners, np.full(len(met.owners), is_rim))
            )
            is_met[met.owners] = True
        apart = Outlines(*(column[~is_met[outlines.owners]] for column in outlines))
        if len(apart.owners):
            points = np.vstack([points, plan.nearest_points(apart, listed.within, allowed)])
            point_owners = np.append(point_owners, np.unique(apart.owners))
    order = point_owners.argsort(kind="stable")  # so that an error names the first
    (lon, lat), point_owners = points[order].T, point_owners[order]
    given = GivenPoints(lat, _wrapped(lon), lambda at: listed.where(point_owners[at]))
    found.append((index.snap(given, listed.within, is_open), point_owners, np.ones(len(order), np.bool_)))
    rows, owners, are_rims = map(np.concatenate, zip(*found))
    return ShapeSpots(rows, owners, are_rims, outlines)


def merged(index: RoadIndex, fixed: Rows, movable: Rows) -> Rows:
    """Move spots onto those that they touch. Rounding would otherwise part the crossings of a shared border."""
    rows = np.concatenate([fixed, movable])
    edges, metres = index.metres_along(rows)
    order = np.lexsort((metres, edges))
    is_first = (np.diff(edges[order], prepend=-1) > 0) | (np.diff(metres[order], prepend=0) > TOUCHING)
    earliest = np.empty_like(order)
    earliest[order] = np.minimum.reduceat(order, np.flatnonzero(is_first))[is_first.cumsum() - 1]
    return rows[earliest[len(fixed) :]]


def _in_degrees(listed: PlaceList) -> NDArray[np.object_]:
    shapely = load_shapely()
    shapes: NDArray[np.object_] = reprojected(listed, WGS_84, 360, ValueError)
    points, owners = shapely.get_coordinates(shapes, return_index=True)
    is_bad = ~(abs(points) <= (360, 90)).all(1)
    if is_bad.any():
        bad = np.unique(owners[is_bad])
        x, y = points[is_bad.argmax()]
        raise PointError(
            f"{listed.where(bad[0])} has x={x:.10g}, y={y:.10g}; expected a longitude and a latitude"
            f"{more_like_it(bad)}. Only a GeoSeries or GeoDataFrame with a CRS is reprojected"
        )
    return shapes


def _wrapped(lon: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.where(abs(lon) > 180, lon - 360 * np.sign(lon), lon)
