"""A network's edges and junctions as GeoDataFrames."""

import itertools
from typing import Any

import numpy as np

from waycount._base.extras import import_extra
from waycount._base.labels import require_labels
from waycount._base.masks import with_masks
from waycount._roads.edge_labels import require_edge_order
from waycount._roads.street_data import Geography, Streets, require_geography


def edge_frame(streets: Streets, geography: Geography | None, columns: dict[str, Any]) -> Any:
    geopandas, shapely = (import_extra(name, "geo", "to_geodataframe()") for name in ("geopandas", "shapely"))
    geography = require_geography(geography, "to_geodataframe()")
    edges = len(streets.tails)
    ways: list[tuple[int, ...]] = [()] * edges
    if geography.way_firsts is not None and geography.way_ids is not None:
        ids = geography.way_ids.tolist()
        ways = [tuple(ids[first:end]) for first, end in itertools.pairwise(geography.way_firsts.tolist())]
    table: dict[str, Any] = {
        "tail": streets.tails,
        "head": streets.heads,
        "length": streets.lengths,
        "time": streets.times,
    }
    table = {name: values.copy() for name, values in table.items()} | {"osm_ways": ways}
    # The caller's own column takes the place of these. A GeoPackage can't tell `Name` from `name`.
    taken = {name.lower() for name in columns}
    for name, known in (("highway", geography.highways), ("name", geography.names)):
        if known is not None and name not in taken:
            table[name] = np.array([text or None for text in known.texts], object)[known.codes]
    for name, given in columns.items():
        require_edge_order(given, f"the column {name!r}", streets.tails, streets.heads)
        _add_column(table, name, given, edges, "edges")
    owners = np.repeat(np.arange(edges), np.diff(geography.shape_firsts))
    shapes = shapely.linestrings(geography.shape_points[:, ::-1], indices=owners) if edges else []
    return geopandas.GeoDataFrame(table, geometry=shapes, crs="EPSG:4326")


def junction_frame(streets: Streets, geography: Geography | None, columns: dict[str, Any]) -> Any:
    geopandas, shapely = (import_extra(name, "geo", "to_points()") for name in ("geopandas", "shapely"))
    points = require_geography(geography, "to_points()").junction_points
    table: dict[str, Any] = {"junction": streets.junctions.copy()}
    for name, given in columns.items():
        require_labels(given, f"the column {name!r}", streets.junctions, "the junctions")
        _add_column(table, name, given, len(points), "junctions")
    return geopandas.GeoDataFrame(table, geometry=shapely.points(points[:, ::-1]), crs="EPSG:4326")


def _add_column(table: dict[str, Any], name: str, given: Any, count: int, rows: str) -> None:
    if name in table or name == "geometry":
        raise ValueError(f"the column {name!r} is there already; expected another name")
    # By position: a Series would be aligned by its index.
    table[name] = given.array if hasattr(given, "array") else with_masks(given)
    if table[name].shape != (count,):
        raise ValueError(
            f"the column {name!r} has the shape {table[name].shape}; expected one value for each of {count} {rows}"
        )
