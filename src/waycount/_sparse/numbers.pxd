# Vectors of plain floats, or of wide ones: `value * 2**exponent`, where the exponent is a float too.
#
# In memory an exponent lies `gap` doubles after its value. `wide` is a constant in every caller, so each kernel is
# compiled once for each kind, and the plain one never touches an exponent.

from waycount._base.scaled cimport power_of_two
from waycount._base.types cimport i64, intp, u64
from waycount._simd.vector cimport (
    DOUBLES, as_reals, load_reals, of_reals, reals, store_reals, v_and, v_fadd, v_ffill, v_fill64, v_fless, v_fma,
    v_fmax, v_fmin, v_fmul, v_fsub, v_or, v_shl64, v_shr64, v_xor, vec, vectors_for,
)

cdef extern from *:
    """
    #define EXPONENT_OF_ZERO (-1e300)
    #define TWO_TO_52 4503599627370496.0
    """
    const double EXPONENT_OF_ZERO   # as in wide.py
    const double TWO_TO_52          # a whole number added to it stands in its lowest bits

cdef struct Numbers:
    reals value, exponent


cdef inline Numbers joined(vec value, vec exponent) noexcept nogil:
    cdef Numbers result
    result.value = as_reals(value)
    result.exponent = as_reals(exponent)
    return result


cdef inline Numbers zeros() noexcept nogil:
    return joined(v_ffill(0), v_ffill(EXPONENT_OF_ZERO))


cdef inline Numbers load(const double* at, intp gap, bint wide) noexcept nogil:
    cdef Numbers result
    result.value = load_reals(at)
    result.exponent = load_reals(at + gap) if wide else result.value
    return result


cdef inline Numbers repeated(const double* at, intp gap, bint wide) noexcept nogil:
    return joined(v_ffill(at[0]), v_ffill(at[gap] if wide else 0))


cdef inline void store(double* at, Numbers a, intp gap, bint wide) noexcept nogil:
    store_reals(at, a.value)
    if wide:
        store_reals(at + gap, a.exponent)


cdef inline void clear(double* at, intp count, intp gap, bint wide) noexcept nogil:
    """The count is of whole vectors' doubles."""
    cdef intp vector, index
    for vector in range(vectors_for(count)):
        index = vector * DOUBLES
        store(at + index, zeros(), gap, wide)


cdef inline vec two_to(vec exponent) noexcept nogil:
    """For an exponent up to 1023; under -1022 it is 0."""
    return v_shl64(v_fadd(v_fmax(exponent, v_ffill(-1023)), v_ffill(TWO_TO_52 + 1023)), 52)


cdef inline Numbers plus(Numbers a, Numbers b, bint wide) noexcept nogil:
    if not wide:
        return joined(v_fadd(of_reals(a.value), of_reals(b.value)), of_reals(a.exponent))
    cdef vec top = v_fmax(of_reals(a.exponent), of_reals(b.exponent))
    cdef vec part = v_fmul(of_reals(b.value), two_to(v_fsub(of_reals(b.exponent), top)))
    return joined(v_fma(of_reals(a.value), two_to(v_fsub(of_reals(a.exponent), top)), part), top)


cdef inline Numbers times(Numbers a, Numbers b) noexcept nogil:
    return joined(v_fmul(of_reals(a.value), of_reals(b.value)), v_fadd(of_reals(a.exponent), of_reals(b.exponent)))


cdef inline Numbers plus_product(Numbers total, Numbers a, Numbers b, bint wide) noexcept nogil:
    if wide:
        return plus(total, times(a, b), True)
    total.value = as_reals(v_fma(of_reals(a.value), of_reals(b.value), of_reals(total.value)))
    return total


cdef inline Numbers scaled_by(Numbers a, double factor) noexcept nogil:
    a.value = as_reals(v_fmul(of_reals(a.value), v_ffill(factor)))
    return a


cdef inline Numbers masked(Numbers a, vec kept) noexcept nogil:
    """A wide result must be made `normal`."""
    a.value = as_reals(v_and(of_reals(a.value), kept))
    return a


cdef inline Numbers normal(Numbers a, bint wide) noexcept nogil:
    """With a value of size 1 to 2, or 0 with the lowest exponent. A factor must be, or products would drift."""
    if not wide:
        return a
    cdef vec value = of_reals(a.value), big = v_ffill(TWO_TO_52), lowest = v_ffill(EXPONENT_OF_ZERO)
    cdef vec field = v_and(value, v_fill64(<u64>0x7ff << 52)), is_some = v_fless(v_ffill(0), field)
    cdef vec exponent = v_fadd(of_reals(a.exponent), v_fsub(v_or(v_shr64(field, 52), big), v_ffill(TWO_TO_52 + 1023)))
    value = v_and(v_or(v_xor(value, field), v_ffill(1)), is_some)
    return joined(value, v_xor(lowest, v_and(v_xor(lowest, exponent), is_some)))


cdef inline vec as_plain(Numbers a, bint wide) noexcept nogil:
    if not wide:
        return of_reals(a.value)
    return v_fmul(of_reals(a.value), two_to(v_fmin(of_reals(a.exponent), v_ffill(1000))))


cdef inline double one_as_plain(const double* at, intp gap, bint wide) noexcept nogil:
    return at[0] * power_of_two(<i64>min(max(at[gap], -1023), 1000)) if wide else at[0]


cdef inline void add_one(double* to, intp gap, const double* term, intp term_gap, bint wide) noexcept nogil:
    if not wide:
        to[0] += term[0]
        return
    cdef double top = max(to[gap], term[term_gap])
    to[0] = (
        to[0] * power_of_two(<i64>max(to[gap] - top, -1023))
        + term[0] * power_of_two(<i64>max(term[term_gap] - top, -1023))
    )
    to[gap] = top


cdef inline double lane_sum(vec a) noexcept nogil:
    cdef double lanes[8]
    cdef intp half = DOUBLES // 2, lane
    store_reals(lanes, as_reals(a))
    while half:
        for lane in range(half):
            lanes[lane] += lanes[lane + half]
        half //= 2
    return lanes[0]
