# The stops of a query (see stops.py), and which of them are a search's seeds.

from waycount._base.types cimport i32, i64, intp, u32
from waycount._roads.arc_kernels cimport Arcs

cdef enum:
    LEAVING, REACHING, SKIPPING     # the kinds of piece

cdef struct Mark:       # of an edge or a side; it holds for the search whose number is in `stamp`
    u32 stamp
    i32 side            # a seed's side on that edge, or the next on the same edge; else -1

cdef struct StopTable:
    intp sides
    const i64* firsts   # of each stop's sides
    const i64* owners   # each side's stop
    const i64* edges
    const i64* before
    const i64* after
    const double* fractions
    Arcs entering
    Mark* on_edge
    Mark* of_side
    u32 stamp
    bint has_seeds


cdef inline void mark_seed(StopTable* stops, intp side) noexcept nogil:
    cdef Mark* first = stops.on_edge + stops.edges[side]
    if stops.of_side[side].stamp != stops.stamp:
        stops.of_side[side], stops.has_seeds = Mark(stops.stamp, -1), True
        if stops.edges[side] >= 0:
            stops.of_side[side].side = first.side if first.stamp == stops.stamp else -1
            first[0] = Mark(stops.stamp, <i32>side)


cdef inline intp next_seed(const StopTable* stops, intp edge, double fraction, int direction) noexcept nogil:
    """The side of the first seed on the edge from that fraction on: ahead with 1, behind with -1. Or -1."""
    if not stops.has_seeds or stops.on_edge[edge].stamp != stops.stamp:
        return -1
    cdef intp best = -1, side = stops.on_edge[edge].side
    cdef double gap, least = 9
    while side >= 0:
        gap = (stops.fractions[side] - fraction) * direction
        if 0 < gap < least:
            best, least = side, gap
        side = stops.of_side[side].side
    return best


cdef inline i64 time_between(const StopTable* stops, intp first, intp second) noexcept nogil:
    return max(1, stops.before[second] - stops.before[first])
