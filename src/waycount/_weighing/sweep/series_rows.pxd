# Their weights: the distances of two series for the pass along rows.

from libc.math cimport INFINITY

from waycount._base.carver cimport Carver, carve
from waycount._base.types cimport intp
from waycount._base.watch cimport spend
from waycount._simd.vector cimport (
    DOUBLES, VECTOR_BYTES, as_reals, of_reals, reals, store_reals, v_ffill, v_fmin, v_fsqrt, v_fsub, v_held, v_load,
    v_or, v_store, vec,
)
from waycount._weighing.sweep.basics cimport ROW_LANES, Range, fill, keep_apart, outside
from waycount._weighing.sweep.cells cimport Group, Lane, is_banded
from waycount._weighing.sweep.distances cimport (
    ABSOLUTES, ROOT, SQUARES, Metric, Points, Series, distance, point_at, points_of, with_gap,
)
from waycount._weighing.sweep.layers cimport Window, raw_at

cdef enum:
    FEWEST_AHEAD = 3    # features

cdef struct RowPoints:  # the staged points, along the sweep's two axes
    double* down
    double* across
    double* ahead       # [column][row][lane]: the weights of the next two rows; or NULL

cdef struct Descent:    # a lane's series down the rows that it has
    const double* origin
    intp step, first, last


cdef inline Descent descent_of(const Group* group, const Series* series, const Lane* lane) noexcept nogil:
    cdef Points points = points_of(group, series, lane, True)
    return Descent(point_at(series, points, 0), points.step, lane.seeds.top, lane.rows - 1)


cdef inline void lay_out_rows_of_series(
    const Group* group, const Series* series, RowPoints* staged, Carver* carver
) noexcept nogil:
    """For rows, the points are staged as [time][feature][lane]: all across, and the rows in hand down.

    The widest vectors would wait for the points across to come from the second cache, so those then serve four rows.
    """
    cdef double point = series.features * ROW_LANES * sizeof(double)
    staged.down = <double*>carve(carver, 4 * point)
    staged.across = <double*>carve(carver, point * (group.columns + 1))
    staged.ahead = NULL
    if VECTOR_BYTES == 64 and series.features >= FEWEST_AHEAD and not is_banded(group):
        staged.ahead = <double*>carve(carver, 2.0 * ROW_LANES * sizeof(double) * (group.columns + 1))


cdef inline int stage_across(const Group* group, const Series* series, const RowPoints* staged) except -1 nogil:
    cdef intp index, time, times, feature, features = series.features
    cdef double* across = staged.across
    cdef const double* point
    cdef Points points
    fill(staged.across, (group.columns + 1) * features * ROW_LANES, 0)
    for index in range(group.grid_count):
        points = points_of(group, series, &group.members[index], False)
        point, times = point_at(series, points, 0), group.members[index].columns
        for feature in range(features):
            for time in range(times):
                across[(time * features + feature) * ROW_LANES + index] = point[time * points.step + feature]
        spend(group.watch, features * group.columns)
    return 0


cdef inline void stage_down(
    const RowPoints* staged, const Descent* descents, intp row, intp features, bint shared
) noexcept nogil:
    """This row and the next, or with `ahead` three more. A lane that has no such row takes its nearest."""
    cdef intp index, step, feature
    cdef const Descent* own
    cdef const double* point
    cdef double* place = staged.down
    for step in range(2 if features == 1 or staged.ahead == NULL else 4):
        for index in range(1 if shared else ROW_LANES):
            own = &descents[index]
            point = own.origin + own.step * max(own.first, min(row + step, own.last))
            for feature in range(features):
                if shared:
                    v_store(place + feature * ROW_LANES, v_ffill(point[feature]))
                    v_store(place + feature * ROW_LANES + DOUBLES, v_ffill(point[feature]))
                else:
                    place[feature * ROW_LANES + index] = point[feature]
        place += features * ROW_LANES


cdef inline void add_gap(reals* total, vec gap, Metric metric) noexcept nogil:
    total[0] = as_reals(with_gap(of_reals(total[0]), gap, metric == ABSOLUTES))


cdef inline void two_columns(
    const double* down, const double* across, intp features, Metric metric, intp height, double* out, double* later
) noexcept nogil:
    """Their weights in two rows or four, so that each point that is loaded serves several times."""
    cdef reals totals[16]   # [pair of rows][column][row][half]
    cdef vec point, first, second
    cdef intp feature, half, step, index, chain, next_point = features * ROW_LANES
    for index in range(4 * height):
        totals[index] = as_reals(v_ffill(0))
    for feature in range(features):
        for half in range(2):
            index = feature * ROW_LANES + half * DOUBLES
            first, second = v_held(v_load(across + index)), v_held(v_load(across + next_point + index))
            for step in range(height):
                point = v_held(v_load(down + step * next_point + index))
                chain = 8 * (step >> 1) + 2 * (step & 1) + half
                add_gap(&totals[chain], v_fsub(point, first), metric)
                add_gap(&totals[4 + chain], v_fsub(point, second), metric)
    for index in range(4 * height):
        point = of_reals(totals[index])
        point = v_fsub(v_ffill(0), v_fsqrt(point) if metric == ROOT else point)
        store_reals((out if index < 8 else later) + (index & 7) * DOUBLES, as_reals(point))


cdef inline void read_columns(
    const Series* series, const RowPoints* staged, const Window* window, intp height
) noexcept nogil:
    cdef intp column, features = series.features
    cdef const double* across
    cdef double* raw
    cdef double* later
    for column in range(window.fronts.first, window.fronts.end, 2):
        across = staged.across + column * features * ROW_LANES
        raw, later = raw_at(window, column, 0), staged.ahead + column * window.pitch if height == 4 else NULL
        if series.metric == ABSOLUTES:
            two_columns(staged.down, across, features, ABSOLUTES, height, raw, later)
        elif series.metric == ROOT:
            two_columns(staged.down, across, features, ROOT, height, raw, later)
        else:
            two_columns(staged.down, across, features, SQUARES, height, raw, later)


cdef inline int read_rows_of_series_body(
    const Group* group, const Series* series, const RowPoints* staged, const Window* window, Range common
) except -1 nogil:
    cdef intp column, index
    cdef double* raw
    cdef vec closing
    if VECTOR_BYTES == 64 and staged.ahead != NULL:
        read_columns(series, staged, window, 4)
    else:
        read_columns(series, staged, window, 2)
    if group.ragged:
        for column in range(window.fronts.first, window.fronts.end):
            if not common.first <= column < common.end:
                for index in range(4):
                    raw = raw_at(window, column, 0) + index * DOUBLES
                    closing = outside(group.spans + group.wanted.first * ROW_LANES + index * DOUBLES, column)
                    v_store(raw, v_fmin(v_load(raw), v_or(closing, v_ffill(INFINITY))))
    return spend(group.watch, (window.fronts.end - window.fronts.first) * series.features * 4)


cdef inline int read_rows_of_series(
    const Group* group, const Series* series, const RowPoints* staged, const Window* window, Range common
) except -1 nogil:
    body = read_rows_of_series_body
    keep_apart(&body)
    return body(group, series, staged, window, common)


cdef inline void one_row_of_series(
    const Group* group, const Series* series, const Lane* lane, intp row, Range columns, double* out
) noexcept nogil:
    """The same weights to the last bit, for one lane."""
    cdef const double* down = point_at(series, points_of(group, series, lane, True), row)
    cdef Points points = points_of(group, series, lane, False)
    cdef const double* across = point_at(series, points, 0)
    cdef double found[8]
    cdef intp column, features = series.features
    if features == 1 and series.metric == SQUARES:
        for column in range(columns.first, columns.end):
            out[column] = -((down[0] - across[column * points.step]) * (down[0] - across[column * points.step]))
        return
    for column in range(columns.first, columns.end):
        v_store(found, distance(down, 1, across + column * points.step, 1, features, series.metric, True))
        out[column] = -found[0]
