# One small grid, where setting up a whole sweep would not pay. Its rules have a shape, and it is a flat copy.
#
# The smallest go by rows, in words. The others go by strips, with all their memory on the stack. Neither needs the
# table kernel: the counts that leave the start are worked out from its cells, and those at the goal only added up.

from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from waycount._base.carver cimport allocate_dirty
from waycount._base.types cimport i64, intp, u64, u8
from waycount._counting.program cimport DEPTH, Channel, ChannelTerm, Kernel, Probe, Table
from waycount._counting.sweep.planes cimport PAIR, Planes, build_own_planes, derive_probes
from waycount._counting.sweep.rows cimport Residue, Rows, Word, goal_place, start_place
from waycount._counting.sweep.step cimport WORD, Run, lane_address, lane_of
from waycount._rules.codes cimport STRAIGHT, WALL
from waycount._simd.lanes cimport Lanes, filled, lane_bytes
from waycount._simd.vector cimport VECTOR_BYTES, v_equal8, v_fill64, v_load, v_or, v_store, v_xor, vec

cdef enum:
    STACK_WORDS = 1024
    SMALL_RING = 128        # vectors
    SMALL_PLANES = 56       # words of DEPTH vectors: of all the planes and masks of a strip
    SMALL_LINE = 320        # places
    MOST_LINES = 3

cdef u64 OPEN_CODES[2 * 256]    # looking a mask up takes fewer instructions than comparing
memset(OPEN_CODES, 255, sizeof(OPEN_CODES))
OPEN_CODES[WALL] = OPEN_CODES[256 + STRAIGHT] = 0


cdef inline intp first_probe(const Table* table, intp mask) noexcept nogil:
    return table.mask_ends[mask - 1] if mask else 0


cdef inline bint is_open_at(const Table* table, intp mask, const u8* cell, intp pitch) noexcept nogil:
    cdef intp used
    cdef Probe* probe
    for used in range(first_probe(table, mask), table.mask_ends[mask]):
        probe = &table.probes[table.mask_probes[used]]
        if cell[probe.row * pitch + probe.column] == probe.code:
            return False
    return True


cdef inline u64 leaving_start(const Table* table, intp state, const u8* start, intp pitch, u64 modulus) noexcept nogil:
    cdef ChannelTerm* term = table.channels[state].plain_end
    cdef u64 total = 0
    while term < table.channels[state].full_end:
        total += is_open_at(table, <size_t>term.mask // DEPTH, start, pitch)
        total, term = min(total, total - modulus), term + 1
    return total


cdef inline void mark_open(const Table* table, intp mask, const u8* cells, intp pitch, intp size, char* out) noexcept:
    """`size` is whole vectors. A mask without probes is closed everywhere."""
    cdef intp used, cell, first = first_probe(table, mask), end = table.mask_ends[mask]
    cdef const u8* asked
    cdef Probe probe
    cdef vec closed, last
    if first == end:
        memset(out, 0, size)
    for used in range(first, end):
        probe, last = table.probes[table.mask_probes[used]], v_fill64(-<u64>(used == end - 1))
        asked, cell = cells + probe.row * pitch + probe.column, 0
        while cell < size:
            closed = v_equal8(v_load(asked + cell), probe.code)
            v_store(out + cell, v_xor(closed if used == first else v_or(closed, v_load(out + cell)), last))
            cell += VECTOR_BYTES


cdef int count_by_rows(const Table* table, const Kernel* kernel, const u8* cells, Rows* rows, u64* count) except -1:
    """A `rows.modulus` of 0 reduces nothing. A row and a vector may be read past the last cell."""
    cdef u64 on_stack[STACK_WORDS]
    cdef bint by_code = asks_only_own(kernel.shape)
    cdef intp mask, state, size = 0 if by_code else (rows.goal // VECTOR_BYTES + 1) * VECTOR_BYTES
    cdef intp words = rows.places + kernel.masks * size // 8
    cdef u64* lines = &on_stack[0] if words <= STACK_WORDS else <u64*>allocate_dirty(8.0 * words)
    cdef char* masks = <char*>(lines + rows.places)
    cdef u64 total = 0, modulus = rows.modulus
    if rows.places <= 16:
        memset(lines, 0, 8 * 16)    # which needs no call
    else:
        memset(lines, 0, 8 * rows.places)
    for mask in range(0 if by_code else kernel.masks):
        mark_open(table, kernel.first_mask + mask, cells, rows.pitch, size, masks + mask * size)
    for state in range(table.states):
        lines[start_place(rows, table, state)] = leaving_start(table, state, cells + rows.start, rows.pitch, modulus)
    rows.lines, rows.cells, rows.mask_size, rows.open_codes = lines, cells if by_code else <u8*>masks, size, OPEN_CODES
    if modulus:
        shaped_rows(<Residue*>NULL, rows, kernel.shape)
    else:
        shaped_rows(<Word*>NULL, rows, kernel.shape)
    for state in range(table.states if cells[rows.goal] != WALL else 0):
        total += lines[goal_place(rows, table, state)]
        total = min(total, total - modulus)
    count[0] = total
    if lines != on_stack:
        free(lines)
    return 0


cdef inline intp small_words(intp columns, intp rows) noexcept nogil:
    """Of a strip: a step before its first column, and a few after its last for the probes."""
    return (columns + rows + 2 + WORD - 1) // WORD


cdef inline bint fits_small_strips(const Table* table, const Kernel* kernel, intp columns, intp height) noexcept nogil:
    return (
        table.may_wrap and table.right <= 1 and table.line_count <= MOST_LINES and columns + 2 * height < SMALL_LINE
        and table.ring_size * table.slice_size <= SMALL_RING
        and (small_words(columns, height) + 1) * (table.probe_count + kernel.masks) < SMALL_PLANES
    )


cdef u64 count_in_small_strips(
    Lanes* kind, Table* table, const Kernel* kernel, const u8* cells, intp pitch, const i64* start, const i64* goal,
    u64 modulus,
) noexcept nogil:
    """As strip.pxi does, under a skew of 1. Lanes below the goal's row hold nonsense, which goes nowhere."""
    cdef Lanes ring[SMALL_RING]
    cdef vec room[SMALL_PLANES * DEPTH]
    cdef u64 lines[MOST_LINES * SMALL_LINE]
    cdef intp slices[8]
    cdef intp state, age, first, rows = 0, top = start[0], height = DEPTH * VECTOR_BYTES // lane_bytes(kind)
    cdef intp columns = goal[1] + 1 - start[1], words = small_words(columns, min(height, goal[0] + 1 - top))
    cdef const u8* origin
    cdef Channel* channel
    cdef Planes planes
    cdef Run run
    cdef u64 total = 0, leaving
    planes.own, planes.probe_size = room + 1, words * DEPTH     # `shift_walls` reads a lane before, and a word after
    planes.others = planes.own + (words + 1) * PAIR
    for age in range(table.ring_size):
        slices[age] = slices[table.ring_size + age] = age * table.slice_size
    memset(&run, 0, sizeof(run))
    run.table, run.slices, run.modulus, run.lag_bytes = table, slices, filled(kind, modulus), height * lane_bytes(kind)
    run.line_bytes = (columns + 2 * height + 1) * lane_bytes(kind)
    memset(lines, 0, table.line_count * run.line_bytes)
    while top <= goal[0]:
        rows, origin = min(height, goal[0] + 1 - top), cells + top * pitch + start[1] - 1
        build_own_planes(kind, origin, pitch - 1, rows, words, planes)
        derive_probes(kind, table, origin, pitch, rows, words, planes)
        run.masks = kernel_masks(
            kind, table, kernel, planes, words, planes.others + (table.probe_count - 2) * words * DEPTH, &run.word_size
        )
        memset(ring, 0, table.ring_size * table.slice_size * sizeof(Lanes))
        first, run.head = 2 * (top == start[0]), 0
        for state in range(table.states if first else 0):
            channel, leaving = &table.channels[state], leaving_start(table, state, origin + 1, pitch, modulus)
            memcpy(lane_address(kind, ring + channel.slot, sizeof(Lanes), channel.rise), &leaving, lane_bytes(kind))
        run.lines, run.first_bit = <char*>lines + run.lag_bytes + first * lane_bytes(kind), <int>first
        run.steps, top = <int>(columns + rows - first - (top + height > goal[0])), top + height
        shaped_steps(ring, &run, kernel.shape)
    for state in range(table.states if cells[goal[0] * pitch + goal[1]] != WALL else 0):
        channel = &table.channels[state]
        total += lane_of(ring + slices[run.head + channel.delay - 1] + channel.slot, rows - 1)
        total = min(total, total - modulus)
    return total
