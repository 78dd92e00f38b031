# Reading a caller's array of any native number type and strides as cell codes or weights.

from libc.math cimport fabs
from libc.string cimport memcpy, memset

from waycount._base.types cimport i64, intp, u32, u64, u8
from waycount._base.watch cimport Watch
from waycount._grids.narrowing cimport narrow, number_at
from waycount._rules.codes cimport OPEN, STRAIGHT, WALL

cdef extern from *:
    """
    #define LARGEST_WEIGHT 1e9
    #define CLOSING_WEIGHT -1e9
    """
    const double LARGEST_WEIGHT     # both as in bands.py
    const double CLOSING_WEIGHT

cdef enum Kind:
    ALL_OPEN    # no array at all
    BOOL
    U8
    I8
    U16
    I16
    U32
    I32
    U64
    I64
    F32
    F64

cdef struct View:
    char* data
    intp first_row      # the grid row that the array begins with
    intp rows, columns, row_stride, column_stride
    Kind kind


cdef inline bint describe(Py_buffer* buffer, View* view) noexcept:
    """Fill `view` from a buffer of one or two dimensions; false if its numbers aren't native."""
    cdef const char* code = buffer.format
    cdef intp size = buffer.itemsize
    cdef int last = buffer.ndim - 1
    if code == NULL or not 0 <= last <= 1 or buffer.shape == NULL:
        return False
    if code[0] in b"@=<":
        code += 1
    if code[0] == 0 or code[1] != 0 or size not in (1, 2, 4, 8):
        return False
    if code[0] in b"BHILQNbhilqn":
        view.kind = <Kind>((U8 if size == 1 else U16 if size == 2 else U32 if size == 4 else U64) + (code[0] >= c"a"))
    elif code[0] == c"?" and size == 1:
        view.kind = BOOL
    elif code[0] in b"fd" and size >= 4:
        view.kind = F32 if size == 4 else F64
    else:
        return False
    view.data, view.first_row = <char*>buffer.buf, 0
    view.rows, view.columns = buffer.shape[0] if last else 1, buffer.shape[last]
    if buffer.strides == NULL:
        view.row_stride, view.column_stride = view.columns * size, size
    else:
        view.row_stride, view.column_stride = buffer.strides[0], buffer.strides[last]
    return True


cdef inline void pick_bytes(const u8* source, intp stride, intp count, u8* out) noexcept nogil:
    cdef intp index
    for index in range(count):
        out[index] = source[index * stride]


cdef inline void copy_bytes(const u8* source, intp stride, intp count, u8* out) noexcept nogil:
    cdef intp index, whole = count & ~3
    cdef u32 four
    if stride == 1:
        memcpy(out, source, count)
        return
    # With a constant stride the compiler uses vectors: for a flipped grid, and a narrow one that is transposed.
    if stride == -1 or stride == 2 or stride == 4 or stride == 8:
        if stride == -1:
            pick_bytes(source, -1, count, out)
        elif stride == 2:
            pick_bytes(source, 2, count, out)
        elif stride == 4:
            pick_bytes(source, 4, count, out)
        else:
            pick_bytes(source, 8, count, out)
        return
    for index in range(0, whole, 4):
        four = source[0] | <u32>source[stride] << 8 | <u32>source[2 * stride] << 16 | <u32>source[3 * stride] << 24
        memcpy(out + index, &four, 4)
        source += 4 * stride
    for index in range(count - whole):
        out[whole + index] = source[index * stride]


cdef inline char* address_of(View* view, intp row, intp column) noexcept nogil:
    return view.data + (row - view.first_row) * view.row_stride + column * view.column_stride


cdef inline bint read_codes(View* view, intp row, intp column, intp count, u8* out) noexcept nogil:
    """Copy part of a row as bytes; false if a cell is no whole number from 0 to 255."""
    cdef intp index, stride = view.column_stride
    cdef const char* source
    if view.kind == ALL_OPEN:
        memset(out, OPEN, count)
        return True
    source = address_of(view, row, column)
    if view.kind == U8 or view.kind == BOOL:
        copy_bytes(<const u8*>source, stride, count, out)
        for index in range(count if view.kind == BOOL else 0):
            out[index] = out[index] != 0
        return True
    if view.kind == I8:
        return narrow(<signed char*>NULL, source, stride, count, out)
    # A negative number read as unsigned is over 255 too.
    if view.kind == U16 or view.kind == I16:
        return narrow(<unsigned short*>NULL, source, stride, count, out)
    if view.kind == U32 or view.kind == I32:
        return narrow(<u32*>NULL, source, stride, count, out)
    if view.kind == U64 or view.kind == I64:
        return narrow(<u64*>NULL, source, stride, count, out)
    if view.kind == F32:
        return narrow(<float*>NULL, source, stride, count, out)
    return narrow(<double*>NULL, source, stride, count, out)


cdef inline bint read_weights(View* view, intp row, intp column, intp count, double* out, u8* codes) noexcept nogil:
    """Copy part of a row of F32 or F64 weights, making each mask a wall in `codes`; false if one is bad."""
    cdef const char* source = address_of(view, row, column)
    cdef intp index, stride = view.column_stride
    cdef i64 unusual = 0
    cdef double number
    if view.kind == F32:
        for index in range(count):
            out[index] = number_at(<float*>NULL, source + index * stride)
    elif stride == sizeof(double):
        for index in range(count):
            number = number_at(<double*>NULL, source + index * sizeof(double))
            out[index] = number
            unusual |= not fabs(number) <= LARGEST_WEIGHT
        if not unusual:
            return True
    else:
        for index in range(count):
            out[index] = number_at(<double*>NULL, source + index * stride)
    for index in range(count):
        unusual |= not fabs(out[index]) <= LARGEST_WEIGHT
    if unusual:
        for index in range(count):
            if out[index] < CLOSING_WEIGHT:
                out[index], codes[index] = 0, WALL
            elif not fabs(out[index]) <= LARGEST_WEIGHT:
                return False
    return True


cdef inline bint all_defined(const u8* codes, intp count, const u8* defined) noexcept nogil:
    cdef intp index
    cdef u8 highest = 0
    cdef bint known = True
    for index in range(count):
        highest = max(highest, codes[index])
    if highest > (STRAIGHT if defined[STRAIGHT] else WALL):     # open cells and walls always are
        for index in range(count):
            known &= defined[codes[index]]
    return known


cdef inline bint is_bytes(View* view) noexcept nogil:
    # A negative I8 reads as a code over 2, which the planes' check or an earlier one refuses.
    return (view.kind == U8 or view.kind == I8) and view.column_stride == 1


cdef inline bint is_wide(View* view) noexcept nogil:
    """Whether a row's cells have several bytes each, and lie close together."""
    return view.kind > I8 and 1 < view.column_stride <= 8


# Built once, without vector flags, for callers that would gain too little from a copy of their own.
cdef bint read_any_codes(View* view, intp row, intp column, intp count, u8* out) noexcept nogil
cdef intp first_bad_row(View* cells, View* weights, const u8* defined, Watch* watch) except -2 nogil
