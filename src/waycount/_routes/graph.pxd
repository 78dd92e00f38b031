from waycount._base.types cimport i32, i64, intp

cdef struct Node:
    intp place          # the cell or road edge that it lies on; -1 for none
    bint is_end
    intp count          # of arcs, which the three arrays describe
    const i64* successors
    const i32* moves
    const double* excesses      # NULL if all are 0


cdef class Graph:
    cdef readonly intp size, reach
    cdef intp most_arcs

    cdef void expand(self, intp number, Node* node, i64* scratch) noexcept nogil
    cdef intp place_of(self, intp number) noexcept nogil


cdef inline object new_scratch(Graph graph):
    return memoryview(bytearray(24 * graph.most_arcs + 16)).cast("q")


cdef inline intp ring_size(Graph graph) noexcept nogil:
    """A power of two with room for a node and all that it can reach."""
    cdef intp size = 1
    while size <= graph.reach:
        size *= 2
    return size
