# Corner-to-corner counts of plain lists and arrays, without the Python driver's overhead.
# Whatever is unusual, bad input included, is declined, and the driver then deals with it.

from cpython.buffer cimport PyBuffer_Release
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from libc.stdlib cimport free, getenv
from libc.string cimport memset

from waycount._base.carver cimport allocate
from waycount._base.types cimport i64, intp, u64, u8
from waycount._base.watch cimport Watch, new_watch
from waycount._counting.program cimport Program, Table
from waycount._counting.sweep.job cimport Job, lay_out_job, memory_needed, plan_job, residue_arithmetic
from waycount._grids.sequences cimport borrow, read_list, row_or_none
from waycount._grids.views cimport U8, View, first_bad_row, is_bytes
from waycount._rules.codes cimport OPEN, STRAIGHT, WALL
from waycount._simd.lanes cimport DIGITS

from waycount._base.errors import BadCellError

cdef enum:
    SMALL_CELLS = 1 << 16   # over this, the driver may do better by transposing
    LIST_CELLS = 1 << 20    # over this, a list is converted in bands
    WORKING_BYTES = 1 << 20
    STACK_CELLS = 4096
    SCALAR_CELLS = 1000     # measured: up to here one row at a time beats setting up a strip
    SCALAR_COLUMNS = 12     # so few that a skewed strip would be mostly padding


cdef u64 TURNS[4]       # masks by cell code; looking them up takes fewer instructions than comparing
cdef u64 PASSES[4]
TURNS[OPEN] = PASSES[STRAIGHT] = ~<u64>0


cdef inline i64 city_by_rows(const u8* cells, intp rows, intp columns, u64 modulus) noexcept nogil:
    """The city's recurrence, one cell at a time; -1 if a code is over 2. A `modulus` of 0 reduces nothing."""
    cdef u64 above[SCALAR_CELLS]
    cdef u64 left = 0, up, both, turns, passes
    cdef intp row, column, cell = 0, goal = rows * columns - 1
    cdef u8 code, highest = 0
    memset(above, 0, columns * sizeof(u64))
    above[0] = modulus != 1
    for row in range(rows):
        left = 0
        for column in range(columns):
            code, up = cells[cell], above[column]
            highest = max(highest, code)
            code &= 3 if may_go_straight_only(cell, goal) else WALL
            turns, passes = TURNS[code], PASSES[code]
            both = (left & (turns | passes)) + (up & turns)
            left = min(both, both - modulus)
            above[column] = (left & turns) | (up & passes)
            cell += 1
    return -1 if highest > STRAIGHT else <i64>left


cdef inline bint has_memory_limit() noexcept:
    return getenv("WAYCOUNT_MAX_MEMORY") != NULL


cdef object count_view(Table* table, View* cells, u64 modulus):
    """A `modulus` of 0 asks for the exact count."""
    cdef Job job
    cdef Watch watch = new_watch()
    cdef double bits = table.bits_per_row * (cells.rows - 1) + table.bits_per_column * (cells.columns - 1) + 0.001
    cdef intp bad_row, size = cells.rows * cells.columns
    cdef i64 count
    if modulus == 0 and bits < 63:
        modulus = <u64>1 << (31 if bits < 31 else 63)
    if (
        table.plain_city and modulus and (size <= SCALAR_CELLS or cells.columns <= SCALAR_COLUMNS)
        and is_bytes(cells) and cells.row_stride == cells.columns
    ):
        if bits < 63:   # reducing once, at the end, halves the wait from cell to cell
            count = city_by_rows(<u8*>cells.data, cells.rows, cells.columns, 0)
        else:
            count = city_by_rows(<u8*>cells.data, cells.rows, cells.columns, modulus)
        return <u64>count % modulus if count >= 0 else None
    memset(&job, 0, sizeof(job))
    job.table, job.rows, job.columns = table, cells.rows, cells.columns
    job.goal_row, job.goal_column = cells.rows - 1, cells.columns - 1
    job.modulus, job.checked = modulus, table.has_bans
    job.arithmetic = residue_arithmetic(modulus) if modulus else DIGITS
    job.layers = 1 if modulus else <intp>bits // table.digit_bits + 1
    plan_job(&job, 1)
    job.end_strip = job.strips
    if memory_needed(&job, 1) > WORKING_BYTES or has_memory_limit():
        return None
    if table.has_bans:
        with nogil:
            bad_row = first_bad_row(cells, NULL, table.defined, &watch)
        if bad_row >= 0:
            return None
    lay_out_job(&job, allocate(lay_out_job(&job, NULL)))
    try:
        if <double>size * job.layers * table.term_count < 40000:    # less work than handing over the GIL may cost
            work(&job, cells, NULL, &watch)
        else:
            with nogil:
                work(&job, cells, NULL, &watch)
        return result_of(&job)
    except BadCellError:
        return None
    finally:
        free(job.memory)


cdef object count_list(Table* table, grid, u64 modulus):
    cdef u8 on_stack[STACK_CELLS]
    cdef intp columns, rows = len(grid)
    first = row_or_none(grid, 0)
    if not (type(first) is list or type(first) is tuple or type(first) is str):
        return None
    columns = len(first)
    if not 0 < <double>rows * columns <= LIST_CELLS:
        return None
    if rows * columns > STACK_CELLS and has_memory_limit():
        return None
    on_heap = PyBytes_FromStringAndSize(NULL, rows * columns) if rows * columns > STACK_CELLS else None
    cdef u8* codes = &on_stack[0] if on_heap is None else <u8*>on_heap
    cdef View view = View(<char*>codes, 0, rows, columns, columns, 1, U8)
    return count_view(table, &view, modulus) if read_list(grid, rows, columns, codes) else None


cdef inline bint runs_along_rows(View* view) noexcept:
    return view.columns >= 32 and view.rows <= 1000000000 and 0 < view.column_stride <= view.row_stride


def count_directly(Program program, grid, mod, /):
    """Return the count, or None to decline."""
    cdef Py_buffer buffer
    cdef View view
    cdef i64 modulus = 0
    cdef int overflow
    if program is None:
        return None
    if mod is not None:
        modulus = PyLong_AsLongLongAndOverflow(mod, &overflow) if PyLong_CheckExact(mod) else 0
        if modulus < 1:
            return None
    if type(grid) is list or type(grid) is tuple:
        return count_list(&program.table, grid, modulus)
    if not borrow(grid, 2, &buffer, &view):
        return None
    try:
        if 0 < <double>view.rows * view.columns <= (1e15 if runs_along_rows(&view) else SMALL_CELLS):
            return count_view(&program.table, &view, modulus)
    finally:
        PyBuffer_Release(&buffer)
