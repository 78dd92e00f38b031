from waycount._base.types cimport i32, i64, u32

cdef extern from *:
    """
    #define NEVER ((int64_t)1 << 62)
    #define NEVER_IN_A_LANE 0x7fffffffu
    """
    const i64 NEVER     # no sum of costs reaches it, and adding a cost to it can't wrap
    const u32 NEVER_IN_A_LANE

cdef struct Arcs:       # node n has the arcs [firsts[n], firsts[n + 1])
    const i64* firsts
    const i32* heads
    const i64* costs


cdef Arcs view_arcs(arcs) except *
