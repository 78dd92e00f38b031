"""The land near the roads reached."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from waycount._base.arguments import typed_number
from waycount._base.errors import shown
from waycount._roads.reach import stretches
from waycount._roads.router import RoadRouter
from waycount._roads.shapes import parts_of
from waycount._roads.street_data import require_geography
from waycount._roads.widening import widened
from waycount._routes.areas import area_frame
from waycount._routes.router import Sites

LEAST_REACH = 0.001  # in metres; degrees hold nothing much finer


def road_areas(router: RoadRouter, places: Any, limits: Any, outward: Any, each: Any, reach: Any) -> Any:
    geography = require_geography(router.contents.geography, "service_areas()")
    metres = typed_number(reach, "reach")
    if not LEAST_REACH <= metres < math.inf:
        raise ValueError(f"reach is {shown(reach)}; expected a finite number of metres, {LEAST_REACH} or more")
    least_latitude = float(abs(geography.shape_points[:, 0]).min(initial=90))

    def areas_of(router: RoadRouter, seeds: Sites, outward: bool, limits: list[float]) -> Iterator[Any]:
        for limit in limits:
            edges, begins, ends = stretches(router, seeds, limit, outward)
            # A road that is reached from end to end is drawn once, whatever edges run along it.
            leaders = router.lines.leaders[edges]
            is_whole = (begins == 0) & (ends == 1)
            whole, firsts = np.unique(leaders[is_whole], return_index=True)
            drawn = np.append(np.flatnonzero(is_whole)[firsts], np.flatnonzero(~np.isin(leaders, whole)))
            shapes = geography.shape_points, geography.shape_firsts
            yield widened(*parts_of(*shapes, edges[drawn], begins[drawn], ends[drawn]), metres, least_latitude)

    return area_frame(router, places, limits, outward, each, areas_of, "EPSG:4326")
