"""The parts of views.pxd that are built once."""

from waycount._base.types cimport intp, u8
from waycount._base.watch cimport Watch, spend


cdef bint read_any_codes(View* view, intp row, intp column, intp count, u8* out) noexcept nogil:
    return read_codes(view, row, column, count, out)


cdef intp first_bad_row(View* cells, View* weights, const u8* defined, Watch* watch) except -2 nogil:
    """The first row with a bad cell or weight, or -1. `weights` may be NULL."""
    cdef u8 codes[2048]
    cdef double numbers[2048]
    cdef intp row, column, count
    cdef bint is_in_place = cells.kind == U8 and cells.column_stride == 1 and weights == NULL
    for row in range(cells.first_row, cells.first_row + cells.rows):
        for column in range(0, cells.columns, 2048):
            count = min(2048, cells.columns - column)
            if is_in_place:
                if not all_defined(<const u8*>address_of(cells, row, column), count, defined):
                    return row
            elif not (read_any_codes(cells, row, column, count, codes) and all_defined(codes, count, defined)):
                return row
            if weights != NULL and not read_weights(weights, row, column, count, numbers, codes):
                return row
            spend(watch, count)
    return -1
