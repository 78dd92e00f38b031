# The weighted sweep: one source, built once for each instruction set.
#
# Its four parts share `job.pxd`, and call nothing of each other. The passes join them.

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.ref cimport PyObject
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY
from libc.stdlib cimport free
from libc.string cimport memcpy

from waycount._base.carver cimport allocate
from waycount._base.growing cimport List, append
from waycount._base.random cimport bits_of
from waycount._base.types cimport i64, intp
from waycount._base.watch cimport Watch, new_watch
from waycount._base.wide cimport bit_length
from waycount._grids.views cimport CLOSING_WEIGHT, LARGEST_WEIGHT
from waycount._weighing.sweep.job cimport (
    DEAD, MOST_LANES, ROW_LANES, Array, Band, Box, Grid, Job, Lane, Limits, Node, Plan, Probe, Term,
)

import numpy as np

from waycount._base.errors import TooLargeError
from waycount._weighing.move_weights import CLOSING_IN_BEST

# Which cells.
include "cells.pxi"
# Their weights.
include "arrays.pxi"
include "walls.pxi"
include "checks.pxi"
include "series.pxi"
include "series_rows.pxi"
# How routes combine.
include "sums.pxi"
include "maxima.pxi"
include "registers.pxi"
# What comes out.
include "shares.pxi"
include "walks.pxi"
# The passes.
include "fronts.pxi"
include "passes.pxi"
include "rows.pxi"
include "tiles.pxi"

cdef enum:
    SMALL_JOB = 1 << 16     # bytes; not worth looking up the limit for

cdef struct Memory:
    char* data
    double size

ROW_WIDTH = ROW_LANES   # how many grids the register kernels take at once

cdef object empty = np.empty
cdef dict WORKS = {"totals": TOTALS, "shares": SHARES, "walks": WALKS, "log shares": LOG_SHARES}


cdef Array view_array(array) except *:
    """Of one grid or of many, or None. The caller keeps it alive."""
    cdef Array view = Array(NULL, 0, 0, 0, 0)
    cdef Py_buffer buffer
    cdef intp last
    if array is not None:
        PyObject_GetBuffer(array, &buffer, PyBUF_RECORDS_RO)
        view.data, view.size, last = <char*>buffer.buf, buffer.itemsize, buffer.ndim - 1
        if last > 0:
            view.row_stride, view.column_stride = buffer.strides[last - 1], buffer.strides[last]
            view.grid_stride = buffer.strides[0] if last > 1 else 0
        PyBuffer_Release(&buffer)
    return view


cdef double* doubles_of(array) except? NULL:
    cdef Array view = view_array(array)
    return <double*>view.data


cdef Band band_of(band) except *:
    if isinstance(band, int):
        return Band(band, view_array(None))
    return Band(-1, view_array(band))


cdef Box box_of(tuple edges) except *:
    return Box(edges[0], edges[1], edges[2], edges[3])


cdef Limits limits_of(bint adds) except *:
    return Limits(LARGEST_WEIGHT, CLOSING_WEIGHT) if adds else Limits(DBL_MAX, CLOSING_IN_BEST)


cdef object array_of(List* numbers):
    """It empties the list."""
    array = empty(numbers.size, np.int64)
    if numbers.size:
        memcpy(doubles_of(array), numbers.items, numbers.size * sizeof(i64))
    numbers.size = 0
    return array


def first_bad_weight(weights, intp index, tuple shape, band, bint adds):
    """The row and column of the first in one grid's band, or None."""
    cdef Array view = view_array(weights)
    cdef Grid grid = Grid(index, shape[0], shape[1], 0, 0)
    cdef Band cut = band_of(band)
    cdef Watch watch = new_watch()
    cdef intp found = first_bad_cell(&view, &grid, &cut, limits_of(adds), &watch)
    return None if found < 0 else divmod(found, grid.columns)


def first_weight_between(weights, intp index, tuple shape, band, double low, double high):
    """Likewise. Neither end is included."""
    cdef Array view = view_array(weights)
    cdef Grid grid = Grid(index, shape[0], shape[1], 0, 0)
    cdef Band cut = band_of(band)
    cdef Watch watch = new_watch()
    cdef intp found = first_cell_between(&view, &grid, &cut, low, high, &watch)
    return None if found < 0 else divmod(found, grid.columns)


@cython.final
cdef class Sweep:
    """One thread's sweep over grids, `lanes` at a time. Give it weights, and then run it.

    Routes' weights are summed if it `adds`, and else the heaviest is taken. Under an outward plan, the work "totals"
    writes a table of logs. `require` is called with the bytes that the sweep is about to hold.
    """

    cdef Job job
    cdef Passes passes
    cdef Rows rows
    cdef intp front_lanes
    cdef Grid staged[MOST_LANES]    # the group whose series across the rows are staged
    cdef intp staged_count
    cdef Walked walked
    cdef Memory outline, numbers
    cdef Array shares
    cdef list kept
    cdef object require

    def __cinit__(self, bytes plan not None, str work, bint adds, region, intp lanes, require):
        cdef Job* job = &self.job
        cdef const Plan* header = <const Plan*><const char*>plan
        start, goal, band = region
        self.kept, self.require = [None, None, plan, band], require
        job.plan, job.nodes = header[0], <const Node*>(header + 1)
        job.terms = <const Term*>(job.nodes + header.node_count)
        job.probes = <const Probe*>(job.terms + header.term_count)
        job.start, job.goal, job.band = box_of(start), box_of(goal), band_of(band)
        job.seeds_everywhere = (start if header.outward else goal) == (0, 0, -1, -1)
        self.front_lanes, job.parts, self.rows.traces = lanes, 1 + adds, work == "walks"
        job.closed, job.limits = DEAD if adds else -INFINITY, limits_of(adds)
        self.passes.work, self.passes.guide.is_closed = WORKS[work], mask_is_closed
        self.passes.walker_count = lanes * (self.passes.work == WALKS)

    def __dealloc__(self):
        free(self.job.weights)
        free(self.walked.cells.items)
        free(self.walked.moves.items)
        free(self.walked.ends.items)

    cdef int add_layers(self, intp count, list outputs) except -1:
        cdef Job* job = &self.job
        cdef intp layer
        job.layer_count, job.weights = count, <Array*>allocate(count * (2 * sizeof(Array) + sizeof(double)))
        job.outputs = job.weights + count
        job.bonuses = <double*>(job.outputs + count)
        self.kept.append(outputs)
        for layer in range(len(outputs)):
            job.outputs[layer] = view_array(outputs[layer])
        return 0

    def read_arrays(self, cells, list weights, list outputs):
        """The weights are the cells' and then each weighted move's; one without dimensions is a constant."""
        cdef intp layer
        self.add_layers(len(weights), outputs)
        self.kept += cells, weights
        self.job.cells = view_array(cells)
        for layer in range(len(weights)):
            self.job.weights[layer] = view_array(weights[layer])

    def read_series(self, x, y, int metric, double scale, factors, offsets, list outputs, x_slopes, y_slopes):
        """The series lie end to end in `x` and `y`, as contiguous float64 of shape (points, features).

        Each layer's weight is `scale` times its factor times the distance, plus its offset. Under the work "shares",
        the derivatives of the mean of factor times distance are added to the slopes, unless those are None.
        """
        cdef Job* job = &self.job
        cdef intp layer
        self.add_layers(len(factors), outputs)
        self.kept += x, y, factors, offsets, x_slopes, y_slopes
        job.series.features, job.series.metric, job.series.scale = x.shape[1], <Metric>metric, scale
        job.series.x, job.series.y = doubles_of(x), doubles_of(y)
        job.series.x_slopes, job.series.y_slopes = doubles_of(x_slopes), doubles_of(y_slopes)
        job.series.factors, job.series.offsets = doubles_of(factors), doubles_of(offsets)
        for layer in range(job.layer_count):
            job.bonuses[layer] = job.series.offsets[layer] if layer and job.series.factors[layer] == 1 else NAN
            job.may_overflow |= job.series.offsets[layer] > 1e18

    def follow(self, intp count, generator, shares, bint are_logs):
        """Have walks under sums draw `count` routes by the generator; or with None, follow the largest shares."""
        self.kept += generator, shares
        self.shares, self.passes.walker_count, self.passes.guide.has_logs = view_array(shares), count, are_logs
        self.passes.guide.shares, self.passes.guide.random = &self.shares, NULL
        if generator is not None:
            self.passes.guide.random = bits_of(generator)

    cdef int grow(self, Memory* memory, double size) except -1 with gil:
        cdef intp place = memory == &self.numbers
        memory.size, self.kept[place], self.staged_count = 0, None, 0
        if self.outline.size + self.numbers.size + size > SMALL_JOB:
            self.require(self.outline.size + self.numbers.size + size)
        # NumPy asks for huge pages, which spare thousands of faults.
        self.kept[place] = empty(<intp>size // sizeof(double) + 1)
        memory.data, memory.size = <char*>doubles_of(self.kept[place]), size
        return 0

    cdef int sweep_fronts(self, const Grid* grids, intp count) except -1 nogil:
        cdef Job* job = &self.job
        cdef Passes* passes = &self.passes
        cdef intp index
        cdef bint covers = place_group(job, grids, count), has_fronts = job.first_front <= job.last_front
        if has_fronts:
            if outline_size(job) > self.outline.size:
                self.grow(&self.outline, outline_size(job))
            if job.last_front >= 2147483647:
                with gil:
                    raise TooLargeError("the grid has over 2**31 skewed diagonals; expected a shorter one")
            outline_group(job, self.outline.data)
            if lay_out(job, passes, NULL) > self.numbers.size:
                self.grow(&self.numbers, lay_out(job, passes, NULL))
            lay_out(job, passes, self.numbers.data)
        if not covers and job.series.features == 0:
            check_group(job)
        if not has_fronts:
            for index in range(count * (passes.work == WALKS)):
                append(&self.walked.ends, self.walked.cells.size // 2)
            return 0
        first_pass(job, passes)
        if passes.work == WALKS:
            walk_back(job, passes, &self.walked)
        elif passes.work != TOTALS:
            share_back(job, passes)
        return 0

    cdef bint has_staged(self, const Grid* grids, intp count) noexcept nogil:
        """Whether these grids have the last group's series across their rows, as those of a matrix mostly do."""
        cdef bint same = count == self.staged_count and self.job.plan.down_rows != 0
        cdef intp index
        for index in range(count):
            same &= grids[index].y_first == self.staged[index].y_first
            same &= grids[index].columns == self.staged[index].columns
            self.staged[index] = grids[index]
        self.staged_count = 0 if self.rows.in_strips else count
        return same and not self.rows.in_strips

    cdef int sweep_rows(self, const Grid* grids, intp count) except -1 nogil:
        """False if it must leave them to the fronts after all."""
        cdef Job* job = &self.job
        cdef intp index
        cdef bint covers = place_group(job, grids, count)
        for index in range(count):
            if job.group[index].rows == 0:
                return False
        if not covers and job.series.features == 0:
            check_group(job)
        if self.rows.in_strips:
            cut_into_strips(job)
        if lay_out_rows(job, &self.rows, NULL) > self.numbers.size:
            self.grow(&self.numbers, lay_out_rows(job, &self.rows, NULL))
        lay_out_rows(job, &self.rows, self.numbers.data)
        if job.series.features and not self.has_staged(grids, count):
            stage_across(job)
        pass_rows(job, &self.rows)
        if job.may_overflow:
            return False
        finish_rows(job, &self.rows, &self.walked)
        return True

    cdef intp sweep_some(self, const Grid* grids, intp count) except -1 nogil:
        """Return how many it has done, whose totals are then in the lanes."""
        cdef Job* job = &self.job
        cdef intp skew = job.plan.skew, taken
        cdef bint done = False
        if job.series.features == 0:
            note_constants(job)
        taken = grids_for_rows(job, &self.rows, grids, count)
        if taken:
            job.plan.skew, job.lanes, job.lane_bits = 0, ROW_LANES, bit_length(ROW_LANES) - 1
            done = self.sweep_rows(grids, taken)
        if not done:
            job.plan.skew, job.lanes, job.lane_bits = skew, self.front_lanes, bit_length(self.front_lanes) - 1
            taken, self.staged_count = min(count, job.lanes), 0
            self.sweep_fronts(grids, taken)
        job.plan.skew = skew
        return taken

    cdef double total_of(self, const Lane* lane) noexcept nogil:
        if self.job.parts == 2:
            return log_of_total(lane)
        return INFINITY if self.job.overflowed and lane.total == DBL_MAX else lane.total

    cdef void watch_with(self, on_poll) noexcept:
        self.job.watch = new_watch()
        self.job.watch.on_poll = NULL if on_poll is None else <PyObject*>on_poll

    def run_one(self, tuple shape, on_poll):
        """Return the log of the grid's total weight."""
        cdef Grid grid = Grid(0, shape[0], shape[1], 0, 0)
        self.watch_with(on_poll)
        with nogil:
            self.sweep_some(&grid, 1)
        return self.total_of(self.job.group)

    def run(self, const i64[:, ::1] grids not None, double[::1] totals not None, on_poll):
        """Each row of `grids` is a Grid, and `totals` is filled in by its index."""
        cdef intp count, lane, first = 0
        self.watch_with(on_poll)
        with nogil:
            while first < grids.shape[0]:
                count = self.sweep_some(<const Grid*>&grids[first, 0], grids.shape[0] - first)
                for lane in range(count):
                    totals[grids[first + lane, 0]] = self.total_of(&self.job.group[lane])
                first += count

    def take_routes(self):
        """The cells and moves of each route since the last call. With no route, or an unsure one, both are empty."""
        cdef intp index, end, first = 0, moved = 0
        cdef list routes = []
        cells, moves = array_of(&self.walked.cells).reshape(-1, 2), array_of(&self.walked.moves)
        for index in range(self.walked.ends.size):
            end = self.walked.ends.items[index]
            routes.append((cells[first:end], moves[moved : moved + max(0, end - first - 1)]))
            first, moved = end, moved + max(0, end - first - 1)
        self.walked.ends.size = 0
        return routes

    @property
    def met_huge_weight(self):
        """Whether any so far was as far above 0 as a mask is below it."""
        return self.job.may_overflow

    @property
    def done(self):
        """The part of the fronts that the pass in hand has read."""
        cdef double fronts = self.job.last_front + 1 - self.job.first_front
        return max(0, self.job.window.first - self.job.first_front) / max(1, fronts)
