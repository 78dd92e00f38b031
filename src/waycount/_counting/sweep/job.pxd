# The shape of one sweep, and its memory.
#
# Rows are taken a strip at a time. At step t, row k of a strip is at column t - skew * k, so the
# cells of one step don't depend on each other. The rolling buffer is a set of lines, one for each
# row that a channel's moves reach down. A strip reads place t of each line and writes place
# t - lag, which is where the next strip will look for the same cell.

from cpython.ref cimport PyObject

from waycount._base.carver cimport CACHE_LINE, Carver, carve
from waycount._base.types cimport i64, intp, u32, u64, u8
from waycount._base.watch cimport Watch
from waycount._counting.program cimport DEPTH, Table
from waycount._counting.sweep.planes cimport PAIR, Planes
from waycount._counting.sweep.step cimport FED_WORD_BYTES, WORD, Run
from waycount._grids.views cimport View
from waycount._simd.lanes cimport DIGITS, FLOATS, MOD32, MOD64, Arithmetic, Floats
from waycount._simd.vector cimport FED_WORDS, VECTOR_BYTES, gate, vec

cdef enum:
    TILE = 512          # steps whose planes are built at once
    WIDEST_FED = 1 << 16    # steps; a wider strip's planes would take too much memory
    CACHED_CELLS = 1 << 14  # a grid this small gains nothing from prefetching
    WIDE_TILE = 4096    # for cells of several bytes: memory is quicker when it is read in long stretches
    DIGITS_TILE = 128   # slow steps: threads need a shorter lead to work side by side
    SLOT_SPACING = 16   # keeps the threads' progress marks in separate cache lines

cdef struct CountingJob:
    Table* table
    Arithmetic arithmetic
    u64 modulus
    u64* fold               # digits of 2**(32 * layers) modulo a long modulus, or NULL
    intp layers             # digits that a count may have
    int digit_bits
    bint weighted, checked  # `checked`: the cells were checked beforehand
    intp rows, columns, start_row, start_column, goal_row, goal_column
    bint open_ended         # there is no goal: the last strip is a whole one, and its lines are the result
    bint wide_cells         # of several bytes, side by side
    bint has_margins        # the cells are flat bytes, and whatever a strip reads outside them is harmless
    bint feeds              # see Feed
    intp top_row            # of the first strip
    intp height, lag, line_lag, first_step, end_step, tile, strips
    intp lane_bytes, number_bytes, line_bytes, layer_bytes, window_pitch, window_rows
    void* memory
    char* lines             # [layer][line][place]
    u32* tops               # [place]: layers in use
    u64* total              # the count at the goal: a residue, digits, or a value and an exponent
    i64* residues           # every cell's count, or NULL
    PyObject* integers      # the same as a list of Python integers, or NULL
    PyObject* long_modulus
    i64* progress           # [strip % slots]: steps done, counted over all strips
    intp slots, threads, first_strip, end_strip
    i64 newest_strip, stopped

cdef struct Worker:
    CountingJob* job
    View* cells
    View* weights
    Watch* watch            # NULL in all but the calling thread
    Run run
    void* memory
    char* ring              # [layer][slice][channel][vector]
    intp live               # layers of the ring in use
    Planes planes           # of one tile
    vec* strip_planes       # the cells' own, of the whole strip in hand, if it was fed
    vec* mask_room
    double zeroed_bytes
    intp fed_strip          # the one that is being fed, or -1
    const u8* fed_origin    # the cells of the strip in hand, if it was fed
    intp fed_pitch
    u8* strip_copies        # two, for a grid that can't feed in place; allocated when first needed
    Floats* factors
    u8* cell_window
    double* weight_window
    const double* weight_origin

cdef inline Arithmetic residue_arithmetic(u64 modulus) noexcept nogil:
    return MOD32 if modulus <= <u64>1 << 31 else MOD64


cdef inline bint keeps_lines(CountingJob* job) noexcept nogil:
    return job.strips > 1 or job.open_ended


cdef inline intp fed_words(CountingJob* job) noexcept nogil:
    return (job.end_step - job.first_step + FED_WORDS * WORD - 1) // (FED_WORDS * WORD) * FED_WORDS


cdef inline intp copy_pitch(CountingJob* job) noexcept nogil:
    """Of the copy of a whole strip, with walls at both ends."""
    return ((job.table.left + job.lag + fed_words(job) * WORD + job.table.right) // CACHE_LINE + 1 | 1) * CACHE_LINE


cdef inline void plan_job(CountingJob* job, intp threads) noexcept nogil:
    """Derive the geometry from the table, the arithmetic, the shape and the two ends."""
    cdef Table* table = job.table
    cdef intp first_column = 0 if table.goes_left else job.start_column
    cdef intp last_column = job.columns - 1 if table.goes_left else job.goal_column
    cdef intp span
    job.lane_bytes = 4 if job.arithmetic == MOD32 else 8
    job.number_bytes = sizeof(Floats) if job.arithmetic == FLOATS else VECTOR_BYTES
    job.height = DEPTH * VECTOR_BYTES // job.lane_bytes
    job.lag = table.skew * job.height
    job.first_step = first_column - table.skew * table.most_rise
    job.end_step = last_column + table.skew * (job.height - 1) + 1
    job.strips = (job.goal_row - job.start_row) // job.height + 1
    job.top_row = job.goal_row + 1 - job.strips * job.height if job.open_ended else job.start_row
    span = job.end_step - job.first_step
    job.feeds = (
        (job.arithmetic == MOD32 or job.arithmetic == MOD64) and table.may_wrap and not job.wide_cells
        and not job.has_margins and job.residues == NULL
        and job.strips > 3 * threads and 8 * WORD <= span <= WIDEST_FED
    )
    job.tile = DIGITS_TILE if job.arithmetic == DIGITS and threads > 1 else TILE
    if job.wide_cells and job.tile == TILE and not job.weighted:
        # Each thread must still have room to follow the one above.
        job.tile = WIDE_TILE if threads == 1 else max(TILE, min(WIDE_TILE, span // (2 * threads) // WORD * WORD))
    job.tile = min(job.tile, (span + WORD - 1) // WORD * WORD)
    job.line_lag = job.lag
    if not keeps_lines(job):
        # No strip follows, so every run reads the same zeros and writes to the same waste.
        span, job.line_lag = job.tile, job.tile + WORD
    # An odd number of cache lines keeps the lines from competing for one cache set.
    job.line_bytes = ((span + job.line_lag) * job.lane_bytes // CACHE_LINE + 2 | 1) * CACHE_LINE
    job.line_bytes *= job.number_bytes // VECTOR_BYTES
    job.layer_bytes = job.line_bytes * (table.line_count | 1)
    job.window_rows = table.above + job.height + table.below
    job.window_pitch = table.left + job.lag + job.tile + table.right
    job.threads, job.slots = threads, threads + 1
    job.digit_bits = table.digit_bits if job.fold == NULL else 32


cdef inline double lay_out_job(CountingJob* job, char* block) noexcept nogil:
    cdef Carver carver = Carver(block, 0)
    job.memory = block
    job.lines = <char*>carve(&carver, <double>job.line_bytes * (job.table.line_count | 1) * job.layers)
    job.tops = <u32*>carve(&carver, job.line_bytes / 2.0 if job.arithmetic == DIGITS else 0)
    job.total = <u64*>carve(&carver, (job.layers + 1.0) * sizeof(u64))
    job.progress = <i64*>carve(&carver, job.slots * SLOT_SPACING * sizeof(i64))
    return carver.used


cdef inline void lay_out_run(Run* run, Table* table, intp words, Carver* carver) noexcept nogil:
    cdef intp age
    run.table = table
    run.masks = <vec*>carve(carver, words * table.most_masks * DEPTH * VECTOR_BYTES)
    run.gates = <gate*>carve(carver, <double>WORD * table.most_masks * DEPTH * sizeof(gate))
    run.slices = <intp*>carve(carver, 2.0 * table.ring_size * sizeof(intp))
    if run.slices != NULL:
        for age in range(table.ring_size):
            run.slices[age] = run.slices[table.ring_size + age] = age * table.slice_size


cdef inline Planes lay_out_planes(Table* table, intp words, Carver* carver) noexcept nogil:
    cdef vec* own = <vec*>carve(carver, <double>words * PAIR * VECTOR_BYTES)
    return Planes(own, <vec*>carve(carver, (table.probe_count - 2.0) * words * DEPTH * VECTOR_BYTES), words * DEPTH)


cdef inline double lay_out_worker(Worker* worker, CountingJob* job, char* block) noexcept nogil:
    cdef Carver carver = Carver(block, 0)
    cdef Table* table = job.table
    cdef double window = 0 if job.has_margins else <double>job.window_rows * job.window_pitch
    worker.memory, worker.job = block, job
    if job.feeds:   # `shift_walls` reads a lane before these, and a word after the last
        carve(&carver, VECTOR_BYTES)
        worker.strip_planes = <vec*>carve(&carver, (fed_words(job) + 1) * FED_WORD_BYTES)
        worker.run.feed.planes = <vec*>carve(&carver, (fed_words(job) + 1) * FED_WORD_BYTES)
    worker.planes = lay_out_planes(table, job.tile // WORD, &carver)
    if job.weighted:
        worker.factors = <Floats*>carve(&carver, WORD * DEPTH * sizeof(Floats))
        worker.weight_window = <double*>carve(&carver, window * sizeof(double))
    worker.ring = <char*>carve(&carver, <double>job.layers * table.ring_size * table.slice_size * job.number_bytes)
    worker.zeroed_bytes = carver.used   # a small count would spend much of its time on clearing the rest
    worker.cell_window = <u8*>carve(&carver, window)
    lay_out_run(&worker.run, table, job.tile // WORD if table.plain_cells.shape >= 0 else 1, &carver)
    if job.residues != NULL:
        worker.run.totals = <vec*>carve(&carver, WORD * DEPTH * VECTOR_BYTES + 16)    # `residues_from` reads on
    worker.mask_room, worker.fed_strip = worker.run.masks, -1
    return carver.used


cdef inline double memory_needed(CountingJob* job, intp threads) noexcept nogil:
    cdef CountingJob measured = job[0]
    cdef Worker worker
    cdef double copies = 2.0 * job.window_rows * copy_pitch(job) if job.feeds else 0
    return lay_out_job(&measured, NULL) + threads * (lay_out_worker(&worker, job, NULL) + copies)


cdef inline intp place_of(CountingJob* job, intp step) noexcept nogil:
    """Where in a line a step reads."""
    return job.line_lag + (step - job.first_step if keeps_lines(job) else 0)
