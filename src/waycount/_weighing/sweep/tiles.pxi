# The best route from the marks of the pass along rows: each tile that it enters is worked out again.

from libc.math cimport INFINITY

from waycount._base.types cimport i32, intp
from waycount._base.watch cimport spend
from waycount._weighing.sweep.job cimport ROW_LANES, Box, Job, Lane, Range, address_in, stride_down, stride_right


cdef double* weigh_tile(const Job* job, const Rows* rows, intp index, Box tile) noexcept nogil:
    """One lane's weights, with the values of the row and the column before. Return where its (0, 0) would lie."""
    cdef const Lane* lane = &job.group[index]
    cdef intp row, column, pitch = tile.right - tile.left + 2, slope = not rows.registers.shape & DOWN
    cdef intp down = stride_down(job, job.weights), right = stride_right(job, job.weights)
    cdef double* origin = rows.tile + (1 - tile.top) * pitch + 1 - tile.left
    cdef const double* above = rows.row_marks + (tile.top >> rows.tile_bits) * job.columns * ROW_LANES + index
    cdef const double* beside = rows.column_marks + (tile.left >> rows.tile_bits) * ROW_LANES + index
    cdef const char* cells = address_in(job, job.weights, lane, 0, 0)
    cdef double* values
    cdef Range span
    cdef bint is_cut
    for row in range(tile.top - 1, tile.bottom + 1):
        values, span = origin + row * pitch, span_of(job, lane, row)
        is_cut = span.first > tile.left or span.end <= tile.right
        for column in range(tile.left - 1, tile.right + 1 if is_cut else tile.left):
            values[column] = -INFINITY
        if span.first < tile.left <= span.end or (rows.in_strips and span.end > 0):
            values[tile.left - 1] = beside[row * rows.tiles_across * ROW_LANES]
        span = Range(max(span.first, tile.left), min(span.end, tile.right + 1 - slope * (tile.bottom - row)))
        if row < tile.top:
            for column in range(span.first, span.end):
                values[column] = above[column * ROW_LANES]
        elif job.series.features == 0:
            one_row_of_array(cells + row * down, right, job.weights.size, span, job.limits.closing, values)
        elif span.first < span.end:
            one_row_of_series(job, lane, row, span, values)
    return origin


cdef inline void combine_tile(double* values, Box tile, const Box* seeds, int shape) noexcept nogil:
    """The weights become values."""
    cdef intp row, column, pitch = tile.right - tile.left + 2
    cdef const double* above
    cdef double best, left
    values += tile.top * pitch
    for row in range(tile.top, tile.bottom + 1):
        above, left = values - pitch, values[tile.left - 1]
        # Without a move down, a route gains a column with each row.
        for column in range(tile.left, tile.right + 1 - (0 if shape & DOWN else tile.bottom - row)):
            best = above[column] if shape & DOWN else above[column - 1]
            best = max(best, above[column - 1]) if shape & DIAGONAL else best
            if row == seeds.top and seeds.left <= column <= seeds.right:
                best = 0
            left = values[column] = values[column] + (max(best, left) if shape & RIGHT else best)
        values += pitch


cdef int trace_lane(Job* job, Rows* rows, intp index, Walked* walked) except -1 nogil:
    cdef Walker walker = Walker(index, 0, 0, 0, 0, NULL)
    cdef intp number, chosen = 0, pitch, row = job.group[index].best_row, column = job.group[index].best_front
    cdef intp start = -(<intp>1 << rows.tile_bits), count = job.plan.term_count
    cdef const Box* seeds
    cdef double* values
    cdef double best, value
    cdef Box tile
    if job.group[index].total > -INFINITY:
        walker.trail = rows.trail
    while walker.trail != NULL and chosen != ENDS:
        if column < 0:
            index, row, column = index - 1, row - LAG, column + job.columns
        tile, seeds = Box(row & start, column & start, row, column), &job.group[index].seeds
        values, pitch = weigh_tile(job, rows, index, tile), tile.right - tile.left + 2
        if rows.registers.shape == ALL_THREE:
            combine_tile(values, tile, seeds, ALL_THREE)
        elif rows.registers.shape == RIGHT | DIAGONAL:
            combine_tile(values, tile, seeds, RIGHT | DIAGONAL)
        else:
            combine_tile(values, tile, seeds, rows.registers.shape)
        while row >= tile.top and column >= tile.left:
            chosen, best = ENDS, 0 if row == seeds.top and seeds.left <= column <= seeds.right else -INFINITY
            for number in range(count):
                value = values[(row - job.terms[number].rise) * pitch + column - job.terms[number].run]
                chosen, best = number if value > best else chosen, max(best, value)
            if chosen == ENDS:
                break
            row, column = row - job.terms[chosen].rise, column - job.terms[chosen].run
            walker.trail[walker.length], walker.length = <i32>chosen, walker.length + 1
        spend(&job.watch, pitch * (tile.bottom - tile.top + 1) * (1 + job.series.features))
    return note_route(job, &walker, walked)


cdef int finish_rows(Job* job, Rows* rows, Walked* walked) except -1 nogil:
    """Trace the routes. Of strips, the best result becomes the first lane's."""
    cdef intp index, best = 0
    for index in range(job.grid_count):
        if job.group[index].total >= job.group[best].total:
            best = index
        if rows.traces and not rows.in_strips:
            trace_lane(job, rows, index, walked)
    if rows.in_strips:
        if rows.traces:
            trace_lane(job, rows, best, walked)
        job.group[0].total = job.group[best].total
    return 0
