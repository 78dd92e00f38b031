"""What grids and roads have in common: a finished search from some sites, its seeds.

A site is a cell or a junction, and has several nodes. An inward search knows the least cost from each node to a
seed, and an outward one the least from a seed. Either way, routes are followed from a site toward the seeds.
"""

from libc.math cimport INFINITY

from waycount._base.types cimport i32, i64, intp
from waycount._base.watch cimport Watch, new_watch, spend


cdef class Search:
    """It has `nodes` nodes, which lie on `places` cells or edges. `most_arcs` bounds a node's arcs and a site's nodes.

    For loading, a search may offer a table of `only_heads`, which spares most calls. It has the head of a node's
    only arc, whose place is in `node_places`; or, from `site_base` on, the node by which all of a site's routes
    go. Any other entry is negative.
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
