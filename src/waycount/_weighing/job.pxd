# The shape of one weighted sweep, and its memory.
#
# The sweep has coordinates of its own, in which it runs from the seed's corner down and to the right. Front t holds
# the cells with skew * row + column = t, which don't depend on each other. In a front's arrays, a row has one
# element for each grid of the group, so the same loops serve one large grid and many small ones.
#
# A number is value * 2**exponent, in two arrays. The value is never 0: an exponent under DEAD / 2 means zero.

from waycount._base.types cimport i64, intp
from waycount._base.watch cimport Watch

cdef extern from *:
    """
    #define DEAD -1e30
    """
    const double DEAD

cdef struct Node:       # these three as in plan.py
    i64 weight, first_term, end_term, is_seed, masked

cdef struct Term:
    i64 source, rise, run, delay, mask

cdef struct Probe:
    i64 mask, row, column, code

cdef struct Grid:       # as GRID in driver.py
    i64 index                   # in the caller's arrays
    i64 all_rows, all_columns
    i64 top, left               # the caller's cell at the sweep's (0, 0)
    i64 rows, columns           # that the sweep crosses
    i64 far_column              # of the result, in the last row

cdef struct Array:      # a caller's array of grids
    char* data                  # may be NULL
    intp grid_stride, row_stride, column_stride
    intp size                   # of an item

cdef struct Input:      # a term as one front sees it
    const double* values
    const double* penalties     # added to the exponents: 0, or DEAD
    double* fractions

cdef struct Job:
    const Node* nodes
    const Term* terms
    const Probe* probes
    intp node_count, term_count, probe_count, mask_count, weight_count, result, skew
    bint result_is_rare, with_fractions
    intp direction              # of the sweep's coordinates in the caller's: 1 or -1
    Array cells
    Array* weights
    Array* outputs              # for each weight
    const Grid* grids           # the group in hand
    intp grid_count, lanes, rows, columns, first_front, last_front
    bint ragged
    intp depth                  # the longest delay
    intp before, after, pitch   # elements of padding round a front, and of a whole array
    intp block, ring, flow_ring     # fronts read at once; fronts of sums, and of flows, that are kept
    intp block_first, block_end
    intp* origins               # [front in block]: where its row 0 would lie in a `raw` array
    double* raw                 # [weight, then mask][front in block]: logs or penalties; later, what is written out
    double* factors             # [weight][value, exponent]
    double* sums                # [front % ring][node][value, exponent]
    double* fractions           # [front in block][term]: its part of its node's sum
    double* flows               # [front % flow_ring][node]
    double* checkpoints         # [block][age]: the sums before it
    double* ones                # these two as [value, exponent]
    double* inlet
    Input* inputs
    Watch watch


cdef inline intp first_row(const Job* job, intp front) noexcept nogil:
    cdef intp beyond = front - job.columns + job.skew
    return 0 if beyond <= 0 else beyond if job.skew == 1 else beyond // job.skew


cdef inline intp front_size(const Job* job, intp front) noexcept nogil:
    cdef intp end = min(job.rows, front + 1 if job.skew == 1 else front // job.skew + 1)
    return max(0, end - first_row(job, front)) * job.lanes


cdef inline double* sums_at(const Job* job, intp front, intp node) noexcept nogil:
    return job.sums + ((front & (job.ring - 1)) * job.node_count + node) * 2 * job.pitch + job.before


cdef inline double* flows_at(const Job* job, intp front, intp node) noexcept nogil:
    return job.flows + ((front & (job.flow_ring - 1)) * job.node_count + node) * job.pitch + job.before


cdef inline double* raw_at(const Job* job, intp front, intp layer) noexcept nogil:
    return job.raw + (layer * job.block + front - job.block_first) * job.pitch


cdef inline intp shift_of(const Job* job, intp front, const Term* term) noexcept nogil:
    """What to add to an element's index for its source's."""
    return (first_row(job, front) - term.rise - first_row(job, front - term.delay)) * job.lanes


cdef inline intp result_front(const Job* job, const Grid* grid) noexcept nogil:
    return job.skew * (grid.rows - 1) + grid.far_column


cdef inline char* address_in(
    const Job* job, const Array* array, const Grid* grid, intp row, intp column
) noexcept nogil:
    return (
        array.data + grid.index * array.grid_stride + (grid.top + job.direction * row) * array.row_stride
        + (grid.left + job.direction * column) * array.column_stride
    )


cdef inline bint is_constant(const Array* array) noexcept nogil:
    return array.grid_stride == array.row_stride == array.column_stride == 0
