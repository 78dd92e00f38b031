"""Places that are Shapely's geometries."""

from typing import Any

import numpy as np

from waycount._base.errors import printable, shown
from waycount._base.extras import import_extra
from waycount._places.lists import Accepted, Form, PlaceList, more_like_it


def load_shapely() -> Any:
    return import_extra("shapely", "geo", "a shape as a place")


def read_geometries(given: Any, name: str, accepted: Accepted) -> PlaceList:
    """One geometry, a sequence of them, a `GeoSeries` or a `GeoDataFrame`."""
    if not accepted.shapes:
        raise TypeError(f"{name} must be cells, a mask or patches, not shapes; only a Landscape knows where those lie")
    shapely = load_shapely()
    if isinstance(given, shapely.Geometry):
        listed = PlaceList(Form.SHAPES, np.array([given], object), name, [name])
    elif hasattr(given, "to_crs"):
        series = getattr(given, "geometry", given)
        listed = PlaceList(Form.SHAPES, np.array(series, object), name, crs=series.crs)
    else:
        listed = PlaceList(Form.SHAPES, np.fromiter(given, object), name)
    shapes = listed.values
    bad = np.flatnonzero(~shapely.is_valid_input(shapes))
    if len(bad):
        raise TypeError(
            f"{listed.where(bad[0])} must be a geometry, as the others are, not {shown(shapes[bad[0]])}"
            f"{more_like_it(bad)}"
        )
    bad = np.flatnonzero(shapely.is_missing(shapes) | shapely.is_empty(shapes))
    if len(bad):
        fault = "missing" if shapes[bad[0]] is None else "empty"
        raise accepted.error(f"{listed.where(bad[0])} is {fault}; expected a point, line or polygon{more_like_it(bad)}")
    return listed


def simple_parts(shapes: Any) -> tuple[Any, Any]:
    """The points, lines and polygons that make up some geometries, and the index of each one's geometry."""
    shapely = load_shapely()
    parts, owners = shapely.get_parts(shapes, return_index=True)
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, within = shapely.get_parts(parts, return_index=True)
        owners = owners[within]
    is_filled = ~shapely.is_empty(parts)
    return parts[is_filled], owners[is_filled]


def mover(listed: PlaceList, source: Any, target: Any, error: type[ValueError]) -> Any:
    """The function from rows of (x, y) in one CRS to those in another."""
    pyproj = import_extra("pyproj", "raster", "reprojecting")
    source, target = map(pyproj.CRS.from_user_input, (source, target))
    if source == target:
        return lambda points: points
    try:
        move = pyproj.Transformer.from_crs(source, target, always_xy=True).transform
    except RuntimeError:  # as pyproj's errors are
        raise error(
            f"{listed.name} has the CRS {printable(source.name)}, which can't be turned into the map's,"
            f" {printable(target.name)}"
        ) from None
    # pyproj would take arrays of one number for scalars, with a warning.
    return lambda points: np.transpose(move(*(points.T.tolist() if len(points) == 1 else points.T)))


def reprojected(listed: PlaceList, crs: Any, turn: float | None, error: type[ValueError]) -> Any:
    """The shapes in a map's CRS, whose x goes right round in a `turn`, if any. Those with no CRS are taken to be."""
    if not (listed.crs and crs):
        return listed.values
    shapely = load_shapely()
    move = mover(listed, listed.crs, crs, error)
    moved = shapely.transform(listed.values, move)
    if turn and listed.crs.is_projected:

        def unwrapped(points: Any) -> Any:
            lon, lat = move(points).T
            return np.transpose([np.unwrap(lon, period=turn), lat])

        # In short edges, none of which may go round the globe for crossing the antimeridian.
        west, _, east, _ = shapely.bounds(moved).T
        for index in np.flatnonzero((east > west + turn / 2) & (east < np.inf)):
            parts = [shapely.segmentize(it, it.length / 64 or 1) for it in simple_parts(listed.values[index])[0]]
            moved[index] = shapely.GeometryCollection([shapely.transform(it, unwrapped) for it in parts])
    return moved
