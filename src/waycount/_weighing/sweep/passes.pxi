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
from waycount._weighing.sweep.job cimport (
    WINDOW, Input, Job, Lane, Range, Ring, fill, is_alive, numbers_of, rounded_up, size_of, top_of,
)

cdef enum Work:
    TOTALS
    SHARES
    WALKS
    LOG_SHARES

cdef enum:
    CACHED_BYTES = 2 << 20      # keeping this much is better than combining twice
    CHEAP_BYTES = 16 << 20      # of checkpoints; past it, blocks grow to save memory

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


cdef inline intp pitch_for(const Job* job, intp elements) noexcept nogil:
    # An odd number of cache lines keeps the arrays from competing for one cache set.
    return 8 * ((job.before + elements + job.after + 15) // 8 | 1)


cdef inline intp reach_of(const Job* job, intp fronts) noexcept nogil:
    return (fronts + job.plan.depth) * job.plan.steepness


cdef inline double stacked_arrays(const Job* job) noexcept nogil:
    return job.plan.term_count + job.plan.node_count


cdef intp chosen_block(const Job* job, const Passes* passes, intp fronts) noexcept nogil:
    cdef double numbers = job.parts * job.plan.node_count, depth = job.plan.depth, widest = job.widest
    cdef double cheap, block = sqrt(fronts * depth)
    if passes.work == TOTALS:
        return fronts
    if passes.work == SHARES:
        if 4 * job.elements * stacked_arrays(job) <= CACHED_BYTES:
            return fronts
        block = sqrt(fronts * depth * numbers / (stacked_arrays(job) + 2))
    elif 8 * numbers * job.pitch * fronts <= CACHED_BYTES:
        return fronts
    elif job.parts == job.lanes == 1:
        # A block then takes the square of its length, in time and in memory.
        block = cbrt(fronts * depth * widest / 2) if block < widest else block
        cheap = 8 * numbers * depth * job.pitch * fronts / <double>CHEAP_BYTES
        block = min(block, max(sqrt(4 * depth * widest), cheap))
    return min(fronts, WINDOW * <intp>(1 + block / <double>WINDOW))


cdef double lay_out(Job* job, Passes* passes, char* memory) noexcept nogil:
    """Without memory, it only measures."""
    cdef Carver carver = Carver(memory, 0)
    cdef intp fronts = job.last_front + 1 - job.first_front, slots = <intp>1 << bit_length(job.plan.depth | 1)
    cdef double numbers = job.parts * job.plan.node_count * sizeof(double), array, kept = 0, stacked = 0
    job.before, job.after = rounded_up(job.plan.rise * job.lanes), job.plan.overshoot * job.lanes + DOUBLES
    job.pitch, job.flow_mask, job.window_size = pitch_for(job, job.widest), slots - 1, min(fronts, WINDOW)
    passes.block, array = chosen_block(job, passes, fronts), job.pitch * sizeof(double)
    passes.blocks = (fronts - 1) // passes.block + 1
    passes.passing, passes.kept = Ring(NULL, job.pitch, 0, slots - 1), Ring(NULL, job.pitch, 0, -1)
    if passes.blocks > 1 and job.parts == job.lanes == 1:
        passes.kept.pitch = min(job.pitch, pitch_for(job, reach_of(job, passes.block) + 1))
    if passes.work == SHARES:
        stacked = (min(job.elements, passes.block * job.pitch) * (stacked_arrays(job) + 2) + job.pitch) * sizeof(double)
    elif passes.work != TOTALS:
        kept = numbers * passes.kept.pitch * (passes.block + job.plan.depth)
    if job.series.features:
        lay_out_series(job, &carver, job.series.x_slopes != NULL)
        if job.plan.probe_count == 0 and job.outputs.data == NULL:
            job.window_size = min(WINDOW, 1 + 512 // job.pitch)     # only arrays are better met in long runs
    job.inputs = <Input*>carve(&carver, (job.plan.term_count + HELD) * sizeof(Input))
    job.raw = <double*>carve(&carver, array * job.window_size * (job.layer_count + job.plan.mask_count))
    job.factors = <double*>carve(&carver, 2 * array * job.layer_count * (job.parts - 1))
    job.ones, job.inlet = <double*>carve(&carver, 2 * array), <double*>carve(&carver, array)
    job.zeros = job.ones + job.pitch
    passes.passing.numbers = passes.kept.numbers = <double*>carve(&carver, max(numbers * job.pitch * slots, kept))
    job.flows = <double*>carve(&carver, flow_count(job, passes) * sizeof(double))
    passes.stack = <double*>carve(&carver, stacked)
    passes.checkpoints = <double*>carve(&carver, numbers * job.widest * job.plan.depth * (passes.blocks - 1))
    passes.guide.terms = <Scaled*>carve(&carver, job.plan.term_count * sizeof(Scaled))
    passes.walkers = <Walker*>carve(&carver, <double>passes.walker_count * sizeof(Walker))
    passes.trails = <i32*>carve(&carver, <double>passes.walker_count * fronts * sizeof(i32))
    return carver.used + CACHE_LINE


cdef inline double flow_count(const Job* job, const Passes* passes) noexcept nogil:
    cdef double doubles_each = 1 if passes.work == SHARES else 2 if passes.work == LOG_SHARES else 0
    return doubles_each * (job.flow_mask + 1) * job.plan.node_count * job.pitch


cdef void save_checkpoint(const Job* job, const Passes* passes, intp block) noexcept nogil:
    cdef intp front, array, arrays = job.parts * job.plan.node_count, first = job.first_front + block * passes.block
    cdef double* saved = passes.checkpoints + (block - 1) * job.plan.depth * arrays * job.widest
    for front in range(first - job.plan.depth, first):
        for array in range(arrays):
            memcpy(saved, numbers_of(job, front, 0) + array * job.ring.pitch, size_of(job, front) * sizeof(double))
            saved += job.widest


cdef Range begin_block(Job* job, const Passes* passes, intp block, bint keeps) noexcept nogil:
    """Restore the wanted rows of its checkpoint, and return its fronts."""
    cdef intp front, node, part, size, first = job.first_front + block * passes.block
    cdef const double* saved = (
        passes.checkpoints + (block - 1) * job.plan.depth * job.parts * job.plan.node_count * job.widest
    )
    cdef double* numbers
    job.ring = passes.kept if keeps and passes.work >= WALKS else passes.passing
    job.ring.base, job.stack = first - job.plan.depth, passes.stack if keeps and passes.work == SHARES else NULL
    for front in range(first - job.plan.depth, first):
        size = size_of(job, front)
        for node in range(job.plan.node_count):
            numbers = numbers_of(job, front, node)
            if block == 0:
                close_front(job, numbers, size)
            for part in range(job.parts if block else 0):
                memcpy(
                    numbers + part * job.ring.pitch, saved + (top_of(job, front) - job.hull[front].first) * job.lanes,
                    size * sizeof(double),
                )
                saved += job.widest
            seal(job, numbers, size)
    return Range(first, min(first + passes.block, job.last_front + 1))


cdef int first_pass(Job* job, Passes* passes) except -1 nogil:
    cdef intp block, first
    fill(job.ones, job.pitch, 1)
    fill(job.zeros, job.pitch, 0)
    fill(job.inlet, job.pitch, job.closed)
    fill(job.flows, <intp>flow_count(job, passes), 0)
    if job.series.features:
        exchange_series(job, False)
    begin_block(job, passes, 0, passes.blocks == 1)
    for block in range(passes.blocks):
        first = job.first_front + block * passes.block
        if block:
            save_checkpoint(job, passes, block)
        combine_fronts(job, first, min(first + passes.block, job.last_front + 1), True)
    return 0


cdef int share_back(Job* job, Passes* passes) except -1 nogil:
    cdef intp block, front
    cdef Range fronts = Range(job.first_front, job.last_front + 1)
    for block in range(passes.blocks - 1, -1, -1):
        if passes.blocks > 1:
            fronts = begin_block(job, passes, block, True)
            combine_fronts(job, fronts.first, fronts.end, False)
        job.window.first = fronts.end
        for front in range(fronts.end - 1, fronts.first - 1, -1):
            if passes.work == LOG_SHARES:
                push_log_shares(job, &passes.guide, front)
                continue
            if front < job.window.first:
                open_window(job, max(fronts.first, front + 1 - job.window_size), front + 1)
            push_front(job, front)
            if job.series.x_slopes != NULL:
                add_slopes(job, front)
            if front == job.window.first:
                write_window(job)
    return exchange_series(job, True) if job.series.x_slopes != NULL else 0


cdef int walk_back(Job* job, Passes* passes, Walked* walked) except -1 nogil:
    """With sums, all the walkers are on the one grid; with maxima, each grid has one."""
    cdef intp block, index, end, first, count = passes.walker_count if job.parts == 2 else job.grid_count
    cdef Walker* walker
    cdef const Lane* lane
    cdef Range rows
    for index in range(count):
        walker, lane = &passes.walkers[index], &job.group[index % job.grid_count]
        walker[0] = Walker(index % job.grid_count, lane.best_front, lane.best_row, ENDS, 0, NULL)
        if is_alive(job, lane):
            walker.node, walker.trail = job.plan.result, passes.trails + index * (job.last_front + 1 - job.first_front)
    for block in range(passes.blocks - 1, -1, -1):
        first = job.first_front + block * passes.block
        rows, end = Range(job.rows, 0), first
        for index in range(count):
            walker = &passes.walkers[index]
            if walker.node >= 0 and walker.front >= first:
                rows = Range(min(rows.first, walker.row), max(rows.end, walker.row + 1))
                end = max(end, walker.front + 1)
        if passes.blocks > 1 and end > first:
            job.wanted = Range(max(0, rows.first - reach_of(job, end - first)), rows.end)
            begin_block(job, passes, block, True)
            combine_fronts(job, first, end, False)
        for index in range(count):
            walk(job, &passes.guide, &passes.walkers[index], first)
    for index in range(count):
        if passes.walkers[index].node == UNSURE:
            passes.walkers[index].trail = NULL
        note_route(job, &passes.walkers[index], walked)
    return 0
