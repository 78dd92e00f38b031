# Their weights: what walls close, among the cells and among the masks of the moves.

from waycount._base.types cimport intp, u32, u64, u8
from waycount._base.wide cimport lowest_bit
from waycount._rules.codes cimport WALL
from waycount._simd.vector cimport DOUBLES, c_equal, c_load, v_ffill, v_gate64, v_load, v_pick64, v_store, vec
from waycount._weighing.sweep.basics cimport (
    MOST_LANES, ROW_LANES, Array, Range, fill, is_constant, keep_apart, weight_at,
)
from waycount._weighing.sweep.cells cimport Group, Lane, address_in, columns_of, size_of, stride_right
from waycount._weighing.sweep.layers cimport Layers, Window, fronts_of, raw_at, window_elements, window_origin
from waycount._weighing.sweep.plan cimport Probe


cdef inline void close_all(const Layers* layers, double* raw, const intp* origins, intp first, intp end) noexcept nogil:
    cdef intp front
    for front in range(first, end):
        raw[origins[front]] = layers.closed


cdef inline bint suits_32(Range fronts, intp stride) noexcept nogil:
    return (stride == 1 or stride == -1) and fronts.end - fronts.first >= 32


cdef inline intp lowest_of_32(intp front, Range fronts, intp stride) noexcept nogil:
    """Of the 32 fronts from this one, or else of the last 32, that whose cell has the lowest address."""
    return min(front, fronts.end - 32) + 31 * (stride < 0)


cdef inline void close_code(
    const char* cells, intp stride, u8 code, Range fronts, double closed, double* raw, const intp* origins
) noexcept nogil:
    """`cells` is where the row would meet front 0. Adjacent cells are searched 32 at a time."""
    cdef intp front, lowest
    cdef u32 found
    if not suits_32(fronts, stride):
        for front in range(fronts.first, fronts.end):
            if <u8>cells[front * stride] == code:
                raw[origins[front]] = closed
        return
    for front in range(fronts.first, fronts.end, 32):
        lowest = lowest_of_32(front, fronts, stride)
        found = c_equal(c_load(<const u8*>cells + lowest * stride), code)
        while found:
            raw[origins[lowest + stride * lowest_bit(found)]] = closed
            found &= found - 1


cdef inline void close_walls_in_row(
    const Group* group, const Layers* layers, const Lane* lane, intp row, Range columns, double* weights
) noexcept nogil:
    """For weights that lie side by side, as a tile's do."""
    cdef const char* cells
    cdef intp column, stride = stride_right(group, &layers.codes)
    if layers.codes.data != NULL:
        cells = address_in(group, &layers.codes, lane, row, 0)
        for column in range(columns.first, columns.end):
            if cells[column * stride] == WALL:
                weights[column] = layers.closed


cdef inline void close_where_found(
    const Group* group, const Layers* layers, const Lane* lane, const Probe* probe, intp row, Range fronts, double* raw,
    const intp* origins,
) noexcept nogil:
    """Close the cells of a run from which the probe sees its code. Outside the grid and under a mask is wall."""
    cdef const Array* weights = layers.arrays
    cdef const char* cells
    cdef intp front, stride, seen_row = row + probe.row, column = probe.column - group.skew * row    # at front 0
    cdef Range band, inside = Range(fronts.end, fronts.end)
    if lane.whole.top <= seen_row <= lane.whole.bottom:
        inside.first = min(max(fronts.first, lane.whole.left - column), fronts.end)
        inside.end = max(min(fronts.end, lane.whole.right + 1 - column), inside.first)
    close_all(layers, raw, origins, fronts.first, inside.first)
    close_all(layers, raw, origins, inside.end, fronts.end)
    if layers.codes.data != NULL:
        cells = address_in(group, &layers.codes, lane, seen_row, column)
        close_code(cells, stride_right(group, &layers.codes), <u8>probe.code, inside, layers.closed, raw, origins)
    if probe.code == WALL and probe.row | probe.column != 0 and inside.first < inside.end and not is_constant(weights):
        cells = address_in(group, weights, lane, seen_row, column)
        stride = stride_right(group, weights)
        band = columns_of(group, lane, seen_row)
        for front in range(max(inside.first, band.first - column), min(inside.end, band.end - column)):
            if weight_at(cells + front * stride, weights.size) < layers.limits.closing:
                raw[origins[front]] = layers.closed


cdef inline void close_layer(
    const Group* group, const Layers* layers, const Window* window, const Probe* probe, intp layer
) noexcept nogil:
    cdef Range fronts, elements = window_elements(group, window)
    cdef intp element
    for element in range(elements.first, elements.end):
        fronts = fronts_of(group, window, element)
        if fronts.first < fronts.end:
            close_where_found(
                group, layers, &group.members[element & (group.lanes - 1)], probe, element >> group.lane_bits, fronts,
                window_origin(group, window, layer) + element, &window.origins[0] - window.fronts.first,
            )


cdef inline void close_runs(const char** cells, intp stride, Range columns, double closed, double* raw) noexcept nogil:
    """The walls of a vector of rows, which have at least 32 adjacent cells, with no branch for each wall."""
    cdef u64 found[MOST_LANES]
    cdef u64 any_found
    cdef vec plane
    cdef double* weights
    cdef intp column, index, bit, lowest
    for column in range(columns.first, columns.end, 32):
        lowest, any_found = lowest_of_32(column, columns, stride), 0
        for index in range(DOUBLES):
            found[index] = c_equal(c_load(<const u8*>cells[index] + lowest * stride), WALL)
            any_found |= found[index]
        if any_found:
            plane = v_load(found)
            for bit in range(32):
                weights = raw + (lowest + stride * bit) * 2 * ROW_LANES
                v_store(weights, v_pick64(v_gate64(plane, bit), v_ffill(closed), v_load(weights)))


cdef inline void close_walls_along_rows(const Group* group, const Layers* layers, const Window* window) noexcept nogil:
    """For the pass along rows, whose columns are evenly spaced in the window."""
    cdef const char* cells[MOST_LANES]
    cdef const intp* origins = &window.origins[0] - window.fronts.first
    cdef double* raw = window_origin(group, window, 0)
    cdef Range own, common, elements = window_elements(group, window)
    cdef intp index, lane, element = elements.first, stride = stride_right(group, &layers.codes)
    while element < elements.end:
        common = window.fronts
        for index in range(DOUBLES):
            lane = (element + index) & (ROW_LANES - 1)
            lane = lane if lane < group.grid_count else 0
            cells[index] = address_in(group, &layers.codes, &group.members[lane], element >> group.lane_bits, 0)
            own = fronts_of(group, window, element + index)
            common = Range(max(common.first, own.first), min(common.end, own.end))
        if suits_32(common, stride):
            close_runs(cells, stride, common, layers.closed, raw + element - window.fronts.first * window.pitch)
        else:
            common = Range(window.fronts.end, window.fronts.end)
        for index in range(DOUBLES):
            own = fronts_of(group, window, element + index)
            close_code(
                cells[index], stride, WALL, Range(own.first, min(own.end, common.first)), layers.closed,
                raw + element + index, origins,
            )
            close_code(
                cells[index], stride, WALL, Range(common.end, own.end), layers.closed, raw + element + index, origins
            )
        element += DOUBLES


cdef inline void close_walls_body(const Group* group, const Layers* layers, const Window* window) noexcept nogil:
    cdef Probe walls = Probe(0, 0, 0, WALL)
    if group.skew:
        close_layer(group, layers, window, &walls, 0)
    else:
        close_walls_along_rows(group, layers, window)


cdef inline void close_walls(const Group* group, const Layers* layers, const Window* window) noexcept nogil:
    body = close_walls_body
    keep_apart(&body)
    body(group, layers, window)


cdef inline void read_masks(const Group* group, const Layers* layers, const Window* window) noexcept nogil:
    cdef intp index, front
    for index in range(group.plan.mask_count):
        for front in range(window.fronts.first, window.fronts.end):
            fill(raw_at(window, front, layers.count + index), size_of(group, front), 0)
    for index in range(group.plan.probe_count):
        close_layer(group, layers, window, &group.probes[index], layers.count + group.probes[index].mask)


cdef inline bint mask_is_closed_body(
    const Group* group, const Layers* layers, const Lane* lane, intp mask, intp front, intp row
) noexcept nogil:
    cdef double penalty = 0
    cdef intp index, origin = 0
    for index in range(group.plan.probe_count):
        if group.probes[index].mask == mask:
            close_where_found(
                group, layers, lane, &group.probes[index], row, Range(front, front + 1), &penalty, &origin - front
            )
    return penalty != 0


cdef inline bint mask_is_closed(
    const Group* group, const Layers* layers, const Lane* lane, intp mask, intp front, intp row
) noexcept nogil:
    body = mask_is_closed_body
    keep_apart(&body)
    return body(group, layers, lane, mask, front, row)
