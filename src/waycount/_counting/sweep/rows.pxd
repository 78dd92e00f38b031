# Counting a small grid row by row, one cell at a time: alone in words, or with other grids in the lanes.
#
# Every shape's moves go one cell right, or one row down. The first kind wait in registers. Each of the others has a
# line, in which a cell's place holds what arrives there, and then what leaves. After a row the line slides by the
# move's columns, over memory that is still zero. The kernels take the cells between the two ends, and read neither.

from libc.stdlib cimport llabs

from waycount._base.carver cimport CACHE_LINE
from waycount._base.platform cimport wc_prefetch
from waycount._base.types cimport i64, intp, u64, u8
from waycount._counting.program cimport DEPTH, Table
from waycount._counting.sweep.step cimport WORD, Step, turned, unless
from waycount._simd.lanes cimport Mod32, Mod64, Words, plus
from waycount._simd.vector cimport v_fill64, vec

cdef enum:
    MOST_CHANNELS = 8

cdef struct Word:       # one count that wraps
    u64 value

cdef struct Residue:    # one count under a modulus up to 2**63
    u64 value

ctypedef fused Count:
    Mod32
    Mod64
    Words
    Word
    Residue

cdef struct Rows:
    intp start, goal            # flat indices, `start < goal`
    intp pitch, rows            # the latter from the start's to the goal's
    intp origin, columns        # the first cell in the start's row that a route may pass, and how many in each row
    intp places                 # of all the lines; a place holds `width` counts
    intp firsts[MOST_CHANNELS]  # each line's place for `origin`
    intp slides[MOST_CHANNELS]
    void* lines
    const u8* cells             # in words: [mask][cell], all ones where open; or the codes, if those tell
    const u64* open_codes       # [mask][code]
    intp mask_size              # bytes of one of those; or in lanes, vectors in a word of masks
    u64 modulus
    vec* masks                  # in lanes: as in Run
    vec moduli
    size_t upcoming, upcoming_bytes     # to prefetch in each row

cdef struct Cursor:     # a kernel's own copy of what it reads at each cell
    Step step
    const u8* cells
    const u64* open_codes
    intp mask_size, column, end
    u64 modulus


cdef inline intp width(Count* kind) noexcept nogil:
    return 1 if Count is Word or Count is Residue else DEPTH


cdef inline void plan_rows(
    Rows* rows, const Table* table, intp pitch, const i64* start, const i64* goal
) noexcept nogil:
    cdef intp state, run, left = 0 if table.goes_left else start[1]
    rows.start, rows.goal = start[0] * pitch + start[1], goal[0] * pitch + goal[1]
    rows.pitch, rows.rows, rows.origin = pitch, goal[0] - start[0] + 1, start[0] * pitch + left
    rows.columns, rows.places = pitch if table.goes_left else goal[1] + 1 - left, 0
    for state in range(table.states):
        run = table.channels[state].delay - table.skew if table.channels[state].rise else 0
        rows.slides[state], rows.firsts[state] = run, rows.places + max(run, 0) * (rows.rows - 1)
        rows.places += rows.columns + llabs(run) * (rows.rows - 1) if table.channels[state].rise else 1


cdef inline intp start_place(const Rows* rows, const Table* table, intp state) noexcept nogil:
    return rows.firsts[state] + table.channels[state].rise * (rows.start - rows.origin)


cdef inline intp goal_place(const Rows* rows, const Table* table, intp state) noexcept nogil:
    cdef intp from_origin = rows.goal - rows.origin - (rows.rows - 1) * (rows.pitch + rows.slides[state])
    return rows.firsts[state] + table.channels[state].rise * from_origin


cdef inline void begin_row(Count* kind, Cursor* at, const Rows* rows, intp row) noexcept nogil:
    cdef intp first = rows.origin + row * rows.pitch
    cdef size_t _, upcoming = rows.upcoming + row * rows.upcoming_bytes
    at.column = 0 if row else rows.start + 1 - first
    at.end, at.mask_size = min(rows.columns, rows.goal - first), rows.mask_size
    if Count is Word or Count is Residue:
        at.cells, at.open_codes, at.modulus = rows.cells + first, rows.open_codes, rows.modulus
    else:
        at.step.bit, at.step.modulus = <size_t>(first + at.column) % WORD, rows.moduli
        at.step.masks = rows.masks + <size_t>(first + at.column) // WORD * rows.mask_size
        for _ in range(rows.upcoming_bytes // CACHE_LINE):
            wc_prefetch(upcoming)
            upcoming += CACHE_LINE


cdef inline void next_cell(Count* kind, Cursor* at) noexcept nogil:
    at.column += 1
    if not (Count is Word or Count is Residue):
        at.step.bit += 1
        if at.step.bit == WORD:
            at.step.bit, at.step.masks = 0, at.step.masks + at.mask_size


cdef inline Count no_routes(Count* kind) noexcept nogil:
    cdef Count zero
    if Count is Word or Count is Residue:
        zero.value = 0
    else:
        zero.value = v_fill64(0)
    return zero


cdef inline Count added(Count a, Count b, Cursor* at) noexcept nogil:
    if Count is Word:
        a.value += b.value
    elif Count is Residue:
        a.value = min(a.value + b.value, a.value + b.value - at.modulus)
    else:
        a = plus(a, b, at.step.modulus)
    return a


cdef inline Count if_open(Count a, Cursor* at, int mask, int v, bint by_code) noexcept nogil:
    if Count is Word or Count is Residue:
        if by_code:
            a.value &= at.open_codes[256 * mask + at.cells[at.column]]
        else:
            a.value &= <u64><signed char>at.cells[mask * at.mask_size + at.column]
    else:
        a = unless(a, &at.step, mask * DEPTH + v)
    return a


cdef inline Count with_turns(
    Count straight, Count turning, Count a, Count b, Cursor* at, int v, bint paired
) noexcept nogil:
    """`a + b` is all that arrives, and so is `straight + turning`. Single counts wait least the second way."""
    if Count is Word or Count is Residue:
        return if_open(added(straight, if_open(turning, at, 1, v, True), at), at, 0, v, True)
    else:
        return turned(straight, a, b, &at.step, v, paired)
