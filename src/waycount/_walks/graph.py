"""A map's arcs and the pattern of their elimination. No weight changes them, so they last as long as the map."""

import math
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.cached import cached
from waycount._base.ranges import ranges
from waycount._grids.bands import band_edges
from waycount._routes.router import Router, Sites
from waycount._sparse.factor import Floats, Nodes
from waycount._sparse.pattern import Pattern
from waycount._walks.wires import has_only_links

NODES_AT_ONCE = 1 << 13  # so that a block's arcs stay in the cache

_known: "weakref.WeakKeyDictionary[Router[Any], WalkGraph]" = weakref.WeakKeyDictionary()


class WalkGraph:
    def __init__(self, router: Router[Any]) -> None:
        self.arcs = router.arcs()
        self.pattern = Pattern(self.arcs.firsts, self.arcs.heads, router.node_order(self.arcs))
        self.memory = self.pattern.memory + self.arcs.heads.nbytes + self.arcs.costs.nbytes + 24 * self.pattern.nodes

    @cached
    def _by_site(self) -> tuple[NDArray[np.int32], Nodes | None]:
        """The sites of the inner nodes in rising order, and those nodes if that isn't their own order."""
        sites = self.arcs.sites[: self.arcs.inner]
        if (sites[:-1] <= sites[1:]).all():
            return sites, None
        order = sites.argsort()
        return sites[order], order

    @cached
    def cheapest(self) -> float:
        return float(self.arcs.costs.min(initial=math.inf))

    @cached
    def is_two_way(self) -> bool:
        return self.pattern.inner == self.pattern.nodes and has_only_links(self.arcs)

    def nodes_at(self, sites: Sites) -> Nodes:
        """Those at which a walk arrives at any of these sites, which are distinct."""
        listed, order = self._by_site
        wanted = sites.astype(np.int32)
        firsts = listed.searchsorted(wanted)
        sizes = listed.searchsorted(wanted, "right") - firsts
        found = ranges(firsts, sizes)
        return found if order is None else order[found]

    def arcs_of(self, nodes: Nodes) -> Nodes:
        firsts = self.arcs.firsts
        return ranges(firsts[nodes], firsts[nodes + 1] - firsts[nodes])

    def blocks(self) -> Iterator[tuple[slice, slice]]:
        """Runs of nodes, each with its arcs."""
        for first, end in band_edges(self.pattern.nodes, NODES_AT_ONCE):
            yield slice(first, end), slice(self.arcs.firsts[first], self.arcs.firsts[end])

    def at_nodes(self, values: Floats) -> Floats:
        """Each node's part of the value of its place."""
        places = self.arcs.places
        return np.where(places < 0, 0, values[places] * self._parts if len(values) else 0)

    def at_places(self, visits: Floats, place_count: int) -> Floats:
        loads = np.bincount(self.arcs.places + 1, visits * self._parts, place_count + 1)[1:]
        return loads.astype(np.float64, copy=False)

    @property
    def _parts(self) -> Floats | float:
        spans = self.arcs.spans
        return 1 if spans is None else spans[:, 1] - spans[:, 0]


def graph_of(router: Router[Any]) -> WalkGraph:
    graph = _known.get(router)
    if graph is None:
        graph = _known[router] = WalkGraph(router)
    return graph
