"""The interface between the sets of routes and whatever found them."""

cimport cython
from libc.stdlib cimport free

from waycount._base.growing cimport append
from waycount._base.types cimport i64, intp


cdef class Graph:
    """An acyclic graph of `size` nodes, whose routes run from node 0 to any end node.

    Successors come in the order of their moves, and have a higher number, by `reach` at most.
    An end has none. `expand` may put them in `scratch`, which has room for `scratch_size`.
    """

    cdef void expand(self, intp number, Node* node, i64* scratch) noexcept nogil:
        node.place, node.is_end, node.count = -1, False, 0


@cython.final
cdef class ListedGraph(Graph):
    """A graph that a search wrote out. Every node lies on a route, so those without successors are the ends."""

    def __dealloc__(self):
        free(self.places.items)
        free(self.ends.items)
        free(self.successors.items)
        free(self.arc_costs.items)

    cdef int close_node(self, intp place) except -1 nogil:
        """Add a node, whose successors are those appended since the last."""
        cdef intp arc
        for arc in range(self.ends.items[self.size - 1] if self.size else 0, self.successors.size):
            self.reach = max(self.reach, self.successors.items[arc] - self.size)
        append(&self.places, place)
        append(&self.ends, self.successors.size)
        self.size += 1
        return 0

    cdef void expand(self, intp number, Node* node, i64* scratch) noexcept nogil:
        cdef intp first = self.ends.items[number - 1] if number else 0
        node.place, node.count = self.places.items[number], self.ends.items[number] - first
        node.is_end, node.successors = node.count == 0, self.successors.items + first
