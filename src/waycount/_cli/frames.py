"""Writing a GeoDataFrame as a GeoPackage or as GeoJSON."""

import io
import math
from collections.abc import Iterable
from typing import Any

from waycount._base.atomic import replacing
from waycount._base.extras import import_extra

# GDAL then gives longitude and latitude, cut at the antimeridian. Its usual 7 decimals could spoil a polygon.
GEOJSON_OPTIONS = {"RFC7946": "YES", "COORDINATE_PRECISION": "15"}


def import_geopandas(purpose: str = "a .gpkg file") -> Any:
    return import_extra("geopandas", "geo", purpose)


def frame_of(features: Iterable[dict[str, Any]]) -> Any:
    rows = list(features)
    frame = import_geopandas().GeoDataFrame.from_features(rows, crs="EPSG:4326", columns=None if rows else ["geometry"])
    # These would be text if every one were null.
    return frame.astype({name: float for name in ("time", "cost") if name in frame})


def save_frame(frame: Any, path: str, layer: str, *, as_geopackage: bool) -> None:
    """Infinity becomes null."""
    numbers = frame.select_dtypes("float")
    frame = frame.assign(**numbers.replace(math.inf, math.nan))
    content = io.BytesIO()
    if as_geopackage:
        frame.to_file(content, driver="GPKG", layer=layer, engine="pyogrio")
    else:
        frame.to_file(content, driver="GeoJSON", layer=layer, engine="pyogrio", layer_options=GEOJSON_OPTIONS)
    with replacing(path) as file:
        file.write(content.getbuffer())
