# Their weights: where they come from, and the window of fronts into which they are read.
#
# Layer 0 is a cell's weight, and layer k the cell's and the k-th weighted move's together.

from cpython.ref cimport PyObject

from waycount._base.types cimport intp
from waycount._weighing.sweep.basics cimport Array, Range
from waycount._weighing.sweep.cells cimport Group, end_of, top_of

cdef enum:
    LONGEST_WINDOW = 256

cdef struct Limits:     # of a caller's weights
    double largest
    double closing      # anything under it is a mask

cdef struct Layers:
    intp count
    Array* arrays               # [layer]; empty if the weights come from series
    Array codes                 # of the cells
    double* bonuses             # [layer]: what it adds to layer 0, or NaN if it has an array of its own
    double closed               # the weight of a wall
    Limits limits
    bint may_overflow
    PyObject* refusal           # the error for a bad weight, as a .pxd can't import one

cdef struct Window:
    Range fronts
    intp size, pitch            # the most fronts, and the elements from each to the next
    double* raw                 # [layer, then mask][front in window]: logs or penalties; later, what is written out
    intp origins[LONGEST_WINDOW]    # [front in window]: where its row 0 would lie, from `window_origin`


cdef inline double* raw_at(const Window* window, intp front, intp layer) noexcept nogil:
    return window.raw + (layer * window.size + front - window.fronts.first) * window.pitch


cdef inline double* window_origin(const Group* group, const Window* window, intp layer) noexcept nogil:
    return raw_at(window, window.fronts.first, layer) - top_of(group, window.fronts.first) * group.lanes


cdef inline void open_window(const Group* group, Window* window, intp first, intp end) noexcept nogil:
    cdef intp front, lowered
    window.fronts = Range(first, end)
    for front in range(first, end):
        lowered = (top_of(group, front) - top_of(group, first)) * group.lanes
        window.origins[front - first] = (front - first) * window.pitch - lowered


cdef inline Range fronts_of(const Group* group, const Window* window, intp element) noexcept nogil:
    """Those in the window."""
    return Range(max(group.spans[element].first, window.fronts.first), min(group.spans[element].end, window.fronts.end))


cdef inline Range window_elements(const Group* group, const Window* window) noexcept nogil:
    return Range(
        top_of(group, window.fronts.first) << group.lane_bits, end_of(group, window.fronts.end - 1) << group.lane_bits
    )
