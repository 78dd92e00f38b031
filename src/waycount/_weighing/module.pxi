# The weighted sweep: one source, built once for each instruction set.
#
# Shares and walks need the sums in the opposite order to that in which they are found. So a first pass keeps
# only a checkpoint before each block of fronts, and each block is then summed again as it is needed.

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.ref cimport PyObject
from libc.math cimport INFINITY, log, sqrt
from libc.stdlib cimport free
from libc.string cimport memcpy

from waycount._base.carver cimport CACHE_LINE, Carver, allocate, carve
from waycount._base.random cimport bits_of
from waycount._base.scaled cimport Scaled
from waycount._base.types cimport i64, intp
from waycount._base.watch cimport new_watch, spend
from waycount._base.wide cimport bit_length
from waycount._simd.lanes cimport LN_2
from waycount._weighing.job cimport (
    DEAD, Array, Grid, Input, Job, Node, Probe, Term, first_row, flows_at, result_front, sums_at,
)

import numpy as np

include "blocks.pxi"
include "fronts.pxi"
include "walks.pxi"

cdef enum:
    READING_BLOCK = 32          # fronts, where nothing is kept
    CACHED_BYTES = 1 << 20      # a block of this size is better than summing twice


cdef void begin_group(Job* job, const Grid* grids, intp count) noexcept nogil:
    cdef intp lane
    job.grids, job.grid_count, job.rows, job.columns, job.last_front = grids, count, 0, 0, 0
    job.ragged = count < job.lanes
    for lane in range(count):
        job.rows, job.columns = max(job.rows, grids[lane].rows), max(job.columns, grids[lane].columns)
        job.last_front = max(job.last_front, result_front(job, &grids[lane]))
        job.ragged |= grids[lane].rows != grids[0].rows or grids[lane].columns != grids[0].columns
    forget_sums(job)


cdef void forget_sums(Job* job) noexcept nogil:
    cdef intp age, node
    for age in range(1, job.depth + 1):
        for node in range(job.node_count):
            fill(sums_at(job, job.first_front - age, node) + job.pitch, job.pitch - job.before, DEAD)


cdef void move_checkpoint(Job* job, intp first, bint saving) noexcept nogil:
    cdef intp age, size = 2 * job.node_count * job.pitch
    cdef double* kept = job.checkpoints + ((first - job.first_front) // job.block - 1) * job.depth * size
    cdef double* live
    for age in range(job.depth):
        live = sums_at(job, first - 1 - age, 0) - job.before
        memcpy(kept + age * size if saving else live, live if saving else kept + age * size, size * sizeof(double))


cdef int sum_block(Job* job, intp first, bint keep, double* log_counts) except -1 nogil:
    """Sum the block's fronts, and write the log count of each grid whose start is on one."""
    cdef intp front, lane
    cdef const double* result
    read_block(job, first)
    for front in range(first, job.block_end):
        sum_front(job, front, keep)
        if job.direction > 0:
            take_logs(job, front)
            continue
        for lane in range(job.grid_count if job.ragged or front == job.last_front else 0):
            if result_front(job, &job.grids[lane]) == front:
                result = sums_at(job, front, job.result) + result_element(job, front, lane)
                log_counts[job.grids[lane].index] = (
                    log(result[0]) + result[job.pitch] * LN_2 if result[job.pitch] > DEAD / 2 else -INFINITY
                )
    return 0


cdef inline intp result_element(const Job* job, intp front, intp lane) noexcept nogil:
    return (job.grids[lane].rows - 1 - first_row(job, front)) * job.lanes + lane


cdef intp sum_to_last_block(Job* job, double* log_counts) except -1 nogil:
    """Return that block's first front."""
    cdef intp first = job.first_front
    while first + job.block <= job.last_front:
        sum_block(job, first, False, log_counts)
        first += job.block
        move_checkpoint(job, first, True)
    return first


cdef int sum_again(Job* job, intp first, double* log_counts) except -1 nogil:
    if first == job.first_front:
        forget_sums(job)
    else:
        move_checkpoint(job, first, False)
    return sum_block(job, first, job.with_fractions, log_counts)


cdef int share_group(Job* job, double* log_counts) except -1 nogil:
    cdef intp front, lane, first = sum_to_last_block(job, log_counts)
    while first >= job.first_front:
        sum_again(job, first, log_counts)
        for front in range(job.block_end - 1, first - 1, -1):
            for lane in range(job.grid_count if job.ragged or front == job.last_front else 0):
                if result_front(job, &job.grids[lane]) == front and log_counts[job.grids[lane].index] > -INFINITY:
                    flows_at(job, front, job.result)[result_element(job, front, lane)] = 1
            push_front(job, front)
        write_block(job)
        first -= job.block
    return 0


cdef double lay_out(Job* job, char* block, intp checkpoints) noexcept nogil:
    cdef Carver carver = Carver(block, 0)
    cdef double array = job.pitch * sizeof(double), front = 2 * job.node_count * array
    job.origins = <intp*>carve(&carver, job.block * sizeof(intp))
    job.inputs = <Input*>carve(&carver, (job.term_count + UNROLLED) * sizeof(Input))
    job.raw = <double*>carve(&carver, array * job.block * (job.weight_count + job.mask_count))
    job.factors = <double*>carve(&carver, 2 * array * job.weight_count)
    job.ones, job.inlet = <double*>carve(&carver, 2 * array), <double*>carve(&carver, 2 * array)
    job.sums = <double*>carve(&carver, front * job.ring + CACHE_LINE)
    job.fractions = <double*>carve(&carver, array * job.block * job.term_count * job.with_fractions)
    job.flows = <double*>carve(&carver, front / 2 * job.flow_ring * job.with_fractions)
    job.checkpoints = <double*>carve(&carver, front * job.depth * checkpoints)
    return carver.used


cdef Array view_array(array) except *:
    """Of three dimensions, or None. The caller keeps it alive."""
    cdef Array view = Array(NULL, 0, 0, 0, 0)
    cdef Py_buffer buffer
    if array is not None:
        PyObject_GetBuffer(array, &buffer, PyBUF_RECORDS_RO)
        view = Array(<char*>buffer.buf, buffer.strides[0], buffer.strides[1], buffer.strides[2], buffer.itemsize)
        PyBuffer_Release(&buffer)
    return view


@cython.final
cdef class Weighing:
    """The memory of one thread, for grids of up to `shape`, `lanes` at a time. Check `memory`, then do its `work`.

    That is "logs", "table" (under an outward plan), "shares" or "walks". Arrays have a first axis of grids.
    """

    cdef Job job
    cdef object kept
    cdef double[::1] block
    cdef intp checkpoints
    cdef readonly double memory

    def __cinit__(self, plan, str work, cells, list weights, list outputs, shape, intp seed_column, intp lanes):
        cdef const Node[::1] nodes = plan.nodes
        cdef const Term[::1] terms = plan.terms
        cdef const Probe[::1] probes = plan.probes
        cdef Job* job = &self.job
        cdef intp index, rise = 0, overshoot = 0
        self.kept = plan, cells, weights, outputs
        job.nodes, job.terms, job.probes = &nodes[0], &terms[0], &probes[0]
        job.node_count, job.term_count, job.probe_count = nodes.shape[0] - 1, terms.shape[0] - 1, probes.shape[0] - 1
        job.mask_count, job.weight_count, job.result, job.skew = plan.masks, len(weights), plan.result, plan.skew
        job.result_is_rare, job.direction = plan.result_is_rare, 1 if plan.outward else -1
        job.with_fractions, job.cells = work == "shares", view_array(cells)
        job.lanes, job.first_front = lanes, seed_column
        job.weights = <Array*>allocate(2 * job.weight_count * sizeof(Array))
        job.outputs = job.weights + job.weight_count
        for index in range(job.weight_count):
            job.weights[index], job.outputs[index] = view_array(weights[index]), view_array(outputs[index])
        for index in range(job.term_count):
            job.depth, rise = max(job.depth, terms[index].delay), max(rise, terms[index].rise)
            overshoot = max(overshoot, (terms[index].delay + job.skew - 1) // job.skew - terms[index].rise)
        job.rows, job.columns = shape
        job.before, job.after = (rise * lanes + 7) // 8 * 8, overshoot * lanes + 1
        # An odd number of cache lines keeps the arrays from competing for one cache set.
        index = job.before + min(job.rows, job.columns // job.skew + 1) * lanes + job.after + 16
        job.pitch = 8 * (index // 8 | 1) + 16
        self.choose_block(work, job.skew * (job.rows - 1) + job.columns - seed_column)
        self.memory = lay_out(job, NULL, self.checkpoints)

    cdef void choose_block(self, str work, intp fronts) noexcept:
        cdef Job* job = &self.job
        cdef double kept = job.term_count if job.with_fractions else 2 * job.node_count  # arrays, for each front
        kept += job.weight_count + job.mask_count
        job.block, job.flow_ring = min(fronts, READING_BLOCK), <intp>1 << bit_length(job.depth | 1)
        job.ring = job.flow_ring
        if work in ("shares", "walks"):
            job.block = <intp>max(READING_BLOCK, sqrt(fronts * 2.0 * job.node_count * job.depth / kept))
            if kept * job.pitch * 8 * fronts <= CACHED_BYTES or job.block > fronts:
                job.block = fronts
            self.checkpoints = (fronts - 1) // job.block
        if work == "walks":
            job.ring = <intp>1 << bit_length(job.block + job.depth)

    def __dealloc__(self):
        free(self.job.weights)

    cdef int begin(self, on_poll) except -1:
        cdef Job* job = &self.job
        cdef intp index
        job.watch = new_watch()
        job.watch.on_poll = NULL if on_poll is None else <PyObject*>on_poll
        if job.origins == NULL:
            # NumPy asks for huge pages, which spare thousands of faults.
            self.block = np.zeros(int(self.memory) // sizeof(double) + 1)
            lay_out(job, <char*>&self.block[0], self.checkpoints)
            with nogil:
                for index in range(job.ring * job.node_count):
                    fill(job.sums + 2 * index * job.pitch, job.pitch, 1)
                    fill(job.sums + (2 * index + 1) * job.pitch, job.pitch, DEAD)
                    spend(&job.watch, job.pitch)
            for index in range(job.pitch):
                job.ones[index] = job.inlet[index] = 1
                job.inlet[job.pitch + index] = 0 if index < job.lanes else DEAD
        return 0

    @property
    def done(self):
        """The part of the fronts that the pass in hand has read."""
        return (self.job.block_first - self.job.first_front) / (self.job.last_front + 1.0 - self.job.first_front)

    def run(self, const Grid[::1] grids not None, double[::1] log_counts not None, on_poll):
        """Do any work but walks."""
        cdef Job* job = &self.job
        cdef intp first, group = 0
        self.begin(on_poll)
        with nogil:
            while group < grids.shape[0]:
                begin_group(job, &grids[group], min(job.lanes, grids.shape[0] - group))
                group, first = group + job.lanes, job.first_front
                if job.with_fractions:
                    share_group(job, &log_counts[0])
                    continue
                while first <= job.last_front:
                    sum_block(job, first, False, &log_counts[0])
                    write_block(job)
                    first += job.block

    def walk(self, const Grid[::1] grids not None, intp count, generator, shares):
        """Return the cells of routes drawn by `generator`; or with None, of the one that follows `shares`.

        The one grid must have a route. The result is None if the shares are too small to tell the way.
        """
        cdef Job* job = &self.job
        cdef Array share_view = view_array(shares)
        cdef bytearray room = bytearray((job.term_count + 1) * sizeof(Scaled))
        cdef Guide guide = Guide(NULL, &share_view, <Scaled*><char*>room)
        cdef intp index, first
        cdef double log_count
        cdef bint sure = True
        if generator is not None:
            guide.random = bits_of(generator)
        self.begin(None)
        begin_group(job, &grids[0], 1)
        walkers = np.tile(np.array([job.last_front, job.rows - 1, job.result, 0], np.int64), (count, 1))
        routes = np.empty((count, job.last_front - job.first_front + 1, 2), np.int64)
        cdef i64[:, ::1] states = walkers
        cdef i64[:, :, ::1] cells = routes
        with nogil:
            first = sum_to_last_block(job, &log_count)
            while sure and first >= job.first_front:
                sum_again(job, first, &log_count)
                for index in range(count):
                    sure &= walk(job, &guide, <Walker*>&states[index, 0], &cells[index, 0, 0])
                first -= job.block
        return [route[:length].copy() for route, length in zip(routes, walkers[:, 3])] if sure else None
