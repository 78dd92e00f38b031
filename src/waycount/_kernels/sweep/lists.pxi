# Reading rows that are lists, tuples, strings or 1-D buffers. Anything unusual is left to Python.


cdef size_t small_integer_address(number) noexcept:
    return <size_t><PyObject*>number


# CPython keeps the integers 0 to 255 in one array, so such a cell's code follows from its address.
cdef size_t ZERO_ADDRESS = small_integer_address(0)
cdef bint INTEGERS_IN_A_ROW = all([small_integer_address(code) == ZERO_ADDRESS + 32 * code for code in range(256)])


cdef bint read_items(PyObject** items, intp count, u8* out) noexcept:
    cdef size_t offset, seen = 0, zero = ZERO_ADDRESS
    cdef intp index
    cdef int overflow
    cdef i64 whole
    cdef double real
    if INTEGERS_IN_A_ROW:
        for index in range(count):
            offset = <size_t>items[index] - zero
            out[index] = <u8>(<u32>offset >> 5)
            seen |= offset
        if seen & ~<size_t>(255 * 32) == 0:
            return True
    for index in range(count):
        item = <object>items[index]
        if item is True or item is False:
            whole = item is True
        elif PyLong_CheckExact(item):
            whole = PyLong_AsLongLongAndOverflow(item, &overflow)
        elif PyFloat_CheckExact(item):
            real = PyFloat_AS_DOUBLE(item)
            whole = <i64>real if 0 <= real <= 255 and <i64>real == real else -1
        else:
            return False
        if not 0 <= whole <= 255:
            return False
        out[index] = <u8>whole
    return True


cdef bint read_characters(const u8* text, intp count, u8* out) noexcept:
    cdef intp index
    cdef u8 character, code, highest = 0
    for index in range(count):
        character = text[index]
        code = character - c"0"
        code = OPEN if character == c"." else code
        code = WALL if (character == c"#") | (character == c"*") else code
        out[index] = code
        highest = max(highest, code)
    return highest <= 9


cdef inline bint is_plain_array(candidate) noexcept:
    """Subclasses may give their buffer another meaning, as masked arrays do."""
    return strcmp(Py_TYPE(candidate).tp_name, "numpy.ndarray") == 0


cdef bint borrow(array, int dimensions, Py_buffer* buffer, View* view) except -1:
    """Open a plain array of native numbers. If true, the caller releases `buffer`."""
    if not is_plain_array(array):
        return False
    try:
        PyObject_GetBuffer(array, buffer, PyBUF_RECORDS_RO)
    except (ValueError, BufferError):
        return False
    if buffer.ndim == dimensions and describe(buffer, view):
        return True
    PyBuffer_Release(buffer)
    return False


cdef bint read_row(row, intp columns, u8* out) except -1:
    cdef Py_buffer buffer
    cdef View view
    cdef bint done
    if type(row) is list or type(row) is tuple:
        with cython.critical_section(row):
            done = PySequence_Fast_GET_SIZE(row) == columns and read_items(PySequence_Fast_ITEMS(row), columns, out)
        return done
    if type(row) is str:
        return (
            len(<str>row) == columns
            and PyUnicode_KIND(row) == PyUnicode_1BYTE_KIND
            and read_characters(<const u8*>PyUnicode_1BYTE_DATA(row), columns, out)
        )
    if not borrow(row, 1, &buffer, &view):
        return False
    done = view.columns == columns and read_codes(&view, 0, 0, columns, out)
    PyBuffer_Release(&buffer)
    return done


cdef inline object row_or_none(rows, intp index):
    """Another thread may have shortened the list."""
    with cython.critical_section(rows):
        row = <object>PySequence_Fast_ITEMS(rows)[index] if index < PySequence_Fast_GET_SIZE(rows) else None
    return row


cdef bint read_list(rows, intp count, intp columns, u8* out) except -1:
    cdef intp index
    for index in range(count):
        if not read_row(row_or_none(rows, index), columns, out + index * columns):
            return False
    return True


def read_rows(list rows not None, intp first, intp columns, bytearray out not None):
    """Write `rows[first:]` to their places in `out`; return the index of the first one left unread."""
    cdef u8* codes = out
    cdef intp index
    assert len(out) == len(rows) * columns
    for index in range(first, len(rows)):
        if not read_row(rows[index], columns, codes + index * columns):
            return index
    return len(rows)
