# Which cells: the group of grids in hand, cut to what lies between the ends.
#
# The sweep has coordinates of its own, in which it runs down and to the right, from the seeds to the results. Front t
# holds the cells with skew * row + column = t, which don't depend on each other. In a front's arrays, a row has one
# element for each lane, and a lane holds one grid; so the same loops serve one large grid and many small ones.

from libc.math cimport INFINITY

from waycount._base.types cimport i64, intp
from waycount._base.watch cimport Watch
from waycount._weighing.sweep.bands cimport Band, Grid, band_columns, rows_before
from waycount._weighing.sweep.basics cimport DEAD, MOST_LANES, Array, Range, Span
from waycount._weighing.sweep.plan cimport Node, NodeTerm, Probe, WeighingPlan

cdef struct Box:        # with its edges
    i64 top, left, bottom, right

cdef struct Lane:
    Grid grid
    intp top, left      # the caller's cell at the sweep's (0, 0)
    intp rows, columns  # that the sweep crosses
    Box whole, seeds, results
    double total, exponent      # of the results so far
    intp best_front, best_row

cdef struct Group:
    WeighingPlan plan
    const Node* nodes
    const NodeTerm* terms
    const Probe* probes
    Watch* watch
    bint adds                   # the lanes' totals are sums, and not maxima
    intp skew                   # the plan's, or 0 in the pass along rows
    Box start, goal             # the caller's; negative indices count from the end
    Band band
    intp lanes, lane_bits

    # Set by `place_group`.
    Lane members[MOST_LANES]
    intp grid_count, rows, columns
    Range wanted                # the rows that the pass in hand keeps to

    # Set by the pass, before it reads weights.
    Span* spans                 # [row][lane]: the fronts on which it has a cell
    Span* hull                  # [front]: its rows
    bint ragged                 # some element of a front is not a cell of its grid's band


cdef inline intp top_of(const Group* group, intp front) noexcept nogil:
    return min(max(group.hull[front].first, group.wanted.first), group.wanted.end)


cdef inline intp end_of(const Group* group, intp front) noexcept nogil:
    return min(max(group.hull[front].end, group.wanted.first), group.wanted.end)


cdef inline intp size_of(const Group* group, intp front) noexcept nogil:
    return (end_of(group, front) - top_of(group, front)) << group.lane_bits


cdef inline Range rows_in(const Group* group, const Box* box, intp front) noexcept nogil:
    """The front's rows whose cells lie in the box."""
    cdef intp skew = group.skew, first = front - box.right, end = front - box.left + 1
    if skew > 1:
        first = (first + skew - 1) // skew
        end = (end + skew - 1) // skew
    return Range(max(first, box.top, top_of(group, front)), min(end, box.bottom + 1, end_of(group, front)))


cdef inline bint is_banded(const Group* group) noexcept nogil:
    return group.band.radius >= 0 or group.band.table.data != NULL


cdef inline intp shift_of(const Group* group, intp front, const NodeTerm* term) noexcept nogil:
    """What to add to an element's index for its source's."""
    return (top_of(group, front) - term.rise - top_of(group, front - term.delay)) * group.lanes


cdef inline bint is_alive(const Group* group, const Lane* lane) noexcept nogil:
    """Whether it has a route."""
    return lane.exponent > DEAD / 2 if group.adds else lane.total > -INFINITY


cdef inline Range columns_of(const Group* group, const Lane* lane, intp row) noexcept nogil:
    """The band's columns in a row of the whole grid, in the sweep's coordinates."""
    cdef Range found
    cdef intp column, corner
    if not is_banded(group):
        return Range(lane.whole.left, lane.whole.right + 1)
    if group.plan.down_rows:
        found = band_columns(&group.band, &lane.grid, lane.top + row * group.plan.down_rows)
        corner = lane.left
    else:
        column = lane.left + row * group.plan.down_columns
        corner = lane.top
        found.first = rows_before(&group.band, &lane.grid, column, True)
        found.end = rows_before(&group.band, &lane.grid, column, False)
    if group.plan.right_rows + group.plan.right_columns > 0:
        return Range(found.first - corner, found.end - corner)
    return Range(corner + 1 - found.end, corner + 1 - found.first)


cdef inline intp stride_down(const Group* group, const Array* array) noexcept nogil:
    return group.plan.down_rows * array.row_stride + group.plan.down_columns * array.column_stride


cdef inline intp stride_right(const Group* group, const Array* array) noexcept nogil:
    return group.plan.right_rows * array.row_stride + group.plan.right_columns * array.column_stride


cdef inline char* address_in(
    const Group* group, const Array* array, const Lane* lane, intp row, intp column
) noexcept nogil:
    return array.data + (
        lane.grid.index * array.grid_stride + lane.top * array.row_stride + lane.left * array.column_stride
        + row * stride_down(group, array) + column * stride_right(group, array)
    )


cdef inline Box in_sweep(const WeighingPlan* plan, const Grid* grid, Box box) noexcept nogil:
    """Turn a box of the caller's about the caller's (0, 0)."""
    cdef intp top = box.top + grid.rows * (box.top < 0), bottom = box.bottom + grid.rows * (box.bottom < 0)
    cdef intp left = box.left + grid.columns * (box.left < 0), right = box.right + grid.columns * (box.right < 0)
    cdef intp row = top * plan.down_rows + left * plan.down_columns
    cdef intp far_row = bottom * plan.down_rows + right * plan.down_columns
    cdef intp column = top * plan.right_rows + left * plan.right_columns
    cdef intp far_column = bottom * plan.right_rows + right * plan.right_columns
    return Box(min(row, far_row), min(column, far_column), max(row, far_row), max(column, far_column))


cdef inline Box moved(Box box, intp top, intp left) noexcept nogil:
    return Box(box.top - top, box.left - left, box.bottom - top, box.right - left)


cdef inline Box cut_to(Box box, const Lane* lane) noexcept nogil:
    return Box(max(box.top, 0), max(box.left, 0), min(box.bottom, lane.rows - 1), min(box.right, lane.columns - 1))


cdef inline bint place_group(Group* group, const Grid* grids, intp count) noexcept nogil:
    """Give each grid a lane. False if the fronts may leave out some cell of a band."""
    cdef const WeighingPlan* plan = &group.plan
    cdef Lane* lane
    cdef Box whole, seeds, results
    cdef intp index, top, left, right
    cdef bint covers = True
    group.grid_count = count
    group.rows = 0
    group.columns = 0
    for index in range(count):
        lane = &group.members[index]
        lane.grid, whole = grids[index], in_sweep(plan, &grids[index], Box(0, 0, -1, -1))
        seeds = in_sweep(plan, &lane.grid, group.start if plan.outward else group.goal)
        results = in_sweep(plan, &lane.grid, group.goal if plan.outward else group.start)
        top = seeds.top
        left = seeds.left
        right = results.right
        covers &= top == whole.top and left == whole.left and results.bottom == whole.bottom and right == whole.right
        if plan.goes_left:
            left = whole.left
            right = whole.right
        lane.rows = results.bottom - top + 1
        lane.columns = right - left + 1
        if lane.rows <= 0 or lane.columns <= 0:
            lane.rows = lane.columns = 0
        lane.top = top * plan.down_rows + left * plan.right_rows
        lane.left = top * plan.down_columns + left * plan.right_columns
        lane.total = 1 if group.adds else -INFINITY
        lane.exponent = DEAD
        lane.whole = moved(whole, top, left)
        lane.seeds, lane.results = cut_to(moved(seeds, top, left), lane), cut_to(moved(results, top, left), lane)
        if lane.rows:
            group.rows, group.columns = max(group.rows, lane.rows), max(group.columns, lane.columns)
    group.wanted = Range(0, group.rows)
    return covers
