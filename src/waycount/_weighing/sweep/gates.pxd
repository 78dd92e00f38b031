# Which cells: a band across the strips of one grid.
#
# A route can leave the band only by a cell that borders on it. So only the few columns in which some strip has such a
# cell are gated, and all the others are crossed as if there were no band.

from waycount._base.carver cimport Carver, carve
from waycount._base.types cimport i32, intp
from waycount._base.watch cimport spend
from waycount._weighing.sweep.basics cimport LAG, ROW_LANES, Range, Span
from waycount._weighing.sweep.cells cimport Group, columns_of

cdef struct BandRow:    # in the columns of the whole grid
    Span span
    Span gates[2]       # the cells to the left and to the right that a route could enter, in this row or the next

cdef struct Gates:
    BandRow* rows       # from LAG * ROW_LANES before the first
    intp edges[7]       # of the rows in hand: the columns between them are by turns free and gated


cdef inline void lay_out_gates(const Group* group, Gates* gates, Carver* carver) noexcept nogil:
    gates.rows = <BandRow*>carve(carver, <double>(group.rows + LAG * ROW_LANES + 1) * sizeof(BandRow))


cdef inline int find_gates(const Group* group, const Gates* gates) except -1 nogil:
    cdef BandRow* rows = gates.rows + LAG * ROW_LANES
    cdef intp row, width = group.columns * group.grid_count, count = group.members[0].rows
    cdef Span own, below, above = Span(0, <i32>width)   # any cell of the first row may be a seed
    cdef Range columns
    for row in range(-LAG * ROW_LANES, group.rows + 1):
        rows[row].span = rows[row].gates[0] = rows[row].gates[1] = Span(0, 0)
        if 0 <= row < count:
            columns = columns_of(group, group.members, row)
            rows[row].span = Span(<i32>min(max(columns.first, 0), width), <i32>min(max(columns.end, 0), width))
        spend(group.watch, 16)
    for row in range(-1, count):
        own = rows[row].span if row >= 0 else above
        below = rows[row + 1].span if row + 1 < count else own
        rows[row].gates[0] = Span(min(above.first, own.first), max(own.first, below.first))
        rows[row].gates[1] = Span(min(own.end, below.end), max(above.end, own.end, below.end) + 1)
        above = own
    return 0


cdef inline Range gated_columns(const BandRow* first_lane, intp width, intp side) noexcept nogil:
    cdef Range found = Range(width, 0)
    cdef Span gate
    cdef intp index
    for index in range(ROW_LANES):
        gate = first_lane[-LAG * index].gates[side]
        if gate.end > width * index and gate.first < width * (index + 1):
            found = Range(min(found.first, gate.first - width * index), max(found.end, gate.end - width * index))
    if found.first >= found.end:
        return Range(width, width)
    return Range(max(found.first, 0), min(found.end, width))


cdef inline void place_gates(const Group* group, Gates* gates, intp row, Span* spans) noexcept nogil:
    """Set the edges, and each strip's spans, for this row and the next."""
    cdef const BandRow* first_lane = gates.rows + LAG * ROW_LANES + row
    cdef intp step, index, width = group.columns
    cdef Range early = gated_columns(first_lane, width, 0), late = gated_columns(first_lane, width, 1)
    cdef Span span
    for step in range(2):
        for index in range(ROW_LANES):
            span = first_lane[step - LAG * index].span
            spans[step * ROW_LANES + index] = Span(span.first - <i32>(width * index), span.end - <i32>(width * index))
    if late.first < early.first:
        early, late = late, early
    gates.edges[0], gates.edges[1], gates.edges[2] = 0, early.first, early.end
    gates.edges[3], gates.edges[4] = max(early.end, late.first), max(early.end, late.end)
    gates.edges[5] = gates.edges[6] = width
