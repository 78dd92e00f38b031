"""What service areas on a landscape and on roads have in common."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import truth
from waycount._base.errors import shown
from waycount._base.extras import import_extra
from waycount._routes.lines import import_geometry
from waycount._routes.paths import sites_by_place
from waycount._routes.router import Router, Sites
from waycount._routes.trips import checked_limit, located

# Given a router, some seeds, `outward` and the limits, gives a MultiPolygon for each limit.
AreaMaker = Callable[[Any, Sites, bool, list[float]], Iterable[Any]]


def area_frame(
    router: Router[Any], places: Any, limits: Any, outward: Any, each: Any, areas_of: AreaMaker, crs: Any
) -> Any:
    geopandas, _ = import_geometry("service_areas()")
    _import_features()  # now, so that it is missed whatever the size of the areas
    limits, outward, each = _checked_limits(limits), truth(outward, "outward"), truth(each, "each")
    router, groups = located(router, places)
    seeds = sites_by_place(groups) if each else [groups.sites]
    areas: list[Any] = []
    if limits:
        for sites in seeds:
            areas += areas_of(router, np.unique(sites), outward, limits)
    table: dict[str, Any] = {"place": np.arange(len(seeds), dtype=np.int64).repeat(len(limits))} if each else {}
    table["limit"] = np.tile(np.array(limits, np.float64), len(seeds))
    return geopandas.GeoDataFrame(table, geometry=geopandas.GeoSeries(areas, crs=crs))


def _checked_limits(limits: Any) -> list[float]:
    if np.ndim(np.array(limits, object)) > 1:
        raise ValueError(f"limits is {shown(limits)}; expected one cost, or a list of them")
    if np.ndim(np.array(limits, object)) == 0:
        return [checked_limit(limits[()] if isinstance(limits, np.ndarray) else limits, "limits")]
    values = np.asanyarray(limits) if hasattr(limits, "__array__") else limits
    return [checked_limit(limit, f"limits[{index}]") for index, limit in enumerate(values)]


def _import_features() -> Any:
    return import_extra("rasterio.features", "raster", "service_areas()")


def outline_of(mask: NDArray[np.bool_]) -> Any:
    """The true cells as a MultiPolygon, whose x counts columns and whose y counts rows."""
    _, shapely = import_geometry("service_areas()")
    rows, columns = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
    if not len(rows):
        return shapely.MultiPolygon()
    window = np.ascontiguousarray(mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1])
    polygons = [shape["coordinates"] for shape, _ in _import_features().shapes(window.view(np.uint8), window)]
    rings = [np.array(ring) for polygon in polygons for ring in polygon]
    offsets = [np.cumsum([0, *map(len, parts)]) for parts in (rings, polygons, [polygons])]
    corners = np.concatenate(rings) + np.array([columns[0], rows[0]])
    return shapely.from_ragged_array(shapely.GeometryType.MULTIPOLYGON, corners, offsets)[0]
