"""The roads within some time of some places, as a GeoDataFrame."""

from typing import Any, cast

import numpy as np

from waycount._base.arguments import truth, typed_number
from waycount._base.errors import shown
from waycount._base.extras import import_extra
from waycount._roads.reach import stretches
from waycount._roads.router import RoadRouter
from waycount._roads.shapes import parts_of
from waycount._roads.street_data import require_geography
from waycount._routes.trips import located


def isochrone_frame(router: RoadRouter, places: Any, limit: Any, outward: Any) -> Any:
    geopandas, shapely = (import_extra(name, "geo", "isochrone()") for name in ("geopandas", "shapely"))
    geography = require_geography(router.contents.geography, "isochrone()")
    most = typed_number(limit, "limit")
    if not most >= 0:
        raise ValueError(f"limit is {shown(limit)}; expected a time of 0 or more, or inf for none")
    with_places, groups = located(router, places)
    edges, begins, ends = stretches(cast(RoadRouter, with_places), groups.sites, most, truth(outward, "outward"))
    points, sizes = parts_of(geography.shape_points, geography.shape_firsts, edges, begins, ends)
    lines = np.empty(len(edges), object)
    if len(edges):
        shapely.linestrings(points[:, ::-1], indices=np.arange(len(edges)).repeat(sizes), out=lines)
    lengths = router.contents.streets.lengths[edges] * (ends - begins)
    table = {"edge": edges.astype(np.int64), "begin": begins, "end": ends, "length": lengths}
    return geopandas.GeoDataFrame(table, geometry=geopandas.GeoSeries(lines, crs="EPSG:4326"))
