"""What grids and roads have in common: a finished search from some sites, its seeds.

A site is a cell or a junction, and has several nodes. An inward search knows the least cost from each node to a
seed, and an outward one the least from a seed. Either way, routes are followed from a site toward the seeds.
"""

cimport cython
from libc.math cimport INFINITY

from waycount._base.scaled cimport Scaled, log_of, plus
from waycount._base.types cimport i32, i64, intp
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._base.wide cimport bit_length

import numpy as np


cdef class Search:
    """It has `nodes` nodes, which lie on `places` cells or edges. `most_arcs` bounds a node's arcs and a site's nodes.

    For loading, a search may offer a table of `only_heads`, which spares most calls. It has the head of a node's
    only arc, whose place is in `node_places`; or, from `site_base` on, the node by which all of a site's routes
    go, or OUT_OF_REACH if it has none. Any other entry is -1.
    """

    cdef intp toward(self, intp node, Arc* arcs, i32* place) except -1 nogil:
        """List the arcs that routes take, in the order of their moves; a seed has none. The place may be -1."""
        return 0

    cdef intp cheapest_at(self, intp site, Arc* arcs, double* cost) except -1 nogil:
        """List, as heads, the nodes at which a site's cheapest routes have their far end. None over `limit`.

        `cost` may be NULL.
        """
        return 0

    cdef intp site_of(self, intp node) noexcept nogil:
        return -1

    cdef intp settled(self, intp position) noexcept nogil:
        """The nodes reached, each after those that it leads to; -1 is a gap.

        If `reach` isn't 0, they come site by site, and no arc joins two whose numbers differ by more.
        """
        return -1

    def write_costs(self, const i64[::1] sites, double[:] out not None):
        """The least cost at each of the sites, or with None at all of them."""
        cdef bytearray room = room_for_arcs(self)
        cdef Arc* arcs = <Arc*><char*>room
        cdef Watch watch = new_watch()
        cdef bint everywhere = sites is None
        cdef intp index
        cdef double cost = 0
        assert everywhere or sites.shape[0] == out.shape[0]
        with nogil:
            for index in range(out.shape[0]):
                out[index] = cost if self.cheapest_at(index if everywhere else sites[index], arcs, &cost) else INFINITY
                spend(&watch, 8)

    def sites_of(self, nodes):
        return [self.site_of(node) for node in nodes]


@cython.final
cdef class Overlay(Search):
    """Two finished searches from the same seeds as one. The second answers for `sites`, which are sorted."""

    cdef Search under, over
    cdef const i64[::1] sites

    def __cinit__(self, Search under not None, Search over not None, const i64[::1] sites not None):
        assert under.reach == over.reach == 0 and sites.shape[0] > 0
        self.under, self.over, self.sites = under, over, sites
        self.nodes, self.places = under.nodes + over.nodes, under.places
        self.most_arcs = max(under.most_arcs, over.most_arcs)
        self.settled_count = under.settled_count + over.settled_count

    cdef inline intp raised(self, Arc* arcs, intp count) noexcept nogil:
        """The second's nodes come after those of the first."""
        cdef intp index
        for index in range(count):
            arcs[index].head += <i32>self.under.nodes
        return count

    cdef intp toward(self, intp node, Arc* arcs, i32* place) except -1 nogil:
        if node < self.under.nodes:
            return self.under.toward(node, arcs, place)
        return self.raised(arcs, self.over.toward(node - self.under.nodes, arcs, place))

    cdef intp cheapest_at(self, intp site, Arc* arcs, double* cost) except -1 nogil:
        if self.sites[position_of(site, self.sites)] != site:
            return self.under.cheapest_at(site, arcs, cost)
        return self.raised(arcs, self.over.cheapest_at(site, arcs, cost))

    cdef intp site_of(self, intp node) noexcept nogil:
        return self.under.site_of(node) if node < self.under.nodes else self.over.site_of(node - self.under.nodes)

    cdef intp settled(self, intp position) noexcept nogil:
        if position < self.under.settled_count:
            return self.under.settled(position)
        return self.under.nodes + self.over.settled(position - self.under.settled_count)


cdef struct Tally:      # of a node's cheapest routes: their number, and the lowest rank among their seeds
    double value
    i32 exponent, nearest


cdef inline Tally tally_of(const Tally* tallies, const Arc* arcs, intp count, intp mask) noexcept nogil:
    cdef Tally total = tallies[arcs[0].head & mask], term
    cdef Scaled routes = Scaled(total.value, total.exponent)
    cdef intp index
    for index in range(1, count):
        term = tallies[arcs[index].head & mask]
        routes = plus(routes, Scaled(term.value, term.exponent))
        total.nearest = min(total.nearest, term.nearest)
    return Tally(routes.value, <i32>routes.exponent, total.nearest)


cdef inline intp position_of(intp site, const i64[::1] sites) noexcept nogil:
    """Among sorted sites. If it is not there, that of another."""
    cdef intp middle, low = 0, high = sites.shape[0] - 1
    while low < high:
        middle = (low + high) // 2
        if sites[middle] < site:
            low = middle + 1
        else:
            high = middle
    return low


def tally_memory(Search search not None):
    return sizeof(Tally) * (min(2 * search.reach, search.nodes) if search.reach else search.nodes)


def tally_routes(
    Search search not None, const i64[::1] seeds not None, const i64[::1] ranks not None,
    double[::1] log_counts not None, i32[::1] nearest not None,
):
    """For each site with cheapest routes, write the log of their number and the lowest rank among their seeds.

    The seeds are sorted. This sums onward in the search itself, so that a whole field's arcs are never written out.
    Where the search has a `reach`, only a ring of the nodes' tallies is kept.
    """
    cdef intp mask = (<intp>1 << bit_length(search.reach)) - 1 if search.reach else -1
    cdef double[::1] memory = np.empty(2 * min(search.nodes, mask + 1 if search.reach else search.nodes) + 2)
    cdef Tally* tallies = <Tally*>&memory[0]
    cdef bytearray room = room_for_arcs(search)
    cdef Arc* arcs = <Arc*><char*>room
    cdef Watch watch = new_watch()
    cdef intp position, node, count, site, finished = -1
    cdef i32 place
    with nogil:
        for position in range(search.settled_count):
            node = search.settled(position)
            spend(&watch, 16)
            if node < 0:
                continue
            if search.reach and search.site_of(node) != finished:
                if finished >= 0:
                    finish_site(search, finished, tallies, mask, arcs, &log_counts[0], &nearest[0])
                finished = search.site_of(node)
            count = search.toward(node, arcs, &place)
            if count:
                tallies[node & mask] = tally_of(tallies, arcs, count, mask)
            else:
                tallies[node & mask] = Tally(1, 0, <i32>ranks[position_of(search.site_of(node), seeds)])
        for site in range(max(finished, 0), finished + 1 if search.reach else log_counts.shape[0]):
            finish_site(search, site, tallies, mask, arcs, &log_counts[0], &nearest[0])
            spend(&watch, 16)


cdef int finish_site(
    Search search, intp site, const Tally* tallies, intp mask, Arc* arcs, double* log_counts, i32* nearest
) except -1 nogil:
    cdef double cost
    cdef intp count = search.cheapest_at(site, arcs, &cost)
    cdef Tally total
    if count:
        total = tally_of(tallies, arcs, count, mask)
        log_counts[site], nearest[site] = log_of(Scaled(total.value, total.exponent)), total.nearest
    return 0
