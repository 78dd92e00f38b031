# Weights from the caller's arrays, a window of fronts at a time. Each row gives a run of cells, one to each front.

from libc.math cimport INFINITY, NAN, isnan
from libc.stdlib cimport llabs

from waycount._base.carver cimport CACHE_LINE
from waycount._base.platform cimport wc_prefetch
from waycount._base.types cimport intp, u64
from waycount._simd.vector cimport (
    DOUBLES, v_and, v_any, v_columns32, v_columns64, v_fadd, v_ffill, v_fill64, v_fless, v_fma, v_fmul, v_load, v_or,
    v_store, v_xor, vec, vectors_for,
)
from waycount._weighing.sweep.basics cimport (
    MOST_LANES, ROWS_AHEAD, ROW_LANES, SIGN_BIT, Array, Range, fill, is_constant, keep_apart, weight_at,
)
from waycount._weighing.sweep.cells cimport Group, address_in, size_of, stride_down, stride_right
from waycount._weighing.sweep.checks cimport alarm_past, alarms_of, bits_in, is_bad
from waycount._weighing.sweep.layers cimport Layers, Window, fronts_of, raw_at, window_elements, window_origin
from waycount._weighing.sweep.walls cimport close_walls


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
        if along_rows and front * size & 63 < 4 * size:
            for index in range(DOUBLES):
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


cdef inline vec gather_runs(
    const char** cells, intp stride, intp size, double* raw, const intp* origins, Range fronts, intp height,
    intp next_row,
) noexcept nogil:
    """Likewise for cells at any distance. Along rows it takes both at once, which in Fortran order share cache lines.

    They are checked afterwards, as loading them at once would stall.
    """
    cdef vec weights, squares = v_ffill(0)
    cdef intp front, index, step
    cdef bint foresees = height == 2 and llabs(stride) < CACHE_LINE
    cdef double* out
    for front in range(fronts.first, fronts.end):
        out = raw + origins[front]
        for step in range(height):
            if foresees and front * stride & (CACHE_LINE - 1) < llabs(stride):
                for index in range(DOUBLES):
                    wc_prefetch(<size_t>cells[index] + front * stride + (step + 2) * next_row)
            for index in range(DOUBLES):
                out[step * ROW_LANES + index] = weight_at(cells[index] + front * stride + step * next_row, size)
    for front in range(fronts.first, fronts.end):
        for step in range(height):
            weights = v_load(raw + origins[front] + step * ROW_LANES)
            squares = v_fadd(v_fmul(weights, weights), squares)
    return squares


cdef inline bint read_layer(
    const Group* group, const Layers* layers, const Window* window, const Array* array, intp size, double* raw
) noexcept nogil:
    """False only if no weight is a mask, huge or bad."""
    cdef const char* corners[MOST_LANES]
    cdef const char* cells[MOST_LANES]
    cdef const intp* origins = &window.origins[0] - window.fronts.first
    cdef intp index, row, count, offset, stride = stride_right(group, array)
    cdef intp next_row = stride_down(group, array) - group.skew * stride
    cdef Range common, own, other, elements = window_elements(group, window)
    cdef intp element = elements.first
    cdef bint adjacent = stride == size or stride == -size
    cdef bint foresees = adjacent and group.lanes == 1
    cdef bint in_pairs = not adjacent and group.skew == 0 and elements.end - elements.first == 2 * ROW_LANES
    cdef double limit = min(layers.limits.largest, -layers.limits.closing)
    cdef u64 alarms = 0, alarm = alarm_past(limit)
    cdef vec more, squares = v_ffill(0)
    for index in range(group.lanes):
        corners[index] = address_in(group, array, &group.members[index * (index < group.grid_count)], 0, 0)
    while element < elements.end:
        count = min(DOUBLES, elements.end - element)
        common = window.fronts
        for index in range(DOUBLES):
            row = (element + index) >> group.lane_bits
            cells[index] = corners[(element + index) & (group.lanes - 1)] + row * next_row
            own = fronts_of(group, window, element + index) if index < count else Range(0, 0)
            common = Range(max(common.first, own.first), min(common.end, own.end))
            if in_pairs:
                other = fronts_of(group, window, elements.first + ((element + index - elements.first) ^ ROW_LANES))
                common = Range(max(common.first, other.first), min(common.end, other.end))
            if foresees:
                for offset in range(0, (own.end - own.first) * size + 63, 64):
                    wc_prefetch(
                        <size_t>cells[index] + ROWS_AHEAD * next_row + own.first * stride
                        + (offset if stride > 0 else -offset)
                    )
        if adjacent and common.end - common.first > 3:
            common.end -= (common.end - common.first) & 3
            if stride > 0:
                more = read_runs(cells, size, size, raw + element, origins, common, False, 0)
            elif group.skew:
                more = read_runs(cells, -size, size, raw + element, origins, common, False, 0)
            else:
                more = read_runs(cells, -size, size, raw + element, origins, common, True, 2 * next_row)
            squares = v_fadd(squares, more)
        elif common.first < common.end:
            if not in_pairs:
                squares = v_fadd(squares, gather_runs(cells, stride, size, raw + element, origins, common, 1, 0))
            elif element < elements.first + ROW_LANES:
                squares = v_fadd(squares, gather_runs(cells, stride, size, raw + element, origins, common, 2, next_row))
        else:
            common = Range(window.fronts.end, window.fronts.end)
        if common.end - common.first < window.fronts.end - window.fronts.first:
            for index in range(count):
                own = fronts_of(group, window, element + index)
                alarms |= read_run(
                    cells[index], stride, size, raw + element + index, origins,
                    Range(own.first, min(own.end, common.first)), alarm,
                )
                alarms |= read_run(
                    cells[index], stride, size, raw + element + index, origins, Range(common.end, own.end), alarm
                )
        element += DOUBLES
    return v_any(v_and(v_or(alarms_of(squares, alarm_past(limit * limit / 2)), v_fill64(alarms)), v_fill64(SIGN_BIT)))


cdef inline int settle_layer(const Group* group, Layers* layers, const Window* window, intp layer) except -1 nogil:
    """Make the masks into walls, and refuse what is bad."""
    cdef intp front, vector
    cdef double* raw
    cdef vec weights, closes, fine, good = v_fill64(~<u64>0), huge = v_fill64(0)
    cdef u64 alarm = alarm_past(layers.limits.largest)
    cdef double closing = layers.limits.closing
    for front in range(window.fronts.first, window.fronts.end):
        raw = raw_at(window, front, layer)
        for vector in range(vectors_for(size_of(group, front))):
            weights = v_load(raw + vector * DOUBLES)
            closes = v_fless(weights, v_ffill(closing))
            fine = v_xor(alarms_of(weights, alarm), v_fill64(SIGN_BIT))
            good = v_and(good, v_or(closes, fine))
            huge = v_or(huge, v_fless(v_ffill(-closing), weights))
            v_store(raw + vector * DOUBLES, v_xor(weights, v_and(closes, v_xor(weights, v_ffill(layers.closed)))))
    if v_any(v_and(v_xor(good, v_fill64(SIGN_BIT)), v_fill64(SIGN_BIT))):
        with gil:
            raise <object>layers.refusal
    layers.may_overflow |= v_any(huge)
    return 0


cdef inline int read_arrays_body(const Group* group, Layers* layers, const Window* window) except -1 nogil:
    cdef intp front, layer, size, vector, index
    cdef const Array* weights
    cdef double* raw
    cdef const double* cell_logs
    cdef bint unusual
    for layer in range(layers.count):
        if not isnan(layers.bonuses[layer]):
            continue
        weights = &layers.arrays[layer]
        raw = window_origin(group, window, layer)
        if group.ragged or group.lanes < DOUBLES:
            for front in range(window.fronts.first, window.fronts.end):
                size = size_of(group, front)
                if group.ragged:
                    fill(raw_at(window, front, layer), size + 1, layers.closed)
                else:
                    fill(raw_at(window, front, layer) + size, 1, layers.closed)
        if is_constant(weights) and not group.ragged:
            for front in range(window.fronts.first, window.fronts.end):
                fill(raw_at(window, front, layer), size_of(group, front), weight_at(weights.data, weights.size))
            unusual = weight_at(weights.data, weights.size) != 0
        elif weights.size == 8:
            unusual = read_layer(group, layers, window, weights, 8, raw)
        else:
            unusual = read_layer(group, layers, window, weights, 4, raw)
        if unusual:
            settle_layer(group, layers, window, layer)
        if layer == 0 and layers.codes.data != NULL:
            close_walls(group, layers, window)
        if layer:
            for front in range(window.fronts.first, window.fronts.end):
                raw, cell_logs = raw_at(window, front, layer), raw_at(window, front, 0)
                for vector in range(vectors_for(size_of(group, front))):
                    index = vector * DOUBLES
                    v_store(raw + index, v_fadd(v_load(raw + index), v_load(cell_logs + index)))
    return 0


cdef inline int read_arrays(const Group* group, Layers* layers, const Window* window) except -1 nogil:
    body = read_arrays_body
    keep_apart(&body)
    return body(group, layers, window)


cdef inline void one_row_of_array(
    const char* cells, intp stride, intp size, Range columns, double closing, double* out
) noexcept nogil:
    """Weights that have been checked."""
    cdef intp column
    cdef double weight
    for column in range(columns.first, columns.end):
        weight = weight_at(cells + column * stride, size)
        out[column] = -INFINITY if weight < closing else weight


cdef inline int note_constants(Layers* layers) except -1 nogil:
    """A move whose weight is one number needs no layer of its own."""
    cdef intp layer
    cdef double weight
    for layer in range(layers.count):
        layers.bonuses[layer] = NAN
        if layer and is_constant(&layers.arrays[layer]):
            weight = weight_at(layers.arrays[layer].data, layers.arrays[layer].size)
            if is_bad(weight, layers.limits):
                with gil:
                    raise <object>layers.refusal
            layers.bonuses[layer] = layers.closed if weight < layers.limits.closing else weight
            layers.may_overflow |= weight > -layers.limits.closing
    return 0
