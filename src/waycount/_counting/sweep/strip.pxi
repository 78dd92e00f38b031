# Running strips: which kernel takes which steps, and how threads share the work.
# Threads take strips in turn, and each follows the one above it, a tile or more behind.

from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from waycount._base.carver cimport CACHE_LINE, allocate_dirty
from waycount._base.platform cimport wc_acquire, wc_prefetch, wc_release, wc_yield
from waycount._base.types cimport i64, intp, u64
from waycount._base.watch cimport Watch, spend
from waycount._counting.program cimport DEPTH, Kernel, Table
from waycount._counting.sweep.job cimport CACHED_CELLS, SLOT_SPACING, CountingJob, Worker, lay_out_worker, place_of
from waycount._counting.sweep.planes cimport (
    PAIR, Planes, from_word, has_straight_cells, join_planes, pair_planes, spread_masks,
)
from waycount._counting.sweep.step cimport WORD, Run, lane_address
from waycount._grids.views cimport View
from waycount._simd.lanes cimport (
    DIGITS, MOD32, MOD64, TWO_52, Digits, Floats, Lanes, Mod32, Mod64, filled, lane_bytes, nothing,
)
from waycount._simd.vector cimport PREPARES_PLANES, vec


cdef inline int must_stop(Worker* worker, i64 work) except -1 nogil:
    if worker.watch != NULL:
        spend(worker.watch, work)
    return wc_acquire(&worker.job.stopped) != 0


cdef inline void put_one(Lanes* inlet, intp row, u64 one) noexcept nogil:
    """Let one route in at a row of the strip."""
    cdef double value = 1, exponent = TWO_52
    if Lanes is Floats:
        memcpy(lane_address(inlet, &inlet.value, sizeof(Lanes), row), &value, 8)
        memcpy(lane_address(inlet, &inlet.exponent, sizeof(Lanes), row), &exponent, 8)
    else:
        memcpy(lane_address(inlet, inlet, sizeof(Lanes), row), &one, lane_bytes(inlet))


cdef inline vec* kernel_masks(
    Lanes* kind, Table* table, const Kernel* kernel, Planes planes, intp words, vec* room, intp* word_size
) noexcept nogil:
    """Some words of masks, in the form that the kernel reads. They are the planes themselves if those will do."""
    cdef bint prepares = Lanes is Mod32 and PREPARES_PLANES and kernel.shape >= 0
    word_size[0] = PAIR
    if prepares and only_turns(kernel.shape):
        pair_planes(kind, planes.own, words, room)
    elif asks_only_own(kernel.shape) and not prepares:
        return planes.own
    else:
        word_size[0] = kernel.masks * DEPTH
        join_planes(table, kernel, planes, words, room, prepares)
    return room


cdef inline int run_layers(
    Lanes* ring, Worker* worker, const Kernel* kernel, Planes planes, intp step, bint full
) except -1 nogil:
    """Advance `run.steps` steps. True if the job was stopped."""
    cdef CountingJob* job = worker.job
    cdef Table* table = job.table
    cdef Run* run = &worker.run
    cdef intp layer, index, head = run.head, place = place_of(job, step), live = 1
    cdef intp words = (run.first_bit + run.steps + WORD - 1) // WORD
    run.masks = kernel_masks(ring, table, kernel, planes, words, worker.mask_room, &run.word_size)
    if Lanes is Digits or kernel.shape < 0:
        spread_masks(ring, run, kernel.masks)
    if Lanes is Digits:
        for index in range(place, place + run.steps):
            worker.live = max(worker.live, <intp>job.tops[index])
        live = worker.live
    for layer in range(live):
        run.head, run.lines = head, job.lines + layer * job.layer_bytes + place * lane_bytes(ring)
        if Lanes is Digits:
            # Too many streams for the hardware to follow.
            for index in range(table.line_count):
                wc_prefetch(<size_t>run.lines + index * job.line_bytes + 3 * CACHE_LINE)
                wc_prefetch(<size_t>run.lines + index * job.line_bytes + 4 * CACHE_LINE)
        if kernel.shape < 0:
            table_steps(ring + layer * table.ring_size * table.slice_size, run, full)
        else:
            shaped_steps(ring + layer * table.ring_size * table.slice_size, run, kernel.shape)
        if must_stop(worker, run.steps * table.term_count):
            return True
    return False


cdef inline bint needs_no_prefetch(CountingJob* job) noexcept nogil:
    """A small grid is in the cache already, the hardware can follow a few rows, and `narrow` fetches wide cells."""
    return job.rows * job.columns <= CACHED_CELLS or job.rows <= 8 or job.wide_cells or job.has_margins


cdef inline intp longest_run(Lanes* kind, CountingJob* job, const Kernel* kernel, intp offset, bint fed) noexcept nogil:
    """Only a register kernel on residues goes on from word to word, and only if no prefetching falls between."""
    cdef intp to_next_word = WORD - offset % WORD
    cdef bint goes_on = kernel.shape >= 0 and job.residues == NULL
    if Lanes is Digits or Lanes is Floats:
        return min(job.table.run_steps, to_next_word)
    else:
        return job.tile if goes_on and (fed or needs_no_prefetch(job)) else to_next_word


cdef int run_tile(
    Lanes* ring, Worker* worker, Planes planes, bint fed, intp strip, intp rows, intp first, intp steps
) except -1 nogil:
    """Run the steps of a tile. The start's and the goal's steps run alone, as full steps of the table kernel."""
    cdef CountingJob* job = worker.job
    cdef Table* table = job.table
    cdef Run* run = &worker.run
    cdef bint full, every_cell = job.residues != NULL or job.integers != NULL
    cdef intp start_lane = job.start_row - job.top_row, top = job.top_row + strip * job.height, end, offset = 0
    cdef intp start = job.start_column + table.skew * start_lane - first if strip == 0 else -1
    cdef intp goal = job.goal_column + table.skew * (rows - 1) - first
    cdef bint straight_cells = has_straight_cells(planes, (steps + WORD - 1) // WORD)
    cdef Kernel* kernel = &table.any_cells if straight_cells else &table.plain_cells
    cdef Lanes* inlet
    if strip < job.strips - 1 or job.open_ended or every_cell:
        goal = -1
    if every_cell and (job.integers != NULL or Lanes is not Mod32):     # no other register kernel keeps totals
        kernel = &table.any_rules
    while offset < steps:
        full = (every_cell and kernel.shape < 0) or offset == start or offset == goal
        if job.integers != NULL or offset == start or offset == goal:
            end = offset + 1
        else:
            end = min(steps, offset + longest_run(ring, job, kernel, offset, fed))
        end = start if offset < start < end else end
        end = goal if offset < goal < end else end
        run.first_bit, run.steps = offset % WORD, <int>(end - offset)
        if run.first_bit == 0 and not fed and not needs_no_prefetch(job):
            prefetch_word(job, worker.cells, top, first, offset // WORD)
        inlet = ring + run.slices[run.head] + table.inlet_slot
        if offset == start:
            put_one(inlet, start_lane, job.modulus != 1)
        if Lanes is Floats:
            if job.weighted:
                make_factors(worker, top, first, offset, run.steps)
        if run_layers(
            ring, worker, &table.any_rules if full else kernel, from_word(planes, offset // WORD), first + offset, full
        ):
            return True
        if offset == start:
            inlet[start_lane % DEPTH] = nothing(ring)
        if job.residues != NULL:
            take_residues(ring, worker, from_word(planes, offset // WORD).own, top, rows, first + offset)
        elif job.integers != NULL:
            take_integers(ring, worker, top, rows, first + offset)
        elif offset == goal:
            take_total(ring, worker, rows - 1)
        if Lanes is Digits or Lanes is Floats:
            restore_range(ring, worker, first + offset)
        offset = end
    return False


cdef inline i64* mark_of(CountingJob* job, intp strip) noexcept nogil:
    return &job.progress[strip % job.slots * SLOT_SPACING]


cdef int wait_for(Worker* worker, i64* mark, i64 needed) except -1 nogil:
    cdef int spins = 0
    while wc_acquire(mark) < needed:
        spins += 1
        if spins > 2000:
            spins = 0
            wc_yield()
            if must_stop(worker, 20000):
                return True
    return False


cdef inline int run_strip(Lanes* ring, Worker* worker, intp strip) except -1 nogil:
    cdef CountingJob* job = worker.job
    cdef Table* table = job.table
    cdef intp top = job.top_row + strip * job.height, rows = min(job.height, job.goal_row + 1 - top)
    cdef intp line, offset, steps, step = job.first_step, span = job.end_step - job.first_step
    cdef intp end = job.end_step - table.skew * (job.height - rows)
    cdef i64* mark = mark_of(job, strip)
    cdef i64* mark_above = mark_of(job, strip + job.slots - 1)
    cdef bint fed = False
    cdef Planes planes = worker.planes
    if Lanes is Mod32 or Lanes is Mod64:
        fed = job.feeds and feed_next(ring, worker, strip)
    memset(ring, 0, worker.live * table.ring_size * table.slice_size * sizeof(Lanes))
    worker.live = 1 if job.fold == NULL else job.layers
    while step < end:
        if strip and job.threads > 1:
            if wait_for(worker, mark_above, (strip - 1) * span + min(place_of(job, step + job.tile), span)):
                return True
            # Another core wrote these last.
            for line in range(table.line_count):
                for offset in range(job.tile * lane_bytes(ring) // CACHE_LINE):
                    wc_prefetch(
                        <size_t>job.lines + line * job.line_bytes + place_of(job, step) * lane_bytes(ring)
                        + offset * CACHE_LINE
                    )
        if fed:
            steps = min(job.tile, end - step)
            planes = fed_tile(ring, worker, step, steps)
        else:
            steps = load_tile(ring, worker, top, rows, step, end)
        if run_tile(ring, worker, planes, fed, strip, rows, step, steps):
            return True
        step += steps
        wc_release(mark, strip * span + step - job.first_step)
    return False


cdef inline int run_strips(Lanes* ring, Worker* worker, intp thread) except -1 nogil:
    cdef CountingJob* job = worker.job
    cdef intp strip = job.first_strip + thread
    worker.run.modulus = filled(ring, job.modulus)
    worker.run.line_bytes, worker.run.lag_bytes = job.line_bytes, job.line_lag * lane_bytes(ring)
    worker.run.factors = worker.factors
    while strip < job.end_strip and not run_strip(ring, worker, strip):
        strip += job.threads
        if thread == 0:
            wc_release(&job.newest_strip, min(strip, job.end_strip))
    return 0


cdef int work(CountingJob* job, View* cells, View* weights, intp thread, Watch* watch) except -1 nogil:
    """Run this thread's strips, up to `job.end_strip`."""
    cdef Worker worker
    memset(&worker, 0, sizeof(worker))
    cdef char* block = allocate_dirty(lay_out_worker(&worker, job, NULL))
    memset(block, 0, <size_t>worker.zeroed_bytes)
    lay_out_worker(&worker, job, block)
    worker.cells, worker.weights, worker.watch = cells, weights, watch
    try:
        if job.arithmetic == MOD32:
            run_strips(<Mod32*>worker.ring, &worker, thread)
        elif job.arithmetic == MOD64:
            run_strips(<Mod64*>worker.ring, &worker, thread)
        elif job.arithmetic == DIGITS:
            run_strips(<Digits*>worker.ring, &worker, thread)
        else:
            run_strips(<Floats*>worker.ring, &worker, thread)
    finally:
        free(worker.memory)
        free(worker.strip_copies)
    return 0
