# One step of a strip: what a kernel holds, and what it may do to its lanes.

from libc.string cimport memcpy

from waycount._base.types cimport intp, u32, u64
from waycount._counting.program cimport DEPTH, Table
from waycount._simd.lanes cimport Digits, Floats, Lanes, Mod32, lane_bytes
from waycount._simd.vector cimport (
    VECTOR_BYTES, v_and, v_drop32, v_drop64, v_fadd, v_fmul, v_gate32, v_gate64, v_held, v_pick32, v_pick64, v_shift32,
    v_shift64, vec,
)

cdef struct Run:
    # What a kernel needs to advance one strip by up to 32 steps.
    Table* table
    vec modulus
    vec* masks          # [mask][DEPTH]: bit i is set where the cell of step i is closed
    vec* open_lanes         # [step][mask][DEPTH]: the same, all ones where open
    Floats* factors     # [step][DEPTH]: exp(weight), or NULL
    char* lines         # the rolling buffer, at the first step's place
    intp line_bytes, lag_bytes
    intp* slices        # slices[head + age]: where the values of `age` steps ago lie in the ring
    intp head
    int first_bit, steps

cdef struct Step:
    # A kernel's own copy of those fields, at the step in hand, which the compiler keeps in registers.
    vec modulus
    vec* masks
    vec* open_lanes
    Floats* factors
    char* lines
    intp line_bytes, lag_bytes
    int bit, end_bit


cdef inline Step first_step(Run* run) noexcept nogil:
    cdef Step step
    step.modulus, step.masks, step.open_lanes, step.factors = run.modulus, run.masks, run.open_lanes, run.factors
    step.lines, step.line_bytes, step.lag_bytes = run.lines, run.line_bytes, run.lag_bytes
    step.bit, step.end_bit = run.first_bit, run.first_bit + run.steps
    return step


cdef inline void next_step(Lanes* kind, Step* step, intp masks) noexcept nogil:
    step.bit += 1
    step.lines += lane_bytes(kind)
    step.open_lanes += masks * DEPTH
    if Lanes is Floats:
        if step.factors != NULL:
            step.factors += DEPTH


cdef inline Lanes unless(Lanes a, Step* step, int mask) noexcept nogil:
    """`a`, but zero on closed cells. Digits read `open_lanes`, which is made once for all their layers."""
    if Lanes is Digits:
        a.value = v_and(a.value, v_held(step.open_lanes[mask]))
    elif Lanes is Mod32:
        a.value = v_drop32(v_gate32(step.masks[mask], step.bit), a.value)
    else:
        a.value = v_drop64(v_gate64(step.masks[mask], step.bit), a.value)
    if Lanes is Floats:
        a.exponent = v_drop64(v_gate64(step.masks[mask], step.bit), a.exponent)
    return a


cdef inline Lanes either(Lanes if_set, Lanes if_clear, Step* step, int mask) noexcept nogil:
    if Lanes is Mod32:
        if_set.value = v_pick32(v_gate32(step.masks[mask], step.bit), if_set.value, if_clear.value)
    else:
        if_set.value = v_pick64(v_gate64(step.masks[mask], step.bit), if_set.value, if_clear.value)
    if Lanes is Floats:
        if_set.exponent = v_pick64(v_gate64(step.masks[mask], step.bit), if_set.exponent, if_clear.exponent)
    return if_set


cdef inline Lanes weighed(Lanes a, Floats* factors, intp index) noexcept nogil:
    if Lanes is Floats:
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
    if Lanes is Floats:
        place += step.line_bytes >> 1
        a.exponent = v_shift64(a.exponent, <u64*>place, <u64*>(place - step.lag_bytes))
    return a


cdef inline char* lane_address(Lanes* kind, void* vectors, intp spacing, size_t row) noexcept nogil:
    """Row k of a strip lies in vector k % DEPTH, in lane k // DEPTH counted from the last.

    So one lane shift serves all DEPTH vectors, and the lane that drops out is the cheapest to store.
    """
    return <char*>vectors + row % DEPTH * spacing + VECTOR_BYTES - (row // DEPTH + 1) * lane_bytes(kind)


cdef inline u64 lane_of(Lanes* vectors, intp row) noexcept nogil:
    cdef u64 number = 0
    memcpy(&number, lane_address(vectors, vectors, sizeof(Lanes), row), lane_bytes(vectors))
    return number
