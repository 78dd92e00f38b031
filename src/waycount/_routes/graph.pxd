from waycount._base.growing cimport List
from waycount._base.types cimport i64, intp

cdef struct Node:
    intp place          # the cell or road edge that it lies on; -1 for none
    bint is_end
    intp count          # of successors
    const i64* successors


cdef class Graph:
    cdef readonly intp size, reach
    cdef intp scratch_size

    cdef void expand(self, intp number, Node* node, i64* scratch) noexcept nogil


cdef class ListedGraph(Graph):
    cdef List places, ends, successors, arc_costs

    cdef int close_node(self, intp place) except -1 nogil
    cdef void expand(self, intp number, Node* node, i64* scratch) noexcept nogil


cdef inline object new_scratch(Graph graph):
    return memoryview(bytearray(8 * graph.scratch_size + 8)).cast("q")


cdef inline intp ring_size(Graph graph) noexcept nogil:
    """A power of two with room for a node and all that it can reach."""
    cdef intp size = 1
    while size <= graph.reach:
        size *= 2
    return size
