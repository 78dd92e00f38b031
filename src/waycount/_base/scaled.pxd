# Floats with a 64-bit exponent, for counts far beyond a double's range.

from libc.math cimport INFINITY, exp, floor, log
from libc.string cimport memcpy

from waycount._base.types cimport i64, intp, u64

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


cdef inline Scaled times(Scaled a, Scaled b) noexcept nogil:
    """The value may be up to 4."""
    return Scaled(a.value * b.value, a.exponent + b.exponent)


cdef inline double log_of(Scaled a) noexcept nogil:
    return log(a.value) + a.exponent * 0.6931471805599453094 if a.value else -INFINITY


cdef inline Scaled sum_of(const Scaled* terms, intp count) noexcept nogil:
    """The value is not brought back under 2."""
    cdef Scaled total = zero()
    cdef intp index
    for index in range(count):
        total.exponent = max(total.exponent, terms[index].exponent)
    for index in range(count):
        total.value += in_units_of(terms[index], total.exponent)
    return total


cdef inline Scaled discounted(Scaled a, double excess) noexcept nogil:
    """a * exp(-excess). Past the cap no count could make up for the factor, and exponents can't wrap."""
    return times(a, exponential(-min(excess, 2e9))) if excess else a


cdef inline Scaled exponential(double x) noexcept nogil:
    """ln 2 is in two parts, so that up to |x| = 1e6 its first product with the exponent is exact."""
    cdef double exponent = floor(x * 1.4426950408889634)
    return scaled(exp(x - exponent * 6.93147180369123816490e-01 - exponent * 1.90821492927058770002e-10), <i64>exponent)
