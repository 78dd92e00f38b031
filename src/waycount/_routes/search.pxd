from waycount._base.types cimport i32, intp

cdef enum:
    OUT_OF_REACH = -2   # in `only_heads`

cdef struct Arc:
    i32 head            # a node nearer to the seeds
    i32 move            # its identity: a move of the rules, or a road's edge
    double excess       # what taking it adds to the least cost


cdef class Search:
    cdef readonly intp nodes, places
    cdef intp most_arcs, settled_count, reach
    cdef double limit
    cdef const i32* only_heads
    cdef const i32* node_places
    cdef intp site_base

    cdef intp toward(self, intp node, Arc* arcs, i32* place) except -1 nogil
    cdef intp cheapest_at(self, intp site, Arc* arcs, double* cost) except -1 nogil
    cdef intp site_of(self, intp node) noexcept nogil
    cdef intp settled(self, intp position) noexcept nogil


cdef inline object room_for_arcs(Search search):
    return bytearray((search.most_arcs + 1) * sizeof(Arc))
