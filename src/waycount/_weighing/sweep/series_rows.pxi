# Their weights: the distances of two series for the pass along rows.

from libc.math cimport INFINITY

from waycount._base.carver cimport Carver, carve
from waycount._base.types cimport intp
from waycount._base.watch cimport spend
from waycount._simd.vector cimport (
    DOUBLES, as_reals, of_reals, reals, store_reals, v_ffill, v_fmin, v_fsqrt, v_fsub, v_held, v_load, v_or, v_store,
    vec,
)
from waycount._weighing.sweep.job cimport (
    ABSOLUTES, ROOT, ROW_LANES, SQUARES, Job, Lane, Metric, Range, fill, outside, raw_at,
)


cdef void lay_out_rows_of_series(Job* job, Carver* carver) noexcept nogil:
    """For rows, the points are staged as [time][feature][lane]: all across, and two down."""
    cdef double point = job.series.features * ROW_LANES * sizeof(double)
    job.series.down = <double*>carve(carver, 2 * point)
    job.series.across = <double*>carve(carver, point * (job.columns + 1))


cdef int stage_across(Job* job) except -1 nogil:
    cdef intp index, time, feature, features = job.series.features
    cdef const double* point
    cdef Points points
    fill(job.series.across, (job.columns + 1) * features * ROW_LANES, 0)
    for index in range(job.grid_count):
        points = points_of(job, &job.group[index], False)
        for time in range(job.group[index].columns):
            point = point_at(job, points, time)
            for feature in range(features):
                job.series.across[(time * features + feature) * ROW_LANES + index] = point[feature]
        spend(&job.watch, features * job.columns)
    return 0


cdef inline void stage_down(
    const Job* job, const Descent* descents, intp row, intp features, bint shared
) noexcept nogil:
    """This row and the next. A lane that has no such row takes its nearest."""
    cdef intp index, step, feature
    cdef const Descent* own
    cdef const double* point
    cdef double* staged = job.series.down
    for step in range(2):
        for index in range(1 if shared else ROW_LANES):
            own = &descents[index]
            point = own.origin + own.step * max(own.first, min(row + step, own.last))
            for feature in range(features):
                if shared:
                    v_store(staged + feature * ROW_LANES, v_ffill(point[feature]))
                    v_store(staged + feature * ROW_LANES + DOUBLES, v_ffill(point[feature]))
                else:
                    staged[feature * ROW_LANES + index] = point[feature]
        staged += features * ROW_LANES


cdef inline void add_gap(reals* total, vec gap, Metric metric) noexcept nogil:
    total[0] = as_reals(with_gap(of_reals(total[0]), gap, metric == ABSOLUTES))


cdef inline void two_by_two(
    const double* down, const double* across, intp features, Metric metric, double* out
) noexcept nogil:
    """The weights of two columns of two rows, so that each point that is loaded serves twice."""
    cdef reals totals[8]
    cdef vec point, first, second
    cdef intp feature, half, step, index, chain, next_point = features * ROW_LANES
    for index in range(8):
        totals[index] = as_reals(v_ffill(0))
    for feature in range(features):
        for half in range(2):
            index = feature * ROW_LANES + half * DOUBLES
            first, second = v_held(v_load(across + index)), v_held(v_load(across + next_point + index))
            for step in range(2):
                point = v_held(v_load(down + step * next_point + index))
                chain = 2 * step + half
                add_gap(&totals[chain], v_fsub(point, first), metric)
                add_gap(&totals[4 + chain], v_fsub(point, second), metric)
    for index in range(8):
        point = of_reals(totals[index])
        store_reals(out + index * DOUBLES, as_reals(v_fsub(v_ffill(0), v_fsqrt(point) if metric == ROOT else point)))


cdef int read_rows_of_series(Job* job) except -1 nogil:
    cdef intp column, index, features = job.series.features
    cdef const double* across
    cdef double* raw
    cdef vec closing
    for column in range(job.window.first, job.window.end, 2):
        across, raw = job.series.across + column * features * ROW_LANES, raw_at(job, column, 0)
        if job.series.metric == ABSOLUTES:
            two_by_two(job.series.down, across, features, ABSOLUTES, raw)
        elif job.series.metric == ROOT:
            two_by_two(job.series.down, across, features, ROOT, raw)
        else:
            two_by_two(job.series.down, across, features, SQUARES, raw)
    for column in range(job.window.first, job.window.end if job.ragged else 0):
        for index in range(0 if job.common.first <= column < job.common.end else 4):
            raw = raw_at(job, column, 0) + index * DOUBLES
            closing = outside(job.spans + job.wanted.first * ROW_LANES + index * DOUBLES, column)
            v_store(raw, v_fmin(v_load(raw), v_or(closing, v_ffill(INFINITY))))
    return spend(&job.watch, (job.window.end - job.window.first) * features * 4)


cdef void one_row_of_series(const Job* job, const Lane* lane, intp row, Range columns, double* out) noexcept nogil:
    """The same weights to the last bit, for one lane."""
    cdef const double* down = point_at(job, points_of(job, lane, True), row)
    cdef Points points = points_of(job, lane, False)
    cdef const double* across = point_at(job, points, 0)
    cdef double found[8]
    cdef intp column, features = job.series.features
    if features == 1 and job.series.metric == SQUARES:
        for column in range(columns.first, columns.end):
            out[column] = -((down[0] - across[column * points.step]) * (down[0] - across[column * points.step]))
        return
    for column in range(columns.first, columns.end):
        v_store(found, distance(down, 1, across + column * points.step, 1, features, job.series.metric, True))
        out[column] = -found[0]
