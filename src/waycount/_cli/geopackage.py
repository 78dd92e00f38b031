"""Writing GeoJSON features as a GeoPackage."""

import io
from collections.abc import Iterable
from typing import Any

from waycount._base.atomic import replacing
from waycount._base.extras import import_extra


def import_geopandas() -> Any:
    return import_extra("geopandas", "geo", "a .gpkg file")


def save_geopackage(features: Iterable[dict[str, Any]], path: str, layer: str) -> None:
    geopandas = import_geopandas()
    rows = list(features)
    frame = geopandas.GeoDataFrame.from_features(rows, crs="EPSG:4326", columns=None if rows else ["geometry"])
    if "time" in frame:  # which would be text if every one were null
        frame["time"] = frame["time"].astype(float)
    content = io.BytesIO()
    frame.to_file(content, driver="GPKG", layer=layer, engine="pyogrio")
    with replacing(path) as file:
        file.write(content.getbuffer())
