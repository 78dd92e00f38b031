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
from waycount._counting.sweep.job cimport Job, Worker, place_of
from waycount._counting.sweep.step cimport Run
from waycount._simd.lanes cimport Digits, Floats, Lanes, normalized
from waycount._simd.vector cimport VECTOR_BYTES, v_add64, v_and, v_any, v_fill64, v_load, v_mul32, v_shr64, v_store, vec


cdef inline intp carry_up(Job* job, char* digit, intp stride, intp live) noexcept nogil:
    """Carry one vector of long integers; return how many layers they now take."""
    cdef int bits = job.digit_bits
    cdef vec low = v_fill64((<u64>1 << bits) - 1), carry = v_fill64(0), excess, total
    cdef char* top = digit + (live - 1) * stride
    cdef intp layer
    if job.fold != NULL:
        excess = v_shr64(v_load(top), bits)
        for layer in range(live - 1):
            total = v_add64(v_add64(v_load(digit), carry), v_mul32(excess, v_fill64(job.fold[layer])))
            v_store(digit, v_and(total, low))
            carry = v_shr64(total, bits)
            digit += stride
        v_store(top, v_add64(v_and(v_load(top), low), carry))
        return live
    for layer in range(live):
        total = v_add64(v_load(digit), carry)
        v_store(digit, v_and(total, low))
        carry = v_shr64(total, bits)
        digit += stride
    if live < job.layers and v_any(carry):
        v_store(digit, carry)
        return live + 1
    return live


cdef void restore_range(Lanes* ring, Worker* worker, intp step) noexcept nogil:
    """Bring into range what the last run, which began at `step`, left in the ring and the lines."""
    cdef Job* job = worker.job
    cdef Table* table = job.table
    cdef Run* run = &worker.run
    cdef intp state, age, line, offset, used, live = worker.live, top = 1
    cdef intp written = place_of(job, step) - job.line_lag
    cdef intp ring_bytes = table.ring_size * table.slice_size * sizeof(Lanes)
    cdef Lanes* arriving
    cdef Floats number
    cdef char* place
    cdef int v
    for state in range(table.states):
        for age in range(min(run.steps, table.channels[state].delay)):
            arriving = ring + run.slices[run.head + age] + table.channels[state].slot
            for v in range(DEPTH):
                if Lanes is Digits:
                    worker.live = max(worker.live, carry_up(job, <char*>&arriving[v], ring_bytes, live))
                elif Lanes is Floats:
                    arriving[v] = normalized(arriving[v])
    # The last vector may reach past what was written, into places already read. They are in range already.
    for line in range(table.line_count):
        for offset in range((run.steps * 8 + VECTOR_BYTES - 1) // VECTOR_BYTES):
            place = job.lines + line * job.line_bytes + written * 8 + offset * VECTOR_BYTES
            if Lanes is Digits:
                used = carry_up(job, place, job.layer_bytes, live)
                while used > top and not v_any(v_load(place + (used - 1) * job.layer_bytes)):
                    used -= 1
                top = max(top, used)
            elif Lanes is Floats:
                number.value, number.exponent = v_load(place), v_load(place + job.line_bytes // 2)
                number = normalized(number)
                v_store(place, number.value)
                v_store(place + job.line_bytes // 2, number.exponent)
    if Lanes is Digits:
        for offset in range(run.steps):
            job.tops[written + offset] = <u32>top
