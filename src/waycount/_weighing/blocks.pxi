# Copying between the caller's arrays and a block of fronts. Each row gives a run of cells, one to each front.

from libc.math cimport fabs

from waycount._base.platform cimport wc_prefetch
from waycount._base.types cimport intp, u8
from waycount._grids.views cimport CLOSING_WEIGHT, LARGEST_WEIGHT, number_at
from waycount._rules.codes cimport WALL
from waycount._simd.vector cimport DOUBLES, v_ffill, v_store, vectors_for
from waycount._weighing.job cimport (
    DEAD, Array, Grid, Job, Probe, address_in, first_row, front_size, is_constant, raw_at,
)

from waycount._base.errors import BadCellError

cdef enum Errand:
    READ_DOUBLES
    READ_FLOATS
    READ_WALLS
    WRITE


cdef inline bint copy_run(
    Errand errand, char* cell, intp stride, double* raw, const intp* origins, intp count
) noexcept nogil:
    """False if a weight is bad."""
    cdef intp index
    cdef double number
    for index in range(count):
        if errand == WRITE:
            (<double*>cell)[0] = raw[origins[index]]
        elif errand == READ_WALLS:
            if cell[0] == WALL:
                raw[origins[index]] = DEAD
        else:
            number = number_at(<double*>NULL, cell) if errand == READ_DOUBLES else number_at(<float*>NULL, cell)
            if not fabs(number) <= LARGEST_WEIGHT:
                if not number < CLOSING_WEIGHT:
                    return False
                number = DEAD
            raw[origins[index]] = number
        cell += stride
    return True


cdef inline bint copy_block(Job* job, Errand errand, const Array* array, double* raw) noexcept nogil:
    cdef const Grid* grid
    cdef intp lane, row, first, end, offset, stride = job.direction * array.column_stride
    cdef intp ahead = 6 * (job.direction * array.row_stride - job.skew * stride)
    cdef char* cell
    for lane in range(job.grid_count):
        grid = &job.grids[lane]
        for row in range(first_row(job, job.block_first), min(grid.rows, (job.block_end - 1) // job.skew + 1)):
            first = max(0, job.block_first - job.skew * row)
            end = min(grid.columns, job.block_end - job.skew * row)
            if first >= end:
                continue
            cell = address_in(job, array, grid, row, first)
            if errand != READ_WALLS and job.lanes == 1:   # the runs are too short for the hardware to foresee
                for offset in range(0, end - first + 7, 8):
                    wc_prefetch(<size_t>cell + ahead + offset * stride)
            if not copy_run(
                errand, cell, stride, raw + row * job.lanes + lane,
                job.origins + first + job.skew * row - job.block_first, end - first,
            ):
                return False
    return True


cdef void close_mask(Job* job, const Probe* probe) noexcept nogil:
    """Outside the grid counts as wall."""
    cdef const Grid* grid
    cdef double* raw = raw_at(job, job.block_first, job.weight_count + probe.mask)
    cdef const intp* origins
    cdef const char* cells
    cdef intp lane, row, column, end, seen_row, seen
    cdef u8 code
    for lane in range(job.grid_count):
        grid = &job.grids[lane]
        for row in range(first_row(job, job.block_first), min(grid.rows, (job.block_end - 1) // job.skew + 1)):
            seen_row = grid.top + job.direction * row + probe.row
            origins = job.origins + job.skew * row - job.block_first
            cells = NULL
            if 0 <= seen_row < grid.all_rows:
                cells = job.cells.data + grid.index * job.cells.grid_stride + seen_row * job.cells.row_stride
            end = min(grid.columns, job.block_end - job.skew * row)
            for column in range(max(0, job.block_first - job.skew * row), end):
                seen = grid.left + job.direction * column + probe.column
                code = WALL
                if cells != NULL and <size_t>seen < <size_t>grid.all_columns:
                    code = cells[seen * job.cells.column_stride]
                if code == probe.code:
                    raw[origins[column] + row * job.lanes + lane] = DEAD


cdef inline void fill(double* numbers, intp count, double number) noexcept nogil:
    """It may write up to a vector's worth more."""
    cdef intp vector, index
    for vector in range(vectors_for(count)):
        index = vector * DOUBLES
        v_store(numbers + index, v_ffill(number))


cdef inline double constant_weight(const Array* weights) noexcept nogil:
    return number_at(<double*>NULL, weights.data) if weights.size == 8 else number_at(<float*>NULL, weights.data)


cdef int read_block(Job* job, intp first) except -1 nogil:
    cdef intp front, layer, size
    cdef const Array* weights
    cdef bint good = True
    job.block_first, job.block_end = first, min(first + job.block, job.last_front + 1)
    for front in range(first, job.block_end):
        job.origins[front - first] = (front - first) * job.pitch - first_row(job, front) * job.lanes
        size = front_size(job, front)
        for layer in range(job.weight_count):
            fill(raw_at(job, front, layer) + size * (not job.ragged), 1 + size * job.ragged, DEAD)
        for layer in range(job.weight_count, job.weight_count + job.mask_count):
            fill(raw_at(job, front, layer), size, 0)
    for layer in range(job.weight_count):
        weights = &job.weights[layer]
        if layer and is_constant(weights):
            good &= fabs(constant_weight(weights)) <= LARGEST_WEIGHT or constant_weight(weights) < CLOSING_WEIGHT
        elif weights.size == 8:
            good &= copy_block(job, READ_DOUBLES, weights, raw_at(job, first, layer))
        else:
            good &= copy_block(job, READ_FLOATS, weights, raw_at(job, first, layer))
    if not good:
        with gil:
            raise BadCellError
    if not is_constant(&job.cells) or job.cells.data[0] == WALL:
        copy_block(job, READ_WALLS, &job.cells, job.raw)
    for layer in range(job.probe_count):
        close_mask(job, &job.probes[layer])
    return 0


cdef void write_block(Job* job) noexcept nogil:
    cdef intp layer
    for layer in range(job.weight_count):
        if job.outputs[layer].data != NULL:
            copy_block(job, WRITE, &job.outputs[layer], raw_at(job, job.block_first, layer))
