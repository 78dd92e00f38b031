# Which cells: a group's fronts, cut to the band and to what lies between the ends.
#
# A front's rows are the hull of its lanes'. From front to front, neither edge of the hull falls, nor rises by more than
# one row in `skew` fronts; so a term never reads further outside its source than the padding goes.

from waycount._base.types cimport i32, intp
from waycount._base.watch cimport spend
from waycount._weighing.sweep.basics cimport MOST_LANES, Range, Span, holds, rounded_up
from waycount._weighing.sweep.cells cimport Box, Group, Lane, columns_of
from waycount._weighing.sweep.plan cimport Node

cdef struct Extent:
    intp first_front, last_front
    Range seed_fronts, result_fronts
    bint seeds_everywhere
    intp widest, elements       # of one front, and of all


cdef inline intp nodes_on(const Group* group, const Extent* extent, intp front) noexcept nogil:
    return group.plan.node_count - (group.plan.result_is_rare != 0 and not holds(extent.result_fronts, front))


cdef inline bint has_fractions(const Extent* extent, const Node* node, intp front) noexcept nogil:
    return node.end_term - node.first_term > 1 or (node.is_seed != 0 and holds(extent.seed_fronts, front))


cdef inline Range with_fronts_of(Range fronts, const Box* box, intp skew) noexcept nogil:
    return Range(min(fronts.first, skew * box.top + box.left), max(fronts.end, skew * box.bottom + box.right + 1))


cdef inline void find_fronts(const Group* group, Extent* extent) noexcept nogil:
    """From the first with a seed to the last with a result."""
    cdef const Lane* lane
    cdef intp index
    extent.seed_fronts = extent.result_fronts = Range(<intp>1 << 60, 0)
    for index in range(group.grid_count):
        lane = &group.members[index]
        if lane.rows:
            extent.seed_fronts = with_fronts_of(extent.seed_fronts, &lane.seeds, group.skew)
            extent.result_fronts = with_fronts_of(extent.result_fronts, &lane.results, group.skew)
    extent.first_front = extent.seed_fronts.first
    extent.last_front = extent.result_fronts.end - 1


cdef inline double outline_size(const Group* group, const Extent* extent) noexcept nogil:
    return (<double>group.rows * group.lanes + MOST_LANES + group.plan.depth + extent.last_front + 1) * sizeof(Span)


cdef inline int outline_group(Group* group, Extent* extent, char* memory) except -1 nogil:
    """Fill in the spans and the hull. The hull begins `depth` fronts before front 0."""
    cdef intp row, index, front, edge, size, inside = 0, in_hull = 0, skew = group.skew, end = extent.last_front + 1
    cdef Span* spans = <Span*>memory
    # A vector may reach past the spans.
    cdef Span* hull = spans + group.rows * group.lanes + MOST_LANES + group.plan.depth
    cdef Span* span
    cdef Range columns
    group.spans = spans
    group.hull = hull
    front = -group.plan.depth
    edge = 0
    for row in range(group.rows):
        for index in range(group.lanes):
            span = &spans[row * group.lanes + index]
            columns = Range(0, 0)
            if index < group.grid_count and row < group.members[index].rows:
                columns = columns_of(group, &group.members[index], row)
                columns.first = max(columns.first, 0)
                columns.end = min(columns.end, group.members[index].columns, end - skew * row)
            span[0] = Span(0, 0)
            if columns.first < columns.end:
                span[0] = Span(<i32>(skew * row + columns.first), <i32>(skew * row + columns.end))
                edge = max(edge, columns.end)
                inside = inside + columns.end - columns.first
        while front < min(skew * row + edge, end):
            hull[front].first = <i32>row
            front = front + 1
        spend(group.watch, 16)
    for front in range(front, end):
        hull[front].first = <i32>group.rows
    front, edge = end - 1, end
    for row in range(group.rows - 1, -1, -1):
        for index in range(group.grid_count):
            span = &spans[row * group.lanes + index]
            edge = min(edge, span.first - skew * row) if span.end else edge
        while front >= skew * row + edge:
            hull[front].end = <i32>row + 1
            front = front - 1
    for front in range(-group.plan.depth, front + 1):
        hull[front].end = 0
    extent.widest = extent.elements = 0
    for front in range(-group.plan.depth, end):
        hull[front].end = max(hull[front].end, hull[front].first)
        size = (hull[front].end - hull[front].first) * group.lanes
        extent.widest = max(extent.widest, size)
        extent.elements = extent.elements + rounded_up(size)
        in_hull = in_hull + size
    group.ragged = inside < in_hull
    return 0
