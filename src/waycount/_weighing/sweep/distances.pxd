# Their weights: two series, and the distances between their points.

from libc.float cimport DBL_MAX, DBL_MIN

from waycount._base.types cimport intp
from waycount._simd.vector cimport (
    v_and, v_fadd, v_fdiv, v_ffill, v_fill64, v_fma, v_fmax, v_fmin, v_fmul, v_fsqrt, v_fsub, v_load, vec,
)
from waycount._weighing.sweep.basics cimport SIGN_BIT
from waycount._weighing.sweep.cells cimport Group, Lane

cdef enum Metric:       # as in _series/pairs.py
    SQUARES
    ABSOLUTES
    ROOT
    CAREFUL_ROOT        # whose squares neither overflow nor underflow

cdef struct Series:
    intp features       # 0 if the weights are arrays
    Metric metric
    const double* x     # [time][feature], of all the series end to end
    const double* y
    double* x_slopes    # likewise; may be NULL
    double* y_slopes
    double scale        # a cell's weight for each unit of distance
    const double* factors   # [layer]
    const double* offsets

cdef struct Points:     # a lane's series along one axis of the sweep
    intp first, step    # in doubles
    bint is_x


cdef inline Points points_of(const Group* group, const Series* series, const Lane* lane, bint down) noexcept nogil:
    cdef intp rows = group.plan.down_rows if down else group.plan.right_rows, features = series.features
    cdef intp columns = group.plan.down_columns if down else group.plan.right_columns
    if rows:
        return Points((lane.grid.x_first + lane.top) * features, rows * features, True)
    return Points((lane.grid.y_first + lane.left) * features, columns * features, False)


cdef inline const double* point_at(const Series* series, Points points, intp time) noexcept nogil:
    return (series.x if points.is_x else series.y) + points.first + time * points.step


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
    if metric == CAREFUL_ROOT:
        for feature in range(features):
            gap = gap_at(a + feature * a_step, b + feature * b_step, spread)
            unit = v_fmax(unit, v_fmin(magnitude(gap), v_ffill(DBL_MAX)))
    for feature in range(features):
        gap = gap_at(a + feature * a_step, b + feature * b_step, spread)
        total = with_gap(total, v_fdiv(gap, unit) if metric == CAREFUL_ROOT else gap, metric == ABSOLUTES)
    if metric == CAREFUL_ROOT:
        return v_fmul(v_fsqrt(total), unit)
    return v_fsqrt(total) if metric == ROOT else total
