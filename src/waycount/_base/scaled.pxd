# Floats with a 64-bit exponent, for counts far beyond a double's range.

from libc.math cimport exp, floor
from libc.string cimport memcpy

from waycount._base.types cimport i64, u64

cdef struct Scaled:     # value * 2**exponent, with the value in [1, 2) or 0
    double value
    i64 exponent


cdef inline Scaled zero() noexcept nogil:
    return Scaled(0, -(<i64>1 << 61))


cdef inline double power_of_two(i64 exponent) noexcept nogil:
    """For an exponent up to 1023; under -1022 it is 0."""
    cdef u64 bits = <u64>max(exponent + 1023, 0) << 52
    cdef double power
    memcpy(&power, &bits, 8)
    return power


cdef inline Scaled scaled(double value, i64 exponent) noexcept nogil:
    cdef u64 bits
    if value == 0:
        return zero()
    memcpy(&bits, &value, 8)
    exponent += <i64>(bits >> 52) - 1023
    bits = bits & ((<u64>1 << 52) - 1) | <u64>1023 << 52
    memcpy(&value, &bits, 8)
    return Scaled(value, exponent)


cdef inline double in_units_of(Scaled a, i64 exponent) noexcept nogil:
    return a.value * power_of_two(a.exponent - exponent)


cdef inline Scaled plus(Scaled a, Scaled b) noexcept nogil:
    cdef i64 exponent = max(a.exponent, b.exponent)
    return scaled(in_units_of(a, exponent) + in_units_of(b, exponent), exponent)


cdef inline Scaled exponential(double x) noexcept nogil:
    """For |x| <= 1e6. ln 2 is in two parts, so that its first product with the exponent is exact."""
    cdef double exponent = floor(x * 1.4426950408889634)
    return scaled(exp(x - exponent * 6.93147180369123816490e-01 - exponent * 1.90821492927058770002e-10), <i64>exponent)
