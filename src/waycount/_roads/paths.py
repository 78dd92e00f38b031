"""Routes on roads as lines."""

from typing import Any

import numpy as np

from waycount._base.progress import Progress
from waycount._roads.router import RoadRouter
from waycount._roads.routes import points_of
from waycount._roads.shapes import parts_of
from waycount._roads.stops.stops import pieces_of
from waycount._roads.street_data import require_geography
from waycount._routes.lines import WorldSeam, import_geometry, path_frame
from waycount._routes.paths import NO_PLACES, found_paths
from waycount._routes.trips import Chooser


def road_paths(
    router: RoadRouter,
    origins: Any,
    destinations: Any,
    pairs: Any,
    nearest: Any,
    threads: Any,
    progress: Progress,
    choose: Chooser,
) -> Any:
    import_geometry("paths()")
    contents = router.contents
    geography = require_geography(contents.geography, "paths()")
    found = found_paths(router, origins, destinations, pairs, nearest, threads, progress, choose)
    routes, stops = found.routes, found.router.stops
    trips = np.arange(len(routes)).repeat(np.array([len(route.places) for route in routes], np.intp))
    places = np.concatenate([NO_PLACES, *(route.places for route in routes)])
    edges, begins, ends, _ = pieces_of(places, contents.turns, stops)
    lengths = np.bincount(trips, contents.streets.lengths[edges] * (ends - begins), len(routes))

    # A trip along one edge skips up to its origin, where its next piece therefore begins.
    is_driven = ends > 0
    begins[1:][~is_driven[:-1]] = begins[~is_driven]
    points, sizes = parts_of(
        geography.shape_points, geography.shape_firsts, edges[is_driven], begins[is_driven], ends[is_driven]
    )
    trips = trips[is_driven].repeat(sizes)
    joints = sizes.cumsum()[:-1]
    is_kept = np.ones(len(trips), bool)
    is_kept[joints] = (trips[joints] != trips[joints - 1]) | (points[joints] != points[joints - 1]).any(1)
    points, trips = points.compress(is_kept, 0), trips[is_kept]

    sites = np.array([route.site for route in routes], np.int64)
    staying = np.flatnonzero(sites >= 0)
    if len(staying):
        rows = trips.searchsorted(staying)
        points = np.insert(points, rows, points_of(sites[staying], geography, stops), 0)
        trips = np.insert(trips, rows, staying)
    return path_frame(found, points[:, ::-1], trips, lengths, "EPSG:4326", WorldSeam(-180, 180))
