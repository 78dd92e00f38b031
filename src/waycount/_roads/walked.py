"""A path along a network's listed arcs, as the route that users see."""

import numpy as np
from numpy.typing import NDArray

from waycount._roads.contents import Contents
from waycount._roads.routes import RoadRoute, points_of
from waycount._roads.stops.stops import Stops
from waycount._roads.ticks import ticks_per_unit
from waycount._routes.arc_list import ArcList


def walked_route(
    contents: Contents, stops: Stops | None, arcs: ArcList, start: int, taken: NDArray[np.int64]
) -> RoadRoute:
    streets, nodes = contents.streets, arcs.heads[taken]
    begins, ends = np.zeros(len(nodes)), np.ones(len(nodes))
    if arcs.spans is not None:  # the parts of a cut edge become one again
        is_first = arcs.spans[nodes, 0] == 0
        is_first[:1] = True
        ends = arcs.spans[nodes[np.roll(is_first, -1)], 1]
        nodes = nodes[is_first]
        begins = arcs.spans[nodes, 0]
    edges = arcs.places[nodes].astype(np.int64)
    origin = arcs.sites[start : start + 1].astype(np.int64)
    passed = np.append(streets.junctions[origin[origin < len(streets.junctions)]], streets.heads[edges[ends == 1]])
    per_unit = ticks_per_unit(contents.turns.decimals)
    time = float(np.rint(arcs.costs[taken] * per_unit).sum() / per_unit)
    route = RoadRoute(passed, edges, float(streets.lengths[edges] @ (ends - begins)), time)
    route._map = streets, contents.geography
    if stops:
        route._spans = list(zip(begins.tolist(), ends.tolist()))
        if contents.geography and not len(edges):
            vars(route)["coordinates"] = points_of(origin, contents.geography, stops)
    return route
