# Their weights: finding a bad one in the caller's arrays, without a sweep.

from libc.math cimport fabs
from libc.string cimport memcpy

from waycount._base.types cimport intp, u64
from waycount._base.watch cimport Watch, spend
from waycount._simd.vector cimport v_add64, v_and, v_fill64, vec
from waycount._weighing.sweep.bands cimport Band, Grid, band_columns
from waycount._weighing.sweep.basics cimport SIGN_BIT, Array, Range, is_constant, weight_at
from waycount._weighing.sweep.cells cimport Group
from waycount._weighing.sweep.layers cimport Layers, Limits


cdef inline u64 bits_in(double number) noexcept nogil:
    cdef u64 bits
    memcpy(&bits, &number, 8)
    return bits


cdef inline u64 alarm_past(double limit) noexcept nogil:
    """Added to the bits of a magnitude, it sets the sign just if that is over the limit, or NaN."""
    return ~SIGN_BIT - bits_in(limit)


cdef inline vec alarms_of(vec weights, u64 alarm) noexcept nogil:
    return v_add64(v_and(weights, v_fill64(~SIGN_BIT)), v_fill64(alarm))


cdef inline bint is_bad(double weight, Limits limits) noexcept nogil:
    return not (fabs(weight) <= limits.largest or weight < limits.closing)


cdef inline bint is_plain(const char* cells, intp stride, intp size, intp count, u64 alarm) noexcept nogil:
    cdef intp index
    cdef u64 alarms = 0
    for index in range(count):
        alarms |= (bits_in(weight_at(cells + index * stride, size)) & ~SIGN_BIT) + alarm
    return not alarms & SIGN_BIT


cdef inline intp first_bad_cell(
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


cdef inline intp first_cell_between(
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


cdef inline int check_group(const Group* group, const Layers* layers) except -1 nogil:
    """For the weights that the fronts won't meet."""
    cdef const Grid* grid
    cdef intp index, layer
    for index in range(group.grid_count):
        for layer in range(layers.count):
            grid = &group.members[index].grid
            if first_bad_cell(&layers.arrays[layer], grid, &group.band, layers.limits, group.watch) >= 0:
                with gil:
                    raise <object>layers.refusal
    return 0
