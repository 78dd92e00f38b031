# What comes out: the flows behind shares, and writing a window to the caller's arrays.

from waycount._base.platform cimport wc_prefetch
from waycount._base.types cimport intp
from waycount._weighing.sweep.basics cimport MOST_LANES, ROWS_AHEAD, Array, Range, keep_apart
from waycount._weighing.sweep.cells cimport Group, address_in, stride_down, stride_right
from waycount._weighing.sweep.combiner cimport Combiner
from waycount._weighing.sweep.layers cimport Layers, Window, fronts_of, window_elements, window_origin

cdef struct Outflow:
    Array* outputs              # [layer]
    intp mask
    double* flows               # [front & mask][node]


cdef inline intp flow_index(
    const Group* group, const Combiner* combiner, const Outflow* outflow, intp front, intp node
) noexcept nogil:
    return ((front & outflow.mask) * group.plan.node_count + node) * combiner.pitch + combiner.before


cdef inline void write_window_body(
    const Group* group, const Layers* layers, const Window* window, const Outflow* outflow
) noexcept nogil:
    cdef const intp* origins = &window.origins[0] - window.fronts.first
    cdef Range fronts, elements = window_elements(group, window)
    cdef const Array* output
    cdef const double* raw
    cdef char* corners[MOST_LANES]
    cdef char* cells
    cdef intp layer, element, front, offset, stride, next_row
    for layer in range(layers.count):
        output = &outflow.outputs[layer]
        raw = window_origin(group, window, layer)
        if output.data == NULL:
            continue
        stride = stride_right(group, output)
        next_row = stride_down(group, output) - group.skew * stride
        for element in range(group.grid_count):
            corners[element] = address_in(group, output, &group.members[element], 0, 0)
        for element in range(elements.first, elements.end):
            fronts = fronts_of(group, window, element)
            if fronts.first >= fronts.end:
                continue
            cells = corners[element & (group.lanes - 1)] + (element >> group.lane_bits) * next_row
            if group.lanes == 1:
                for offset in range(fronts.first, fronts.end + 7, 8):
                    wc_prefetch(<size_t>cells + ROWS_AHEAD * next_row + offset * stride)
            for front in range(fronts.first, fronts.end):
                (<double*>(cells + front * stride))[0] = raw[origins[front] + element]


cdef inline void write_window(
    const Group* group, const Layers* layers, const Window* window, const Outflow* outflow
) noexcept nogil:
    """Copy `raw` to the outputs."""
    body = write_window_body
    keep_apart(&body)
    body(group, layers, window, outflow)
