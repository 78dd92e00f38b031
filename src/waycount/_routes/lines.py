"""Paths as a GeoDataFrame of lines."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.extras import import_extra
from waycount._routes.paths import FoundPaths
from waycount._routes.router import Sites

Floats = NDArray[np.float64]


class WorldSeam(NamedTuple):
    """The two values of x that are one meridian."""

    west: float
    east: float


def import_geometry(purpose: str) -> tuple[Any, Any]:
    return import_extra("geopandas", "geo", purpose), import_extra("shapely", "geo", purpose)


def path_frame(
    found: FoundPaths, points: Floats, trips: Sites, lengths: NDArray[Any], crs: Any, seam: WorldSeam | None
) -> Any:
    """`points` are rows of x and y, and `trips` says whose each is, in rising order. A lone point is doubled."""
    geopandas, shapely = import_geometry("paths()")
    sizes = np.bincount(trips, minlength=len(found.routes))
    if (sizes == 1).any():
        repeats = np.where(sizes[trips] == 1, 2, 1)
        points, trips = points.repeat(repeats, 0), trips.repeat(repeats)
    lines = np.full(len(sizes), shapely.LineString(), object)
    if len(points):
        shapely.linestrings(points, indices=trips, out=lines)
    if seam:
        is_crossing = (abs(np.diff(points[:, 0])) > (seam.east - seam.west) / 2) & (np.diff(trips) == 0)
        for trip in np.unique(trips[1:][is_crossing]):
            lines[trip] = shapely.MultiLineString(_cut_at(seam, shapely.get_coordinates(lines[trip])))
    costs = np.array([route.cost for route in found.routes], np.float64)
    table = {"origin": found.origins, "destination": found.destinations, "cost": costs}
    table["length"] = np.where(costs < np.inf, lengths, np.nan)
    return geopandas.GeoDataFrame(table, geometry=geopandas.GeoSeries(lines, crs=crs))


def _cut_at(seam: WorldSeam, points: Floats) -> list[Floats]:
    """The parts of a line, which leave the map at one side and come back at the other."""
    parts = np.split(points, np.flatnonzero(abs(np.diff(points[:, 0])) > (seam.east - seam.west) / 2) + 1)
    for index in range(1, len(parts)):
        (x, y), (next_x, next_y) = parts[index - 1][-1], parts[index][0]
        leaving, entering = (seam.east, seam.west) if x > next_x else seam
        before, after = abs(leaving - x), abs(next_x - entering)
        height = y + (next_y - y) * before / (before + after) if before else y
        parts[index - 1] = np.vstack([parts[index - 1], [leaving, height]])
        parts[index] = np.vstack([[entering, height], parts[index]])
    return parts
