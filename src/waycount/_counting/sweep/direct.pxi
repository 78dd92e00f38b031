# Counts of plain lists and arrays, without the Python driver's overhead.
# Whatever is unusual, bad input included, is declined with None, and the driver then deals with it.

from cpython.buffer cimport PyBuffer_Release
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from cpython.number cimport PyNumber_Index
from cpython.object cimport Py_TYPE
from cpython.sequence cimport PySequence_Fast_GET_SIZE
from libc.math cimport INFINITY, log, log2
from libc.stdlib cimport free, getenv, llabs, strtod
from libc.string cimport memset, strncmp

from waycount._base.carver cimport allocate
from waycount._base.types cimport i64, intp, u64, u8
from waycount._base.watch cimport Watch, new_watch
from waycount._base.wide cimport mulmod
from waycount._counting.program cimport DEPTH, Kernel, Program, Table
from waycount._counting.sweep.job cimport CountingJob, lay_out_job, memory_needed, plan_job, residue_arithmetic
from waycount._counting.sweep.rows cimport Rows, plan_rows
from waycount._grids.sequences cimport borrow, first_row_size, is_plain_array, read_list
from waycount._grids.views cimport (
    ALL_OPEN, F32, F64, U8, View, address_of, all_defined, first_bad_row, is_wide,
)
from waycount._rules.codes cimport STRAIGHT, WALL
from waycount._simd.lanes cimport DIGITS, FLOATS, Mod32, Mod64, Words
from waycount._simd.vector cimport VECTOR_BYTES, c_above, c_load, c_max, c_zero, cells32

from waycount._base.arguments import integer_pair
from waycount._base.errors import BadCellError
from waycount._counting import programs

cdef enum:
    SMALL_CELLS = 1 << 16   # over this, the driver may do better by transposing, or with threads
    LIST_CELLS = 1 << 20    # over this, a list is converted in bands
    WORKING_BYTES = 1 << 20
    MOST_BITS = 1000        # over this, the driver does better by halves
    MOST_BITS_TO_REDUCE = 192   # over this, the driver may do better by folding under a long modulus
    STACK_CELLS = 8192
    MARGIN = 192            # bytes either side of a flat copy: a strip's lag, and two words
    # Measured: up to these, going by rows beats setting up a strip.
    WORDS_BY_ROWS = 600     # cells times channels; a residue counts double
    COLUMNS_BY_ROWS = 8

cdef u64 PRIME = (<u64>1 << 63) - 25, INVERSE_OF_WORD = pow(<object>1 << 64, -1, <object>PRIME)

cdef struct Call:
    Table* table
    View* weights           # or NULL
    i64 start[2]
    i64 goal[2]
    u64 modulus             # 0 for the exact count
    int most_bits           # of an exact count
    bint wants_log, has_threads
    bint checked            # the cells' codes
    bint is_flat            # the view is our own flat bytes, with room either side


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
        call.is_flat = False
    if size > SMALL_CELLS and (call.has_threads or not runs_along_rows(call.weights if call.weights else cells)):
        return None
    cdef intp rows = call.goal[0] - call.start[0] + 1, columns = call.goal[1] - call.start[1] + 1
    if rows < 1 or (columns < 1 and (rows == 1 or not table.goes_left)):
        if not all_good(call, cells):
            return None
        return -INFINITY if call.wants_log else 0
    cdef double bits = table.bound.per_row * (rows - 1) + table.bound.per_column * (columns - 1) + table.bound.extra
    if bits > 31 and table.bound.runs:
        bits = min(bits, table.bound.runs * log2(table.bound.moves * (table.skew * (rows - 1.0) + columns)))
    if size <= SMALL_CELLS and call.weights == NULL and table.is_boxed and table.below <= 1:
        return count_flat(call, cells, bits + 0.001) if call.is_flat else count_flat_copy(call, cells, bits + 0.001)
    call.checked = table.has_bans or rows < cells.rows or columns < cells.columns
    return count_in_strips(call, cells, bits + 0.001, False) if not call.checked or all_good(call, cells) else None


cdef inline intp with_margins(intp rows, intp columns) noexcept:
    """The bytes for a flat grid that begins at MARGIN. A probe may look a row below the last."""
    return (rows + 1) * columns + 2 * MARGIN


cdef object count_flat_copy(Call* call, View* cells, double bits):
    cdef u8 on_stack[STACK_CELLS]
    cdef u8* codes = on_stack
    cdef intp row, columns = cells.columns, size = with_margins(cells.rows, columns)
    cdef bint good = True
    if size > STACK_CELLS:
        if not fits_in_memory(size):
            return None
        on_heap = PyBytes_FromStringAndSize(NULL, size)
        codes = <u8*>on_heap
    codes += MARGIN
    if cells.row_stride == columns * cells.column_stride:
        good = copy_codes(cells, 0, 0, cells.rows * columns, codes)
    else:
        for row in range(cells.rows):
            good &= copy_codes(cells, row, 0, columns, codes + row * columns)
    cdef View flat = View(<char*>codes, 0, cells.rows, columns, columns, 1, U8)
    return count_flat(call, &flat, bits) if good else None


cdef inline bint count_small(
    Call* call, Kernel* kernel, View* cells, u64 modulus, bint fits_a_word, u64* count
) except -1:
    """A count that fits a word may be left unreduced. False if the grid is too large for these kernels."""
    cdef Table* table = call.table
    cdef u8* codes = <u8*>cells.data
    cdef intp pitch = cells.columns
    cdef bint is_narrow = 0 < modulus <= <u64>1 << 31
    cdef Rows rows
    plan_rows(&rows, table, pitch, call.start, call.goal)
    # Reducing once, at the end, halves the wait from cell to cell.
    rows.modulus = 0 if fits_a_word else modulus
    if rows.start == rows.goal:
        return False
    if rows.columns <= COLUMNS_BY_ROWS or rows.rows * rows.columns * table.states << (not fits_a_word) <= WORDS_BY_ROWS:
        return rows.places <= STACK_CELLS and count_by_rows(table, kernel, codes, &rows, count) == 0
    if not fits_small_strips(table, kernel, rows.columns, DEPTH * VECTOR_BYTES // (4 if is_narrow else 8)):
        return False
    memset(codes - 64, 0, 64)
    memset(codes + cells.rows * pitch, 0, MARGIN)
    if is_narrow:
        count[0] = count_in_small_strips(<Mod32*>NULL, table, kernel, codes, pitch, call.start, call.goal, modulus)
    elif fits_a_word:
        count[0] = count_in_small_strips(<Words*>NULL, table, kernel, codes, pitch, call.start, call.goal, 0)
    else:
        count[0] = count_in_small_strips(<Mod64*>NULL, table, kernel, codes, pitch, call.start, call.goal, modulus)
    return True


cdef object count_in_two_words(Call* call, Kernel* kernel, View* cells):
    """From its residues modulo 2**64 and a prime, by the Chinese remainder theorem."""
    cdef u64 low, residue
    if not count_small(call, kernel, cells, 0, True, &low):
        return None
    if not count_small(call, kernel, cells, PRIME, False, &residue):
        return None
    return <object>mulmod((residue + PRIME - low % PRIME) % PRIME, INVERSE_OF_WORD, PRIME) << 64 | low


cdef inline u8 highest_code(const u8* codes, intp size) noexcept:
    """Any code over STRAIGHT may stand for another."""
    cdef cells32 highest = c_zero()
    cdef intp index
    cdef u8 code = 0
    if size < 32:
        for index in range(size):
            code = max(code, codes[index])
            if code > STRAIGHT:
                break
        return code
    for index in range(size // 32):
        highest = c_max(highest, c_load(codes + 32 * index))
    highest = c_max(highest, c_load(codes + size - 32))
    return (c_above(highest, STRAIGHT) != 0) + (c_above(highest, WALL) != 0) + 1


cdef object count_flat(Call* call, View* cells, double bits):
    """Nothing outside the grid matters to these rules, so the kernels may read on into the margins."""
    cdef Table* table = call.table
    cdef u8* codes = <u8*>cells.data
    cdef intp size = cells.rows * cells.columns
    cdef u64 count
    cdef u8 highest = highest_code(codes, size)
    if table.probe_count > 2:
        memset(codes + size, 0, cells.columns + MARGIN)
    if highest > STRAIGHT and not all_defined(codes, size, table.defined):
        return None
    cdef Kernel* kernel = &table.any_cells if highest > WALL else &table.plain_cells
    cdef bint in_one_word = kernel.shape >= 0 and (bits < 64 or call.modulus != 0)
    if in_one_word and count_small(call, kernel, cells, call.modulus, bits < 64, &count):
        if call.wants_log:
            return log(count) if count else -INFINITY
        return count % call.modulus if count >= call.modulus > 0 else count
    if kernel.shape >= 0 and bits < 126 and not (call.modulus or call.wants_log):
        found = count_in_two_words(call, kernel, cells)
        if found is not None:
            return found
    memset(codes - MARGIN, 0, MARGIN)
    memset(codes + size, 0, MARGIN)
    call.checked = True
    return count_in_strips(call, cells, bits, table.may_wrap and table.most_rise <= 1)


cdef object count_in_strips(Call* call, View* cells, double bits, bint has_margins):
    cdef u64 modulus = call.modulus
    if modulus == 0 and bits < 63 and call.weights == NULL:
        modulus = <u64>1 << (31 if bits < 31 else 63)
    cdef CountingJob job
    cdef Watch watch = new_watch()
    memset(&job, 0, sizeof(job))
    job.table, job.rows, job.columns = call.table, cells.rows, cells.columns
    job.start_row, job.start_column = call.start[0], call.start[1]
    job.goal_row, job.goal_column = call.goal[0], call.goal[1]
    job.modulus, job.checked, job.weighted = modulus, call.checked, call.weights != NULL
    job.has_margins = has_margins
    if modulus:
        job.arithmetic = residue_arithmetic(modulus)
    else:
        job.arithmetic = FLOATS if call.wants_log else DIGITS
    job.layers = <intp>max(bits, 0) // call.table.digit_bits + 1 if job.arithmetic == DIGITS else 1
    job.wide_cells = is_wide(cells)
    plan_job(&job, 1)
    job.end_strip = job.strips
    if (job.arithmetic == DIGITS and bits > call.most_bits) or not fits_in_memory(memory_needed(&job, 1)):
        return None
    if VECTOR_BYTES > 32 and 2 * cells.rows <= job.height and cells.rows * cells.columns > SMALL_CELLS:
        return None     # the driver has narrower vectors for it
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
        if call.wants_log and modulus:
            return log(job.total[0]) if job.total[0] else -INFINITY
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
    if with_margins(rows, columns) > STACK_CELLS:
        if not fits_in_memory(rows * columns):
            return None
        on_heap = PyBytes_FromStringAndSize(NULL, with_margins(rows, columns))
        codes = <u8*>on_heap
    codes, call.is_flat = codes + MARGIN, True
    cdef View view = View(<char*>codes, 0, rows, columns, columns, 1, U8)
    return count_view(call, &view) if read_list(grid, rows, columns, codes) else None


cdef inline bint has_shape(const View* weights, intp rows, intp columns) noexcept:
    return weights == NULL or (weights.rows == rows and weights.columns == columns)


cdef object count_grid(Call* call, grid):
    cdef Py_buffer buffer
    cdef View view
    call.is_flat = False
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


cdef inline object as_integer(given):
    """What `whole_number` gives, or None. It may raise anything that `__index__` does."""
    if PyLong_CheckExact(given):
        return given
    if type(given) is bool or strncmp(Py_TYPE(given).tp_name, "numpy.bool", 10) == 0:
        return None
    if getattr(given, "mask", None) is not None:
        return None
    return PyNumber_Index(given)


cdef inline bint read_integer(given, i64* number) except -1:
    whole = as_integer(given)
    if whole is None:
        return False
    number[0] = whole
    return True


cdef bint read_other_cell(given, i64* cell) except -1:
    """Iterators are left to the driver, since they can be read only once."""
    if type(given) is list or is_plain_array(given):
        return len(given) == 2 and read_integer(given[0], cell) and read_integer(given[1], cell + 1)
    if not isinstance(given, (tuple, list, range)):
        return False
    cell[0], cell[1] = integer_pair(given, "cell")  # a named tuple is read by its fields
    return True


cdef inline bint read_cell(given, i64* cell) except -1:
    if type(given) is not tuple:
        return read_other_cell(given, cell)
    cdef tuple pair = <tuple>given
    return len(pair) == 2 and read_integer(pair[0], cell) and read_integer(pair[1], cell + 1)


cdef inline bint begin_call(Call* call, rules, start, goal, heading, threads) except -1:
    cdef i64 thread_count = 0
    try:
        if not (read_cell(start, call.start) and read_cell(goal, call.goal) and read_integer(threads, &thread_count)):
            return False
    except Exception:
        return False
    try:
        program = (<dict?>rules._programs)[heading]
    except (AttributeError, KeyError, TypeError):
        program = programs.quick_program(rules, heading)
    if program is None or not (thread_count > 0 or thread_count == -1):
        return False
    call.table, call.weights, call.modulus = &(<Program?>program).table, NULL, 0   # the rules keep it alive
    call.wants_log, call.has_threads, call.most_bits = False, thread_count != 1, MOST_BITS
    return True


def count_directly(grid, rules, start, goal, heading, mod, threads, /):
    cdef Call call
    cdef int overflow
    if not begin_call(&call, rules, start, goal, heading, threads):
        return None
    if mod is None:
        return count_grid(&call, grid)
    try:
        modulus = as_integer(mod)
    except Exception:
        return None
    if modulus is None:
        return None
    cdef i64 word = PyLong_AsLongLongAndOverflow(modulus, &overflow)
    if overflow > 0:
        call.most_bits = MOST_BITS_TO_REDUCE
        exact = count_grid(&call, grid)
        return None if exact is None else exact % modulus
    call.modulus = <u64>word
    return count_grid(&call, grid) if word > 0 else None


def count_corner_to_corner(grid, Program program not None, u64 modulus, /):
    """For callers that have no other arguments to check. A `modulus` of 0 asks for the exact count."""
    cdef Call call
    call.start[0] = call.start[1] = 0
    call.goal[0] = call.goal[1] = -1
    call.table, call.weights, call.modulus = &program.table, NULL, modulus
    call.wants_log, call.has_threads, call.most_bits = False, False, MOST_BITS
    return count_grid(&call, grid)


def log_count_directly(grid, rules, log_weights, start, goal, heading, threads, /):
    cdef Call call
    cdef Py_buffer buffer
    cdef View weights
    if not begin_call(&call, rules, start, goal, heading, threads):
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
