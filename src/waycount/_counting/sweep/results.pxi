# Reading counts out of the total channel, which a full step of the table kernel fills.

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.math cimport INFINITY, log
from libc.string cimport memcpy

from waycount._base.carver cimport CACHE_LINE
from waycount._base.platform cimport wc_prefetch
from waycount._base.types cimport i64, intp, u32, u64, u8
from waycount._base.watch cimport spend
from waycount._counting.program cimport DEPTH
from waycount._counting.sweep.job cimport CountingJob, Worker
from waycount._counting.sweep.step cimport WORD, Run, lane_address, lane_of
from waycount._simd.lanes cimport DIGITS, FLOATS, LN_2, TWO_52, Floats, Lanes, Mod32
from waycount._simd.vector cimport (
    DOUBLES, VECTOR_BYTES, gate, v_and, v_columns64, v_drop32, v_fill64, v_gate32, v_store, vec,
)


cdef object integer_of(const u64* digits, intp count, int bits):
    """The digits need not be carried. A carry out of the last is dropped."""
    cdef bytes packed = PyBytes_FromStringAndSize(NULL, count * 8 + 16)
    cdef u8* out = packed
    cdef int held = 0
    cdef u64 piece, pending = 0, carry = 0
    cdef intp layer, size = 0
    cdef int left, taken
    for layer in range(count):
        carry += digits[layer]
        piece, left = carry & ((<u64>1 << bits) - 1), bits
        carry >>= bits
        while left:
            taken = min(left, 32)
            pending |= (piece & ((<u64>1 << taken) - 1)) << held
            piece, left, held = piece >> taken, left - taken, held + taken
            while held >= 8:
                out[size] = <u8>pending
                size, pending, held = size + 1, pending >> 8, held - 8
    out[size] = <u8>pending
    return int.from_bytes(packed[:size + 1], "little")


cdef object result_of(CountingJob* job):
    cdef double[2] number
    if job.arithmetic == DIGITS:
        # An exact count has no more than `layers` digits; a folded one ends with its last carry.
        count = integer_of(job.total, job.layers + (job.fold != NULL), job.digit_bits)
        return count if job.long_modulus == NULL else count % <object>job.long_modulus
    if job.arithmetic != FLOATS:
        return job.total[0]
    memcpy(number, job.total, sizeof(number))
    return log(number[0]) + (number[1] - TWO_52) * LN_2 if number[1] > TWO_52 / 2 else -INFINITY


cdef inline Lanes* totals_of(Lanes* ring, Run* run) noexcept nogil:
    return ring + run.slices[run.head] + run.table.channels[run.table.states].slot


cdef void take_total(Lanes* ring, Worker* worker, intp row) noexcept nogil:
    cdef CountingJob* job = worker.job
    cdef Lanes* totals = totals_of(ring, &worker.run)
    cdef intp layer, layer_size = job.table.ring_size * job.table.slice_size
    for layer in range(job.layers):
        job.total[layer] = lane_of(totals + layer * layer_size, row) if layer < worker.live else 0
    if Lanes is Floats:
        memcpy(&job.total[1], lane_address(totals, &totals.exponent, sizeof(Floats), row), 8)


cdef int store_integer(CountingJob* job, intp cell) except -1 with gil:
    (<list>job.integers)[cell] = result_of(job)
    return 0


cdef int take_integers(Lanes* ring, Worker* worker, intp top, intp rows, intp step) except -1 nogil:
    """The counts of the last step, as Python integers."""
    cdef CountingJob* job = worker.job
    cdef intp row, column
    for row in range(rows):
        column = step - job.table.skew * row
        if 0 <= column < job.columns:
            take_total(ring, worker, row)
            store_integer(job, (top + row) * job.columns + column)
    return spend(worker.watch, rows * job.layers * 8)


cdef void take_residues(Lanes* kind, Worker* worker, const vec* walls, intp top, intp rows, intp step) noexcept nogil:
    """The counts of the last run, which began at `step`."""
    cdef CountingJob* job = worker.job
    cdef intp row, index, column, steps = worker.run.steps, first_bit = worker.run.first_bit
    cdef const char* lane
    cdef i64* out
    cdef vec* totals = worker.run.totals + first_bit * DEPTH
    cdef gate is_open
    cdef int v
    for index in range(steps if Lanes is Mod32 else 0):     # a register kernel's totals take no heed of walls
        for v in range(DEPTH):
            is_open = v_gate32(walls[v], first_bit + index)
            totals[index * DEPTH + v] = v_drop32(is_open, totals[index * DEPTH + v])
    for row in range(rows):
        column, lane = step - job.table.skew * row, lane_address(kind, totals, VECTOR_BYTES, row)
        out = job.residues + (top + row) * job.columns + column
        for index in range(WORD * 8 // CACHE_LINE):   # too many streams for the hardware to follow
            wc_prefetch(<size_t>(out + WORD) + index * CACHE_LINE)
        if steps == WORD and 0 <= column <= job.columns - WORD:
            for index in range(WORD // DOUBLES):
                v_store(out + index * DOUBLES, residues_from(kind, lane, index * DOUBLES))
        else:
            for index in range(max(0, -column), min(steps, job.columns - column)):
                out[index] = residue_at(kind, lane, index)


cdef inline vec residues_from(Lanes* kind, const char* lane, intp step) noexcept nogil:
    """A lane's counts at DOUBLES steps. This reads up to 12 bytes past the lane."""
    cdef const char* places[DOUBLES]
    cdef vec columns[2]
    cdef intp index
    for index in range(DOUBLES):
        places[index] = lane + index * DEPTH * VECTOR_BYTES
    v_columns64(places, step * DEPTH * VECTOR_BYTES, columns)
    return v_and(columns[0], v_fill64(0xffffffffULL)) if Lanes is Mod32 else columns[0]


cdef inline i64 residue_at(Lanes* kind, const char* lane, intp step) noexcept nogil:
    lane += step * DEPTH * VECTOR_BYTES
    return (<u32*>lane)[0] if Lanes is Mod32 else (<i64*>lane)[0]
