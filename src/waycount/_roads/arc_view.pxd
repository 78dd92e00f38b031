from waycount._base.types cimport i32, i64

cdef extern from *:
    """
    #define NEVER ((int64_t)1 << 62)
    """
    const i64 NEVER     # no sum of costs reaches it, and adding a cost to it can't wrap

cdef struct Arcs:       # node n has the arcs [firsts[n], firsts[n + 1])
    const i64* firsts
    const i32* heads
    const i64* costs


cdef Arcs view_arcs(arcs) except *
