# The four kinds of number that a kernel can count in, one cell to a lane.
# All-zero bits mean a count of zero in each, so a mask is an AND.

cdef struct Mod32:      # residues, modulus <= 2**31
    vec value

cdef struct Mod64:      # residues, modulus <= 2**63
    vec value

cdef struct Digits:     # one digit of long integers, with room above it for carries; see settle.pxi
    vec value

cdef struct Scaled:     # value * 2**(exponent - TWO_52), both doubles; an exponent under TWO_52 / 2 means zero
    vec value
    vec exponent

ctypedef fused Lanes:
    Mod32
    Mod64
    Digits
    Scaled

cdef enum Arithmetic:
    MOD32
    MOD64
    DIGITS
    SCALED

cdef extern from *:
    """
    #define TWO_52 4503599627370496.0
    #define LN_2 0.6931471805599453094
    """
    const double TWO_52
    const double LN_2


cdef struct Run:
    # What a kernel needs to advance one strip by up to 32 steps.
    Table* table
    vec modulus
    vec* masks          # [mask][DEPTH]: bit i is set where the cell of step i is closed
    vec* solids         # [step][mask][DEPTH]: the same, all ones where open
    Scaled* factors     # [step][DEPTH]: exp(weight), or NULL
    char* lines         # the rolling buffer, at the first step's place
    intp line_bytes, lag_bytes
    intp* slices        # slices[head + age]: where the values of `age` steps ago lie in the ring
    intp head
    int first_bit, steps

cdef struct Step:
    # A kernel's own copy of those fields, at the step in hand, which the compiler keeps in registers.
    vec modulus
    vec* masks
    vec* solids
    Scaled* factors
    char* lines
    intp line_bytes, lag_bytes
    int bit, end_bit


cdef inline intp lane_bytes(Lanes* kind) noexcept nogil:
    if Lanes is Mod32:
        return 4
    else:
        return 8


cdef inline Step first_step(Run* run) noexcept nogil:
    cdef Step step
    step.modulus, step.masks, step.solids, step.factors = run.modulus, run.masks, run.solids, run.factors
    step.lines, step.line_bytes, step.lag_bytes = run.lines, run.line_bytes, run.lag_bytes
    step.bit, step.end_bit = run.first_bit, run.first_bit + run.steps
    return step


cdef inline void next_step(Lanes* kind, Step* step, intp masks) noexcept nogil:
    step.bit += 1
    step.lines += lane_bytes(kind)
    step.solids += masks * DEPTH
    if Lanes is Scaled:
        if step.factors != NULL:
            step.factors += DEPTH


cdef inline Lanes nothing(Lanes* kind) noexcept nogil:
    cdef Lanes zero
    zero.value = v_fill64(0)
    if Lanes is Scaled:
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
    elif Lanes is Digits:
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


cdef inline Lanes masked(Lanes a, vec solid) noexcept nogil:
    a.value = v_and(a.value, solid)
    if Lanes is Scaled:
        a.exponent = v_and(a.exponent, solid)
    return a


cdef inline Lanes unless(Lanes a, Step* step, int mask) noexcept nogil:
    """`a`, but zero on closed cells. Digits read the solid form, which is made once for all their layers."""
    if Lanes is Digits:
        a.value = v_and(a.value, v_held(step.solids[mask]))
    elif Lanes is Mod32:
        a.value = v_drop32(v_gate32(step.masks[mask], step.bit), a.value)
    else:
        a.value = v_drop64(v_gate64(step.masks[mask], step.bit), a.value)
    if Lanes is Scaled:
        a.exponent = v_drop64(v_gate64(step.masks[mask], step.bit), a.exponent)
    return a


cdef inline Lanes either(Lanes if_set, Lanes if_clear, Step* step, int mask) noexcept nogil:
    if Lanes is Mod32:
        if_set.value = v_pick32(v_gate32(step.masks[mask], step.bit), if_set.value, if_clear.value)
    else:
        if_set.value = v_pick64(v_gate64(step.masks[mask], step.bit), if_set.value, if_clear.value)
    if Lanes is Scaled:
        if_set.exponent = v_pick64(v_gate64(step.masks[mask], step.bit), if_set.exponent, if_clear.exponent)
    return if_set


cdef inline Lanes weighed(Lanes a, Scaled* factors, intp index) noexcept nogil:
    if Lanes is Scaled:
        if factors != NULL:
            a.value = v_fmul(a.value, factors[index].value)
            a.exponent = v_fadd(a.exponent, factors[index].exponent)
    return a


cdef inline Lanes lowered(Lanes a, Step* step, intp line) noexcept nogil:
    """Move each lane DEPTH rows down. One comes from the strip above, and one goes to the strip below."""
    cdef char* place = step.lines + line * step.line_bytes
    if Lanes is Mod32:
        a.value = v_shift32(a.value, <u32*>place, <u32*>(place - step.lag_bytes))
    else:
        a.value = v_shift64(a.value, <u64*>place, <u64*>(place - step.lag_bytes))
    if Lanes is Scaled:
        place += step.line_bytes >> 1
        a.exponent = v_shift64(a.exponent, <u64*>place, <u64*>(place - step.lag_bytes))
    return a


cdef inline Scaled exponential(vec x) noexcept nogil:
    """exp(x) for |x| <= 1e6, with an unbiased exponent, to a relative 1e-14."""
    cdef Scaled power
    cdef vec rest, square, even, odd, rounder = v_ffill(1.5 * TWO_52)
    cdef double factorial = 39916800
    cdef int degree
    power.exponent = v_fsub(v_fma(x, v_ffill(1 / LN_2), rounder), rounder)
    # ln 2 in two parts; the first has 32 bits, so its product with the exponent is exact.
    rest = v_fma(power.exponent, v_ffill(-6.93147180369123816490e-01), x)
    rest = v_fma(power.exponent, v_ffill(-1.90821492927058770002e-10), rest)
    # The Taylor series to degree 11, in two halves whose latencies overlap.
    square, even, odd = v_fmul(rest, rest), v_ffill(11 / factorial), v_ffill(1 / factorial)
    for degree in range(9, 0, -2):
        factorial /= (degree + 2) * (degree + 1)
        even, odd = v_fma(even, square, v_ffill(degree / factorial)), v_fma(odd, square, v_ffill(1 / factorial))
    power.value = v_fma(odd, rest, even)
    return power


cdef inline Scaled normalized(Scaled a) noexcept nogil:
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


cdef inline char* lane_address(Lanes* kind, void* vectors, intp spacing, size_t row) noexcept nogil:
    """Row k of a strip lies in vector k % DEPTH, in lane k // DEPTH counted from the last.

    So one lane shift serves all DEPTH vectors, and the lane that drops out is the cheapest to store.
    """
    return <char*>vectors + row % DEPTH * spacing + VECTOR_BYTES - (row // DEPTH + 1) * lane_bytes(kind)


cdef inline u64 lane_of(Lanes* vectors, intp row) noexcept nogil:
    cdef u64 number = 0
    memcpy(&number, lane_address(vectors, vectors, sizeof(Lanes), row), lane_bytes(vectors))
    return number
