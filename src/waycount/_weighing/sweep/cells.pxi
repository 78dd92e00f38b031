# Which cells: a group's fronts, cut to the band and to what lies between the ends.
#
# A front's rows are the hull of its lanes'. From front to front, neither edge of the hull falls, nor rises by more than
# one row in `skew` fronts; so a term never reads further outside its source than the padding goes.

from libc.math cimport INFINITY

from waycount._base.types cimport i32, intp
from waycount._base.watch cimport spend
from waycount._weighing.sweep.job cimport (
    DEAD, MOST_LANES, Box, Grid, Job, Lane, Plan, Range, Span, columns_of, rounded_up,
)


cdef Box in_sweep(const Plan* plan, const Grid* grid, Box box) noexcept nogil:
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


cdef inline Range with_fronts_of(Range fronts, const Box* box, intp skew) noexcept nogil:
    return Range(min(fronts.first, skew * box.top + box.left), max(fronts.end, skew * box.bottom + box.right + 1))


cdef bint place_group(Job* job, const Grid* grids, intp count) noexcept nogil:
    """Give each grid a lane. False if the fronts may leave out some cell of a band."""
    cdef const Plan* plan = &job.plan
    cdef Lane* lane
    cdef Box whole, seeds, results
    cdef intp index, top, left, right
    cdef bint covers = True
    job.grid_count, job.rows, job.columns = count, 0, 0
    job.seed_fronts = job.result_fronts = Range(<intp>1 << 60, 0)
    for index in range(count):
        lane = &job.group[index]
        lane.grid, whole = grids[index], in_sweep(plan, &grids[index], Box(0, 0, -1, -1))
        seeds = in_sweep(plan, &lane.grid, job.start if plan.outward else job.goal)
        results = in_sweep(plan, &lane.grid, job.goal if plan.outward else job.start)
        top, left, right = seeds.top, seeds.left, results.right
        covers &= top == whole.top and left == whole.left and results.bottom == whole.bottom and right == whole.right
        if plan.goes_left:
            left, right = whole.left, whole.right
        lane.rows, lane.columns = results.bottom - top + 1, right - left + 1
        if lane.rows <= 0 or lane.columns <= 0:
            lane.rows = lane.columns = 0
        lane.top = top * plan.down_rows + left * plan.right_rows
        lane.left = top * plan.down_columns + left * plan.right_columns
        lane.total, lane.exponent = 1 if job.parts == 2 else -INFINITY, DEAD
        lane.whole = moved(whole, top, left)
        lane.seeds, lane.results = cut_to(moved(seeds, top, left), lane), cut_to(moved(results, top, left), lane)
        if lane.rows:
            job.rows, job.columns = max(job.rows, lane.rows), max(job.columns, lane.columns)
            job.seed_fronts = with_fronts_of(job.seed_fronts, &lane.seeds, plan.skew)
            job.result_fronts = with_fronts_of(job.result_fronts, &lane.results, plan.skew)
    job.first_front, job.last_front = job.seed_fronts.first, job.result_fronts.end - 1
    job.wanted = Range(0, job.rows)
    return covers


cdef double outline_size(const Job* job) noexcept nogil:
    return (<double>job.rows * job.lanes + MOST_LANES + job.plan.depth + job.last_front + 1) * sizeof(Span)


cdef int outline_group(Job* job, char* memory) except -1 nogil:
    """Fill in the spans and the hull. The hull begins `depth` fronts before front 0."""
    cdef intp row, index, front, edge, size, inside = 0, in_hull = 0, skew = job.plan.skew, end = job.last_front + 1
    cdef Span* spans = <Span*>memory
    cdef Span* hull = spans + job.rows * job.lanes + MOST_LANES + job.plan.depth    # a vector may reach past the spans
    cdef Span* span
    cdef Range columns
    job.spans, job.hull, front, edge = spans, hull, -job.plan.depth, 0
    for row in range(job.rows):
        for index in range(job.lanes):
            span, columns = &spans[row * job.lanes + index], Range(0, 0)
            if index < job.grid_count and row < job.group[index].rows:
                columns = columns_of(job, &job.group[index], row)
                columns.first = max(columns.first, 0)
                columns.end = min(columns.end, job.group[index].columns, end - skew * row)
            span[0] = Span(0, 0)
            if columns.first < columns.end:
                span[0] = Span(<i32>(skew * row + columns.first), <i32>(skew * row + columns.end))
                edge, inside = max(edge, columns.end), inside + columns.end - columns.first
        while front < min(skew * row + edge, end):
            hull[front].first, front = <i32>row, front + 1
        spend(&job.watch, 16)
    for front in range(front, end):
        hull[front].first = <i32>job.rows
    front, edge = end - 1, end
    for row in range(job.rows - 1, -1, -1):
        for index in range(job.grid_count):
            span = &spans[row * job.lanes + index]
            edge = min(edge, span.first - skew * row) if span.end else edge
        while front >= skew * row + edge:
            hull[front].end, front = <i32>row + 1, front - 1
    for front in range(-job.plan.depth, front + 1):
        hull[front].end = 0
    job.widest = job.elements = 0
    for front in range(-job.plan.depth, end):
        hull[front].end = max(hull[front].end, hull[front].first)
        size = (hull[front].end - hull[front].first) * job.lanes
        job.widest, job.elements, in_hull = max(job.widest, size), job.elements + rounded_up(size), in_hull + size
    job.ragged = inside < in_hull
    return 0
