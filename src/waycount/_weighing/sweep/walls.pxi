# Their weights: what walls close, among the cells and among the masks of the moves.

from waycount._base.types cimport intp, u8
from waycount._rules.codes cimport WALL
from waycount._weighing.sweep.job cimport (
    Array, Job, Lane, Probe, Range, address_in, columns_of, fill, raw_at, size_of, stride_right, window_origin,
)


cdef inline void close_all(const Job* job, double* raw, const intp* origins, intp first, intp end) noexcept nogil:
    cdef intp front
    for front in range(first, end):
        raw[origins[front]] = job.closed


cdef void close_where_found(
    const Job* job, const Lane* lane, const Probe* probe, intp row, Range fronts, double* raw, const intp* origins
) noexcept nogil:
    """Close the cells of a run from which the probe sees its code. Outside the grid and under a mask is wall."""
    cdef const Array* weights = job.weights
    cdef const char* cells
    cdef intp front, stride, seen_row = row + probe.row, column = probe.column - job.plan.skew * row    # at front 0
    cdef Range band, inside = Range(fronts.end, fronts.end)
    if lane.whole.top <= seen_row <= lane.whole.bottom:
        inside.first = min(max(fronts.first, lane.whole.left - column), fronts.end)
        inside.end = max(min(fronts.end, lane.whole.right + 1 - column), inside.first)
    close_all(job, raw, origins, fronts.first, inside.first)
    close_all(job, raw, origins, inside.end, fronts.end)
    if job.cells.data != NULL:
        cells, stride = address_in(job, &job.cells, lane, seen_row, column), stride_right(job, &job.cells)
        for front in range(inside.first, inside.end):
            if <u8>cells[front * stride] == probe.code:
                raw[origins[front]] = job.closed
    if probe.code == WALL and probe.row | probe.column != 0 and inside.first < inside.end and not is_constant(weights):
        cells, stride = address_in(job, weights, lane, seen_row, column), stride_right(job, weights)
        band = columns_of(job, lane, seen_row)
        for front in range(max(inside.first, band.first - column), min(inside.end, band.end - column)):
            if weight_at(cells + front * stride, weights.size) < job.limits.closing:
                raw[origins[front]] = job.closed


cdef void close_layer(const Job* job, const Probe* probe, intp layer) noexcept nogil:
    cdef Range fronts, elements = window_elements(job)
    cdef intp element
    for element in range(elements.first, elements.end):
        fronts = fronts_of(job, element)
        if fronts.first < fronts.end:
            close_where_found(
                job, &job.group[element & (job.lanes - 1)], probe, element >> job.lane_bits, fronts,
                window_origin(job, layer) + element, &job.origins[0] - job.window.first,
            )


cdef void read_masks(const Job* job) noexcept nogil:
    cdef intp index, front
    for index in range(job.plan.mask_count):
        for front in range(job.window.first, job.window.end):
            fill(raw_at(job, front, job.layer_count + index), size_of(job, front), 0)
    for index in range(job.plan.probe_count):
        close_layer(job, &job.probes[index], job.layer_count + job.probes[index].mask)


cdef bint mask_is_closed(const Job* job, const Lane* lane, intp mask, intp front, intp row) noexcept nogil:
    cdef double penalty = 0
    cdef intp index, origin = 0
    for index in range(job.plan.probe_count):
        if job.probes[index].mask == mask:
            close_where_found(job, lane, &job.probes[index], row, Range(front, front + 1), &penalty, &origin - front)
    return penalty != 0
