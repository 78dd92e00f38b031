"""Reading a NetworkX graph, such as OSMnx makes. NetworkX itself is never imported."""

import math
import numbers
from typing import Any

import numpy as np

from waycount._base.errors import shown
from waycount._roads.osm.tags import FERRY_ROUTES, level_of
from waycount._roads.street_data import UNSNAPPABLE, Geography, Streets, Texts, checked_streets, junction_ids


def read_graph(
    graph: Any, length: str, time: str, banned: Any, turn_times: Any, u_turns: bool, no_through: Any
) -> tuple[Streets, Geography | None]:
    if not all(hasattr(graph, name) for name in ("is_directed", "edges", "nodes")):
        raise TypeError(f"graph must be a NetworkX DiGraph or MultiDiGraph, not {shown(graph)}")
    if not graph.is_directed():
        raise ValueError("graph is undirected; expected a directed graph, as graph.to_directed() gives")
    for node in graph.nodes:
        if not isinstance(node, numbers.Integral):
            raise TypeError(
                f"graph has the node {shown(node)}; expected integers, as convert_node_labels_to_integers gives"
            )
    edges = list(graph.edges(data=True))
    for index, (tail, head, data) in enumerate(edges):
        for attribute in (length, time):
            if attribute not in data:
                remedy = ""
                if attribute == "travel_time":
                    remedy = ", or add it with ox.add_edge_travel_times(ox.add_edge_speeds(graph))"
                raise ValueError(
                    f"edge {index} of graph, from {tail} to {head}, has no attribute {shown(attribute)};"
                    f" it has {shown(list(data))}. Name the right ones with length= and time={remedy}"
                )
    tails, heads = ([edge[end] for edge in edges] for end in (0, 1))
    lengths, times = ([data[attribute] for _, _, data in edges] for attribute in (length, time))
    junctions = np.sort(junction_ids(list(graph.nodes), "graph.nodes"))
    streets = checked_streets(tails, heads, lengths, times, banned, turn_times, u_turns, no_through, junctions)
    return streets, _geography(graph, edges, streets.junctions.tolist())


def _geography(graph: Any, edges: list[Any], junctions: list[int]) -> Geography | None:
    """OSMnx puts longitude and latitude in `x` and `y`, unless the graph is projected."""
    crs = graph.graph.get("crs", "epsg:4326")
    in_degrees = getattr(crs, "is_geographic", any(name in str(crs).lower() for name in ("4326", "crs84", "=longlat")))
    for keys in [("y", "x")] * in_degrees + [("lat", "lon")]:
        try:
            points = np.array([[graph.nodes[node][key] for key in keys] for node in junctions], float).reshape(-1, 2)
        except (KeyError, TypeError, ValueError):
            continue
        if junctions and (abs(points) <= (90, 180)).all():
            break
    else:
        return None
    point_of = dict(zip(junctions, points.tolist()))
    shapes = []
    for tail, head, data in edges:
        shape = [(y, x) for x, y, *_ in getattr(data.get("geometry"), "coords", ())] if in_degrees else []
        usable = len(shape) > 1 and all(abs(lat) <= 90 and abs(lon) <= 180 for lat, lon in shape)
        # reverse() and to_directed() copy a shape as it is, whichever way the edge then runs.
        if usable and _mismatch(shape[::-1], point_of[tail], point_of[head]) < _mismatch(
            shape, point_of[tail], point_of[head]
        ):
            shape.reverse()
        shapes.append(shape if usable else [point_of[tail], point_of[head]])
    shape_points = np.array([point for shape in shapes for point in shape], float).reshape(-1, 2)
    highways = Texts.of(_highway(data) for _, _, data in edges)
    names = Texts.of(min(_listed(data.get("name")), default="") for _, _, data in edges)
    levels = np.array([_level(data) for _, _, data in edges], np.uint8)
    return Geography(
        points,
        np.cumsum([0, *map(len, shapes)], dtype=np.int64),
        shape_points,
        highways=highways if any(highways.texts) else None,
        names=names if any(names.texts) else None,
        levels=levels.repeat(list(map(len, shapes))) if levels.any() else None,
    )


def _listed(value: Any) -> list[str]:
    """OSMnx lists the values of merged ways, in no fixed order. A table leaves NaN where there is none."""
    values = value if isinstance(value, list | tuple | set | np.ndarray) else [value]
    return [str(each) for each in values if isinstance(each, str | numbers.Integral) and each != ""]


def _highway(data: dict[str, Any]) -> str:
    classes = _listed(data.get("highway")) + ["ferry" for route in _listed(data.get("route")) if route in FERRY_ROUTES]
    return min([each for each in classes if each in UNSNAPPABLE] or classes, default="")


def _level(data: dict[str, Any]) -> int:
    """A merged edge doesn't say which part of it has the tag, so all of it counts."""
    return level_of({key: ";".join(_listed(data[key])) for key in ("tunnel", "bridge") if key in data})


def _mismatch(shape: list[tuple[float, float]], tail: list[float], head: list[float]) -> float:
    return math.dist(shape[0], tail) + math.dist(shape[-1], head)
