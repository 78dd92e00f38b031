"""The stretches of road within some time of some places."""

import numpy as np
from numpy.typing import NDArray

from waycount._roads.adjacency import NEVER
from waycount._roads.router import RoadRouter
from waycount._roads.ticks import ticks_per_unit
from waycount._routes.router import Sites

Floats = NDArray[np.float64]


def stretches(router: RoadRouter, seeds: Sites, limit: float, outward: bool) -> tuple[Sites, Floats, Floats]:
    """Each one's edge, and the fractions of it at which it begins and ends, in order."""
    turns, stops = router.contents.turns, router.stops
    ticks = limit * ticks_per_unit(turns.decimals)
    times = router.state_times(seeds, outward, limit)
    whole = turns.edge_times
    spent = times[: len(whole)]  # from each edge's end; or outward, up to its beginning
    if outward:
        arcs = turns.backward
        spent = np.where(np.isin(turns.tails, seeds), 0, NEVER)
        entered = turns.edges[arcs.tails]
        np.minimum.at(spent, entered, arcs.costs - whole[entered] + times[arcs.heads])
    edges = np.flatnonzero((spent < min(ticks, NEVER)) & (whole < NEVER))
    starts = np.full(len(edges), float(not outward))
    spare = ticks - spent[edges]
    if stops:
        sides = stops.sides_of(seeds)[1]
        edges, starts = np.append(edges, stops.edges[sides]), np.append(starts, stops.fractions[sides])
        spare = np.append(spare, np.full(len(sides), ticks))
    reached = (starts + spare / whole[edges] * (1 if outward else -1)).clip(0, 1)
    begins, ends = (starts, reached) if outward else (reached, starts)
    order = np.lexsort((begins, edges))
    order = order[begins[order] < ends[order]]
    edges, begins, ends = edges[order], begins[order], ends[order]
    # Those that overlap are joined. Twice the edge keeps the edges apart.
    furthest = np.maximum.accumulate(2 * edges + ends)
    firsts = np.flatnonzero(2 * edges + begins > np.append([-1], furthest[:-1]))
    return edges[firsts], begins[firsts], np.maximum.reduceat(ends, firsts) if len(firsts) else ends
