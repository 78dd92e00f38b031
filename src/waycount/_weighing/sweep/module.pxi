# The Python face of the weighted sweep: one source, built once for each instruction set.

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.ref cimport PyObject
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, NAN
from libc.stdlib cimport free
from libc.string cimport memcpy

from waycount._base.carver cimport allocate
from waycount._base.growing cimport List, append
from waycount._base.random cimport bits_of
from waycount._base.types cimport i64, intp
from waycount._base.watch cimport Watch, new_watch
from waycount._base.wide cimport bit_length
from waycount._grids.views cimport CLOSING_WEIGHT, LARGEST_WEIGHT
from waycount._weighing.sweep.arrays cimport note_constants, read_arrays
from waycount._weighing.sweep.bands cimport Band, Grid
from waycount._weighing.sweep.basics cimport DEAD, MOST_LANES, ROW_LANES, Array
from waycount._weighing.sweep.cells cimport Box, Group, Lane, place_group
from waycount._weighing.sweep.checks cimport check_group, first_bad_cell, first_cell_between
from waycount._weighing.sweep.choices cimport follow_choices
from waycount._weighing.sweep.distances cimport Metric, Series
from waycount._weighing.sweep.fronts cimport FrontSweep
from waycount._weighing.sweep.layers cimport Layers, Limits
from waycount._weighing.sweep.outflow cimport Outflow
from waycount._weighing.sweep.outline cimport Extent, find_fronts, outline_group, outline_size
from waycount._weighing.sweep.passes cimport (
    LOG_SHARES, SHARES, TOTALS, WALKS, Passes, first_pass, lay_out, share_back, walk_back,
)
from waycount._weighing.sweep.plan cimport Node, NodeTerm, Probe, WeighingPlan
from waycount._weighing.sweep.rows cimport Rows, cut_into_strips, grids_for_rows, lay_out_rows, pass_rows
from waycount._weighing.sweep.series cimport read_series
from waycount._weighing.sweep.series_rows cimport stage_across
from waycount._weighing.sweep.sums cimport log_of_total
from waycount._weighing.sweep.tiles cimport finish_rows
from waycount._weighing.sweep.trails cimport Walked
from waycount._weighing.sweep.ways cimport pass_ways

import numpy as np

from waycount._base.errors import BadCellError, TooLargeError
from waycount._base.memory import NEGLIGIBLE
from waycount._weighing.move_weights import CLOSING_IN_BEST

cdef struct Memory:
    char* data
    double size

ROW_WIDTH = ROW_LANES   # how many grids the register kernels take at once

cdef object empty = np.empty
cdef double negligible = NEGLIGIBLE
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


cdef void begin_group(
    Group* group, const WeighingPlan* plan, Box start, Box goal, Band band, bint adds, intp lanes, Watch* watch
) noexcept:
    group.plan = plan[0]
    group.nodes = <const Node*>(plan + 1)
    group.terms = <const NodeTerm*>(group.nodes + plan.node_count)
    group.probes = <const Probe*>(group.terms + plan.term_count)
    group.watch = watch
    group.adds = adds
    group.skew = plan.skew
    group.start, group.goal = start, goal
    group.band = band
    group.lanes = lanes
    group.lane_bits = bit_length(lanes) - 1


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
cdef class WeightedSweep:
    """One thread's sweep over grids, `lanes` at a time. Give it weights, and then run it.

    Routes' weights are summed if it `adds`, and else the heaviest is taken. Under an outward plan, the work "totals"
    writes a table of logs. `require` is called with the bytes that the sweep is about to hold.
    """

    cdef Watch watch
    cdef Layers layers
    cdef Series series
    cdef FrontSweep fronts
    cdef Passes passes
    cdef Rows rows
    cdef const Lane* finished       # the lanes of whichever pass ran last
    cdef Grid staged[MOST_LANES]    # the group whose series across the rows are staged
    cdef intp staged_count
    cdef Walked walked
    cdef Memory outline, numbers
    cdef Array shares
    cdef list kept
    cdef object require

    def __cinit__(self, bytes plan not None, str work, bint adds, region, intp lanes, require):
        cdef const WeighingPlan* header = <const WeighingPlan*><const char*>plan
        start, goal, band = region
        cdef Box start_box = box_of(start), goal_box = box_of(goal)
        cdef Band cut = band_of(band)
        self.kept = [None, None, plan, band]
        self.require = require
        self.layers.closed = DEAD if adds else -INFINITY
        self.layers.limits = limits_of(adds)
        self.layers.refusal = <PyObject*>BadCellError

        begin_group(&self.fronts.group, header, start_box, goal_box, cut, adds, lanes, &self.watch)
        self.fronts.layers, self.fronts.series = &self.layers, &self.series
        self.fronts.extent.seeds_everywhere = (start if header.outward else goal) == (0, 0, -1, -1)
        self.fronts.combiner.parts = 2 if adds else 1
        self.fronts.combiner.no_routes = self.layers.closed
        self.passes.work = WORKS[work]
        self.passes.guide.layers = &self.layers
        self.passes.walker_count = lanes if self.passes.work == WALKS else 0

        begin_group(&self.rows.group, header, start_box, goal_box, cut, adds, ROW_LANES, &self.watch)
        self.rows.group.skew = 0
        self.rows.layers, self.rows.series = &self.layers, &self.series
        self.rows.traces = self.passes.work == WALKS

    def __dealloc__(self):
        free(self.layers.arrays)
        free(self.walked.cells.items)
        free(self.walked.moves.items)
        free(self.walked.ends.items)

    cdef int add_layers(self, intp count, list outputs) except -1:
        cdef Outflow* outflow = &self.fronts.outflow
        cdef intp layer
        self.layers.count = count
        self.layers.arrays = <Array*>allocate(count * (2 * sizeof(Array) + sizeof(double)))
        outflow.outputs = self.layers.arrays + count
        self.layers.bonuses = <double*>(outflow.outputs + count)
        self.kept.append(outputs)
        for layer in range(len(outputs)):
            outflow.outputs[layer] = view_array(outputs[layer])
        return 0

    def read_arrays(self, cells, list weights, list outputs):
        """The weights are the cells' and then each weighted move's; one without dimensions is a constant."""
        cdef intp layer
        self.add_layers(len(weights), outputs)
        self.kept += cells, weights
        self.layers.codes = view_array(cells)
        for layer in range(len(weights)):
            self.layers.arrays[layer] = view_array(weights[layer])

    def read_series(self, x, y, int metric, double scale, factors, offsets, list outputs, x_slopes, y_slopes):
        """The series lie end to end in `x` and `y`, as contiguous float64 of shape (points, features).

        Each layer's weight is `scale` times its factor times the distance, plus its offset. Under the work "shares",
        the derivatives of the mean of factor times distance are added to the slopes, unless those are None.
        """
        cdef Series* series = &self.series
        cdef intp layer
        self.add_layers(len(factors), outputs)
        self.kept += x, y, factors, offsets, x_slopes, y_slopes
        series.features = x.shape[1]
        series.metric = <Metric>metric
        series.scale = scale
        series.x, series.y = doubles_of(x), doubles_of(y)
        series.x_slopes, series.y_slopes = doubles_of(x_slopes), doubles_of(y_slopes)
        series.factors, series.offsets = doubles_of(factors), doubles_of(offsets)
        for layer in range(self.layers.count):
            self.layers.bonuses[layer] = series.offsets[layer] if layer and series.factors[layer] == 1 else NAN
            self.layers.may_overflow |= series.offsets[layer] > 1e18

    def follow(self, intp count, generator, shares, bint are_logs):
        """Have walks under sums draw `count` routes by the generator; or with None, follow the largest shares."""
        self.kept += generator, shares
        self.shares = view_array(shares)
        self.passes.walker_count = count
        self.passes.guide.has_logs = are_logs
        self.passes.guide.shares = &self.shares
        self.passes.guide.random = NULL
        if generator is not None:
            self.passes.guide.random = bits_of(generator)

    cdef int grow(self, Memory* memory, double size) except -1 with gil:
        cdef intp place = memory == &self.numbers
        memory.size = 0
        self.kept[place] = None
        self.staged_count = 0
        if self.outline.size + self.numbers.size + size > negligible:   # spares a tiny sweep the call into Python
            self.require(self.outline.size + self.numbers.size + size)
        # NumPy asks for huge pages, which spare thousands of faults.
        self.kept[place] = empty(<intp>size // sizeof(double) + 1)
        memory.data, memory.size = <char*>doubles_of(self.kept[place]), size
        return 0

    cdef int sweep_fronts(self, const Grid* grids, intp count) except -1 nogil:
        cdef FrontSweep* sweep = &self.fronts
        cdef Group* group = &sweep.group
        cdef Extent* extent = &sweep.extent
        cdef Passes* passes = &self.passes
        cdef intp index
        cdef double size
        cdef bint has_fronts, covers = place_group(group, grids, count)
        find_fronts(group, extent)
        has_fronts = extent.first_front <= extent.last_front
        if has_fronts:
            size = outline_size(group, extent)
            if size > self.outline.size:
                self.grow(&self.outline, size)
            if extent.last_front >= 2147483647:
                with gil:
                    raise TooLargeError("the grid has over 2**31 skewed diagonals; expected a shorter one")
            outline_group(group, extent, self.outline.data)
            size = lay_out(sweep, passes, NULL)
            if size > self.numbers.size:
                self.grow(&self.numbers, size)
            lay_out(sweep, passes, self.numbers.data)
        if not covers and self.series.features == 0:
            check_group(group, &self.layers)
        if not has_fronts:
            if passes.work == WALKS:
                for index in range(count):
                    append(&self.walked.ends, self.walked.cells.size // 2)
            return 0
        first_pass(sweep, passes)
        if passes.work == WALKS:
            walk_back(sweep, passes, &self.walked)
        elif passes.work != TOTALS:
            share_back(sweep, passes)
        return 0

    cdef bint has_staged(self, const Grid* grids, intp count) noexcept nogil:
        """Whether these grids have the last group's series across their rows, as those of a matrix mostly do."""
        cdef bint same = count == self.staged_count and self.rows.group.plan.down_rows != 0
        cdef intp index
        for index in range(count):
            same &= grids[index].y_first == self.staged[index].y_first
            same &= grids[index].columns == self.staged[index].columns
            self.staged[index] = grids[index]
        self.staged_count = 0 if self.rows.in_strips else count
        return same and not self.rows.in_strips

    cdef int sweep_rows(self, const Grid* grids, intp count) except -1 nogil:
        """False if it must leave them to the fronts after all."""
        cdef Rows* rows = &self.rows
        cdef Group* group = &rows.group
        cdef intp index
        cdef double size
        cdef bint covers = place_group(group, grids, count)
        for index in range(count):
            if group.members[index].rows == 0:
                return False
        if not covers and self.series.features == 0:
            check_group(group, &self.layers)
        if rows.in_strips:
            cut_into_strips(group)
        size = lay_out_rows(rows, NULL)
        if size > self.numbers.size:
            self.grow(&self.numbers, size)
        lay_out_rows(rows, self.numbers.data)
        if self.series.features and not self.has_staged(grids, count):
            stage_across(group, &self.series, &rows.staged)
        if rows.notes_ways:
            pass_ways(rows, &self.walked)
            return True
        pass_rows(rows)
        if self.layers.may_overflow:
            return False
        if rows.notes_choices:
            follow_choices(group, &rows.choices, rows.trail, &self.walked)
        else:
            finish_rows(rows, &self.walked)
        return True

    cdef intp sweep_some(self, const Grid* grids, intp count) except -1 nogil:
        """Return how many it has done, whose totals are then in the finished lanes."""
        cdef intp taken
        if self.series.features == 0:
            note_constants(&self.layers)
        taken = grids_for_rows(&self.rows, grids, count)
        if taken and self.sweep_rows(grids, taken):
            self.finished = self.rows.group.members
            return taken
        taken = min(count, self.fronts.group.lanes)
        self.staged_count = 0
        self.sweep_fronts(grids, taken)
        self.finished = self.fronts.group.members
        return taken

    cdef double total_of(self, const Lane* lane) noexcept nogil:
        if self.fronts.group.adds:
            return log_of_total(lane)
        return INFINITY if self.fronts.combiner.overflowed and lane.total == DBL_MAX else lane.total

    cdef void watch_with(self, on_poll) noexcept:
        self.watch = new_watch()
        self.watch.on_poll = NULL if on_poll is None else <PyObject*>on_poll

    def run_one(self, tuple shape, on_poll):
        """Return the log of the grid's total weight."""
        cdef Grid grid = Grid(0, shape[0], shape[1], 0, 0)
        self.watch_with(on_poll)
        with nogil:
            self.sweep_some(&grid, 1)
        return self.total_of(self.finished)

    def run(self, const i64[:, ::1] grids not None, double[::1] totals not None, on_poll):
        """Each row of `grids` is a Grid, and `totals` is filled in by its index."""
        cdef intp count, lane, first = 0
        self.watch_with(on_poll)
        with nogil:
            while first < grids.shape[0]:
                count = self.sweep_some(<const Grid*>&grids[first, 0], grids.shape[0] - first)
                for lane in range(count):
                    totals[grids[first + lane, 0]] = self.total_of(&self.finished[lane])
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

    def take_cells(self):
        """In place of `take_routes`: all the cells end to end, and how many there are up to each route's last."""
        self.walked.moves.size = 0
        return array_of(&self.walked.cells).reshape(-1, 2), array_of(&self.walked.ends)

    @property
    def met_huge_weight(self):
        """Whether any so far was as far above 0 as a mask is below it."""
        return self.layers.may_overflow

    @property
    def done(self):
        """The part of the fronts that the pass in hand has read."""
        cdef const Extent* extent = &self.fronts.extent
        cdef double fronts = extent.last_front + 1 - extent.first_front
        return max(0, self.fronts.window.fronts.first - extent.first_front) / max(1, fronts)
