"""Routes on a landscape as lines."""

from typing import Any

import numpy as np

from waycount._base.extras import import_extra
from waycount._base.progress import Progress
from waycount._landscapes.crs import full_turn, horizontal
from waycount._landscapes.distances import STEPS, Distances, Floats
from waycount._landscapes.router import LandscapeRouter
from waycount._routes.lines import WorldSeam, import_geometry, path_frame
from waycount._routes.paths import NO_PLACES, found_paths


def land_paths(
    router: LandscapeRouter, origins: Any, destinations: Any, pairs: Any, nearest: Any, threads: Any, progress: Progress
) -> Any:
    import_geometry("paths()")
    found = found_paths(router, origins, destinations, pairs, nearest, threads, progress)
    places = [route.places if route.site < 0 else np.array([route.site], np.int64) for route in found.routes]
    trips = np.arange(len(places)).repeat(np.array(list(map(len, places)), np.intp))
    rows, columns = router.priced.padding.cells_at(np.concatenate([NO_PLACES, *places])).T + 0.5
    a, b, c, d, e, f = router.position.transform
    points = np.stack([a * columns + b * rows + c, d * columns + e * rows + f], 1)
    is_step = np.diff(trips) == 0
    lengths = np.bincount(trips[1:][is_step], _metres_between(router, points)[is_step], len(places))
    return path_frame(found, points, trips, lengths, router.position.crs, _seam_of(router))


def _metres_between(router: LandscapeRouter, points: Floats) -> Any:
    """From each point to the next: on the plane or on the ellipsoid, as the landscape measures its steps."""
    position = router.position
    on_the_plane = np.hypot(*np.diff(points, axis=0).T)
    if not position.crs or len(points) < 2:
        return on_the_plane
    crs, distances = horizontal(position.crs), Distances(position, router.priced.padding.shape)
    if all(isinstance(distances.of(step), float) for step in STEPS):
        return on_the_plane * crs.axis_info[0].unit_conversion_factor
    pyproj = import_extra("pyproj", "raster", "a landscape with a CRS")
    angles = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True).transform(*points.T)
    lon, lat = np.degrees(np.array(angles) * crs.geodetic_crs.axis_info[0].unit_conversion_factor)
    return np.array(crs.get_geod().line_lengths(lon, lat.clip(-90, 90)))  # rounding may overshoot a pole


def _seam_of(router: LandscapeRouter) -> WorldSeam | None:
    padding, turn = router.priced.padding, full_turn(router.position.crs)
    if not (padding.wraps and turn):
        return None
    a, b, c = router.position.transform[:3]
    middle = a * padding.shape[1] / 2 + b * padding.shape[0] / 2 + c
    return WorldSeam(middle - turn / 2, middle + turn / 2)
