# A search's totals, in one word or two.
# A label is its total less a large number, so that zero bytes mean "not reached".

from libc.math cimport fma

from waycount._base.types cimport i64, u32, u64
from waycount._base.wide cimport (
    wide, wide_add, wide_equal, wide_high, wide_less, wide_low, wide_of, wide_pair, wide_product, wide_shift_down,
    wide_sub,
)

ctypedef fused Total:
    i64
    wide


cdef inline Total whole(Total* kind, i64 number) noexcept nogil:
    if Total is i64:
        return number
    else:
        return wide_of(number)


cdef inline Total seed_label(Total* kind) noexcept nogil:
    if Total is i64:
        return -(<i64>1 << 62)
    else:
        return wide_pair(0, <u64>3 << 62)


cdef inline Total added(Total a, Total b) noexcept nogil:
    if Total is i64:
        return a + b
    else:
        return wide_add(a, b)


cdef inline Total difference(Total a, Total b) noexcept nogil:
    if Total is i64:
        return a - b
    else:
        return wide_sub(a, b)


cdef inline Total product(Total* kind, i64 a, i64 b) noexcept nogil:
    if Total is i64:
        return a * b
    else:
        return wide_product(a, b)


cdef inline bint is_less(Total a, Total b) noexcept nogil:
    if Total is i64:
        return a < b
    else:
        return wide_less(a, b)


cdef inline bint is_same(Total a, Total b) noexcept nogil:
    if Total is i64:
        return a == b
    else:
        return wide_equal(a, b)


cdef inline bint is_reached(Total label) noexcept nogil:
    if Total is i64:
        return label != 0
    else:
        return wide_high(label) != 0


cdef inline i64 key_of(Total label, int shift) noexcept nogil:
    cdef Total total = difference(label, seed_label(&label))
    if Total is i64:
        return total >> shift
    else:
        return <i64>wide_low(wide_shift_down(total, shift))


cdef inline double ratio(Total total, double scale, double scale_rest) noexcept nogil:
    """total / (scale + scale_rest), rounded once, so that a whole cost comes out whole."""
    cdef wide size
    cdef double high, middle, rough, rest, quotient, inverse
    if Total is i64:
        if -(<i64>1 << 53) < total < <i64>1 << 53 and scale_rest == 0:
            return total / scale
        size = wide_of(total)
    else:
        size = total
    cdef bint negative = wide_high(size) < 0
    if negative:
        size = wide_sub(wide_of(0), size)
    high, middle = wide_high(size) * 18446744073709551616.0, <i64>(wide_low(size) >> 32) * 4294967296.0
    rough = high + middle
    rest = (high - rough) + middle
    middle = <u32>wide_low(size)
    high, rough = rough, rough + middle
    inverse = 1 / scale
    quotient = rough * inverse
    rest += (high - rough) + middle - quotient * scale_rest
    quotient += (fma(-quotient, scale, rough) + rest) * inverse
    return -quotient if negative else quotient
