# The best route from the marks of the pass along rows: each tile that it enters is worked out again.

from libc.math cimport INFINITY

from waycount._base.types cimport i32, intp
from waycount._base.watch cimport spend
from waycount._weighing.sweep.arrays cimport one_row_of_array
from waycount._weighing.sweep.basics cimport LAG, ROW_LANES, Range, keep_apart
from waycount._weighing.sweep.cells cimport Box, Group, Lane, address_in, stride_right
from waycount._weighing.sweep.layers cimport Layers
from waycount._weighing.sweep.plan cimport NodeTerm
from waycount._weighing.sweep.registers cimport ALL_THREE, DIAGONAL, DOWN, RIGHT, WEIGHTED, Registers
from waycount._weighing.sweep.rows cimport Rows, column_mark, span_of
from waycount._weighing.sweep.series_rows cimport one_row_of_series
from waycount._weighing.sweep.trails cimport ENDS, Walked, Walker, note_route
from waycount._weighing.sweep.walls cimport close_walls_in_row


cdef inline bint has_column_mark(const Rows* rows, const Lane* lane, intp row, Range span, intp column) noexcept nogil:
    return row >= lane.seeds.top if rows.in_strips else span.first < column <= span.end


cdef inline void weigh_row(const Rows* rows, const Lane* lane, intp row, Range span, double* weights) noexcept nogil:
    cdef const Group* group = &rows.group
    cdef const Layers* layers = rows.layers
    if rows.series.features == 0:
        one_row_of_array(
            address_in(group, layers.arrays, lane, row, 0), stride_right(group, layers.arrays), layers.arrays.size,
            span, layers.limits.closing, weights,
        )
        close_walls_in_row(group, layers, lane, row, span, weights)
    elif span.first < span.end:
        one_row_of_series(group, rows.series, lane, row, span, weights)


cdef inline double* weigh_tile(const Rows* rows, intp index, Box tile) noexcept nogil:
    """One lane's weights, with the values of the row and the column before. Return where its (0, 0) would lie."""
    cdef const Group* group = &rows.group
    cdef const Lane* lane = &group.members[index]
    cdef intp row, column, pitch = tile.right - tile.left + 2, slope = not rows.registers.shape & DOWN
    cdef double* origin = rows.tile + (1 - tile.top) * pitch + 1 - tile.left
    cdef const double* above = rows.row_marks + (tile.top >> rows.tile_bits) * group.columns * ROW_LANES + index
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
        if has_column_mark(rows, lane, row, span, tile.left):
            values[tile.left - 1] = column_mark(rows, row, tile.left)[index]
        span = Range(max(span.first, tile.left), min(span.end, tile.right + 1 - slope * (tile.bottom - row)))
        if row < tile.top:
            for column in range(span.first, span.end):
                values[column] = above[column * ROW_LANES]
        else:
            weigh_row(rows, lane, row, span, values)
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


cdef inline bint is_seed(const Box* seeds, intp row, intp column) noexcept nogil:
    return row == seeds.top and seeds.left <= column <= seeds.right


cdef inline void take_term(const Group* group, Walker* walker, intp chosen) noexcept nogil:
    walker.row -= group.terms[chosen].rise
    walker.front -= group.terms[chosen].run
    walker.trail[walker.length] = <i32>chosen
    walker.length += 1


cdef inline Box cross_tile(const Rows* rows, Walker* walker) noexcept nogil:
    """Walk until the route ends or leaves the tile, and return that."""
    cdef const Group* group = &rows.group
    cdef const Box* seeds = &group.members[walker.lane].seeds
    cdef intp number, chosen, start = -(<intp>1 << rows.tile_bits), count = group.plan.term_count
    cdef Box tile = Box(walker.row & start, walker.front & start, walker.row, walker.front)
    cdef intp pitch = tile.right - tile.left + 2
    cdef double* values = weigh_tile(rows, walker.lane, tile)
    cdef double best, value
    if rows.registers.shape == ALL_THREE:
        combine_tile(values, tile, seeds, ALL_THREE)
    elif rows.registers.shape == RIGHT | DIAGONAL:
        combine_tile(values, tile, seeds, RIGHT | DIAGONAL)
    else:
        combine_tile(values, tile, seeds, rows.registers.shape)
    while walker.row >= tile.top and walker.front >= tile.left:
        chosen = ENDS
        best = 0 if is_seed(seeds, walker.row, walker.front) else -INFINITY
        for number in range(count):
            value = values[(walker.row - group.terms[number].rise) * pitch + walker.front - group.terms[number].run]
            chosen = number if value > best else chosen
            best = max(best, value)
        if chosen == ENDS:
            walker.node = ENDS
            break
        take_term(group, walker, chosen)
    return tile


cdef inline double moved_on(const Registers* kept, double best, double weight, intp move) noexcept nogil:
    """What a cell hands on by a move: as `advance`, to the last bit."""
    return best + (weight * kept.scales[move] + kept.offsets[move])


cdef inline void read_arrivals(const Rows* rows, intp index, Box tile, double* arrivals) noexcept nogil:
    """Those in the tile's first row, from the row before."""
    cdef const double* marks = rows.row_marks + (tile.top >> rows.tile_bits) * rows.group.columns * ROW_LANES + index
    cdef Range span = span_of(&rows.group, &rows.group.members[index], tile.top - 1)
    cdef intp column
    if rows.in_strips and tile.top:
        span = Range(0, rows.group.columns)
    elif span.end:
        span.end += 1
    for column in range(tile.left, tile.right + 1):
        arrivals[column] = marks[column * ROW_LANES] if span.first <= column < span.end else -INFINITY


cdef inline void combine_weighted_tile(
    const Rows* rows, intp index, Box tile, double* weights, double* bests, double* arrivals
) noexcept nogil:
    """Each cell's weight, and its value without that. The column before holds what it hands on to the right in `bests`,
    and by the diagonal in `weights`.
    """
    cdef const Lane* lane = &rows.group.members[index]
    cdef Registers kept = rows.registers    # a copy, which no store can be thought to change
    cdef intp row, column, pitch = tile.right - tile.left + 2
    cdef double best, weight, left, corner
    cdef Range span
    read_arrivals(rows, index, tile, arrivals)
    weights += tile.top * pitch
    bests += tile.top * pitch
    for row in range(tile.top, tile.bottom + 1):
        span = span_of(&rows.group, lane, row)
        left = corner = -INFINITY
        if has_column_mark(rows, lane, row, span, tile.left):
            left = column_mark(rows, row, tile.left)[index]
            corner = column_mark(rows, row, tile.left)[ROW_LANES + index]
        bests[tile.left - 1], weights[tile.left - 1] = left, corner
        if span.first > tile.left or span.end <= tile.right:
            for column in range(tile.left, tile.right + 1):
                weights[column] = -INFINITY
        span = Range(max(span.first, tile.left), min(span.end, tile.right + 1))
        weigh_row(rows, lane, row, span, weights)
        if row == lane.seeds.top:
            for column in range(max(tile.left, lane.seeds.left), min(tile.right, lane.seeds.right) + 1):
                arrivals[column] = 0
        for column in range(tile.left, tile.right + 1):
            best, weight = max(arrivals[column], left), weights[column]
            bests[column], left = best, moved_on(&kept, best, weight, 0)
            arrivals[column] = max(moved_on(&kept, best, weight, 1), corner)
            corner = moved_on(&kept, best, weight, 2)
        weights += pitch
        bests += pitch


cdef inline Box cross_weighted_tile(const Rows* rows, Walker* walker) noexcept nogil:
    """Likewise. A mark above a tile doesn't tell its two moves apart, so the tile before is taken for that row."""
    cdef const Group* group = &rows.group
    cdef const Box* seeds = &group.members[walker.lane].seeds
    cdef const NodeTerm* term
    cdef intp number, chosen, source, start = -(<intp>1 << rows.tile_bits), count = group.nodes[0].end_term
    cdef Box tile = Box(max(walker.row - 1, 0) & start, walker.front & start, walker.row, walker.front)
    cdef intp pitch = tile.right - tile.left + 2, size = pitch * (tile.bottom - tile.top + 1)
    cdef double* arrivals = rows.tile + 1 - tile.left
    cdef double* weights = arrivals + (1 - tile.top) * pitch
    cdef double* bests = weights + size
    cdef double best, value
    combine_weighted_tile(rows, walker.lane, tile, weights, bests, arrivals)
    while (walker.row > tile.top or tile.top == 0) and walker.front >= tile.left:
        chosen = ENDS
        best = 0 if is_seed(seeds, walker.row, walker.front) else -INFINITY
        for number in range(count):
            term = &group.terms[number]
            source = (walker.row - term.rise) * pitch + walker.front - term.run
            if walker.row < term.rise:
                continue
            if walker.front - term.run < tile.left:
                value = weights[source] if term.rise else bests[source]
            else:
                value = moved_on(&rows.registers, bests[source], weights[source], 2 * term.rise + term.run - 1)
            chosen = number if value > best else chosen
            best = max(best, value)
        if chosen == ENDS:
            walker.node = ENDS
            break
        take_term(group, walker, chosen)
    return tile


cdef inline int trace_lane_body(Rows* rows, intp index, Walked* walked) except -1 nogil:
    cdef const Group* group = &rows.group
    cdef const Lane* lane = &group.members[index]
    cdef Walker walker = Walker(index, lane.best_front, lane.best_row, 0, 0, NULL)
    cdef Box tile
    if lane.total > -INFINITY:
        walker.trail = rows.trail
    while walker.trail != NULL and walker.node != ENDS:
        if walker.front < 0:
            walker.lane -= 1
            walker.row -= LAG
            walker.front += group.columns
        if rows.registers.shape & WEIGHTED:
            tile = cross_weighted_tile(rows, &walker)
        else:
            tile = cross_tile(rows, &walker)
        spend(group.watch, (tile.right - tile.left + 2) * (tile.bottom - tile.top + 1) * (1 + rows.series.features))
    walker.lane = index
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
