"""Lists of places in the vector files of a GIS, which GeoPandas reads."""

import contextlib
import json
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from waycount._base.errors import printable, shown
from waycount._base.extras import import_extra
from waycount._formats.files import library_reading
from waycount._formats.local_rasters import for_gdal
from waycount._formats.places import Record, bare_heading, position_of, with_demand_read
from waycount._formats.position import files_beside

ENDINGS = r"(?i).*\.(shp|shz|gpkg|sqlite|fgb|kmz|zip|mif|dxf|dgn|gmt|(geo|topo)json[ls]?|gml|kml|gpx|vrt)"
SIDE_FILES = r"\.(shp|shx|dbf|prj|cpg|qpj|qix|sbn|sbx|mid|dat|map|id|ind|gfs|xsd|xml)|-(wal|shm|journal)"
_MARKUP = re.compile(rb'(?i)(\xef\xbb\xbf)?[\s\x1e]*(\{\s*"|<[?!a-z]|!table)')
_POINTER = re.compile(rb"(?i)<OGR(VRT|WFS)DataSource|WFS_Capabilities|gdal_streamed_alg")
HEAD_SIZE = 1 << 16


def is_vector_file(path: str) -> bool:
    """Some formats are folders. A pipe is taken for a CSV, since a look would use up its beginning."""
    return os.path.isdir(path) or bool(re.fullmatch(ENDINGS, path) or _MARKUP.match(_head(path)))


def vector_side_files(path: str) -> list[str]:
    if os.path.isdir(path):
        return [os.path.join(path, name) for name in os.listdir(path)]
    return files_beside(path, f"({SIDE_FILES})+") if os.path.isfile(path) and is_vector_file(path) else []


def read_shapes(
    path: str, *, with_demand: bool = False, id_column: str | None = None
) -> tuple[Any, list[float], list[str] | None]:
    """The features as a `GeoSeries`, the demand of each, and its text in `id_column`."""
    name = printable(path)
    os.stat(path)  # GDAL would take the name of a missing file for a URL or a database
    if _POINTER.search(_head(path)):
        raise ValueError(f"{name} names other sources of data; expected a file that holds its own features")
    layers = _filled_layers(for_gdal(path), name)
    if not layers:
        raise ValueError(f"{name} lists no places; expected a feature with a geometry for each")
    if len(layers) > 1:
        raise ValueError(f"{name} has the layers {shown(list(layers))}; expected one, as ogr2ogr would copy it out")
    (table,) = layers.values()
    listed = _listed_features(path)
    if len(table) < listed:
        raise ValueError(f"{name}: only {len(table)} of its {listed} features can be read; expected the type 'Feature'")
    headings = [each for each in table.columns if with_demand and bare_heading(each) == "demand"]
    if len(headings) > 1:
        raise ValueError(f"{name}: two headings name the demand; expected one")
    demand = _demand(table[headings[0]], name) if headings else [1.0] * len(table)
    if id_column is None:
        return table.geometry, demand, None
    columns = [each for each in table.columns if each != table.geometry.name]
    return table.geometry, demand, _texts(table[columns[position_of(id_column, columns, name)]])


def _texts(column: Any) -> list[str]:
    """One empty field turns a column of integers into floats."""
    texts = [str(each).removesuffix(".0") if isinstance(each, float) else str(each) for each in column]
    return ["" if is_empty else text for text, is_empty in zip(texts, column.isna())]


def _head(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(HEAD_SIZE)


def _filled_layers(path: str, name: str) -> dict[str, Any]:
    geopandas = import_extra("geopandas", "geo", f"reading {name}, a vector file,")
    problem = f"{name} is no vector file that GeoPandas reads"
    with library_reading(problem, lambda error: str(error).partition("; It might")[0].replace(path, name)), _offline():
        layers = geopandas.list_layers(path).dropna()["name"]  # a plain table has no type of geometry
        tables = {layer: geopandas.read_file(path, layer=layer) for layer in layers}
    return {layer: table for layer, table in tables.items() if len(table)}


def _listed_features(path: str) -> int:
    """How many a GeoJSON file lists, or 0. GDAL passes over one whose type is misspelt."""
    with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
        if re.match(rb"(\xef\xbb\xbf)?\s*\{", _head(path)):
            return len(json.loads(Path(path).read_text("utf-8-sig", "replace"), strict=False)["features"])
    return 0


@contextlib.contextmanager
def _offline() -> Iterator[None]:
    """GDAL fetches a CRS or a schema that a file links to. A malformed proxy stops each request at once."""
    pyogrio = import_extra("pyogrio", "geo", "reading a vector file")
    before = {key: pyogrio.get_gdal_config_option(key) for key in ("GDAL_HTTP_PROXY", "GDAL_HTTPS_PROXY")}
    exempt = {key: os.environ.pop(key) for key in ("no_proxy", "NO_PROXY") if key in os.environ}
    pyogrio.set_gdal_config_options(dict.fromkeys(before, "offline://"))
    try:
        yield
    finally:
        pyogrio.set_gdal_config_options(before)
        os.environ.update(exempt)


def _demand(column: Any, name: str) -> list[float]:
    places = [f"{name}[{index}]" for index in range(len(column))]
    if column.dtype.kind not in "iuf":
        texts = ("" if is_empty else str(each).strip() for each, is_empty in zip(column, column.isna()))
        records = [Record(where, [text]) for where, text in zip(places, texts)]
        return [record.demand for record in with_demand_read(records, ";")]
    amounts: list[float] = column.astype(float).tolist()
    for where, amount in zip(places, amounts):
        if not 0 <= amount < math.inf:
            found = "empty" if math.isnan(amount) else amount
            raise ValueError(f"{where}: the demand is {found}; expected a number from 0")
    return amounts
