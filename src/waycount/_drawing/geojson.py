"""Results on roads as GeoJSON features, whose points are (longitude, latitude)."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from waycount._roads.network import RoadNetwork, contents_of
from waycount._roads.routes import RoadRoutes, road_source_of
from waycount._roads.street_data import Geography, Streets, require_geography

Feature = dict[str, Any]


def _line(points: Any, properties: dict[str, Any]) -> Feature:
    """JSON has no infinity, so that becomes null."""
    return {
        "type": "Feature",
        "geometry": {"type": "LineString", "coordinates": points[:, ::-1].tolist()},
        "properties": {name: None if value == math.inf else value for name, value in properties.items()},
    }


def _edge(streets: Streets, geography: Geography | None, edge: int, **values: Any) -> Feature:
    ends = {"from": int(streets.tails[edge]), "to": int(streets.heads[edge])}
    amounts = {"length": float(streets.lengths[edge]), "time": float(streets.times[edge])}
    return _line(require_geography(geography, "GeoJSON").shape_of(edge), {"edge": edge, **values, **ends, **amounts})


def route_features(routes: RoadRoutes) -> Iterator[Feature]:
    """A line for each edge that some route takes."""
    source, shares = road_source_of(routes), routes.share()
    central = set(routes.central().edges.tolist()) if routes else set()
    for edge in np.flatnonzero(shares).tolist():
        yield _edge(source.streets, source.geography, edge, share=float(shares[edge]), central=edge in central)


def load_features(network: RoadNetwork, load: Any) -> Iterator[Feature]:
    """A line for each edge that carries a load."""
    contents = contents_of(network)
    for edge in np.flatnonzero(load).tolist():
        yield _edge(contents.streets, contents.geography, edge, load=float(load[edge]))


def pair_features(network: RoadNetwork, origins: Any, destinations: Any, times: Any) -> Iterator[Feature]:
    """A straight line for each entry of a matrix."""
    points = require_geography(contents_of(network).geography, "GeoJSON").junction_points
    starts, goals = (network.junctions.searchsorted(ids) for ids in (origins, destinations))
    for (row, column), time in np.ndenumerate(times):
        pair = {"row": row, "column": column, "from": int(origins[row]), "to": int(destinations[column])}
        yield _line(points[[starts[row], goals[column]]], {**pair, "time": float(time)})


def junction_features(network: RoadNetwork, times: Any) -> Iterator[Feature]:
    """A point for each junction that has a finite time."""
    points = require_geography(contents_of(network).geography, "GeoJSON").junction_points
    for index in np.flatnonzero(np.isfinite(times)).tolist():
        yield {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": points[index, ::-1].tolist()},
            "properties": {"junction": int(network.junctions[index]), "time": float(times[index])},
        }
