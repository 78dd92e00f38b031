# The kinds of number that a kernel can count in, one cell to a lane.
# All-zero bits mean a count of zero in each, so a mask is an AND.

from waycount._base.types cimport intp, u64
from waycount._simd.vector cimport (
    gate, v_add64, v_addmod32, v_addmod64, v_and, v_drop32, v_drop64, v_fadd, v_ffill, v_fill64, v_fma, v_fmax, v_fmin,
    v_fmul, v_fsub, v_held, v_or, v_shl64, v_shr64, vec,
)

cdef struct Mod32:      # residues, modulus <= 2**31
    vec value

cdef struct Mod64:      # residues, modulus <= 2**63
    vec value

cdef struct Words:      # residues modulo 2**64; only the kernels for small grids use them
    vec value

cdef struct Digits:     # one digit of long integers, with room above it for carries; see carry.pxi
    vec value

cdef struct Floats:     # value * 2**(exponent - TWO_52), both doubles; an exponent under TWO_52 / 2 means zero
    vec value
    vec exponent

ctypedef fused Lanes:
    Mod32
    Mod64
    Words
    Digits
    Floats

ctypedef fused Residues:
    Mod32
    Mod64

cdef enum Arithmetic:
    MOD32
    MOD64
    DIGITS
    FLOATS

cdef extern from *:
    """
    #define TWO_52 4503599627370496.0
    #define LN_2 0.6931471805599453094
    """
    const double TWO_52
    const double LN_2


cdef inline intp lane_bytes(Lanes* kind) noexcept nogil:
    if Lanes is Mod32:
        return 4
    else:
        return 8


cdef inline Lanes nothing(Lanes* kind) noexcept nogil:
    cdef Lanes zero
    zero.value = v_fill64(0)
    if Lanes is Floats:
        zero.exponent = zero.value
    return zero


cdef inline vec power_of_two(vec biased) noexcept nogil:
    """2**n for `biased` = TWO_52 + 1023 + n. A term under 2**-500 of a sum is lost in it anyway."""
    return v_shl64(v_fmax(biased, v_ffill(TWO_52 + 523)), 52)


cdef inline Lanes plus(Lanes a, Lanes b, vec modulus) noexcept nogil:
    cdef Lanes total
    cdef vec origin
    if Lanes is Mod32:
        total.value = v_addmod32(a.value, b.value, modulus)
    elif Lanes is Mod64:
        total.value = v_addmod64(a.value, b.value, modulus)
    elif Lanes is Digits or Lanes is Words:
        total.value = v_add64(a.value, b.value)
    else:
        total.exponent = v_fmax(a.exponent, b.exponent)
        origin = v_fsub(total.exponent, v_ffill(TWO_52 + 1023))
        total.value = v_fma(
            a.value,
            power_of_two(v_fsub(a.exponent, origin)),
            v_fmul(b.value, power_of_two(v_fsub(b.exponent, origin))),
        )
    return total


cdef inline Lanes held(Lanes a) noexcept nogil:
    a.value = v_held(a.value)
    return a


cdef inline Lanes masked(Lanes a, gate is_open) noexcept nogil:
    a.value = v_drop32(is_open, a.value) if Lanes is Mod32 else v_drop64(is_open, a.value)
    if Lanes is Floats:
        a.exponent = v_drop64(is_open, a.exponent)
    return a


cdef inline Floats split_log(vec x, bint may_be_huge) noexcept nogil:
    """x = exponent * ln 2 + value, with a whole exponent and a small value. Huge, only the exponent counts."""
    cdef Floats parts
    cdef vec rounder = v_ffill(1.5 * TWO_52)
    parts.exponent = v_fsub(v_fma(x, v_ffill(1 / LN_2), rounder), rounder)
    # ln 2 in two parts; the first has 32 bits, so its product with the exponent is exact.
    parts.value = v_fma(parts.exponent, v_ffill(-6.93147180369123816490e-01), x)
    parts.value = v_fma(parts.exponent, v_ffill(-1.90821492927058770002e-10), parts.value)
    if may_be_huge:
        parts.value = v_fmin(v_fmax(parts.value, v_ffill(-1)), v_ffill(1))
    return parts


cdef inline void two_small_exponentials(vec* x, vec* y) noexcept nogil:
    """The Taylor series to degree 11, each in two halves, so that four latencies overlap."""
    cdef double factorial = 39916800
    cdef vec x_square = v_fmul(x[0], x[0]), x_even = v_ffill(11 / factorial), x_odd = v_ffill(1 / factorial)
    cdef vec y_square = v_fmul(y[0], y[0]), y_even = x_even, y_odd = x_odd, even, odd
    cdef int degree
    for degree in range(9, 0, -2):
        factorial /= (degree + 2) * (degree + 1)
        even, odd = v_ffill(degree / factorial), v_ffill(1 / factorial)
        x_even, x_odd = v_fma(x_even, x_square, even), v_fma(x_odd, x_square, odd)
        y_even, y_odd = v_fma(y_even, y_square, even), v_fma(y_odd, y_square, odd)
    x[0], y[0] = v_fma(x_odd, x[0], x_even), v_fma(y_odd, y[0], y_even)


cdef inline vec small_exponential(vec x) noexcept nogil:
    cdef vec unused = x
    two_small_exponentials(&x, &unused)
    return x


cdef inline Floats exponential(vec x, bint may_be_huge) noexcept nogil:
    """exp(x) with an unbiased exponent, to a relative 1e-14 and the rounding of x."""
    cdef Floats power = split_log(x, may_be_huge)
    power.value = small_exponential(power.value)
    return power


cdef inline Floats normalized(Floats a) noexcept nogil:
    """The same number, with its value in [1, 2)."""
    cdef vec biased = v_or(v_shr64(a.value, 52), v_ffill(TWO_52))
    a.exponent = v_fadd(a.exponent, v_fsub(biased, v_ffill(TWO_52 + 1023)))
    a.value = v_or(v_and(a.value, v_fill64((<u64>1 << 52) - 1)), v_ffill(1))
    return a


cdef inline vec filled(Lanes* kind, u64 number) noexcept nogil:
    if Lanes is Mod32:
        return v_fill64(number << 32 | number)
    else:
        return v_fill64(number)
