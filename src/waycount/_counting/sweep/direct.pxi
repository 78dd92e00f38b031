# Counts of plain lists and arrays, without the Python driver's overhead.
# Whatever is unusual, bad input included, is declined with None, and the driver then deals with it.

from cpython.buffer cimport PyBuffer_Release
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.long cimport PyLong_CheckExact
from cpython.sequence cimport PySequence_Fast_GET_SIZE
from libc.math cimport INFINITY, log
from libc.stdlib cimport free, getenv, llabs, strtod
from libc.string cimport memset

from waycount._base.carver cimport allocate
from waycount._base.types cimport i64, intp, u64, u8
from waycount._base.watch cimport Watch, new_watch
from waycount._counting.program cimport Program, Table
from waycount._counting.sweep.job cimport Job, lay_out_job, memory_needed, plan_job, residue_arithmetic
from waycount._grids.sequences cimport borrow, first_row_size, read_list
from waycount._grids.views cimport (
    ALL_OPEN, F32, F64, U8, View, address_of, all_defined, first_bad_row, is_bytes, is_wide,
)
from waycount._simd.lanes cimport DIGITS, FLOATS

from waycount._base.errors import BadCellError
from waycount._counting import programs

cdef enum:
    SMALL_CELLS = 1 << 16   # over this, the driver may do better by transposing, or with threads
    LIST_CELLS = 1 << 20    # over this, a list is converted in bands
    WORKING_BYTES = 1 << 20
    MOST_BITS = 1000        # over this, the driver does better by halves
    STACK_CELLS = 4096

cdef struct Call:
    Table* table
    View* weights           # or NULL
    i64 start[2]
    i64 goal[2]
    u64 modulus             # 0 for the exact count
    bint wants_log, has_threads


cdef bint fits_in_memory(double size) noexcept:
    """False also if the limit is spelt in a way that only the driver reads, or refuses."""
    cdef const char* setting = getenv("WAYCOUNT_MAX_MEMORY")
    cdef char* end
    if size > WORKING_BYTES or setting == NULL:
        return size <= WORKING_BYTES
    return setting[0] != c"0" and size <= strtod(setting, &end) < 1e300 and end[0] == 0


cdef inline void turn_view(const Table* table, View* view) noexcept:
    if table.transposed:
        view.rows, view.columns = view.columns, view.rows
        view.row_stride, view.column_stride = view.column_stride, view.row_stride
    if table.flips_rows:
        view.data, view.row_stride = address_of(view, view.rows - 1, 0), -view.row_stride
    if table.flips_columns:
        view.data, view.column_stride = address_of(view, 0, view.columns - 1), -view.column_stride


cdef inline void turn_cell(const Table* table, const View* turned_cells, i64* cell) noexcept:
    cdef i64 row = cell[table.transposed], column = cell[1 - table.transposed]
    cell[0] = turned_cells.rows - 1 - row if table.flips_rows else row
    cell[1] = turned_cells.columns - 1 - column if table.flips_columns else column


cdef void turn_call(Call* call, View* cells) noexcept:
    turn_view(call.table, cells)
    if call.weights != NULL:
        turn_view(call.table, call.weights)
    turn_cell(call.table, cells, call.start)
    turn_cell(call.table, cells, call.goal)


cdef inline bint place_cell(const View* cells, i64* cell) noexcept:
    """Resolve negative indices; false if the cell is outside."""
    cell[0] += cells.rows if cell[0] < 0 else 0
    cell[1] += cells.columns if cell[1] < 0 else 0
    return <u64>cell[0] < <u64>cells.rows and <u64>cell[1] < <u64>cells.columns


cdef bint all_good(Call* call, View* cells) except -1:
    cdef Watch watch = new_watch()
    cdef intp bad_row
    if cells.rows * cells.columns <= SMALL_CELLS:
        return first_bad_row(cells, call.weights, call.table.defined, &watch) < 0
    with nogil:
        bad_row = first_bad_row(cells, call.weights, call.table.defined, &watch)
    return bad_row < 0


cdef object count_view(Call* call, View* cells):
    cdef Table* table = call.table
    cdef double size = <double>cells.rows * cells.columns
    if not (place_cell(cells, call.start) and place_cell(cells, call.goal)):
        return None
    if table.transposed | table.flips_rows | table.flips_columns:
        turn_call(call, cells)
    if size > SMALL_CELLS and (call.has_threads or not runs_along_rows(call.weights if call.weights else cells)):
        return None
    cdef intp rows = call.goal[0] - call.start[0] + 1, columns = call.goal[1] - call.start[1] + 1
    cdef bint checked = table.has_bans or rows < cells.rows or columns < cells.columns
    if checked and not all_good(call, cells):
        return None
    if rows < 1 or (columns < 1 and (rows == 1 or not table.goes_left)):
        return -INFINITY if call.wants_log else 0
    cdef double bits = table.bits_per_row * (rows - 1) + table.bits_per_column * (columns - 1) + 0.001
    cdef u64 modulus = call.modulus
    cdef u64 count
    if modulus == 0 and bits < 63 and call.weights == NULL:
        modulus = <u64>1 << (31 if bits < 31 else 63)
    if not (
        table.plain_city and modulus and (rows * columns <= SCALAR_CELLS or columns <= SCALAR_COLUMNS)
        and is_bytes(cells) and cells.row_stride == cells.columns
    ):
        found = count_in_strips(call, cells, modulus, bits, checked)
        return found if found is None or not (call.wants_log and modulus) else log(found) if found else -INFINITY
    if not (checked or all_defined(<u8*>cells.data, cells.rows * cells.columns, table.defined)):
        return None
    cdef const u8* codes = <u8*>cells.data
    cdef Stretch stretch = Stretch(call.start[0] * cells.columns + call.start[1], rows, columns, cells.columns)
    # Reducing once, at the end, halves the wait from cell to cell.
    count = city_by_rows(codes, stretch, 0) if bits < 63 else city_by_rows(codes, stretch, modulus)
    count = with_ends(count, codes, stretch, modulus)
    if call.wants_log:
        return log(count) if count else -INFINITY
    return count


cdef object count_in_strips(Call* call, View* cells, u64 modulus, double bits, bint checked):
    cdef Job job
    cdef Watch watch = new_watch()
    memset(&job, 0, sizeof(job))
    job.table, job.rows, job.columns = call.table, cells.rows, cells.columns
    job.start_row, job.start_column = call.start[0], call.start[1]
    job.goal_row, job.goal_column = call.goal[0], call.goal[1]
    job.modulus, job.checked, job.weighted = modulus, checked, call.weights != NULL
    job.arithmetic = residue_arithmetic(modulus) if modulus else FLOATS if call.wants_log else DIGITS
    job.layers = <intp>max(bits, 0) // call.table.digit_bits + 1 if job.arithmetic == DIGITS else 1
    job.wide_cells = is_wide(cells)
    plan_job(&job, 1)
    job.end_strip = job.strips
    if (job.arithmetic == DIGITS and bits > MOST_BITS) or not fits_in_memory(memory_needed(&job, 1)):
        return None
    if job.weighted and call.table.skew * cells.rows + cells.columns > 1000000:     # its exponents could run out
        return None
    lay_out_job(&job, allocate(lay_out_job(&job, NULL)))
    try:
        # Under this, it is less work than handing over the GIL may cost.
        if <double>cells.rows * cells.columns * job.layers * call.table.term_count < 40000:
            work(&job, cells, call.weights, 0, &watch)
        else:
            with nogil:
                work(&job, cells, call.weights, 0, &watch)
        return result_of(&job)
    except BadCellError:
        return None
    finally:
        free(job.memory)


cdef inline bint runs_along_rows(View* view) noexcept:
    cdef bint is_in_range = max(view.rows, view.columns) <= 1000000000
    return is_in_range and view.columns >= 32 and 0 < view.column_stride <= llabs(view.row_stride)


cdef object count_list(Call* call, grid):
    cdef u8 on_stack[STACK_CELLS]
    cdef u8* codes = on_stack
    cdef intp rows = PySequence_Fast_GET_SIZE(grid), columns = first_row_size(grid)
    if max(rows, columns) > LIST_CELLS or not 0 < rows * columns <= LIST_CELLS:
        return None
    if not has_shape(call.weights, rows, columns):
        return None
    if rows * columns > STACK_CELLS:
        if not fits_in_memory(rows * columns):
            return None
        on_heap = PyBytes_FromStringAndSize(NULL, rows * columns)
        codes = <u8*>on_heap
    cdef View view = View(<char*>codes, 0, rows, columns, columns, 1, U8)
    return count_view(call, &view) if read_list(grid, rows, columns, codes) else None


cdef inline bint has_shape(const View* weights, intp rows, intp columns) noexcept:
    return weights == NULL or (weights.rows == rows and weights.columns == columns)


cdef object count_grid(Call* call, grid):
    cdef Py_buffer buffer
    cdef View view
    if type(grid) is list or type(grid) is tuple:
        return count_list(call, grid)
    if grid is None and call.weights != NULL:
        view = View(NULL, 0, call.weights.rows, call.weights.columns, 0, 0, ALL_OPEN)
        return count_view(call, &view)
    if not borrow(grid, 2, &buffer, &view):
        return None
    try:
        return count_view(call, &view) if has_shape(call.weights, view.rows, view.columns) else None
    finally:
        PyBuffer_Release(&buffer)


cdef inline bint read_integer(given, i64* number) except -1:
    """It may raise OverflowError."""
    if not PyLong_CheckExact(given):
        return False
    number[0] = given
    return True


cdef inline bint read_cell(given, i64* cell) except -1:
    if type(given) is list:
        given = tuple(<list>given)
    return (
        type(given) is tuple and len(<tuple>given) == 2
        and read_integer((<tuple>given)[0], cell) and read_integer((<tuple>given)[1], cell + 1)
    )


cdef inline bint begin_call(Call* call, rules, start, goal, heading, mod, threads) except -1:
    cdef i64 thread_count = 0, modulus = 0
    try:
        if not (
            read_cell(start, call.start) and read_cell(goal, call.goal) and read_integer(threads, &thread_count)
            and (mod is None or (read_integer(mod, &modulus) and modulus > 0))
        ):
            return False
        program = (<dict?>rules._programs)[heading]
    except OverflowError:
        return False
    except (AttributeError, KeyError, TypeError):
        program = programs.quick_program(rules, heading)
    if program is None or not (thread_count > 0 or thread_count == -1):
        return False
    call.table, call.weights, call.modulus = &(<Program?>program).table, NULL, modulus   # the rules keep it alive
    call.wants_log, call.has_threads = False, thread_count != 1
    return True


def count_directly(grid, rules, start, goal, heading, mod, threads, /):
    cdef Call call
    return count_grid(&call, grid) if begin_call(&call, rules, start, goal, heading, mod, threads) else None


def count_corner_to_corner(grid, Program program not None, u64 modulus, /):
    """For callers that have no other arguments to check. A `modulus` of 0 asks for the exact count."""
    cdef Call call
    call.start[0] = call.start[1] = 0
    call.goal[0] = call.goal[1] = -1
    call.table, call.weights, call.modulus = &program.table, NULL, modulus
    call.wants_log = call.has_threads = False
    return count_grid(&call, grid)


def log_count_directly(grid, rules, log_weights, start, goal, heading, threads, /):
    cdef Call call
    cdef Py_buffer buffer
    cdef View weights
    if not begin_call(&call, rules, start, goal, heading, None, threads):
        return None
    call.wants_log = True
    if log_weights is None:
        return count_grid(&call, grid)
    if not borrow(log_weights, 2, &buffer, &weights):
        return None
    try:
        call.weights = &weights
        return count_grid(&call, grid) if weights.kind == F32 or weights.kind == F64 else None
    finally:
        PyBuffer_Release(&buffer)
