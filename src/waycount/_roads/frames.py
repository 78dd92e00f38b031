"""A network's edges as a GeoDataFrame."""

import itertools
from typing import Any

import numpy as np

from waycount._base.extras import import_extra
from waycount._base.labels import require_edge_order
from waycount._base.masks import with_masks
from waycount._roads.street_data import Geography, Streets, require_geography


def edge_frame(streets: Streets, geography: Geography | None, columns: dict[str, Any]) -> Any:
    geopandas, shapely = (import_extra(name, "geo", "to_geodataframe()") for name in ("geopandas", "shapely"))
    geography, edges = require_geography(geography, "to_geodataframe()"), len(streets.tails)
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
    for name, given in columns.items():
        if name in table or name == "geometry":
            raise ValueError(f"the column {name!r} is there already; expected another name")
        require_edge_order(given, f"the column {name!r}")
        # By position: a Series would be aligned by its index.
        table[name] = given.array if hasattr(given, "array") else with_masks(given)
        if table[name].shape != (edges,):
            raise ValueError(
                f"the column {name!r} has the shape {table[name].shape}; expected one value for each of {edges} edges"
            )
    owners = np.repeat(np.arange(edges), np.diff(geography.shape_firsts))
    shapes = shapely.linestrings(geography.shape_points[:, ::-1], indices=owners) if edges else []
    return geopandas.GeoDataFrame(table, geometry=shapes, crs="EPSG:4326")
