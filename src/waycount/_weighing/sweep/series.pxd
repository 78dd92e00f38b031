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
    DOUBLES, v_and, v_fadd, v_fdiv, v_ffill, v_fill64, v_fless, v_fma, v_fmax, v_fmin, v_fmul, v_fsub, v_load, v_or,
    v_store, v_xor, vec, vectors_for,
)
from waycount._weighing.sweep.basics cimport SIGN_BIT, fill, keep_apart, outside
from waycount._weighing.sweep.cells cimport Group, size_of, top_of
from waycount._weighing.sweep.distances cimport (
    ABSOLUTES, ROOT, SQUARES, Metric, Points, Series, distance, gap_at, magnitude, point_at, points_of,
)
from waycount._weighing.sweep.layers cimport Layers, Window, raw_at

cdef extern from *:
    """
    #define LEAST_SOFT_WEIGHT -1e15
    """
    const double LEAST_SOFT_WEIGHT      # an exponent's digits end here

cdef struct Piles:      # the staged points, along the sweep's two axes
    double* down
    double* across
    intp down_pitch, pile_pitch


cdef inline void lay_out_series(
    const Group* group, const Series* series, Piles* piles, Carver* carver, bint with_slopes
) noexcept nogil:
    cdef double copies = series.features * (1 + with_slopes) * sizeof(double)
    piles.down_pitch = 8 * ((group.rows * group.lanes + 23) // 8 | 1)
    piles.pile_pitch = 8 * (((group.columns // group.skew + 1) * group.lanes + 23) // 8 | 1)
    piles.down = <double*>carve(carver, copies * piles.down_pitch)
    piles.across = <double*>carve(carver, copies * piles.pile_pitch * group.skew)


cdef inline intp across_index(const Group* group, const Piles* piles, intp column) noexcept nogil:
    cdef intp back = group.columns - 1 - column, skew = group.skew
    return back * group.lanes if skew == 1 else back % skew * piles.pile_pitch + back // skew * group.lanes


cdef inline int exchange_series(
    const Group* group, const Series* series, const Piles* piles, bint gives_slopes
) except -1 nogil:
    """Stage the group's points for fronts; or add the slopes, which are staged after them, to the caller's."""
    cdef intp axis, index, time, feature, pitch, features = series.features
    cdef double* staged
    cdef double* place
    cdef double* slopes
    cdef Points points
    for axis in range(2):
        staged = piles.across if axis else piles.down
        pitch = piles.pile_pitch * group.skew if axis else piles.down_pitch
        if not gives_slopes:
            fill(staged, pitch * features * (1 + (series.x_slopes != NULL)), 0)
        for index in range(group.grid_count):
            points = points_of(group, series, &group.members[index], axis == 0)
            slopes = (series.x_slopes if points.is_x else series.y_slopes) + points.first
            for time in range(group.members[index].columns if axis else group.members[index].rows):
                place = staged + index + (across_index(group, piles, time) if axis else time * group.lanes)
                for feature in range(features):
                    if gives_slopes:
                        slopes[time * points.step + feature] += place[(features + feature) * pitch]
                    else:
                        place[feature * pitch] = point_at(series, points, time)[feature]
                spend(group.watch, features)
    return 0


cdef inline void front_distances(
    const Group* group, const Piles* piles, intp front, intp features, Metric metric, double scale, double least,
    double* out,
) noexcept nogil:
    cdef intp vector, index, top = top_of(group, front), size = size_of(group, front)
    cdef intp down_pitch = piles.down_pitch, across_pitch = piles.pile_pitch * group.skew
    cdef const double* down = piles.down + top * group.lanes
    cdef const double* across = piles.across + across_index(group, piles, front - group.skew * top)
    cdef vec found
    for vector in range(vectors_for(size)):
        index = vector * DOUBLES
        found = distance(down + index, down_pitch, across + index, across_pitch, features, metric, False)
        v_store(out + index, v_fmax(v_fmul(found, v_ffill(scale)), v_ffill(least)))


cdef inline void scaled_distances(
    const Group* group, const Series* series, const Piles* piles, intp front, double scale, double least, double* out
) noexcept nogil:
    cdef intp features = series.features
    cdef Metric metric = series.metric
    if features == 1 and metric == SQUARES:
        front_distances(group, piles, front, 1, SQUARES, scale, least, out)
    elif metric == SQUARES:
        front_distances(group, piles, front, features, SQUARES, scale, least, out)
    elif metric == ABSOLUTES:
        front_distances(group, piles, front, features, ABSOLUTES, scale, least, out)
    else:
        front_distances(group, piles, front, features, metric, scale, least, out)


cdef inline int read_series_body(
    const Group* group, const Layers* layers, const Series* series, const Piles* piles, const Window* window
) except -1 nogil:
    cdef double scale, least = LEAST_SOFT_WEIGHT if group.adds else -INFINITY
    cdef intp front, layer, vector, index, size
    cdef double* costs
    cdef double* raw
    cdef vec weight
    cdef bint alike = True
    for layer in range(1, layers.count):
        alike &= not isnan(layers.bonuses[layer])
    for front in range(window.fronts.first, window.fronts.end):
        size = size_of(group, front)
        costs = raw_at(window, front, 0)
        scaled_distances(group, series, piles, front, series.scale if alike else 1, least, costs)
        if not alike:
            for layer in range(layers.count - 1, -1, -1):
                raw = raw_at(window, front, layer)
                scale = series.factors[layer] * series.scale
                if isnan(layers.bonuses[layer]):
                    for vector in range(vectors_for(size)):
                        index = vector * DOUBLES
                        weight = v_ffill(series.offsets[layer])
                        if scale:   # 0 times an overflow would be NaN
                            weight = v_fadd(weight, v_fmul(v_load(costs + index), v_ffill(scale)))
                        v_store(raw + index, v_fmax(weight, v_ffill(least)))
        if group.ragged:
            for layer in range(layers.count):
                raw = raw_at(window, front, layer)
                if isnan(layers.bonuses[layer]):
                    for vector in range(vectors_for(size)):
                        index = vector * DOUBLES
                        weight = outside(group.spans + top_of(group, front) * group.lanes + index, front)
                        weight = v_fmax(v_or(weight, v_ffill(INFINITY)), v_ffill(layers.closed))
                        v_store(raw + index, v_fmin(v_load(raw + index), weight))
        spend(group.watch, size * series.features // 4)
    return 0


cdef inline int read_series(
    const Group* group, const Layers* layers, const Series* series, const Piles* piles, const Window* window
) except -1 nogil:
    """A move's layer is the cell's times its factor, plus its offset."""
    body = read_series_body
    keep_apart(&body)
    return body(group, layers, series, piles, window)


cdef inline void add_front_slopes(
    const Group* group, const Series* series, const Piles* piles, const Window* window, intp front, intp layer_count,
    intp features, Metric metric,
) noexcept nogil:
    """From the shares in `raw`, the derivatives of the mean cost by both series."""
    cdef intp vector, index, layer, feature, top = top_of(group, front)
    cdef intp down_pitch = piles.down_pitch, across_pitch = piles.pile_pitch * group.skew
    cdef double* down = piles.down + top * group.lanes
    cdef double* across = piles.across + across_index(group, piles, front - group.skew * top)
    cdef const double* shares = raw_at(window, front, 0)
    cdef double* place
    cdef vec share, gap, length = v_ffill(1)
    for vector in range(vectors_for(size_of(group, front))):
        index = vector * DOUBLES
        share = v_load(shares + index)
        for layer in range(1, layer_count):
            share = v_fma(v_load(raw_at(window, front, layer) + index), v_ffill(series.factors[layer] - 1), share)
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


cdef inline int add_slopes_body(
    const Group* group, const Layers* layers, const Series* series, const Piles* piles, const Window* window, intp front
) except -1 nogil:
    if layers.count == series.features == 1 and series.metric == SQUARES:
        add_front_slopes(group, series, piles, window, front, 1, 1, SQUARES)
    else:
        add_front_slopes(group, series, piles, window, front, layers.count, series.features, series.metric)
    return spend(group.watch, size_of(group, front) * series.features)


cdef inline int add_slopes(
    const Group* group, const Layers* layers, const Series* series, const Piles* piles, const Window* window, intp front
) except -1 nogil:
    body = add_slopes_body
    keep_apart(&body)
    return body(group, layers, series, piles, window, front)
