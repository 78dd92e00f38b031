# Their weights: finding a bad one in the caller's arrays, without a sweep.

from waycount._base.types cimport intp, u64
from waycount._base.watch cimport Watch, spend
from waycount._weighing.sweep.job cimport SIGN_BIT, Array, Band, Grid, Job, Limits, Range, band_columns

from waycount._base.errors import BadCellError


cdef inline bint is_plain(const char* cells, intp stride, intp size, intp count, u64 alarm) noexcept nogil:
    cdef intp index
    cdef u64 alarms = 0
    for index in range(count):
        alarms |= (bits_in(weight_at(cells + index * stride, size)) & ~SIGN_BIT) + alarm
    return not alarms & SIGN_BIT


cdef intp first_bad_cell(
    const Array* weights, const Grid* grid, const Band* band, Limits limits, Watch* watch
) except -2 nogil:
    """Its number in row-major order, or -1."""
    cdef intp row, column, count, stride = weights.column_stride
    cdef const char* cells
    cdef Range columns
    cdef u64 alarm = alarm_past(limits.largest)
    for row in range(1 if is_constant(weights) else grid.rows):
        columns = band_columns(band, grid, row)
        cells = weights.data + grid.index * weights.grid_stride + row * weights.row_stride + columns.first * stride
        count = min(columns.end - columns.first, grid.columns if stride else 1)
        spend(watch, 8 + max(count, 0))
        if stride == weights.size and (
            is_plain(cells, 8, 8, count, alarm) if stride == 8 else is_plain(cells, 4, 4, count, alarm)
        ):
            continue
        for column in range(count):
            if is_bad(weight_at(cells + column * stride, weights.size), limits):
                return row * grid.columns + columns.first + column
    return -1


cdef intp first_cell_between(
    const Array* weights, const Grid* grid, const Band* band, double low, double high, Watch* watch
) except -2 nogil:
    """Likewise, for a weight that lies strictly between the two."""
    cdef intp row, column
    cdef const char* cells
    cdef Range columns
    for row in range(grid.rows):
        columns = band_columns(band, grid, row)
        cells = weights.data + grid.index * weights.grid_stride + row * weights.row_stride
        spend(watch, 8 + max(columns.end - columns.first, 0))
        for column in range(columns.first, columns.end):
            if low < weight_at(cells + column * weights.column_stride, weights.size) < high:
                return row * grid.columns + column
    return -1


cdef int check_group(Job* job) except -1 nogil:
    """For the weights that the fronts won't meet."""
    cdef intp index, layer
    for index in range(job.grid_count):
        for layer in range(job.layer_count):
            if first_bad_cell(&job.weights[layer], &job.group[index].grid, &job.band, job.limits, &job.watch) >= 0:
                with gil:
                    raise BadCellError
    return 0
