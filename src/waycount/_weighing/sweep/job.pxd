# All that the parts of the weighted sweep share: the plan, the group of grids in hand, and the memory.
#
# The sweep has coordinates of its own, in which it runs down and to the right, from the seeds to the results. Front t
# holds the cells with skew * row + column = t, which don't depend on each other. In a front's arrays, a row has one
# element for each lane, and a lane holds one grid; so the same loops serve one large grid and many small ones.
#
# A sum is value * 2**exponent, in two arrays. The value is never 0: an exponent under DEAD / 2 means zero.
# A maximum is a plain log weight, in one array.

from libc.math cimport INFINITY

from waycount._base.types cimport i32, i64, intp, u32, u64
from waycount._base.watch cimport Watch
from waycount._simd.vector cimport (
    DOUBLES, v_add32, v_and, v_ffill, v_fill64, v_load, v_or, v_shl64, v_store, v_xor, vec, vectors_for,
)

cdef extern from *:
    """
    #define DEAD -1e30
    #define SIGN_BIT 0x8000000000000000ull
    #define ROW_LANES (2 * DOUBLES)
    """
    const double DEAD
    const u64 SIGN_BIT
    const intp ROW_LANES    # of the pass along rows

cdef enum:
    MOST_LANES = 16
    WINDOW = 32         # fronts whose weights are read, or whose results are written, at once
    LONGEST_WINDOW = 256    # the same in the pass along rows

cdef struct Plan:       # this and the next three as in plan.py
    i64 node_count, term_count, probe_count, mask_count, result, result_is_rare, outward, goes_left, skew
    i64 depth           # the longest delay
    i64 rise, overshoot     # rows that a term may read before a front's first, and after its last
    i64 steepness       # the most rows that a route passes for each front
    i64 down_rows, down_columns, right_rows, right_columns  # the sweep's two axes, as the caller's steps
    i64 common_layers[3]    # of right, down and diagonal, if the rules are just some of those; else -1

cdef struct Node:
    i64 weight, first_term, end_term, is_seed, masked

cdef struct Term:
    i64 source, rise, run, delay, mask
    i64 move, rows, columns     # its number and its step, as the caller knows them

cdef struct Probe:
    i64 mask, row, column, code

cdef struct Grid:       # a row of the driver's list
    i64 index           # in the caller's arrays
    i64 rows, columns
    i64 x_first, y_first    # the first points of its two series

cdef struct Box:        # with its edges
    i64 top, left, bottom, right

cdef struct Range:
    intp first, end

cdef struct Span:       # of fronts
    i32 first, end

cdef struct Array:      # a caller's array of grids
    char* data          # may be NULL
    intp grid_stride, row_stride, column_stride
    intp size           # of an item

cdef struct Limits:     # of a caller's weights
    double largest
    double closing      # anything under it is a mask

cdef struct Band:
    i64 radius          # -1 for none
    Array table         # of int64: the first and last column of each grid's rows

cdef enum Metric:       # as in _series/pairs.py
    SQUARES
    ABSOLUTES
    ROOT
    CAREFUL_ROOT        # whose squares neither overflow nor underflow

cdef struct Series:
    intp features       # 0 if the weights are arrays
    Metric metric
    const double* x     # [time][feature], of all the series end to end
    const double* y
    double* x_slopes    # likewise; may be NULL
    double* y_slopes
    double scale        # a cell's weight for each unit of distance
    const double* factors   # [layer]
    const double* offsets
    double* down        # the staged points, along the sweep's two axes
    double* across
    intp down_pitch, pile_pitch

cdef struct Lane:
    Grid grid
    intp top, left      # the caller's cell at the sweep's (0, 0)
    intp rows, columns  # that the sweep crosses
    Box whole, seeds, results
    double total, exponent      # of the results so far
    intp best_front, best_row

cdef struct Input:      # a term as one front sees it
    const double* values
    const double* penalties     # 0, or what closes
    double* parts               # of the sum, if they are kept

cdef struct Ring:       # the numbers of the latest fronts: [slot][node][value, exponent]
    double* numbers
    intp pitch
    intp base, mask     # a front's slot is (front - base) & mask

cdef struct Job:
    Plan plan
    const Node* nodes
    const Term* terms
    const Probe* probes
    Watch watch

    # Which cells.
    Box start, goal             # the caller's; negative indices count from the end
    Band band
    Lane group[MOST_LANES]
    intp lanes, lane_bits, grid_count
    intp rows, columns, first_front, last_front
    Range seed_fronts, result_fronts
    bint ragged                 # some element of a front is not a cell of its grid's band
    bint seeds_everywhere
    Span* spans                 # [row][lane]: the fronts on which it has a cell
    Span* hull                  # [front]: its rows
    Range wanted                # the rows that the pass in hand keeps to
    Range common                # in the pass along rows, the fronts that all their elements have
    intp widest, elements       # of one front, and of all

    # Their weights. Layer 0 is a cell's, and layer k the cell's and the k-th weighted move's together.
    intp layer_count
    double* bonuses             # [layer]: what it adds to layer 0, or NaN if it has an array of its own
    double closed               # the weight of a wall
    Limits limits
    bint may_overflow, overflowed
    Array cells
    Array* weights
    Series series
    Range window
    intp window_size
    intp origins[LONGEST_WINDOW]    # [front in window]: where its row 0 would lie, from `window_origin`
    double* raw                 # [layer, then mask][front in window]: logs or penalties; later, what is written out

    # How routes combine.
    intp parts                  # of a number: 2 for sums, 1 for maxima
    intp before, after, pitch   # elements of padding round a front, and of a whole array
    Ring ring
    double* factors             # [layer][value, exponent]
    double* ones                # a sum of 1: these values, and then `zeros` as the exponents
    double* zeros
    double* inlet               # penalties that are 0 on the seeds
    Input* inputs
    double* stack               # each node's parts and their sum, and then the results; NULL if they aren't kept

    # What comes out.
    Array* outputs              # [layer]
    intp flow_mask
    double* flows               # [front & flow_mask][node]


cdef inline intp top_of(const Job* job, intp front) noexcept nogil:
    return min(max(job.hull[front].first, job.wanted.first), job.wanted.end)


cdef inline intp end_of(const Job* job, intp front) noexcept nogil:
    return min(max(job.hull[front].end, job.wanted.first), job.wanted.end)


cdef inline intp size_of(const Job* job, intp front) noexcept nogil:
    return (end_of(job, front) - top_of(job, front)) << job.lane_bits


cdef inline bint holds(Range fronts, intp front) noexcept nogil:
    return fronts.first <= front < fronts.end


cdef inline Range rows_in(const Job* job, const Box* box, intp front) noexcept nogil:
    """The front's rows whose cells lie in the box."""
    cdef intp skew = job.plan.skew, first = front - box.right, end = front - box.left + 1
    if skew > 1:
        first, end = (first + skew - 1) // skew, (end + skew - 1) // skew
    return Range(max(first, box.top, top_of(job, front)), min(end, box.bottom + 1, end_of(job, front)))


cdef inline double* numbers_of(const Job* job, intp front, intp node) noexcept nogil:
    cdef intp slot = (front - job.ring.base) & job.ring.mask
    return job.ring.numbers + (slot * job.plan.node_count + node) * job.parts * job.ring.pitch + job.before


cdef inline intp flow_index(const Job* job, intp front, intp node) noexcept nogil:
    return ((front & job.flow_mask) * job.plan.node_count + node) * job.pitch + job.before


cdef inline double* raw_at(const Job* job, intp front, intp layer) noexcept nogil:
    return job.raw + (layer * job.window_size + front - job.window.first) * job.pitch


cdef inline double* window_origin(const Job* job, intp layer) noexcept nogil:
    return raw_at(job, job.window.first, layer) - top_of(job, job.window.first) * job.lanes


cdef inline vec outside(const Span* spans, intp front) noexcept nogil:
    """The sign bit, where a vector of spans doesn't hold the front."""
    cdef u64 past = <u32>(-front - 1)
    cdef vec gaps = v_add32(v_load(spans), v_fill64(past << 32 | past))
    return v_and(v_or(gaps, v_xor(v_shl64(gaps, 32), v_fill64(SIGN_BIT))), v_fill64(SIGN_BIT))


cdef inline bint is_banded(const Job* job) noexcept nogil:
    return job.band.radius >= 0 or job.band.table.data != NULL


cdef inline intp shift_of(const Job* job, intp front, const Term* term) noexcept nogil:
    """What to add to an element's index for its source's."""
    return (top_of(job, front) - term.rise - top_of(job, front - term.delay)) * job.lanes


cdef inline intp nodes_on(const Job* job, intp front) noexcept nogil:
    return job.plan.node_count - (job.plan.result_is_rare != 0 and not holds(job.result_fronts, front))


cdef inline bint has_fractions(const Job* job, const Node* node, intp front) noexcept nogil:
    return node.end_term - node.first_term > 1 or (node.is_seed != 0 and holds(job.seed_fronts, front))


cdef inline bint is_alive(const Job* job, const Lane* lane) noexcept nogil:
    """Whether it has a route."""
    return lane.total > -INFINITY if job.parts == 1 else lane.exponent > DEAD / 2


cdef inline intp rounded_up(intp elements) noexcept nogil:
    return vectors_for(elements) * DOUBLES


cdef inline void fill(double* numbers, intp count, double number) noexcept nogil:
    """It writes whole vectors."""
    cdef intp vector
    for vector in range(vectors_for(count)):
        v_store(numbers + vector * DOUBLES, v_ffill(number))


cdef inline Range band_columns(const Band* band, const Grid* grid, intp row) noexcept nogil:
    """In the caller's coordinates."""
    cdef intp first = 0, last = grid.columns
    cdef const char* entry
    if band.table.data != NULL:
        entry = band.table.data + grid.index * band.table.grid_stride + row * band.table.row_stride
        first, last = (<const i64*>entry)[0], (<const i64*>(entry + band.table.column_stride))[0]
    elif band.radius >= 0:
        first = row - band.radius - max(0, grid.rows - grid.columns)
        last = row + band.radius + max(0, grid.columns - grid.rows)
    return Range(max(first, 0), min(last + 1, grid.columns))


cdef inline intp rows_before(const Band* band, const Grid* grid, intp column, bint by_end) noexcept nogil:
    """How many of the caller's rows begin, or else end, at or before a column."""
    cdef intp middle, low = 0, high = grid.rows
    cdef Range columns
    while low < high:
        middle = (low + high) // 2
        columns = band_columns(band, grid, middle)
        if (columns.end if by_end else columns.first) <= column:
            low = middle + 1
        else:
            high = middle
    return low


cdef inline Range columns_of(const Job* job, const Lane* lane, intp row) noexcept nogil:
    """The band's columns in a row of the whole grid, in the sweep's coordinates."""
    cdef Range found
    cdef intp column, corner
    if not is_banded(job):
        return Range(lane.whole.left, lane.whole.right + 1)
    if job.plan.down_rows:
        found, corner = band_columns(&job.band, &lane.grid, lane.top + row * job.plan.down_rows), lane.left
    else:
        column, corner = lane.left + row * job.plan.down_columns, lane.top
        found.first = rows_before(&job.band, &lane.grid, column, True)
        found.end = rows_before(&job.band, &lane.grid, column, False)
    if job.plan.right_rows + job.plan.right_columns > 0:
        return Range(found.first - corner, found.end - corner)
    return Range(corner + 1 - found.end, corner + 1 - found.first)


cdef inline intp stride_down(const Job* job, const Array* array) noexcept nogil:
    return job.plan.down_rows * array.row_stride + job.plan.down_columns * array.column_stride


cdef inline intp stride_right(const Job* job, const Array* array) noexcept nogil:
    return job.plan.right_rows * array.row_stride + job.plan.right_columns * array.column_stride


cdef inline char* address_in(
    const Job* job, const Array* array, const Lane* lane, intp row, intp column
) noexcept nogil:
    return array.data + (
        lane.grid.index * array.grid_stride + lane.top * array.row_stride + lane.left * array.column_stride
        + row * stride_down(job, array) + column * stride_right(job, array)
    )
