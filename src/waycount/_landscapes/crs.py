"""What a coordinate reference system says, through pyproj."""

import math
from typing import Any

from waycount._base.errors import GridError, printable, shown
from waycount._base.extras import import_extra


def parsed(given: Any, name: str = "the raster's CRS") -> Any:
    pyproj = import_extra("pyproj", "raster", "a landscape with a CRS")
    try:
        is_cf = isinstance(given, dict) and "grid_mapping_name" in given
        return pyproj.CRS.from_cf(given) if is_cf else pyproj.CRS.from_user_input(given)
    except pyproj.exceptions.CRSError:
        raise GridError(f"{name} is {shown(given)}; expected a CRS that pyproj reads, such as 'EPSG:32610'") from None


def horizontal(text: str) -> Any:
    """Without its heights, and without a shift to another datum."""
    crs = parsed(text)
    while crs.is_compound or crs.is_bound:
        crs = crs.sub_crs_list[0] if crs.is_compound else crs.source_crs
    if not (crs.is_geographic or crs.is_projected or crs.is_engineering):
        raise GridError(f"the CRS {printable(crs.name)} is a {crs.type_name}; expected a map's, with an x and a y")
    return crs.to_2d()


def metres_up(text: str | None) -> float | None:
    """What one unit of elevation is, if the CRS says so."""
    if not text:
        return None
    for axis in parsed(text).axis_info:
        if axis.direction == "up":
            return float(axis.unit_conversion_factor)
        if axis.direction == "down":
            return -float(axis.unit_conversion_factor)
    return None


def full_turn(text: str | None) -> float | None:
    """360 for degrees, and None where x and y are no angles."""
    if not text:
        return None
    crs = horizontal(text)
    if not crs.is_geographic:
        return None
    return round(math.tau / float(crs.axis_info[0].unit_conversion_factor), 9)
