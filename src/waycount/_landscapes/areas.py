"""The cells reached, as polygons."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from waycount._landscapes.router import LandscapeRouter
from waycount._routes.areas import area_frame, outline_of
from waycount._routes.lines import import_geometry
from waycount._routes.results import Field
from waycount._routes.router import Groups, Sites


def land_areas(router: LandscapeRouter, places: Any, limits: Any, outward: Any, each: Any) -> Any:
    return area_frame(router, places, limits, outward, each, _cells_within, router.position.crs)


def _cells_within(router: LandscapeRouter, seeds: Sites, outward: bool, limits: list[float]) -> Iterator[Any]:
    _, shapely = import_geometry("service_areas()")
    cost = Field(router, Groups(seeds), outward, max(limits)).cost
    a, b, c, d, e, f = router.position.transform

    def on_the_map(corners: Any) -> Any:
        columns, rows = corners.T
        return np.stack([a * columns + b * rows + c, d * columns + e * rows + f], 1)

    for limit in limits:
        yield shapely.transform(outline_of(cost <= limit if limit < np.inf else cost < limit), on_the_map)
