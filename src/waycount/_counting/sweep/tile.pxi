# Turning the cells under a stretch of steps into planes. The inside of a byte grid is read in
# place. Edges and other arrays go through a small window padded with walls, so that no load
# leaves the caller's array. A strip that is fed goes through such a copy of its whole width.

from libc.stdlib cimport llabs
from libc.string cimport memset

from waycount._base.carver cimport CACHE_LINE, allocate_dirty
from waycount._base.platform cimport wc_prefetch
from waycount._base.types cimport intp, u8
from waycount._counting.program cimport DEPTH, Table
from waycount._counting.sweep.job cimport TILE, CountingJob, Worker, copy_pitch, fed_words
from waycount._counting.sweep.planes cimport PAIR, Planes, build_planes, derive_probes
from waycount._counting.sweep.step cimport WORD, Feed, Step, feed_once, feed_row, first_step, last_step
from waycount._grids.views cimport View, address_of, all_defined, is_bytes, read_codes, read_weights
from waycount._rules.codes cimport STRAIGHT, WALL
from waycount._simd.lanes cimport Floats, Lanes, small_exponential, split_log
from waycount._simd.vector cimport DOUBLES, FED_WORDS, f_above, f_zero, v_gather64, vec

from waycount._base.errors import BadCellError


cdef int refuse_cell() except -1 with gil:
    raise BadCellError


cdef bint copy_codes(View* view, intp row, intp column, intp count, u8* out) noexcept nogil:
    """This build's one copy of `read_codes`, which is large."""
    return read_codes(view, row, column, count, out)


cdef inline bint may_wrap(Worker* worker, intp top, intp rows) noexcept nogil:
    """Whether a strip may read the neighbouring rows' cells in place of the walls beyond its two ends."""
    cdef Table* table = worker.job.table
    cdef View* cells = worker.cells
    return (
        table.may_wrap
        and llabs(cells.row_stride) == cells.columns
        and cells.columns >= worker.job.lag + table.skew * table.most_rise + table.right + 2 * WORD
        and cells.first_row < top - table.above
        and top + rows + table.below < cells.first_row + cells.rows
    )


cdef intp load_tile(Lanes* kind, Worker* worker, intp top, intp rows, intp step, intp end) except -1 nogil:
    """Build the planes for steps from `step` on, and return how many steps they cover."""
    cdef CountingJob* job = worker.job
    cdef Table* table = job.table
    cdef View* cells = worker.cells
    cdef intp behind = table.left + table.skew * (rows - 1)
    cdef intp words = (min(job.tile, end - step) + WORD - 1) // WORD
    cdef intp inner_words = (job.columns - table.right - step) // WORD
    cdef intp pitch = job.window_pitch
    cdef const u8* origin = worker.cell_window + table.above * pitch + behind
    cdef bint in_place = (
        is_bytes(cells)
        and not job.weighted
        and cells.first_row <= top - table.above
        and top + rows + table.below <= cells.first_row + cells.rows
        and job.columns >= behind + 4 * WORD
    )
    if job.has_margins:
        in_place = True
    elif in_place and not may_wrap(worker, top, rows):
        in_place = step >= behind and inner_words > 0
        if step < behind:
            words = min(words, (behind - step + WORD - 1) // WORD)
        elif in_place:
            words = min(words, inner_words)
    if in_place:
        origin, pitch = <u8*>address_of(cells, top, step), cells.row_stride
    else:
        fill_window(
            worker, top - table.above, table.above + rows + table.below, step - behind,
            behind + words * WORD + table.right,
        )
        if job.weighted:
            worker.weight_origin = worker.weight_window + table.above * pitch + behind
    if not (build_planes(kind, table, origin, pitch, rows, words, worker.planes) or job.checked):
        refuse_cell()
    return min(words * WORD, end - step)


cdef inline bint may_copy(Worker* worker, intp top) noexcept nogil:
    """Whether a strip's rows are all there, and lie along memory. Tiles suit the cache better for those that don't."""
    cdef View* cells = worker.cells
    cdef intp first = top - worker.job.table.above - cells.first_row
    return llabs(cells.column_stride) <= 8 and 0 <= first <= cells.rows - worker.job.window_rows


cdef const u8* copy_strip(Worker* worker, intp top, intp slot) except NULL nogil:
    """Return where the copy has the strip's first step."""
    cdef CountingJob* job = worker.job
    cdef intp row, pitch = copy_pitch(job), size = job.window_rows * pitch, behind = job.table.left + job.lag
    cdef intp left = job.first_step - behind, first = max(left, 0), count = min(left + pitch, job.columns) - first
    cdef u8* copy
    if worker.strip_copies == NULL:
        worker.strip_copies = <u8*>allocate_dirty(2.0 * size)
        memset(worker.strip_copies, WALL, 2 * size)
    copy = worker.strip_copies + slot * size
    for row in range(job.window_rows):
        if not copy_codes(worker.cells, top - job.table.above + row, first, count, copy + row * pitch + first - left):
            refuse_cell()
    return copy + job.table.above * pitch + behind


cdef int feed_next(Lanes* kind, Worker* worker, intp strip) except -1 nogil:
    """Finish the planes of this strip, if it was being fed, and begin on the thread's next. Return whether it was."""
    cdef CountingJob* job = worker.job
    cdef Feed* feed = &worker.run.feed
    cdef Step step = first_step(&worker.run)
    cdef bint was_fed = worker.fed_strip == strip
    cdef intp top = job.top_row + (strip + job.threads) * job.height, pitch = copy_pitch(job)
    while feed.is_on:
        feed_once(kind, &step)
    if was_fed and f_above(step.highest, STRAIGHT) and not job.checked:
        refuse_cell()
    worker.strip_planes, feed.planes = feed.planes, worker.strip_planes
    worker.fed_origin, worker.fed_pitch = feed.origin, feed.lane_stride + job.table.skew
    feed.origin = NULL
    if strip + job.threads < min(job.end_strip, job.strips - 1):
        if is_bytes(worker.cells) and may_wrap(worker, top, job.height):
            feed.origin, pitch = <u8*>address_of(worker.cells, top, job.first_step), worker.cells.row_stride
        elif may_copy(worker, top):
            feed.origin = copy_strip(worker, top, strip // job.threads & 1)
    if feed.origin != NULL:
        worker.fed_strip, feed.rows, feed.times = strip + job.threads, job.height, fed_words(job) // FED_WORDS
        feed.lane_stride = pitch - job.table.skew
        step.highest = f_zero()
        feed_row(kind, &step, 0)
    last_step(kind, &step)
    return was_fed


cdef Planes fed_tile(Lanes* kind, Worker* worker, intp step, intp steps) noexcept nogil:
    """The planes of a tile of a strip that was fed."""
    cdef CountingJob* job = worker.job
    cdef const u8* origin = worker.fed_origin + step - job.first_step
    cdef Planes planes = worker.planes
    planes.own = worker.strip_planes + (step - job.first_step) // WORD * PAIR
    derive_probes(kind, job.table, origin, worker.fed_pitch, job.height, (steps + WORD - 1) // WORD, planes)
    return planes


cdef inline size_t next_tile(CountingJob* job, View* view, intp top, intp step) noexcept nogil:
    """Where the first row of the thread's next tile begins. It may lie outside the array."""
    step += job.tile
    if step >= job.end_step:
        top, step = top + job.height * job.threads, job.first_step
    return <size_t>view.data + (top - view.first_row) * view.row_stride + step * view.column_stride


cdef inline void prefetch_word(CountingJob* job, View* cells, intp top, intp step, intp word) noexcept nogil:
    """Fetch a word's share of the next tile. Spread out like this, the waiting hides behind the arithmetic."""
    cdef intp rows = job.height, size = cells.column_stride, row, offset
    cdef intp row_stride = cells.row_stride - job.table.skew * size
    cdef size_t address = next_tile(job, cells, top, step) + word * WORD * size
    if size == 1:
        # A cache line holds two words, so each word takes half of the rows.
        address += (word & 1) * (rows // 2 * row_stride - WORD) + WORD
        for row in range(rows // 2):
            wc_prefetch(address + row * row_stride)
    elif 1 < size <= 8:
        for row in range(rows):
            for offset in range(WORD * size // CACHE_LINE):
                wc_prefetch(address + row * row_stride + offset * CACHE_LINE)


cdef int fill_window(Worker* worker, intp top, intp rows, intp left, intp columns) except -1 nogil:
    cdef CountingJob* job = worker.job
    cdef View* cells = worker.cells
    cdef intp row, offset, first = max(left, 0), count = min(left + columns, job.columns) - first
    cdef intp first_row = max(top, cells.first_row), end_row = min(top + rows, cells.first_row + cells.rows)
    if count < columns or end_row - first_row < rows:
        memset(worker.cell_window, WALL, rows * job.window_pitch)
    if count <= 0:
        return 0
    for row in range(first_row, end_row):
        offset = (row - top) * job.window_pitch + first - left
        if not copy_codes(cells, row, first, count, worker.cell_window + offset):
            refuse_cell()
        # Codes are checked here because a weight of -inf would hide a bad one.
        if job.weighted and not (
            all_defined(worker.cell_window + offset, count, job.table.defined)
            and read_weights(
                worker.weights, row, first, count, worker.weight_window + offset, worker.cell_window + offset
            )
        ):
            refuse_cell()
    return 0


cdef void make_factors(Worker* worker, intp top, intp first, intp offset, intp steps) noexcept nogil:
    """Exponentiate the weights of `steps` steps, beginning `offset` steps into the tile.

    Each step also fetches as many of the next tile's, in the order of memory: a burst of prefetches would be dropped.
    """
    cdef size_t height = DEPTH * DOUBLES, fetched, line, ahead = next_tile(worker.job, worker.weights, top, first)
    cdef intp size = worker.weights.column_stride, row_stride = worker.weights.row_stride     # a window has no skew
    cdef intp step, lane_stride = worker.job.window_pitch - worker.job.table.skew
    cdef const double* weights = worker.weight_origin + offset
    cdef Floats* factors = worker.factors
    cdef vec logs
    cdef int v
    for step in range(steps):
        fetched = (offset + step) * height
        for line in range((height + 7) // 8 if -8 <= size <= 8 else 0):
            wc_prefetch(ahead + fetched // TILE * row_stride + (fetched % TILE + 8 * line) * size)
        for v in range(DEPTH):
            logs = v_gather64(weights + v * lane_stride + step, DEPTH * lane_stride)
            factors[step * DEPTH + v] = split_log(logs, False)
    # In one loop, each vector's chain of operations would be too long for the CPU to overlap with the next.
    for step in range(steps * DEPTH):
        factors[step].value = small_exponential(factors[step].value)
