"""The roads within some time of some places, as a GeoDataFrame."""

from typing import Any

import numpy as np

from waycount._base.arguments import truth, typed_number
from waycount._base.errors import shown
from waycount._base.extras import import_extra
from waycount._roads.adjacency import ranges
from waycount._roads.reach import stretches
from waycount._roads.router import RoadRouter
from waycount._roads.shapes import part_of
from waycount._roads.street_data import require_geography


def isochrone_frame(router: RoadRouter, places: Any, limit: Any, outward: Any) -> Any:
    geopandas, shapely = (import_extra(name, "geo", "isochrone()") for name in ("geopandas", "shapely"))
    geography = require_geography(router.contents.geography, "isochrone()")
    most = typed_number(limit, "limit")
    if not most >= 0:
        raise ValueError(f"limit is {shown(limit)}; expected a time of 0 or more, or inf for none")
    router = router.including(places=places)
    edges, begins, ends = stretches(router, router.sites_of(places, "places"), most, truth(outward, "outward"))
    sizes = np.diff(geography.shape_firsts)[edges]
    lines = np.empty(len(edges), object)
    if len(edges):
        points = geography.shape_points[ranges(geography.shape_firsts[edges], sizes), ::-1]
        shapely.linestrings(points, indices=np.arange(len(edges)).repeat(sizes), out=lines)
    for row in np.flatnonzero((begins > 0) | (ends < 1)):
        lines[row] = shapely.linestrings(part_of(geography.shape_of(edges[row]), begins[row], ends[row])[:, ::-1])
    lengths = router.contents.streets.lengths[edges] * (ends - begins)
    table = {"edge": edges.astype(np.int64), "begin": begins, "end": ends, "length": lengths}
    return geopandas.GeoDataFrame(table, geometry=geopandas.GeoSeries(lines, crs="EPSG:4326"))
