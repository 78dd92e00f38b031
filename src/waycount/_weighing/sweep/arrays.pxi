# Weights from the caller's arrays, a window of fronts at a time. Each row gives a run of cells, one to each front.

from libc.math cimport INFINITY, NAN, fabs, isnan
from libc.string cimport memcpy

from waycount._base.platform cimport wc_prefetch
from waycount._base.types cimport intp, u64
from waycount._grids.views cimport number_at
from waycount._rules.codes cimport WALL
from waycount._simd.vector cimport (
    DOUBLES, v_add64, v_and, v_any, v_columns32, v_columns64, v_fadd, v_ffill, v_fill64, v_fless, v_fma, v_fmul, v_load,
    v_or, v_store, v_xor, vec, vectors_for,
)
from waycount._weighing.sweep.job cimport (
    MOST_LANES, ROW_LANES, SIGN_BIT, Array, Job, Limits, Probe, Range, address_in, end_of, fill, raw_at, size_of,
    stride_down, stride_right, top_of, window_origin,
)

from waycount._base.errors import BadCellError

cdef enum:
    ROWS_AHEAD = 8      # the runs are too short for the hardware to foresee


cdef inline double weight_at(const char* cell, intp size) noexcept nogil:
    return number_at(<double*>NULL, cell) if size == 8 else number_at(<float*>NULL, cell)


cdef inline bint is_constant(const Array* array) noexcept nogil:
    return array.grid_stride == array.row_stride == array.column_stride == 0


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


cdef inline u64 read_run(
    const char* cells, intp stride, intp size, double* raw, const intp* origins, Range fronts, u64 alarm
) noexcept nogil:
    """`cells` is where the row would meet front 0."""
    cdef intp front
    cdef double weight
    cdef u64 alarms = 0
    for front in range(fronts.first, fronts.end):
        weight = raw[origins[front]] = weight_at(cells + front * stride, size)
        alarms |= (bits_in(weight) & ~SIGN_BIT) + alarm
    return alarms


cdef inline vec read_runs(
    const char** cells, intp stride, intp size, double* raw, const intp* origins, Range fronts, bint along_rows,
    intp ahead,
) noexcept nogil:
    """The same for a vector of rows, whose cells are adjacent, by fours. Return the sums of their squares."""
    cdef vec four[4]
    cdef vec squares = v_ffill(0)
    cdef intp front, index, offset
    cdef double* base = raw + along_rows * origins[fronts.first]    # there, the origins are evenly spaced
    for front in range(fronts.first, fronts.end, 4):
        offset = (front + 3 * (stride < 0)) * stride
        for index in range(DOUBLES if along_rows and front * size & 63 < 4 * size else 0):
            wc_prefetch(<size_t>cells[index] + offset + ahead)
        if size == 8:
            v_columns64(cells, offset, four)
            v_columns64(cells, offset + 16, &four[2])
        else:
            v_columns32(cells, offset, four)
        for index in range(4):
            offset = 2 * index * ROW_LANES if along_rows else origins[front + index]
            v_store(base + offset, four[3 - index if stride < 0 else index])
        base += along_rows * 8 * ROW_LANES
        squares = v_fadd(
            v_fma(four[0], four[0], v_fma(four[1], four[1], v_fma(four[2], four[2], v_fmul(four[3], four[3])))), squares
        )
    return squares


cdef inline Range fronts_of(const Job* job, intp element) noexcept nogil:
    """Those in the window."""
    return Range(max(job.spans[element].first, job.window.first), min(job.spans[element].end, job.window.end))


cdef inline Range window_elements(const Job* job) noexcept nogil:
    return Range(top_of(job, job.window.first) << job.lane_bits, end_of(job, job.window.end - 1) << job.lane_bits)


cdef inline bint read_layer(const Job* job, const Array* array, intp size, double* raw) noexcept nogil:
    """False only if no weight is a mask, huge or bad."""
    cdef const char* corners[MOST_LANES]
    cdef const char* cells[MOST_LANES]
    cdef const intp* origins = &job.origins[0] - job.window.first
    cdef intp index, row, count, offset, stride = stride_right(job, array)
    cdef intp next_row = stride_down(job, array) - job.plan.skew * stride
    cdef Range common, own, elements = window_elements(job)
    cdef intp element = elements.first
    cdef bint adjacent = stride == size or stride == -size
    cdef bint foresees = adjacent and job.lanes == 1
    cdef double limit = min(job.limits.largest, -job.limits.closing)
    cdef u64 alarms = 0, alarm = alarm_past(limit)
    cdef vec more, squares = v_ffill(0)
    for index in range(job.lanes):
        corners[index] = address_in(job, array, &job.group[index * (index < job.grid_count)], 0, 0)
    while element < elements.end:
        count, common = min(DOUBLES, elements.end - element), job.window
        for index in range(DOUBLES):
            row = (element + index) >> job.lane_bits
            cells[index] = corners[(element + index) & (job.lanes - 1)] + row * next_row
            own = fronts_of(job, element + index) if index < count else Range(0, 0)
            common = Range(max(common.first, own.first), min(common.end, own.end))
            for offset in range(0, (own.end - own.first) * size + 63 if foresees else 0, 64):
                wc_prefetch(
                    <size_t>cells[index] + ROWS_AHEAD * next_row + own.first * stride
                    + (offset if stride > 0 else -offset)
                )
        if adjacent and common.end - common.first > 3:
            common.end -= (common.end - common.first) & 3
            if stride > 0:
                more = read_runs(cells, size, size, raw + element, origins, common, False, 0)
            elif job.plan.skew:
                more = read_runs(cells, -size, size, raw + element, origins, common, False, 0)
            else:
                more = read_runs(cells, -size, size, raw + element, origins, common, True, 2 * next_row)
            squares = v_fadd(squares, more)
        else:
            common = Range(job.window.end, job.window.end)
        for index in range(count if common.end - common.first < job.window.end - job.window.first else 0):
            own = fronts_of(job, element + index)
            alarms |= read_run(
                cells[index], stride, size, raw + element + index, origins,
                Range(own.first, min(own.end, common.first)), alarm,
            )
            alarms |= read_run(
                cells[index], stride, size, raw + element + index, origins, Range(common.end, own.end), alarm
            )
        element += DOUBLES
    return v_any(v_and(v_or(alarms_of(squares, alarm_past(limit * limit / 2)), v_fill64(alarms)), v_fill64(SIGN_BIT)))


cdef int settle_layer(Job* job, intp layer) except -1 nogil:
    """Make the masks into walls, and refuse what is bad."""
    cdef intp front, vector
    cdef double* raw
    cdef vec weights, closes, fine, good = v_fill64(~<u64>0), huge = v_fill64(0)
    cdef u64 alarm = alarm_past(job.limits.largest)
    cdef double closing = job.limits.closing
    for front in range(job.window.first, job.window.end):
        raw = raw_at(job, front, layer)
        for vector in range(vectors_for(size_of(job, front))):
            weights = v_load(raw + vector * DOUBLES)
            closes = v_fless(weights, v_ffill(closing))
            fine = v_xor(alarms_of(weights, alarm), v_fill64(SIGN_BIT))
            good, huge = v_and(good, v_or(closes, fine)), v_or(huge, v_fless(v_ffill(-closing), weights))
            v_store(raw + vector * DOUBLES, v_xor(weights, v_and(closes, v_xor(weights, v_ffill(job.closed)))))
    if v_any(v_and(v_xor(good, v_fill64(SIGN_BIT)), v_fill64(SIGN_BIT))):
        with gil:
            raise BadCellError
    job.may_overflow |= v_any(huge)
    return 0


cdef int read_arrays(Job* job) except -1 nogil:
    cdef intp front, layer, size, vector, index
    cdef const Array* weights
    cdef double* raw
    cdef const double* cell_logs
    cdef Probe walls = Probe(0, 0, 0, WALL)
    cdef bint unusual
    for layer in range(job.layer_count):
        if not isnan(job.bonuses[layer]):
            continue
        weights, raw = &job.weights[layer], window_origin(job, layer)
        for front in range(job.window.first, job.window.end if job.ragged or job.lanes < DOUBLES else 0):
            size = size_of(job, front)
            fill(raw_at(job, front, layer) + size * (not job.ragged), 1 + size * job.ragged, job.closed)
        if is_constant(weights) and not job.ragged:
            for front in range(job.window.first, job.window.end):
                fill(raw_at(job, front, layer), size_of(job, front), weight_at(weights.data, weights.size))
            unusual = weight_at(weights.data, weights.size) != 0
        else:
            unusual = read_layer(job, weights, 8, raw) if weights.size == 8 else read_layer(job, weights, 4, raw)
        if unusual:
            settle_layer(job, layer)
        if layer == 0 and job.cells.data != NULL:
            close_layer(job, &walls, 0)
        for front in range(job.window.first, job.window.end if layer else 0):
            raw, cell_logs = raw_at(job, front, layer), raw_at(job, front, 0)
            for vector in range(vectors_for(size_of(job, front))):
                index = vector * DOUBLES
                v_store(raw + index, v_fadd(v_load(raw + index), v_load(cell_logs + index)))
    return 0


cdef inline void one_row_of_array(
    const char* cells, intp stride, intp size, Range columns, double closing, double* out
) noexcept nogil:
    """Weights that have been checked."""
    cdef intp column
    cdef double weight
    for column in range(columns.first, columns.end):
        weight = weight_at(cells + column * stride, size)
        out[column] = -INFINITY if weight < closing else weight


cdef int note_constants(Job* job) except -1 nogil:
    """A move whose weight is one number needs no layer of its own."""
    cdef intp layer
    cdef double weight
    for layer in range(job.layer_count):
        job.bonuses[layer] = NAN
        if layer and is_constant(&job.weights[layer]):
            weight = weight_at(job.weights[layer].data, job.weights[layer].size)
            if is_bad(weight, job.limits):
                with gil:
                    raise BadCellError
            job.bonuses[layer] = job.closed if weight < job.limits.closing else weight
            job.may_overflow |= weight > -job.limits.closing
    return 0


cdef void write_window(const Job* job) noexcept nogil:
    """Copy `raw` to the outputs."""
    cdef const intp* origins = &job.origins[0] - job.window.first
    cdef Range fronts, elements = window_elements(job)
    cdef const Array* output
    cdef const double* raw
    cdef char* corners[MOST_LANES]
    cdef char* cells
    cdef intp layer, element, front, offset, stride, next_row
    for layer in range(job.layer_count):
        output, raw = &job.outputs[layer], window_origin(job, layer)
        if output.data == NULL:
            continue
        stride = stride_right(job, output)
        next_row = stride_down(job, output) - job.plan.skew * stride
        for element in range(job.grid_count):
            corners[element] = address_in(job, output, &job.group[element], 0, 0)
        for element in range(elements.first, elements.end):
            fronts = fronts_of(job, element)
            if fronts.first >= fronts.end:
                continue
            cells = corners[element & (job.lanes - 1)] + (element >> job.lane_bits) * next_row
            for offset in range(fronts.first, fronts.end + 7 if job.lanes == 1 else 0, 8):
                wc_prefetch(<size_t>cells + ROWS_AHEAD * next_row + offset * stride)
            for front in range(fronts.first, fronts.end):
                (<double*>(cells + front * stride))[0] = raw[origins[front] + element]
