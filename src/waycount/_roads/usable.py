"""The junctions and roads that a trip can both reach and leave: no one-way stub, and no closed car park."""

import numpy as np
from numpy.typing import NDArray

from waycount._roads.adjacency import Arcs
from waycount._roads.components import strong_components
from waycount._roads.flooding import flooded
from waycount._roads.street_data import Geography, Streets
from waycount._roads.turn_graph import TurnGraph

Mask = NDArray[np.bool_]
LARGE_COMPONENT = 2000  # states


def reverses_of(streets: Streets, geography: Geography) -> NDArray[np.int64]:
    """For each edge, the one that is the same road backwards, or -1."""
    if streets.road_rules is not None:
        return streets.road_rules.reverses
    reverses, tails, heads = np.full(len(streets.tails), -1, np.int64), streets.tails.tolist(), streets.heads.tolist()
    unpaired: dict[tuple[int, int, bytes], list[int]] = {}
    for edge in streets.lengths.argsort(kind="stable").tolist():  # so that parallel edges pair by length
        shape = geography.shape_of(edge) + 0.0  # which turns -0.0 into 0.0
        if others := unpaired.get((heads[edge], tails[edge], shape[::-1].tobytes())):
            other = others.pop()
            reverses[edge], reverses[other] = other, edge
        else:
            unpaired.setdefault((tails[edge], heads[edge], shape.tobytes()), []).append(edge)
    return reverses


def usable(turns: TurnGraph, reverses: NDArray[np.int64], is_open: Mask) -> tuple[NDArray[np.int64], Mask]:
    """The junctions, and whether each edge's road is. A trip may arrive by one edge and leave by its reverse."""
    open_states = is_open[turns.edges]
    forward, backward = (_among(arcs, open_states) for arcs in (turns.forward, turns.backward))
    labels = strong_components(forward, backward, len(turns.edges))
    sizes = np.bincount(labels)[labels]
    is_main = sizes >= max(2, min(sizes.max(initial=0), LARGE_COMPONENT))
    junctions, with_edges = (np.zeros(len(turns.arriving.firsts) - 1, np.bool_) for _ in range(2))
    junctions[turns.heads[turns.edges[is_main]]] = True
    with_edges[turns.tails[is_open]] = with_edges[turns.heads[is_open]] = True

    def either_way(edges: Mask) -> Mask:
        return np.asarray(edges | (edges[reverses] & (reverses >= 0)))

    if 2 * junctions.sum() <= with_edges.sum():  # where no part is the main one, none is preferred
        return np.flatnonzero(with_edges), either_way(is_open)
    reached = np.zeros_like(is_open)
    reached[turns.edges[flooded(forward, is_main)]] = True
    return np.flatnonzero(junctions), either_way(reached) & either_way(flooded(backward, is_main)[: len(is_open)])


def _among(arcs: Arcs, states: Mask) -> Arcs:
    if states.all():
        return arcs
    tails = arcs.tails[: arcs.firsts[len(states)]]
    kept = np.flatnonzero(states[tails] & states[arcs.heads[: len(tails)]])
    return Arcs.of(len(states), tails[kept], arcs.heads[kept], arcs.costs[kept])
