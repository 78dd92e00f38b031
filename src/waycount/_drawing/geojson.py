"""Results on roads as GeoJSON features, whose points are (longitude, latitude)."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from waycount._drawing.highlight import fastest_of
from waycount._places.geometries import load_shapely, reprojected
from waycount._places.lists import PlaceList
from waycount._roads.network import RoadNetwork, contents_of
from waycount._roads.routes import RoadRoute, RoadRoutes, road_store_of
from waycount._roads.shapes import part_of
from waycount._roads.snapping.spots import Spots, nearer_ends
from waycount._roads.street_data import Geography, Streets, require_geography

Feature = dict[str, Any]
Spans = dict[int, list[tuple[float, float]]]  # for each edge, the fractions of it between which a route runs


def _line(points: Any, properties: dict[str, Any]) -> Feature:
    """JSON has no infinity, so that becomes null."""
    return {
        "type": "Feature",
        "geometry": {"type": "LineString", "coordinates": points[:, ::-1].tolist()},
        "properties": {name: None if value == math.inf else value for name, value in properties.items()},
    }


def _edge(
    streets: Streets, geography: Geography | None, edge: int, begin: float = 0, end: float = 1, **values: Any
) -> Feature:
    """Between two fractions of it."""
    ends = {"from": int(streets.tails[edge]), "to": int(streets.heads[edge])}
    part = end - begin
    amounts = {"length": float(streets.lengths[edge] * part), "time": float(streets.times[edge] * part)}
    shape = part_of(require_geography(geography, "GeoJSON").shape_of(edge), begin, end)
    return _line(shape, {"edge": edge, **values, **ends, **amounts})


def _spans_by_edge(route: RoadRoute) -> Spans:
    spans: Spans = {}
    for edge, span in zip(route.edges.tolist(), route._spans or [(0.0, 1.0)] * len(route.edges)):
        spans.setdefault(edge, []).append(span)
    return spans


def route_features(routes: RoadRoutes) -> Iterator[Feature]:
    """A line for each edge that some route takes, which is cut at a spot."""
    if not routes:
        return
    store = road_store_of(routes)
    marked = {"central": _spans_by_edge(routes.central()), "fastest": _spans_by_edge(fastest_of(routes))}
    for edge, begin, end, share in store.used_stretches():
        marks = {
            name: any(first <= begin and end <= last for first, last in spans.get(edge, ()))
            for name, spans in marked.items()
        }
        yield _edge(store.streets, store.geography, edge, begin, end, share=share, **marks)


def load_features(network: RoadNetwork, load: Any) -> Iterator[Feature]:
    """A line for each edge that carries a load."""
    contents = contents_of(network)
    for edge in np.flatnonzero(load).tolist():
        yield _edge(contents.streets, contents.geography, edge, load=float(load[edge]))


def _located(network: RoadNetwork, places: Any) -> list[tuple[int, Any]]:
    """An id and a point for each of a list of junctions, `Spots` and lists of shapes.

    A spot has the nearer end of its edge. A shape has a point of its own, and the junction nearest to that.
    """
    contents = contents_of(network)
    points = require_geography(contents.geography, "GeoJSON").junction_points
    found: list[tuple[int, Any]] = []
    for place in places:
        if isinstance(place, Spots):
            found += zip(nearer_ends(place, contents.streets).tolist(), np.stack([place.lat, place.lon], 1))
        elif isinstance(place, PlaceList):
            shapely = load_shapely()
            inner = shapely.point_on_surface(reprojected(place, "EPSG:4326", 360, ValueError))
            lon, lat = shapely.get_coordinates(inner).T
            lon = np.where(abs(lon) > 180, (lon + 180) % 360 - 180, lon)
            found += zip(np.ravel(network.nearest(lat=lat, lon=lon, within=math.inf)).tolist(), np.stack([lat, lon], 1))
        else:
            found.append((int(place), points[network.junctions.searchsorted(place)]))
    return found


def pair_columns(
    network: RoadNetwork, origins: Any, destinations: Any, rows: Any, columns: Any, times: Any
) -> dict[str, Any]:
    """The properties of some entries of a matrix."""
    starts, goals = (
        np.array([name for name, _ in _located(network, end)], np.int64) for end in (origins, destinations)
    )
    return {"row": rows, "column": columns, "from": starts[rows], "to": goals[columns], "time": times}


def pair_features(
    network: RoadNetwork, origins: Any, destinations: Any, rows: Any, columns: Any, times: Any, more: dict[str, Any]
) -> Iterator[Feature]:
    """A straight line for each of those entries, with `more` properties first."""
    starts, goals = _located(network, origins), _located(network, destinations)
    table = more | pair_columns(network, origins, destinations, rows, columns, times)
    for index, (row, column) in enumerate(zip(rows, columns)):
        properties = {name: values.item(index) for name, values in table.items()}
        yield _line(np.array([starts[row][1], goals[column][1]]), properties)


def junction_features(network: RoadNetwork, times: Any) -> Iterator[Feature]:
    """A point for each junction that has a finite time."""
    points = require_geography(contents_of(network).geography, "GeoJSON").junction_points
    for index in np.flatnonzero(np.isfinite(times)).tolist():
        yield {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": points[index, ::-1].tolist()},
            "properties": {"junction": int(network.junctions[index]), "time": float(times[index])},
        }
