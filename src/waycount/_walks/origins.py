"""The nodes at which a query's walks begin."""

import numpy as np
from numpy.typing import NDArray

from waycount._base.ranges import ranges
from waycount._routes.router import Groups, Sites
from waycount._sparse import wide
from waycount._sparse.factor import Floats, Nodes
from waycount._walks.graph import WalkGraph


class Origins:
    """Places whose walks are pooled over their sites; on roads, over those on a shape's boundary."""

    def __init__(self, graph: WalkGraph, places: Groups) -> None:
        self.count = places.places
        owners = np.arange(self.count).repeat(np.diff(places.edges()))
        nodes = graph.arcs.starts[places.sites]
        is_open = nodes >= 0
        leaves = is_open if places.rims is None else is_open & places.rims
        self.sites, self.owners = places.sites[leaves], owners[leaves]
        self.nodes: Nodes = nodes[leaves].astype(np.int64)
        self._firsts = np.flatnonzero(np.diff(self.owners, prepend=-1))
        order = places.sites[is_open].argsort()
        self._all_sites, self._all_owners = places.sites[is_open][order], owners[is_open][order]

    def pooled(self, rows: Floats) -> Floats:
        """A row for each place, from one for each of `nodes`."""
        if len(self._firsts) < len(self.nodes):
            rows = wide.sums(rows, self._firsts)
        if len(self._firsts) == self.count:
            return rows
        every = wide.rows_of(np.zeros((self.count, rows.shape[2])), rows.shape[1])
        every[self.owners[self._firsts]] = rows
        return every

    def overlap(self, sites: Sites) -> tuple[NDArray[np.int64], Sites]:
        """Each open site that an origin has among these distinct ones: that origin, and the site."""
        firsts = self._all_sites.searchsorted(sites)
        sizes = self._all_sites.searchsorted(sites, "right") - firsts
        found = ranges(firsts, sizes)
        return self._all_owners[found], self._all_sites[found]
