# The passes over a group's fronts, and the memory that they take.
#
# Shares and walks need the numbers in the opposite order to that in which they are found. Unless all fit in the cache,
# a first pass keeps only a checkpoint before each block of fronts, and each block is combined again as it is needed.
# Walks need that only for the rows that they can reach within the block.

from libc.math cimport cbrt, sqrt
from libc.string cimport memcpy

from waycount._base.carver cimport CACHE_LINE, Carver, carve
from waycount._base.scaled cimport Scaled
from waycount._base.types cimport i32, intp
from waycount._base.wide cimport bit_length
from waycount._simd.vector cimport DOUBLES
from waycount._weighing.sweep.basics cimport CHEAP_BYTES, Range, fill, rounded_up
from waycount._weighing.sweep.cells cimport Group, Lane, is_alive, size_of, top_of
from waycount._weighing.sweep.combiner cimport Combiner, Input, Ring, close_front, numbers_of, seal
from waycount._weighing.sweep.distances cimport Series
from waycount._weighing.sweep.fronts cimport FrontSweep, combine_fronts
from waycount._weighing.sweep.layers cimport Layers, Window, open_window
from waycount._weighing.sweep.maxima cimport HELD
from waycount._weighing.sweep.outflow cimport Outflow, write_window
from waycount._weighing.sweep.outline cimport Extent
from waycount._weighing.sweep.series cimport Piles, add_slopes, exchange_series, lay_out_series
from waycount._weighing.sweep.shares cimport push_front
from waycount._weighing.sweep.trails cimport ENDS, UNSURE, Walked, Walker, note_route
from waycount._weighing.sweep.walks cimport Guide, push_log_shares, walk

cdef enum Work:
    TOTALS
    SHARES
    WALKS
    LOG_SHARES

cdef enum:
    CACHED_BYTES = 2 << 20      # keeping this much is better than combining twice
    WINDOW = 32                 # fronts whose weights are read, or whose results are written, at once

cdef struct Passes:
    Work work
    intp block, blocks
    Ring passing, kept          # for the first pass, and for a block that is walked; they share their memory
    double* stack
    double* checkpoints         # [block][age][node][part]: the numbers before it
    Guide guide
    Walker* walkers
    intp walker_count
    i32* trails


cdef inline intp pitch_for(const Combiner* combiner, intp elements) noexcept nogil:
    # An odd number of cache lines keeps the arrays from competing for one cache set.
    return 8 * ((combiner.before + elements + combiner.after + 15) // 8 | 1)


cdef inline intp reach_of(const Group* group, intp fronts) noexcept nogil:
    return (fronts + group.plan.depth) * group.plan.steepness


cdef inline double stacked_arrays(const Group* group) noexcept nogil:
    return group.plan.term_count + group.plan.node_count


cdef inline intp chosen_block(
    const Group* group, const Extent* extent, const Combiner* combiner, const Passes* passes, intp fronts
) noexcept nogil:
    cdef double numbers = combiner.parts * group.plan.node_count, depth = group.plan.depth, widest = extent.widest
    cdef double cheap, block = sqrt(fronts * depth)
    if passes.work == TOTALS:
        return fronts
    if passes.work == SHARES:
        if 4 * extent.elements * stacked_arrays(group) <= CACHED_BYTES:
            return fronts
        block = sqrt(fronts * depth * numbers / (stacked_arrays(group) + 2))
    elif 8 * numbers * combiner.pitch * fronts <= CACHED_BYTES:
        return fronts
    elif combiner.parts == group.lanes == 1:
        # A block then takes the square of its length, in time and in memory.
        block = cbrt(fronts * depth * widest / 2) if block < widest else block
        cheap = 8 * numbers * depth * combiner.pitch * fronts / <double>CHEAP_BYTES
        block = min(block, max(sqrt(4 * depth * widest), cheap))
    return min(fronts, WINDOW * <intp>(1 + block / <double>WINDOW))


cdef inline double lay_out(FrontSweep* sweep, Passes* passes, char* memory) noexcept nogil:
    """Without memory, it only measures."""
    cdef const Group* group = &sweep.group
    cdef const Extent* extent = &sweep.extent
    cdef const Layers* layers = sweep.layers
    cdef const Series* series = sweep.series
    cdef Window* window = &sweep.window
    cdef Combiner* combiner = &sweep.combiner
    cdef Outflow* outflow = &sweep.outflow
    cdef Carver carver = Carver(memory, 0)
    cdef intp fronts = extent.last_front + 1 - extent.first_front, slots = <intp>1 << bit_length(group.plan.depth | 1)
    cdef double numbers = combiner.parts * group.plan.node_count * sizeof(double), array, kept = 0, stacked = 0
    combiner.before = rounded_up(group.plan.rise * group.lanes)
    combiner.after = group.plan.overshoot * group.lanes + DOUBLES
    combiner.pitch = window.pitch = pitch_for(combiner, extent.widest)
    outflow.mask = slots - 1
    window.size = min(fronts, WINDOW)
    passes.block = chosen_block(group, extent, combiner, passes, fronts)
    array = combiner.pitch * sizeof(double)
    passes.blocks = (fronts - 1) // passes.block + 1
    passes.passing, passes.kept = Ring(NULL, combiner.pitch, 0, slots - 1), Ring(NULL, combiner.pitch, 0, -1)
    if passes.blocks > 1 and combiner.parts == group.lanes == 1:
        passes.kept.pitch = min(combiner.pitch, pitch_for(combiner, reach_of(group, passes.block) + 1))
    if passes.work == SHARES:
        stacked = min(extent.elements, passes.block * combiner.pitch) * (stacked_arrays(group) + 2)
        stacked = (stacked + combiner.pitch) * sizeof(double)
    elif passes.work != TOTALS:
        kept = numbers * passes.kept.pitch * (passes.block + group.plan.depth)
    if series.features:
        lay_out_series(group, series, &sweep.piles, &carver, series.x_slopes != NULL)
        if group.plan.probe_count == 0 and outflow.outputs.data == NULL:
            window.size = min(WINDOW, 1 + 512 // combiner.pitch)     # only arrays are better met in long runs
    combiner.inputs = <Input*>carve(&carver, (group.plan.term_count + HELD) * sizeof(Input))
    window.raw = <double*>carve(&carver, array * window.size * (layers.count + group.plan.mask_count))
    combiner.factors = <double*>carve(&carver, 2 * array * layers.count * (combiner.parts - 1))
    combiner.ones, combiner.inlet = <double*>carve(&carver, 2 * array), <double*>carve(&carver, array)
    combiner.zeros = combiner.ones + combiner.pitch
    passes.passing.numbers = passes.kept.numbers = <double*>carve(&carver, max(numbers * combiner.pitch * slots, kept))
    outflow.flows = <double*>carve(&carver, flow_count(group, combiner, outflow, passes) * sizeof(double))
    passes.stack = <double*>carve(&carver, stacked)
    passes.checkpoints = <double*>carve(&carver, numbers * extent.widest * group.plan.depth * (passes.blocks - 1))
    passes.guide.terms = <Scaled*>carve(&carver, group.plan.term_count * sizeof(Scaled))
    passes.walkers = <Walker*>carve(&carver, <double>passes.walker_count * sizeof(Walker))
    passes.trails = <i32*>carve(&carver, <double>passes.walker_count * fronts * sizeof(i32))
    return carver.used + CACHE_LINE


cdef inline double flow_count(
    const Group* group, const Combiner* combiner, const Outflow* outflow, const Passes* passes
) noexcept nogil:
    cdef double doubles_each = 0
    if passes.work == SHARES:
        doubles_each = 1
    elif passes.work == LOG_SHARES:
        doubles_each = 2
    return doubles_each * (outflow.mask + 1) * group.plan.node_count * combiner.pitch


cdef inline void save_checkpoint(
    const Group* group, const Extent* extent, const Combiner* combiner, const Passes* passes, intp block
) noexcept nogil:
    cdef intp front, array, arrays = combiner.parts * group.plan.node_count
    cdef intp first = extent.first_front + block * passes.block
    cdef double* saved = passes.checkpoints + (block - 1) * group.plan.depth * arrays * extent.widest
    for front in range(first - group.plan.depth, first):
        for array in range(arrays):
            memcpy(
                saved, numbers_of(group, combiner, front, 0) + array * combiner.ring.pitch,
                size_of(group, front) * sizeof(double),
            )
            saved += extent.widest


cdef inline Range begin_block(
    const Group* group, const Extent* extent, Combiner* combiner, const Passes* passes, intp block, bint keeps
) noexcept nogil:
    """Restore the wanted rows of its checkpoint, and return its fronts."""
    cdef intp front, node, part, size, skipped, first = extent.first_front + block * passes.block
    cdef const double* saved = (
        passes.checkpoints + (block - 1) * group.plan.depth * combiner.parts * group.plan.node_count * extent.widest
    )
    cdef double* numbers
    combiner.ring = passes.kept if keeps and passes.work >= WALKS else passes.passing
    combiner.ring.base = first - group.plan.depth
    combiner.stack = passes.stack if keeps and passes.work == SHARES else NULL
    for front in range(first - group.plan.depth, first):
        size = size_of(group, front)
        skipped = (top_of(group, front) - group.hull[front].first) * group.lanes
        for node in range(group.plan.node_count):
            numbers = numbers_of(group, combiner, front, node)
            if block == 0:
                close_front(combiner, numbers, size)
            else:
                for part in range(combiner.parts):
                    memcpy(numbers + part * combiner.ring.pitch, saved + skipped, size * sizeof(double))
                    saved += extent.widest
            seal(combiner, numbers, size)
    return Range(first, min(first + passes.block, extent.last_front + 1))


cdef inline int first_pass(FrontSweep* sweep, Passes* passes) except -1 nogil:
    cdef const Group* group = &sweep.group
    cdef const Extent* extent = &sweep.extent
    cdef const Series* series = sweep.series
    cdef Combiner* combiner = &sweep.combiner
    cdef const Outflow* outflow = &sweep.outflow
    cdef intp block, first
    fill(combiner.ones, combiner.pitch, 1)
    fill(combiner.zeros, combiner.pitch, 0)
    fill(combiner.inlet, combiner.pitch, sweep.layers.closed)
    fill(outflow.flows, <intp>flow_count(group, combiner, outflow, passes), 0)
    if series.features:
        exchange_series(group, series, &sweep.piles, False)
    begin_block(group, extent, combiner, passes, 0, passes.blocks == 1)
    for block in range(passes.blocks):
        first = extent.first_front + block * passes.block
        if block:
            save_checkpoint(group, extent, combiner, passes, block)
        combine_fronts(sweep, first, min(first + passes.block, extent.last_front + 1), True)
    return 0


cdef inline int share_back(FrontSweep* sweep, Passes* passes) except -1 nogil:
    cdef Group* group = &sweep.group
    cdef const Extent* extent = &sweep.extent
    cdef const Layers* layers = sweep.layers
    cdef const Series* series = sweep.series
    cdef const Piles* piles = &sweep.piles
    cdef Window* window = &sweep.window
    cdef Combiner* combiner = &sweep.combiner
    cdef Outflow* outflow = &sweep.outflow
    cdef intp block, front
    cdef Range fronts = Range(extent.first_front, extent.last_front + 1)
    for block in range(passes.blocks - 1, -1, -1):
        if passes.blocks > 1:
            fronts = begin_block(group, extent, combiner, passes, block, True)
            combine_fronts(sweep, fronts.first, fronts.end, False)
        window.fronts.first = fronts.end
        for front in range(fronts.end - 1, fronts.first - 1, -1):
            if passes.work == LOG_SHARES:
                push_log_shares(group, extent, combiner, outflow, &passes.guide, front)
                continue
            if front < window.fronts.first:
                open_window(group, window, max(fronts.first, front + 1 - window.size), front + 1)
            push_front(group, extent, layers, window, combiner, outflow, front)
            if series.x_slopes != NULL:
                add_slopes(group, layers, series, piles, window, front)
            if front == window.fronts.first:
                write_window(group, layers, window, outflow)
    if series.x_slopes != NULL:
        exchange_series(group, series, piles, True)
    return 0


cdef inline int walk_back(FrontSweep* sweep, Passes* passes, Walked* walked) except -1 nogil:
    """With sums, all the walkers are on the one grid; with maxima, each grid has one."""
    cdef Group* group = &sweep.group
    cdef const Extent* extent = &sweep.extent
    cdef Combiner* combiner = &sweep.combiner
    cdef intp block, index, end, first, count = passes.walker_count if combiner.parts == 2 else group.grid_count
    cdef Walker* walker
    cdef const Lane* lane
    cdef Range rows
    for index in range(count):
        walker = &passes.walkers[index]
        lane = &group.members[index % group.grid_count]
        walker[0] = Walker(index % group.grid_count, lane.best_front, lane.best_row, ENDS, 0, NULL)
        if is_alive(group, lane):
            walker.node = group.plan.result
            walker.trail = passes.trails + index * (extent.last_front + 1 - extent.first_front)
    for block in range(passes.blocks - 1, -1, -1):
        first = extent.first_front + block * passes.block
        rows = Range(group.rows, 0)
        end = first
        for index in range(count):
            walker = &passes.walkers[index]
            if walker.node >= 0 and walker.front >= first:
                rows = Range(min(rows.first, walker.row), max(rows.end, walker.row + 1))
                end = max(end, walker.front + 1)
        if passes.blocks > 1 and end > first:
            group.wanted = Range(max(0, rows.first - reach_of(group, end - first)), rows.end)
            begin_block(group, extent, combiner, passes, block, True)
            combine_fronts(sweep, first, end, False)
        for index in range(count):
            walk(group, combiner, &passes.guide, &passes.walkers[index], first)
    for index in range(count):
        if passes.walkers[index].node == UNSURE:
            passes.walkers[index].trail = NULL
        note_route(group, &passes.walkers[index], walked)
    return 0
