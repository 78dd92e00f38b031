# The best routes of many short pairs of series. Their tiles would cost more than the pass itself, so this pass along
# rows notes the way into every cell instead, in two bits: whether it is not the diagonal, and whether it is the third
# of the plan's terms rather than the second. As in the tiles, the earlier term wins a tie.

from libc.math cimport INFINITY

from waycount._base.types cimport i32, intp, u64
from waycount._base.watch cimport spend
from waycount._simd.vector cimport (
    DOUBLES, v_and, v_ffill, v_fill64, v_fless, v_fmax, v_fmin, v_fsub, v_load, v_or, v_shl64, v_store, vec,
)
from waycount._weighing.sweep.basics cimport MOST_LANES, ROW_LANES, Range, fill, keep_apart, outside
from waycount._weighing.sweep.cells cimport Group, is_banded
from waycount._weighing.sweep.distances cimport SQUARES, Metric, distance
from waycount._weighing.sweep.rows cimport Rows, begin_rows, collect_row, find_spans, words_across
from waycount._weighing.sweep.series_rows cimport stage_down
from waycount._weighing.sweep.trails cimport Walked, note_routes


cdef inline void note_row(
    const Rows* rows, intp row, Range hull, intp features, Metric metric, bint banded, bint left_is_third
) noexcept nogil:
    cdef const double* down = rows.staged.down
    cdef const double* across = rows.staged.across
    cdef const double* point
    cdef double* above = rows.registers.above
    cdef u64* ways = rows.ways + row * words_across(&rows.group) * 2 * ROW_LANES
    cdef vec left[2]
    cdef vec corner[2]
    cdef vec bends[2]
    cdef vec thirds[2]
    cdef vec bit, up, best, is_third
    cdef intp half, at, column, end, first = hull.first
    for half in range(2):
        left[half], corner[half] = v_ffill(-INFINITY), v_load(above + (first - 1) * ROW_LANES + half * DOUBLES)
    while first < hull.end:
        end, bit = min(hull.end, (first | 63) + 1), v_fill64(<u64>1 << (first & 63))
        bends[0] = bends[1] = thirds[0] = thirds[1] = v_fill64(0)
        for column in range(first, end):
            for half in range(2):
                at = half * DOUBLES
                up = v_load(above + column * ROW_LANES + at)
                is_third = v_fless(up, left[half]) if left_is_third else v_fless(left[half], up)
                thirds[half] = v_or(thirds[half], v_and(is_third, bit))
                best = v_fmax(v_fmax(up, corner[half]), left[half])
                bends[half] = v_or(bends[half], v_and(v_fless(corner[half], best), bit))
                if banded:
                    best = v_fmin(best, v_or(outside(&rows.spans[at], column), v_ffill(INFINITY)))
                point = across + column * features * ROW_LANES + at
                left[half] = v_fsub(best, distance(down + at, ROW_LANES, point, ROW_LANES, features, metric, False))
                corner[half] = up
                v_store(above + column * ROW_LANES + at, left[half])
            bit = v_shl64(bit, 1)
        for half in range(2):
            v_store(ways + (first >> 6) * 2 * ROW_LANES + half * DOUBLES, bends[half])
            v_store(ways + ((first >> 6) * 2 + 1) * ROW_LANES + half * DOUBLES, thirds[half])
        first = end


cdef inline int follow_ways(const Rows* rows, Walked* walked) except -1 nogil:
    """The lanes take steps in turn, as each step waits for the lane's last."""
    cdef const Group* group = &rows.group
    cdef const u64* ways = rows.ways
    cdef const u64* word
    cdef i32* trails = rows.trail
    cdef intp rows_now[MOST_LANES]
    cdef intp columns_now[MOST_LANES]
    cdef intp lengths[MOST_LANES]
    cdef intp index, row, column, bends, is_third, step = 0, left_is_third = group.terms[2].run
    cdef intp count = group.grid_count, words = words_across(group), longest = group.rows + group.columns
    cdef bint goes_on = True
    for index in range(count):
        rows_now[index] = columns_now[index] = lengths[index] = 0
        if group.members[index].total > -INFINITY:
            rows_now[index], columns_now[index] = group.members[index].best_row, group.members[index].best_front
    while goes_on:
        goes_on = False
        for index in range(count):
            row, column = rows_now[index], columns_now[index]
            if row | column:
                word = ways + (row * words + (column >> 6)) * 2 * ROW_LANES + index
                bends, is_third = word[0] >> (column & 63) & 1, word[ROW_LANES] >> (column & 63) & 1
                rows_now[index] = row - 1 + (bends & (is_third ^ left_is_third ^ 1))
                columns_now[index] = column - 1 + (bends & (is_third ^ left_is_third))
                trails[index * longest + step] = <i32>(bends + (bends & is_third))
                lengths[index], goes_on = step + 1, True
        step += 1
    return note_routes(group, trails, longest, lengths, walked)


cdef inline int pass_ways_body(Rows* rows, Walked* walked) except -1 nogil:
    cdef Group* group = &rows.group
    cdef double* above = rows.registers.above
    cdef intp row, column, features = rows.series.features
    cdef Range hull = Range(0, group.columns), live = Range(-1, 0)
    cdef bint banded = is_banded(group), left_is_third = group.terms[2].run != 0
    begin_rows(rows)
    fill(above - ROW_LANES, ROW_LANES, 0)   # the seed comes in by a diagonal move
    for row in range(group.rows):
        if banded:
            hull = find_spans(rows, row, 1, rows.alike)
        stage_down(&rows.staged, rows.descents, row, features, rows.shares_down)
        if features > 1 or rows.series.metric != SQUARES:
            note_row(rows, row, hull, features, rows.series.metric, banded, left_is_third)
        elif banded:
            note_row(rows, row, hull, 1, SQUARES, True, left_is_third)
        elif left_is_third:
            note_row(rows, row, hull, 1, SQUARES, False, True)
        else:
            note_row(rows, row, hull, 1, SQUARES, False, False)
        collect_row(group, row, hull, above, ROW_LANES)
        for column in range(live.first, min(live.end, hull.first)):
            fill(above + column * ROW_LANES, ROW_LANES, -INFINITY)
        for column in range(hull.end, live.end):
            fill(above + column * ROW_LANES, ROW_LANES, -INFINITY)
        live = hull
        spend(group.watch, 32 + 4 * features * (hull.end - hull.first))
    return follow_ways(rows, walked)


cdef inline int pass_ways(Rows* rows, Walked* walked) except -1 nogil:
    body = pass_ways_body
    keep_apart(&body)
    return body(rows, walked)
