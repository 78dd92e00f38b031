# Running strips: which kernel takes which steps, and how threads share the work.
# Each thread claims the next strip and follows the one above it, a tile or more behind.

from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from waycount._base.carver cimport CACHE_LINE, allocate
from waycount._base.platform cimport wc_acquire, wc_claim, wc_prefetch, wc_release, wc_yield
from waycount._base.types cimport i64, intp, u64
from waycount._base.watch cimport Watch, spend
from waycount._counting.program cimport DEPTH, TUNED_CITY, TUNED_PIPE, Table
from waycount._counting.sweep.job cimport SLOT_SPACING, Job, Worker, lay_out_worker, place_of
from waycount._counting.sweep.planes cimport WORD, has_straight_cells, join_planes, spread_masks
from waycount._counting.sweep.step cimport Run, lane_address
from waycount._grids.views cimport View
from waycount._simd.lanes cimport (
    DIGITS, MOD32, MOD64, TWO_52, Digits, Floats, Lanes, Mod32, Mod64, filled, lane_bytes, nothing,
)
from waycount._simd.vector cimport vec


cdef inline int must_stop(Worker* worker, i64 work) except -1 nogil:
    if worker.watch != NULL:
        spend(worker.watch, work)
    return wc_acquire(&worker.job.stopped) != 0


cdef inline void put_one(Lanes* inlet, u64 one) noexcept nogil:
    """Let one route in at the strip's first row."""
    cdef double value = 1, exponent = TWO_52
    if Lanes is Floats:
        memcpy(lane_address(inlet, &inlet.value, 0, 0), &value, 8)
        memcpy(lane_address(inlet, &inlet.exponent, 0, 0), &exponent, 8)
    else:
        memcpy(lane_address(inlet, inlet, 0, 0), &one, lane_bytes(inlet))


cdef inline int run_layers(Lanes* ring, Worker* worker, vec* planes, intp step, bint full) except -1 nogil:
    """Advance `run.steps` steps with the fastest kernel that fits them. True if the job was stopped."""
    cdef Job* job = worker.job
    cdef Table* table = job.table
    cdef Run* run = &worker.run
    cdef vec* mask_room = run.masks
    cdef intp layer, index, head = run.head, place = place_of(job, step), live = 1
    cdef bint straight_cells = has_straight_cells(planes)
    cdef bint city = table.tuned == TUNED_CITY and not full
    cdef bint pipe = table.tuned == TUNED_PIPE and not full and not straight_cells
    cdef intp masks = 1 if city else 2 if pipe else table.mask_count
    if city:
        run.masks = planes
    else:
        join_planes(table, planes, masks, run.masks)
    if Lanes is Digits or not (city or pipe):
        spread_masks(ring, run, masks)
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
        if pipe:
            pipe_steps(ring + layer * table.ring_size * table.slice_size, run)
        elif not city:
            table_steps(ring + layer * table.ring_size * table.slice_size, run, full)
        elif straight_cells:
            straight_city_steps(ring + layer * table.ring_size * table.slice_size, run)
        else:
            plain_city_steps(ring + layer * table.ring_size * table.slice_size, run)
        if must_stop(worker, run.steps * table.term_count):
            return True
    run.masks = mask_room
    return False


cdef int run_tile(Lanes* ring, Worker* worker, intp strip, intp rows, intp first, intp steps) except -1 nogil:
    """Run the steps of a loaded tile. The start's and the goal's steps run alone, as full steps."""
    cdef Job* job = worker.job
    cdef Table* table = job.table
    cdef Run* run = &worker.run
    cdef bint every_cell = job.residues != NULL or job.integers != NULL
    cdef intp start = job.start_column - first if strip == 0 else -1
    cdef intp goal = job.goal_column + table.skew * (rows - 1) - first if strip == job.strips - 1 else -1
    cdef intp end, offset = 0, longest = table.run_steps, top = job.start_row + strip * job.height
    cdef Lanes* inlet
    cdef bint full
    if Lanes is not Digits and table.tuned:
        longest = WORD
    while offset < steps:
        full = every_cell or offset == start or offset == goal
        end = offset + 1 if full else min(steps, offset + longest, (offset | (WORD - 1)) + 1)
        end = start if offset < start < end else end
        end = goal if offset < goal < end else end
        run.first_bit, run.steps = offset % WORD, <int>(end - offset)
        if run.first_bit == 0:
            prefetch_word(ring, worker, worker.cells, top, first, offset // WORD)
            if job.weighted:
                prefetch_word(ring, worker, worker.weights, top, first, offset // WORD)
        inlet = ring + run.slices[run.head] + table.inlet_slot
        if offset == start:
            put_one(inlet, job.modulus != 1)
        if Lanes is Floats:
            if job.weighted:
                make_factors(worker, offset, run.steps)
        if run_layers(ring, worker, worker.planes + offset // WORD * table.probe_count * DEPTH, first + offset, full):
            return True
        if offset == start:
            inlet[0] = nothing(ring)
        if every_cell:
            take_all_totals(ring, worker, top, rows, first + offset)
        elif offset == goal:
            take_total(ring, worker, rows - 1)
        if Lanes is Digits or Lanes is Floats:
            restore_range(ring, worker, first + offset)
        offset = end
    return False


cdef inline i64* mark_of(Job* job, intp strip) noexcept nogil:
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


cdef int run_strip(Lanes* ring, Worker* worker, intp strip) except -1 nogil:
    cdef Job* job = worker.job
    cdef Table* table = job.table
    cdef intp top = job.start_row + strip * job.height, rows = min(job.height, job.goal_row + 1 - top)
    cdef intp line, offset, steps, step = job.first_step, span = job.end_step - job.first_step
    cdef intp end = job.end_step - table.skew * (job.height - rows)
    cdef i64* mark = mark_of(job, strip)
    cdef i64* mark_above = mark_of(job, strip + job.slots - 1)
    memset(ring, 0, worker.live * table.ring_size * table.slice_size * sizeof(Lanes))
    worker.live = 1 if job.fold == NULL else job.layers
    while step < end:
        if strip and job.slots > 2:
            if wait_for(worker, mark_above, (strip - 1) * span + min(place_of(job, step + job.tile), span)):
                return True
            # Another core wrote these last.
            for line in range(table.line_count):
                for offset in range(job.tile * lane_bytes(ring) // CACHE_LINE):
                    wc_prefetch(
                        <size_t>job.lines + line * job.line_bytes + place_of(job, step) * lane_bytes(ring)
                        + offset * CACHE_LINE
                    )
        steps = load_tile(ring, worker, top, rows, step, end)
        if run_tile(ring, worker, strip, rows, step, steps):
            return True
        step += steps
        wc_release(mark, strip * span + step - job.first_step)
    return False


cdef int run_strips(Lanes* ring, Worker* worker) except -1 nogil:
    cdef Job* job = worker.job
    cdef intp strip
    worker.run.modulus = filled(ring, job.modulus)
    worker.run.line_bytes, worker.run.lag_bytes = job.line_bytes, job.line_lag * lane_bytes(ring)
    worker.run.factors = worker.factors
    while True:
        strip = wc_claim(&job.next_strip)
        if strip >= job.end_strip or run_strip(ring, worker, strip):
            return 0


cdef int work(Job* job, View* cells, View* weights, Watch* watch) except -1 nogil:
    """Run strips until none is left before `job.end_strip`."""
    cdef Worker worker
    memset(&worker, 0, sizeof(worker))
    lay_out_worker(&worker, job, allocate(lay_out_worker(&worker, job, NULL)))
    worker.cells, worker.weights, worker.watch = cells, weights, watch
    try:
        if job.arithmetic == MOD32:
            run_strips(<Mod32*>worker.ring, &worker)
        elif job.arithmetic == MOD64:
            run_strips(<Mod64*>worker.ring, &worker)
        elif job.arithmetic == DIGITS:
            run_strips(<Digits*>worker.ring, &worker)
        else:
            run_strips(<Floats*>worker.ring, &worker)
    finally:
        free(worker.memory)
    return 0
