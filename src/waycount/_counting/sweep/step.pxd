# One step of a strip: what a kernel holds, and what it may do to its lanes.

from libc.string cimport memcpy

from waycount._base.platform cimport wc_prefetch
from waycount._base.types cimport intp, u32, u64, u8
from waycount._counting.program cimport DEPTH, Table
from waycount._simd.lanes cimport Digits, Floats, Lanes, Mod32, Mod64, lane_bytes, plus
from waycount._simd.vector cimport (
    FED_WORDS, MASKS_ARE_FREE, VECTOR_BYTES, f_planes, fed_cells, gate, v_drop64, v_fadd, v_fmul, v_gate64, v_held_gate,
    v_pick64, v_shift32, v_shift64, v_turn32, v_turn_paired32, v_unless32, vec,
)

cdef enum:
    WORD = 32   # steps in a plane

cdef extern from *:
    """
    #define FED_WORD_BYTES (8 * VECTOR_BYTES)
    """
    const intp FED_WORD_BYTES   # two planes of DEPTH vectors

cdef struct Feed:
    # Steps wait on each other and leave issue slots free. So each also turns some cells of the thread's next strip
    # into plane bits, in the order of memory.
    const u8* cells
    char* bits
    intp left           # times that this row still feeds
    bint is_on          # it goes off at the end of the last row; feeding on would only do that row again
    fed_cells highest
    const u8* origin
    vec* planes
    intp row, rows, lane_stride, times

cdef struct Run:
    # What a kernel needs to advance one strip by some steps.
    Table* table
    vec modulus
    vec* masks          # [word][mask][DEPTH]: bit i is set where the cell of step i is closed
    gate* gates         # [step][mask][DEPTH]: the same for one word, ready to use
    Floats* factors     # [step][DEPTH]: exp(weight), or NULL
    vec* totals         # [bit][DEPTH]: the sum of all that arrives at each step of a word, or NULL
    char* lines         # the rolling buffer, at the first step's place
    intp line_bytes, lag_bytes, word_size
    intp* slices        # slices[head + age]: where the values of `age` steps ago lie in the ring
    intp head
    int first_bit, steps
    Feed feed

cdef struct Step:
    # A kernel's own copy of those fields, at the step in hand, which the compiler keeps in registers.
    Run* run
    vec modulus
    vec* masks
    gate* gates
    Floats* factors
    char* lines
    intp line_bytes, lag_bytes
    intp bit, end_bit, later_steps
    const u8* cells
    char* bits
    intp left
    fed_cells highest


cdef inline char* lane_address(Lanes* kind, void* vectors, intp spacing, size_t row) noexcept nogil:
    """Row k of a strip lies in vector k % DEPTH, in lane k // DEPTH counted from the last.

    So one lane shift serves all DEPTH vectors, and the lane that drops out is the cheapest to store.
    """
    return <char*>vectors + row % DEPTH * spacing + VECTOR_BYTES - (row // DEPTH + 1) * lane_bytes(kind)


cdef inline Step first_step(Run* run) noexcept nogil:
    cdef Step step
    step.run, step.modulus, step.masks = run, run.modulus, run.masks
    step.gates, step.factors = run.gates, run.factors
    step.lines, step.line_bytes, step.lag_bytes = run.lines, run.line_bytes, run.lag_bytes
    step.bit, step.end_bit, step.later_steps = run.first_bit, run.first_bit, run.steps
    step.cells, step.bits, step.left, step.highest = run.feed.cells, run.feed.bits, run.feed.left, run.feed.highest
    return step


cdef inline bint more_steps(Step* step) noexcept nogil:
    """Set `end_bit` for the steps that lie in the next word."""
    if step.bit == WORD:
        step.bit, step.masks = 0, step.masks + step.run.word_size
    step.end_bit = min(<intp>WORD, step.bit + step.later_steps)
    step.later_steps -= step.end_bit - step.bit
    return step.bit < step.end_bit


cdef inline void feed_row(Lanes* kind, Step* step, intp row) noexcept nogil:
    cdef Feed* feed = &step.run.feed
    feed.is_on, row = row < feed.rows, min(row, feed.rows - 1)
    feed.row, step.left = row, feed.times
    step.cells, step.bits = feed.origin + row * feed.lane_stride, lane_address(kind, feed.planes, VECTOR_BYTES, row)


cdef inline void feed_once(Lanes* kind, Step* step) noexcept nogil:
    wc_prefetch(<size_t>step.cells + 8192)
    step.highest = f_planes(step.highest, step.cells, step.bits, DEPTH * VECTOR_BYTES, FED_WORD_BYTES)
    step.cells, step.bits = step.cells + FED_WORDS * WORD, step.bits + FED_WORDS * FED_WORD_BYTES
    step.left -= 1
    if step.left == 0:
        feed_row(kind, step, step.run.feed.row + 1)


cdef inline void next_step(Lanes* kind, Step* step, intp masks, bint feeding) noexcept nogil:
    step.bit += 1
    step.lines += lane_bytes(kind)
    step.gates += masks * DEPTH
    if Lanes is Floats:
        if step.factors != NULL:
            step.factors += DEPTH
    if feeding:
        feed_once(kind, step)


cdef inline bint is_feeding(Lanes* kind, Step* step) noexcept nogil:
    if Lanes is Mod32 or Lanes is Mod64:
        return step.run.feed.is_on
    else:   # the others' steps are so slow, or so few, that planes hardly count
        return False


cdef inline void last_step(Lanes* kind, Step* step) noexcept nogil:
    cdef Feed* feed = &step.run.feed
    if Lanes is Mod32 or Lanes is Mod64:
        feed.cells, feed.bits, feed.left, feed.highest = step.cells, step.bits, step.left, step.highest


cdef inline Lanes unless(Lanes a, Step* step, int mask) noexcept nogil:
    """`a`, but zero on closed cells. Digits read `gates`, which are made once for all their layers."""
    cdef gate is_open
    if Lanes is Digits:
        is_open = v_held_gate(step.gates[mask]) if MASKS_ARE_FREE or mask < DEPTH else step.gates[mask]
        a.value = v_drop64(is_open, a.value)
    elif Lanes is Mod32:
        a.value = v_unless32(step.masks + mask, step.bit, a.value)
    else:
        a.value = v_drop64(v_gate64(step.masks[mask], step.bit), a.value)
    if Lanes is Floats:
        a.exponent = v_drop64(v_gate64(step.masks[mask], step.bit), a.exponent)
    return a


cdef inline Lanes turned(Lanes kept, Lanes a, Lanes b, Step* step, int v, bint paired) noexcept nogil:
    """`kept` on straight-only cells, zero on walls, and a + b elsewhere."""
    cdef gate straight
    cdef vec* masks = step.masks + v
    if Lanes is Mod32:
        if paired:
            kept.value = v_turn_paired32(masks, masks + DEPTH, step.bit, kept.value, a.value, b.value, step.modulus)
        else:
            kept.value = v_turn32(masks, masks + DEPTH, step.bit, kept.value, a.value, b.value, step.modulus)
    else:
        a, straight = unless(plus(a, b, step.modulus), step, v), v_gate64(masks[DEPTH], step.bit)
        kept.value = v_pick64(straight, kept.value, a.value)
        if Lanes is Floats:
            kept.exponent = v_pick64(straight, kept.exponent, a.exponent)
    return kept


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


cdef inline u64 lane_of(Lanes* vectors, intp row) noexcept nogil:
    cdef u64 number = 0
    memcpy(&number, lane_address(vectors, vectors, sizeof(Lanes), row), lane_bytes(vectors))
    return number
