# Reading counts out of the total channel, which a full step of the table kernel fills.

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.math cimport INFINITY, log
from libc.string cimport memcpy

from waycount._base.types cimport i64, intp, u64, u8
from waycount._base.watch cimport spend
from waycount._counting.sweep.job cimport Job, Worker
from waycount._counting.sweep.step cimport Run, lane_address, lane_of
from waycount._simd.lanes cimport DIGITS, FLOATS, LN_2, TWO_52, Floats, Lanes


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


cdef object result_of(Job* job):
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
    cdef Job* job = worker.job
    cdef Lanes* totals = totals_of(ring, &worker.run)
    cdef intp layer, layer_size = job.table.ring_size * job.table.slice_size
    for layer in range(job.layers):
        job.total[layer] = lane_of(totals + layer * layer_size, row) if layer < worker.live else 0
    if Lanes is Floats:
        memcpy(&job.total[1], lane_address(totals, &totals.exponent, sizeof(Floats), row), 8)


cdef int store_integer(Job* job, intp cell) except -1 with gil:
    (<list>job.integers)[cell] = result_of(job)
    return 0


cdef int take_all_totals(Lanes* ring, Worker* worker, intp top, intp rows, intp step) except -1 nogil:
    cdef Job* job = worker.job
    cdef intp row, column
    for row in range(rows):
        column = step - job.table.skew * row
        if not 0 <= column < job.columns:
            continue
        if job.residues != NULL:
            job.residues[(top + row) * job.columns + column] = <i64>lane_of(totals_of(ring, &worker.run), row)
        else:
            take_total(ring, worker, row)
            store_integer(job, (top + row) * job.columns + column)
    return spend(worker.watch, rows * job.layers * 8)
