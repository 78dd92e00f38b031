# Weights from two series: a cell's is the distance between two of their points, times a negative scale.
#
# The points are first staged in lanes. For fronts, the series along the rows is reversed and dealt into `skew` piles,
# so that a front reads both forwards.

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, isnan

from waycount._base.carver cimport Carver, carve
from waycount._base.types cimport intp
from waycount._base.watch cimport spend
from waycount._simd.vector cimport (
    DOUBLES, v_and, v_fadd, v_fdiv, v_ffill, v_fill64, v_fless, v_fma, v_fmax, v_fmin, v_fmul, v_fsqrt, v_fsub, v_load,
    v_or, v_store, v_xor, vec, vectors_for,
)
from waycount._weighing.sweep.job cimport (
    ABSOLUTES, CAREFUL_ROOT, ROOT, SIGN_BIT, SQUARES, Job, Lane, Metric, Series, fill, outside, raw_at, size_of, top_of,
)

cdef extern from *:
    """
    #define LEAST_SOFT_WEIGHT -1e15
    """
    const double LEAST_SOFT_WEIGHT      # an exponent's digits end here

cdef struct Points:     # a lane's series along one axis of the sweep
    intp first, step    # in doubles
    bint is_x

cdef struct Descent:    # a lane's series down the rows that it has
    const double* origin
    intp step, first, last


cdef inline Points points_of(const Job* job, const Lane* lane, bint down) noexcept nogil:
    cdef intp rows = job.plan.down_rows if down else job.plan.right_rows, features = job.series.features
    cdef intp columns = job.plan.down_columns if down else job.plan.right_columns
    if rows:
        return Points((lane.grid.x_first + lane.top) * features, rows * features, True)
    return Points((lane.grid.y_first + lane.left) * features, columns * features, False)


cdef inline const double* point_at(const Job* job, Points points, intp time) noexcept nogil:
    return (job.series.x if points.is_x else job.series.y) + points.first + time * points.step


cdef inline Descent descent_of(const Job* job, const Lane* lane) noexcept nogil:
    cdef Points points = points_of(job, lane, True)
    return Descent(point_at(job, points, 0), points.step, lane.seeds.top, lane.rows - 1)


cdef inline vec magnitude(vec a) noexcept nogil:
    return v_and(a, v_fill64(~SIGN_BIT))


cdef inline vec with_gap(vec total, vec gap, bint absolute) noexcept nogil:
    return v_fadd(total, magnitude(gap)) if absolute else v_fma(gap, gap, total)


cdef inline vec gap_at(const double* a, const double* b, bint spread) noexcept nogil:
    return v_fsub(v_ffill(a[0]), v_ffill(b[0])) if spread else v_fsub(v_load(a), v_load(b))


cdef inline vec distance(
    const double* a, intp a_step, const double* b, intp b_step, intp features, Metric metric, bint spread
) noexcept nogil:
    """Of a vector of points, or of one that is `spread` over the vector. Expanding the square would lose digits."""
    cdef vec gap, unit = v_ffill(DBL_MIN), total = v_ffill(0)
    cdef intp feature
    for feature in range(features if metric == CAREFUL_ROOT else 0):
        gap = gap_at(a + feature * a_step, b + feature * b_step, spread)
        unit = v_fmax(unit, v_fmin(magnitude(gap), v_ffill(DBL_MAX)))
    for feature in range(features):
        gap = gap_at(a + feature * a_step, b + feature * b_step, spread)
        total = with_gap(total, v_fdiv(gap, unit) if metric == CAREFUL_ROOT else gap, metric == ABSOLUTES)
    if metric == CAREFUL_ROOT:
        return v_fmul(v_fsqrt(total), unit)
    return v_fsqrt(total) if metric == ROOT else total


cdef void lay_out_series(Job* job, Carver* carver, bint with_slopes) noexcept nogil:
    cdef Series* series = &job.series
    cdef double copies = series.features * (1 + with_slopes) * sizeof(double)
    series.down_pitch = 8 * ((job.rows * job.lanes + 23) // 8 | 1)
    series.pile_pitch = 8 * (((job.columns // job.plan.skew + 1) * job.lanes + 23) // 8 | 1)
    series.down = <double*>carve(carver, copies * series.down_pitch)
    series.across = <double*>carve(carver, copies * series.pile_pitch * job.plan.skew)


cdef inline intp across_index(const Job* job, intp column) noexcept nogil:
    cdef intp back = job.columns - 1 - column, skew = job.plan.skew
    return back * job.lanes if skew == 1 else back % skew * job.series.pile_pitch + back // skew * job.lanes


cdef int exchange_series(Job* job, bint gives_slopes) except -1 nogil:
    """Stage the group's points for fronts; or add the slopes, which are staged after them, to the caller's."""
    cdef Series* series = &job.series
    cdef intp axis, index, time, feature, pitch, features = series.features
    cdef double* staged
    cdef double* place
    cdef double* slopes
    cdef Points points
    for axis in range(2):
        staged = series.across if axis else series.down
        pitch = series.pile_pitch * job.plan.skew if axis else series.down_pitch
        if not gives_slopes:
            fill(staged, pitch * features * (1 + (series.x_slopes != NULL)), 0)
        for index in range(job.grid_count):
            points = points_of(job, &job.group[index], axis == 0)
            slopes = (series.x_slopes if points.is_x else series.y_slopes) + points.first
            for time in range(job.group[index].columns if axis else job.group[index].rows):
                place = staged + index + (across_index(job, time) if axis else time * job.lanes)
                for feature in range(features):
                    if gives_slopes:
                        slopes[time * points.step + feature] += place[(features + feature) * pitch]
                    else:
                        place[feature * pitch] = point_at(job, points, time)[feature]
                spend(&job.watch, features)
    return 0


cdef inline void front_distances(
    const Job* job, intp front, intp features, Metric metric, double scale, double least, double* out
) noexcept nogil:
    cdef intp vector, index, top = top_of(job, front), size = size_of(job, front)
    cdef intp down_pitch = job.series.down_pitch, across_pitch = job.series.pile_pitch * job.plan.skew
    cdef const double* down = job.series.down + top * job.lanes
    cdef const double* across = job.series.across + across_index(job, front - job.plan.skew * top)
    cdef vec found
    for vector in range(vectors_for(size)):
        index = vector * DOUBLES
        found = distance(down + index, down_pitch, across + index, across_pitch, features, metric, False)
        v_store(out + index, v_fmax(v_fmul(found, v_ffill(scale)), v_ffill(least)))


cdef void scaled_distances(const Job* job, intp front, double scale, double least, double* out) noexcept nogil:
    cdef intp features = job.series.features
    cdef Metric metric = job.series.metric
    if features == 1 and metric == SQUARES:
        front_distances(job, front, 1, SQUARES, scale, least, out)
    elif metric == SQUARES:
        front_distances(job, front, features, SQUARES, scale, least, out)
    elif metric == ABSOLUTES:
        front_distances(job, front, features, ABSOLUTES, scale, least, out)
    else:
        front_distances(job, front, features, metric, scale, least, out)


cdef int read_series(Job* job) except -1 nogil:
    """A move's layer is the cell's times its factor, plus its offset."""
    cdef const Series* series = &job.series
    cdef double scale, least = LEAST_SOFT_WEIGHT if job.parts == 2 else -INFINITY
    cdef intp front, layer, vector, index, size
    cdef double* costs
    cdef double* raw
    cdef vec weight
    cdef bint alike = True
    for layer in range(1, job.layer_count):
        alike &= not isnan(job.bonuses[layer])
    for front in range(job.window.first, job.window.end):
        size, costs = size_of(job, front), raw_at(job, front, 0)
        scaled_distances(job, front, series.scale if alike else 1, least, costs)
        for layer in range(-1 if alike else job.layer_count - 1, -1, -1):
            raw, scale = raw_at(job, front, layer), series.factors[layer] * series.scale
            for vector in range(vectors_for(size) if isnan(job.bonuses[layer]) else 0):
                index, weight = vector * DOUBLES, v_ffill(series.offsets[layer])
                if scale:   # 0 times an overflow would be NaN
                    weight = v_fadd(weight, v_fmul(v_load(costs + index), v_ffill(scale)))
                v_store(raw + index, v_fmax(weight, v_ffill(least)))
        for layer in range(job.layer_count if job.ragged else 0):
            raw = raw_at(job, front, layer)
            for vector in range(vectors_for(size) if isnan(job.bonuses[layer]) else 0):
                index = vector * DOUBLES
                weight = outside(job.spans + top_of(job, front) * job.lanes + index, front)
                weight = v_fmax(v_or(weight, v_ffill(INFINITY)), v_ffill(job.closed))
                v_store(raw + index, v_fmin(v_load(raw + index), weight))
        spend(&job.watch, size * series.features // 4)
    return 0


cdef inline void add_front_slopes(const Job* job, intp front, intp layers, intp features, Metric metric) noexcept nogil:
    """From the shares in `raw`, the derivatives of the mean cost by both series."""
    cdef const Series* series = &job.series
    cdef intp vector, index, layer, feature, top = top_of(job, front)
    cdef intp down_pitch = series.down_pitch, across_pitch = series.pile_pitch * job.plan.skew
    cdef double* down = series.down + top * job.lanes
    cdef double* across = series.across + across_index(job, front - job.plan.skew * top)
    cdef const double* shares = raw_at(job, front, 0)
    cdef double* place
    cdef vec share, gap, length = v_ffill(1)
    for vector in range(vectors_for(size_of(job, front))):
        index = vector * DOUBLES
        share = v_load(shares + index)
        for layer in range(1, layers):
            share = v_fma(v_load(raw_at(job, front, layer) + index), v_ffill(series.factors[layer] - 1), share)
        if metric >= ROOT:
            length = distance(down + index, down_pitch, across + index, across_pitch, features, metric, False)
        for feature in range(features):
            gap = gap_at(down + feature * down_pitch + index, across + feature * across_pitch + index, False)
            gap = v_fmax(v_fmin(gap, v_ffill(DBL_MAX)), v_ffill(-DBL_MAX))
            if metric == SQUARES:
                gap = v_fmul(gap, v_fadd(share, share))
            elif metric == ABSOLUTES:
                gap = v_and(v_fless(v_ffill(0), magnitude(gap)), v_xor(share, v_and(gap, v_fill64(SIGN_BIT))))
            else:
                gap = v_fmul(v_fdiv(gap, v_fmax(length, v_ffill(DBL_MIN))), share)
            place = down + (features + feature) * down_pitch + index
            v_store(place, v_fadd(v_load(place), gap))
            place = across + (features + feature) * across_pitch + index
            v_store(place, v_fsub(v_load(place), gap))


cdef int add_slopes(Job* job, intp front) except -1 nogil:
    if job.layer_count == job.series.features == 1 and job.series.metric == SQUARES:
        add_front_slopes(job, front, 1, 1, SQUARES)
    else:
        add_front_slopes(job, front, job.layer_count, job.series.features, job.series.metric)
    return spend(&job.watch, size_of(job, front) * job.series.features)
