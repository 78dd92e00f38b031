# Lower bounds on the cost of a warping that passes every row and every column, from corner to corner.
#
# The *envelope* of x holds, for each column, the range of the points of x that the band lets it meet. A column pays at
# least its distance from that range (Keogh's bound). What is left of a cell's distance is that from x to y's projection
# on the envelope, so each row also pays its distance from the envelope of the projection (Lemire's bound). That lies
# within y's own envelope, once this is stretched to the *floor* of x: for each row, the lowest high and the highest low
# of the columns that it meets. The two corners are paid in full.
#
# Points lie as [time][feature], and each feature is bounded by itself.

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy

from waycount._base.types cimport intp
from waycount._simd.vector cimport (
    DOUBLES, v_and, v_fadd, v_ffill, v_fill64, v_fma, v_fmax, v_fmin, v_fsub, v_load, v_store, vec, vectors_for,
)

cdef struct Ranges:
    double* low
    double* high

cdef struct Envelope:
    intp features, radius
    bint absolute       # or else gaps are squared
    const double* x
    intp times          # of x
    Ranges of_x, floor


cdef inline intp envelope_size(intp longest, intp features) noexcept nogil:
    """In doubles, for series of up to that length."""
    return 4 * DOUBLES * (vectors_for(3 * longest * features) + 2)


cdef inline Envelope new_envelope(double* memory, intp size, intp features, intp radius, bint absolute) noexcept nogil:
    cdef Ranges of_x = Ranges(memory, memory + size // 4)
    return Envelope(features, radius, absolute, NULL, 0, of_x, Ranges(memory + size // 2, memory + 3 * size // 4))


cdef inline double with_margin(double limit, intp terms) noexcept nogil:
    """A bound above this proves a cost above `limit`, however their sums were rounded and whatever underflowed."""
    return limit * (1 + 1e-9 + 4 * DBL_EPSILON * terms) + 1e-300


cdef inline double price(double gap, bint absolute) noexcept nogil:
    return fabs(gap) if absolute else gap * gap


cdef inline vec paid(vec total, vec gap, bint absolute) noexcept nogil:
    return v_fadd(total, v_and(gap, v_fill64(0x7FFFFFFFFFFFFFFFULL))) if absolute else v_fma(gap, gap, total)


cdef inline vec beyond(vec value, vec low, vec high) noexcept nogil:
    return v_fsub(value, v_fmin(v_fmax(value, low), high))


cdef inline double sum_of_lanes(vec numbers) noexcept nogil:
    cdef double lanes[8]
    cdef double total = 0
    cdef intp lane
    v_store(lanes, numbers)
    for lane in range(DOUBLES):
        total += lanes[lane]
    return total


cdef inline void pad(double* values, intp count, double filling) noexcept nogil:
    v_store(values + count, v_ffill(filling))


cdef inline void spread(Ranges ranges, intp first, intp end, intp count, intp width, intp features) noexcept nogil:
    """Each of `count` times gets the range of the `width` times from it on. Only those from `first` to `end` exist."""
    cdef intp index, vector, near, middle, far, span = 1
    cdef double* at
    for index in range(first * features):
        ranges.low[index], ranges.high[index] = INFINITY, -INFINITY
    for index in range(end * features, (count + width - 1) * features):
        ranges.low[index], ranges.high[index] = INFINITY, -INFINITY
    while span < width:
        near, middle, far = min(span, width - span), min(2 * span, width - span), min(3 * span, width - span)
        span += far
        near, middle, far = near * features, middle * features, far * features
        for vector in range(vectors_for((count + width - span) * features)):
            at = ranges.low + vector * DOUBLES
            v_store(at, v_fmin(v_fmin(v_load(at), v_load(at + near)), v_fmin(v_load(at + middle), v_load(at + far))))
            at = ranges.high + vector * DOUBLES
            v_store(at, v_fmax(v_fmax(v_load(at), v_load(at + near)), v_fmax(v_load(at + middle), v_load(at + far))))


cdef inline void surround(Envelope* envelope, const double* x, intp times, intp shortest, intp longest) noexcept nogil:
    """Make the envelope of x that holds for any y of those lengths."""
    cdef intp features = envelope.features
    cdef intp before = min(envelope.radius + max(0, longest - times), longest - 1)
    cdef intp after = min(envelope.radius + max(0, times - shortest), times - 1)
    envelope.x, envelope.times = x, times
    memcpy(envelope.of_x.low + before * features, x, times * features * sizeof(double))
    memcpy(envelope.of_x.high + before * features, x, times * features * sizeof(double))
    spread(envelope.of_x, before, before + times, longest, before + after + 1, features)


cdef inline void lay_floor(const Envelope* envelope, intp shortest, intp longest) noexcept nogil:
    """For the lengths that the envelope was made for."""
    cdef Ranges floor = envelope.floor
    cdef intp times = envelope.times, features = envelope.features
    cdef intp before = min(envelope.radius + max(0, times - shortest), times - 1)
    cdef intp after = min(envelope.radius + max(0, longest - times), longest - 1)
    memcpy(floor.low + before * features, envelope.of_x.high, longest * features * sizeof(double))
    memcpy(floor.high + before * features, envelope.of_x.low, longest * features * sizeof(double))
    spread(floor, before, before + longest, times, before + after + 1, features)


cdef inline double corners_bound(const Envelope* envelope, const double* y, intp times) noexcept nogil:
    cdef intp index, x_last = (envelope.times - 1) * envelope.features, y_last = (times - 1) * envelope.features
    cdef double bound = 0
    for index in range(envelope.features):
        bound += price(envelope.x[index] - y[index], envelope.absolute)
        if x_last or y_last:
            bound += price(envelope.x[x_last + index] - y[y_last + index], envelope.absolute)
    return bound


cdef inline double outside(
    const double* points, Ranges ranges, Ranges others, intp first, intp end, bint absolute
) noexcept nogil:
    """What the points pay for lying outside the span of both ranges."""
    cdef vec low, high, total = v_ffill(0)
    cdef double nearest, rest = 0
    while first + DOUBLES <= end:
        low = v_fmin(v_load(ranges.low + first), v_load(others.low + first))
        high = v_fmax(v_load(ranges.high + first), v_load(others.high + first))
        total = paid(total, beyond(v_load(points + first), low, high), absolute)
        first += DOUBLES
    while first < end:
        nearest = max(points[first], min(ranges.low[first], others.low[first]))
        rest += price(points[first] - min(nearest, max(ranges.high[first], others.high[first])), absolute)
        first += 1
    return rest + sum_of_lanes(total)


cdef inline double fine_bound(
    const Envelope* envelope, Envelope* of_y, const double* y, intp times, double of_rows, double limit
) noexcept nogil:
    """It stops short if the columns pass the limit with `of_rows`, a bound on the rows' part that is known already."""
    cdef intp features = envelope.features, x_last = (envelope.times - 1) * features
    cdef double bound = corners_bound(envelope, y, times)
    bound += outside(y, envelope.of_x, envelope.of_x, features, (times - 1) * features, envelope.absolute)
    if bound + of_rows > limit:
        return bound + of_rows
    surround(of_y, y, times, envelope.times, envelope.times)    # no slower than to fetch one that was kept
    return bound + outside(envelope.x, of_y.of_x, envelope.floor, features, x_last, envelope.absolute)
