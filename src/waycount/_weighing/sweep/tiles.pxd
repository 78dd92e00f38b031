# The best route from the marks of the pass along rows: each tile that it enters is worked out again.

from libc.math cimport INFINITY

from waycount._base.types cimport i32, intp
from waycount._base.watch cimport spend
from waycount._weighing.sweep.arrays cimport one_row_of_array
from waycount._weighing.sweep.basics cimport ROW_LANES, Range, keep_apart
from waycount._weighing.sweep.cells cimport Box, Group, Lane, address_in, stride_down, stride_right
from waycount._weighing.sweep.distances cimport Series
from waycount._weighing.sweep.layers cimport Layers
from waycount._weighing.sweep.registers cimport ALL_THREE, DIAGONAL, DOWN, RIGHT
from waycount._weighing.sweep.rows cimport LAG, Rows, span_of
from waycount._weighing.sweep.series_rows cimport one_row_of_series
from waycount._weighing.sweep.trails cimport ENDS, Walked, Walker, note_route
from waycount._weighing.sweep.walls cimport close_walls_in_row


cdef inline double* weigh_tile(const Rows* rows, intp index, Box tile) noexcept nogil:
    """One lane's weights, with the values of the row and the column before. Return where its (0, 0) would lie."""
    cdef const Group* group = &rows.group
    cdef const Layers* layers = rows.layers
    cdef const Series* series = rows.series
    cdef const Lane* lane = &group.members[index]
    cdef intp row, column, pitch = tile.right - tile.left + 2, slope = not rows.registers.shape & DOWN
    cdef intp down = stride_down(group, layers.arrays), right = stride_right(group, layers.arrays)
    cdef double* origin = rows.tile + (1 - tile.top) * pitch + 1 - tile.left
    cdef const double* above = rows.row_marks + (tile.top >> rows.tile_bits) * group.columns * ROW_LANES + index
    cdef const double* beside = rows.column_marks + (tile.left >> rows.tile_bits) * ROW_LANES + index
    cdef const char* cells = address_in(group, layers.arrays, lane, 0, 0)
    cdef double* values
    cdef Range span
    cdef bint is_cut
    for row in range(tile.top - 1, tile.bottom + 1):
        values = origin + row * pitch
        span = span_of(group, lane, row)
        is_cut = span.first > tile.left or span.end <= tile.right
        values[tile.left - 1] = -INFINITY
        if is_cut:
            for column in range(tile.left, tile.right + 1):
                values[column] = -INFINITY
        if span.first < tile.left <= span.end or (rows.in_strips and span.end > 0):
            values[tile.left - 1] = beside[row * rows.tiles_across * ROW_LANES]
        span = Range(max(span.first, tile.left), min(span.end, tile.right + 1 - slope * (tile.bottom - row)))
        if row < tile.top:
            for column in range(span.first, span.end):
                values[column] = above[column * ROW_LANES]
        elif series.features == 0:
            one_row_of_array(cells + row * down, right, layers.arrays.size, span, layers.limits.closing, values)
            close_walls_in_row(group, layers, lane, row, span, values)
        elif span.first < span.end:
            one_row_of_series(group, series, lane, row, span, values)
    return origin


cdef inline void combine_tile(double* values, Box tile, const Box* seeds, int shape) noexcept nogil:
    """The weights become values."""
    cdef intp row, column, pitch = tile.right - tile.left + 2
    cdef const double* above
    cdef double best, left
    values += tile.top * pitch
    for row in range(tile.top, tile.bottom + 1):
        above = values - pitch
        left = values[tile.left - 1]
        # Without a move down, a route gains a column with each row.
        for column in range(tile.left, tile.right + 1 - (0 if shape & DOWN else tile.bottom - row)):
            best = above[column] if shape & DOWN else above[column - 1]
            best = max(best, above[column - 1]) if shape & DIAGONAL else best
            if row == seeds.top and seeds.left <= column <= seeds.right:
                best = 0
            left = values[column] = values[column] + (max(best, left) if shape & RIGHT else best)
        values += pitch


cdef inline int trace_lane_body(Rows* rows, intp index, Walked* walked) except -1 nogil:
    cdef const Group* group = &rows.group
    cdef Walker walker = Walker(index, 0, 0, 0, 0, NULL)
    cdef intp number, chosen = 0, pitch, row = group.members[index].best_row, column = group.members[index].best_front
    cdef intp start = -(<intp>1 << rows.tile_bits), count = group.plan.term_count
    cdef const Box* seeds
    cdef double* values
    cdef double best, value
    cdef Box tile
    if group.members[index].total > -INFINITY:
        walker.trail = rows.trail
    while walker.trail != NULL and chosen != ENDS:
        if column < 0:
            index = index - 1
            row = row - LAG
            column = column + group.columns
        tile = Box(row & start, column & start, row, column)
        seeds = &group.members[index].seeds
        values = weigh_tile(rows, index, tile)
        pitch = tile.right - tile.left + 2
        if rows.registers.shape == ALL_THREE:
            combine_tile(values, tile, seeds, ALL_THREE)
        elif rows.registers.shape == RIGHT | DIAGONAL:
            combine_tile(values, tile, seeds, RIGHT | DIAGONAL)
        else:
            combine_tile(values, tile, seeds, rows.registers.shape)
        while row >= tile.top and column >= tile.left:
            chosen = ENDS
            best = 0 if row == seeds.top and seeds.left <= column <= seeds.right else -INFINITY
            for number in range(count):
                value = values[(row - group.terms[number].rise) * pitch + column - group.terms[number].run]
                chosen = number if value > best else chosen
                best = max(best, value)
            if chosen == ENDS:
                break
            row = row - group.terms[chosen].rise
            column = column - group.terms[chosen].run
            walker.trail[walker.length] = <i32>chosen
            walker.length = walker.length + 1
        spend(group.watch, pitch * (tile.bottom - tile.top + 1) * (1 + rows.series.features))
    return note_route(group, &walker, walked)


cdef inline int trace_lane(Rows* rows, intp index, Walked* walked) except -1 nogil:
    body = trace_lane_body
    keep_apart(&body)
    return body(rows, index, walked)


cdef inline int finish_rows(Rows* rows, Walked* walked) except -1 nogil:
    """Trace the routes. Of strips, the best result becomes the first lane's."""
    cdef Group* group = &rows.group
    cdef intp index, best = 0
    for index in range(group.grid_count):
        if group.members[index].total >= group.members[best].total:
            best = index
        if rows.traces and not rows.in_strips:
            trace_lane(rows, index, walked)
    if rows.in_strips:
        if rows.traces:
            trace_lane(rows, best, walked)
        group.members[0].total = group.members[best].total
    return 0
