"""The junctions and roads that a trip can both reach and leave: no one-way stub, and no closed car park."""

import numpy as np
from numpy.typing import NDArray

from waycount._roads.adjacency import Arcs
from waycount._roads.arc_kernels import flooded, strong_components
from waycount._roads.contents import Contents
from waycount._roads.destination_roads import cores_of
from waycount._roads.snapping.lines import Lines
from waycount._roads.turn_graph import TurnGraph, without_phases

Mask = NDArray[np.bool_]
LARGE_COMPONENT = 2000  # states


class Connections:
    """Main parts are found with destination-only roads taken for ordinary. The ways to and from them obey the rule."""

    def __init__(self, contents: Contents, lines: Lines) -> None:
        self._ruled = contents.turns
        self._free = without_phases(contents.streets, contents.turns)
        self._rules, self._lines = contents.streets.road_rules, lines

    def usable(self, is_open: Mask) -> tuple[NDArray[np.int64], Mask]:
        """The junctions, and whether each edge's line is. A trip may arrive by one edge and leave by another."""
        turns = self._free
        forward, backward = _open_arcs(turns, is_open)
        labels = strong_components(forward, backward, len(turns.edges))
        sizes = np.bincount(labels)[labels]
        is_main = sizes >= max(2, min(sizes.max(initial=0), LARGE_COMPONENT))
        junctions, with_edges = (np.zeros(len(turns.arriving.firsts) - 1, np.bool_) for _ in range(2))
        junctions[turns.heads[turns.edges[is_main]]] = True
        with_edges[turns.tails[is_open]] = with_edges[turns.heads[is_open]] = True
        if 2 * junctions.sum() <= with_edges.sum():  # where no part is the main one, none is preferred
            return np.flatnonzero(with_edges), self._lines.any_on_line(is_open)
        sources = goals = is_main
        if self._rules is not None and self._ruled is not turns:
            # A trip that only gets as far as a main part's destination-only roads may be stuck on them.
            cores = _cores_of_parts(backward, labels, self._rules.destination_only[turns.edges]) & is_main
            sources = np.pad(cores, (0, len(self._ruled.edges) - len(cores)))
            goals = _edges_of(turns, cores)[self._ruled.edges]
            turns = self._ruled
            forward, backward = _open_arcs(turns, is_open)
        reached = _edges_of(turns, flooded(forward, sources))
        left = flooded(backward, goals)[: len(is_open)]
        return np.flatnonzero(junctions), self._lines.any_on_line(reached) & self._lines.any_on_line(left)


def _cores_of_parts(backward: Arcs, labels: NDArray[np.int64], restricted: Mask) -> Mask:
    sources = backward.heads.astype(np.int64)
    targets = backward.tails
    inside = labels[sources] == labels[targets]
    return cores_of(sources[inside], targets[inside], restricted, labels)


def _edges_of(turns: TurnGraph, states: Mask) -> Mask:
    edges = np.zeros(len(turns.tails), np.bool_)
    edges[turns.edges[states]] = True
    return edges


def _open_arcs(turns: TurnGraph, is_open: Mask) -> tuple[Arcs, Arcs]:
    states = is_open[turns.edges]
    return _among(turns.forward, states), _among(turns.backward, states)


def _among(arcs: Arcs, states: Mask) -> Arcs:
    if states.all():
        return arcs
    tails = arcs.tails[: arcs.firsts[len(states)]]
    kept = np.flatnonzero(states[tails] & states[arcs.heads[: len(tails)]])
    return Arcs.of(len(states), tails[kept], arcs.heads[kept], arcs.costs[kept])
