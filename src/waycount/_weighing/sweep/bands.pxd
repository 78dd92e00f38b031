# Which cells: a grid, and the band in it, in the caller's coordinates.

from waycount._base.types cimport i64, intp
from waycount._weighing.sweep.basics cimport Array, Range

cdef enum:
    SAMPLED_ROWS = 8

cdef struct Grid:       # a row of the driver's list
    i64 index           # in the caller's arrays
    i64 rows, columns
    i64 x_first, y_first    # the first points of its two series

cdef struct Band:
    i64 radius          # -1 for none
    Array table         # of int64: the first and last column of each grid's rows


cdef inline Range band_columns(const Band* band, const Grid* grid, intp row) noexcept nogil:
    """In the caller's coordinates."""
    cdef intp first = 0, last = grid.columns
    cdef const char* entry
    if band.table.data != NULL:
        entry = band.table.data + grid.index * band.table.grid_stride + row * band.table.row_stride
        first = (<const i64*>entry)[0]
        last = (<const i64*>(entry + band.table.column_stride))[0]
    elif band.radius >= 0:
        first = row - band.radius - max(0, grid.rows - grid.columns)
        last = row + band.radius + max(0, grid.columns - grid.rows)
    return Range(max(first, 0), min(last + 1, grid.columns))


cdef inline intp rows_before(const Band* band, const Grid* grid, intp column, bint by_end) noexcept nogil:
    """How many of the caller's rows begin, or else end, at or before a column."""
    cdef intp middle, low = 0, high = grid.rows
    cdef Range columns
    while low < high:
        middle = (low + high) // 2
        columns = band_columns(band, grid, middle)
        if (columns.end if by_end else columns.first) <= column:
            low = middle + 1
        else:
            high = middle
    return low


cdef inline double cells_in_band(const Band* band, const Grid* grid) noexcept nogil:
    """An estimate, from a few rows."""
    cdef intp sample, total = 0
    cdef Range columns
    if grid.rows == 0:
        return 0
    for sample in range(SAMPLED_ROWS):
        columns = band_columns(band, grid, (2 * sample + 1) * grid.rows // (2 * SAMPLED_ROWS))
        total += max(0, columns.end - columns.first)
    return <double>total * grid.rows / <double>SAMPLED_ROWS
