# Reading rows that are lists, tuples, strings or 1-D buffers. Anything unusual is left to Python.

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_CheckExact
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from cpython.object cimport PyTypeObject
from cpython.ref cimport PyObject, Py_TYPE
from cpython.sequence cimport PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from cpython.unicode cimport PyUnicode_1BYTE_DATA, PyUnicode_1BYTE_KIND, PyUnicode_GET_LENGTH, PyUnicode_KIND
from libc.string cimport strcmp, strncmp

from waycount._base.types cimport i64, intp, u32, u8
from waycount._grids.views cimport View, describe, read_any_codes
from waycount._rules.codes cimport OPEN, WALL

cdef extern from *:
    """
    /* CPython keeps the integers 0 to 255 in one array, so such a cell's code follows from its address. */
    static inline size_t integer_address(long number) {
        PyObject *integer = PyLong_FromLong(number);
        Py_XDECREF(integer);
        return (size_t)integer;
    }
    /* The address of 0, if the others follow it at intervals of 32 bytes; else 1. */
    static inline size_t small_integers(void) {
        static size_t known = 0;
        if (!known) {
            size_t zero = integer_address(0);
            for (long code = 1; code < 256 && zero != 1; code++)
                if (integer_address(code) != zero + 32 * code) zero = 1;
            known = zero;
        }
        return known;
    }
    """
    size_t small_integers()

cdef extern from "Python.h":
    unsigned long PyType_GetFlags(PyTypeObject* kind)
    const unsigned long Py_TPFLAGS_HEAPTYPE


cdef inline i64 code_of_real(double real) noexcept:
    return <i64>real if 0 <= real <= 255 and <i64>real == real else -1


cdef inline i64 code_of_scalar(item) noexcept:
    """NumPy's own numbers convert without running Python code, which could change the list. Else -1."""
    cdef const char* name = Py_TYPE(item).tp_name
    cdef int overflow
    if PyType_GetFlags(Py_TYPE(item)) & Py_TPFLAGS_HEAPTYPE or strncmp(name, "numpy.", 6) != 0:
        return -1
    name += 6 + (name[6] == c"u")
    if strncmp(name, "int", 3) == 0 or strcmp(name, "longlong") == 0:
        return PyLong_AsLongLongAndOverflow(item, &overflow)
    if strncmp(name, "bool", 4) == 0:
        return 1 if item else 0
    if strcmp(name, "float64") == 0 or strcmp(name, "float32") == 0:
        return code_of_real(item)
    return -1


cdef inline bint read_items(PyObject** items, intp count, u8* out) noexcept:
    cdef size_t offset, seen = 0, zero = small_integers()
    cdef intp index
    cdef int overflow
    cdef i64 whole
    if count <= 12:     # a loop that may stop early is not vectorised, and so has no long way in
        index = 0
        while index < count and (<size_t>items[index] - zero) & ~<size_t>(255 * 32) == 0:
            out[index], index = <u8>((<size_t>items[index] - zero) >> 5), index + 1
        if index == count:
            return True
    elif zero != 1:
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
            whole = code_of_real(PyFloat_AS_DOUBLE(item))
        else:
            whole = code_of_scalar(item)
        if not 0 <= whole <= 255:
            return False
        out[index] = <u8>whole
    return True


cdef inline bint read_characters(const u8* text, intp count, u8* out) noexcept:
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


cdef inline bint borrow(array, int dimensions, Py_buffer* buffer, View* view) except -1:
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


cdef inline bint read_row(row, intp columns, u8* out) except -1:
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
    done = view.columns == columns and read_any_codes(&view, 0, 0, columns, out)
    PyBuffer_Release(&buffer)
    return done


cdef inline intp array_length(array) noexcept:
    try:
        return len(array)
    except TypeError:   # it has no dimensions
        return 0


cdef inline intp first_row_size(rows) noexcept:
    """Of a list or a tuple of rows; 0 unless that row is a list, a tuple, a string or a plain array."""
    cdef intp size = 0
    cdef PyObject* row
    with cython.critical_section(rows):
        if PySequence_Fast_GET_SIZE(rows):
            row = PySequence_Fast_ITEMS(rows)[0]
            if type(<object>row) is list or type(<object>row) is tuple:
                size = PySequence_Fast_GET_SIZE(<object>row)
            elif type(<object>row) is str:
                size = PyUnicode_GET_LENGTH(<object>row)
            elif is_plain_array(<object>row):
                size = array_length(<object>row)
    return size


cdef inline bint read_list(rows, intp count, intp columns, u8* out) except -1:
    cdef intp index = 0
    # The list may be let go while a row is read. So its size is asked each time, and the row is held.
    with cython.critical_section(rows):
        while index < min(count, PySequence_Fast_GET_SIZE(rows)):
            row = <object>PySequence_Fast_ITEMS(rows)[index]
            if not read_row(row, columns, out + index * columns):
                break
            index += 1
    return index == count
