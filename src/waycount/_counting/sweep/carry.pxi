# Bringing digits and scaled floats back into range after each run of at most `run_steps` steps.
#
# A long integer is spread over layers, one digit in each, and a kernel runs over each layer in turn.
# Every value that a run reads, from the ring or the lines, is in range: under 2**digit_bits.
# recurrence.py bounds what a run can multiply that by, and leaves as many bits free, and one for the carry.
#
# Carries out of the last layer are dropped. That is arithmetic modulo a power of two above the
# answer, so a dead end with larger counts does no harm. Under a long modulus they are folded
# back in instead: digits then have 32 bits, the top one 33, and a run grows them by 29 at most.

from waycount._base.types cimport intp, u32, u64
from waycount._counting.program cimport DEPTH, Table
from waycount._counting.sweep.job cimport CountingJob, Worker, place_of
from waycount._counting.sweep.step cimport Run
from waycount._simd.lanes cimport Digits, Floats, Lanes, normalized
from waycount._simd.vector cimport (
    VECTOR_BYTES, v_add64, v_and, v_any, v_fill64, v_load, v_mul32, v_or, v_shr64, v_store, vec,
)


cdef inline void fold_up(CountingJob* job, char* digit, intp stride, intp live) noexcept nogil:
    """Carry one vector of residues under a long modulus."""
    cdef int bits = job.digit_bits
    cdef char* top = digit + (live - 1) * stride
    cdef vec low = v_fill64((<u64>1 << bits) - 1), carry = v_fill64(0), excess = v_shr64(v_load(top), bits), total
    cdef intp layer
    for layer in range(live - 1):
        total = v_add64(v_add64(v_load(digit), carry), v_mul32(excess, v_fill64(job.fold[layer])))
        v_store(digit, v_and(total, low))
        carry = v_shr64(total, bits)
        digit += stride
    v_store(top, v_add64(v_and(v_load(top), low), carry))


cdef inline bint has_digits(const char* digits, int count) noexcept nogil:
    cdef vec found = v_fill64(0)
    cdef int v
    for v in range(count):
        found = v_or(found, v_load(digits + v * VECTOR_BYTES))
    return v_any(found)


cdef inline intp carry_up(CountingJob* job, char* digits, int count, intp stride, intp live) noexcept nogil:
    """Carry up to DEPTH adjacent vectors of long integers; return how many layers they now take.

    They go together because each layer of the lines lies in a page of its own.
    """
    cdef int v, bits = job.digit_bits
    cdef vec low = v_fill64((<u64>1 << bits) - 1), carried = v_fill64(0), total
    cdef vec carries[DEPTH]
    cdef intp _
    if job.fold != NULL:
        for v in range(count):
            fold_up(job, digits + v * VECTOR_BYTES, stride, live)
        return live
    for v in range(count):
        carries[v] = v_fill64(0)
    for _ in range(live):
        for v in range(count):
            total = v_add64(v_load(digits + v * VECTOR_BYTES), carries[v])
            v_store(digits + v * VECTOR_BYTES, v_and(total, low))
            carries[v] = v_shr64(total, bits)
        digits += stride
    for v in range(count):
        carried = v_or(carried, carries[v])
    if live == job.layers or not v_any(carried):
        return live
    for v in range(count):
        v_store(digits + v * VECTOR_BYTES, carries[v])
    return live + 1


cdef inline intp carry_line(CountingJob* job, char* place, int count, intp live, intp top) noexcept nogil:
    """Return how many layers are in use there, if that is more than `top`."""
    cdef intp used = carry_up(job, place, count, job.layer_bytes, live)
    while used > top and not has_digits(place + (used - 1) * job.layer_bytes, count):
        used -= 1
    return max(top, used)


cdef void restore_range(Lanes* ring, Worker* worker, intp step) noexcept nogil:
    """Bring into range what the last run, which began at `step`, left in the ring and the lines."""
    cdef CountingJob* job = worker.job
    cdef Table* table = job.table
    cdef Run* run = &worker.run
    cdef intp state, age, line, offset, live = worker.live, top = 1
    cdef intp vectors = (run.steps * 8 + VECTOR_BYTES - 1) // VECTOR_BYTES
    cdef intp written = place_of(job, step) - job.line_lag
    cdef intp ring_bytes = table.ring_size * table.slice_size * sizeof(Lanes)
    cdef Lanes* arriving
    cdef Floats number
    cdef char* place
    cdef int v
    for state in range(table.states):
        for age in range(min(run.steps, table.channels[state].delay)):
            arriving = ring + run.slices[run.head + age] + table.channels[state].slot
            if Lanes is Digits:
                worker.live = max(worker.live, carry_up(job, <char*>arriving, DEPTH, ring_bytes, live))
            elif Lanes is Floats:
                for v in range(DEPTH):
                    arriving[v] = normalized(arriving[v])
    # The last vector may reach past what was written, into places already read. They are in range already.
    for line in range(table.line_count):
        place = job.lines + line * job.line_bytes + written * 8
        if Lanes is Digits:
            for offset in range(vectors // DEPTH):
                top = carry_line(job, place + offset * DEPTH * VECTOR_BYTES, DEPTH, live, top)
            for offset in range(vectors - vectors % DEPTH, vectors):
                top = carry_line(job, place + offset * VECTOR_BYTES, 1, live, top)
        elif Lanes is Floats:
            for offset in range(vectors):
                number.value, number.exponent = v_load(place), v_load(place + job.line_bytes // 2)
                number = normalized(number)
                v_store(place, number.value)
                v_store(place + job.line_bytes // 2, number.exponent)
                place += VECTOR_BYTES
    if Lanes is Digits:
        for offset in range(run.steps):
            job.tops[written + offset] = <u32>top
