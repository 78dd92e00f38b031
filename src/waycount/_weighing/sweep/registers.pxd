# How routes combine, for the common rules: maxima with one state, and moves among right, down and diagonal.
#
# These go along rows, not fronts, so that a cell's left and diagonal neighbours stay in registers. Two rows of two
# vectors are in flight, which hides the latency of each.
#
#     plain:     value = weight + max(left, above, corner)
#     WEIGHTED:  best = max(left, above). `left` and `corner` then hold it with the weight of the move that will arrive
#                from there, and `above` the larger of the two arrivals from the row before.

from libc.math cimport INFINITY

from waycount._base.types cimport intp
from waycount._simd.vector cimport (
    DOUBLES, as_reals, load_reals, of_reals, reals, store_reals, v_fadd, v_ffill, v_fgap, v_fma, v_fmax, v_fmin, v_fmul,
    v_fsub, v_held, v_load, v_or, v_store, vec,
)
from waycount._weighing.sweep.basics cimport ROW_LANES, Range, Span, fill, keep_apart, outside
from waycount._weighing.sweep.distances cimport magnitude

cdef enum:
    RIGHT = 1
    DOWN = 2
    DIAGONAL = 4
    ALL_THREE = 7
    WEIGHTED = 8
    UNFUSED = 16        # a move's weight is rounded before its offset is added, as on the fronts
    ABSOLUTE = 32       # only within the kernels: a gap counts by its size, and not its square

cdef enum Feed:
    WEIGHTS             # [column][row][lane]
    GAPS                # of two series of one feature: the weight is minus the square, or the size
    GATED_GAPS          # the same, closed outside the spans
    UPPER_GAPS          # or closed in the lower row
    LOWER_GAPS

cdef struct Chain:      # one vector of one row
    reals left, corner

cdef struct Registers:
    int shape
    bint is_absolute    # of gaps
    double scales[3]    # under WEIGHTED, each move's weight is the cell's times this, plus its offset
    double offsets[3]
    double* chains      # [row][half][left, corner], between calls
    double* above       # [column][lane]
    const double* down  # [row][lane]
    const double* across    # [column][lane]
    const Span* spans   # [row][lane]


cdef inline bint fusing_matters(const Registers* kept) noexcept nogil:
    cdef intp move
    for move in range(3):
        if kept.scales[move] != 1 and kept.offsets[move] != 0:
            return True
    return False


cdef inline vec arriving(const Chain* chain, vec above, int shape) noexcept nogil:
    cdef vec left = of_reals(chain.left), corner = of_reals(chain.corner)
    if shape & WEIGHTED:
        return v_fmax(above, left)
    if shape & DIAGONAL:
        above = v_fmax(corner, above) if shape & DOWN else corner
    return v_fmax(above, left) if shape & RIGHT else above


cdef inline vec tolled(vec weight, const vec* tolls, intp move, int shape) noexcept nogil:
    if shape & UNFUSED:
        return v_fadd(v_fmul(weight, tolls[move]), tolls[3 + move])
    return v_fma(weight, tolls[move], tolls[3 + move])


cdef inline vec advance(
    Chain* chain, vec above, vec best, vec weight, bint is_gap, int shape, const vec* tolls
) noexcept nogil:
    """Return what the next row finds above."""
    if is_gap:
        weight = magnitude(weight) if shape & ABSOLUTE else v_fmul(weight, weight)
    if shape & WEIGHTED:
        chain.left = as_reals(v_fadd(best, tolled(weight, tolls, 0, shape)))
        above = v_fmax(v_fadd(best, tolled(weight, tolls, 1, shape)), of_reals(chain.corner))
        chain.corner = as_reals(v_fadd(best, tolled(weight, tolls, 2, shape)))
        return above
    chain.corner, chain.left = as_reals(above), as_reals(v_fsub(best, weight) if is_gap else v_fadd(best, weight))
    return of_reals(chain.left)


cdef inline Chain chain_at(const double* kept) noexcept nogil:
    cdef Chain chain
    chain.left, chain.corner = load_reals(kept), load_reals(kept + DOUBLES)
    return chain


cdef inline void put_chain(double* kept, Chain chain) noexcept nogil:
    store_reals(kept, chain.left)
    store_reals(kept + DOUBLES, chain.corner)


cdef inline void load_registers(
    const Registers* kept, Chain* chains, vec* tolls, bint is_gap, int shape
) noexcept nogil:
    """Written out, as a loop would be made into a copy through the stack."""
    cdef intp index
    chains[0], chains[1] = chain_at(kept.chains), chain_at(kept.chains + 2 * DOUBLES)
    chains[2], chains[3] = chain_at(kept.chains + 4 * DOUBLES), chain_at(kept.chains + 6 * DOUBLES)
    if shape & WEIGHTED:
        for index in range(3):
            tolls[index] = v_ffill(-kept.scales[index] if is_gap else kept.scales[index])
            tolls[3 + index] = v_ffill(kept.offsets[index])


cdef inline void store_registers(double* kept, const Chain* chains) noexcept nogil:
    put_chain(kept, chains[0])
    put_chain(kept + 2 * DOUBLES, chains[1])
    put_chain(kept + 4 * DOUBLES, chains[2])
    put_chain(kept + 6 * DOUBLES, chains[3])


cdef inline vec cross_cell(
    Chain* chains, intp index, vec above, vec weight, const Span* spans, intp column, Feed feed, int shape,
    const vec* tolls,
) noexcept nogil:
    cdef vec best = arriving(&chains[index], above, shape)
    if feed == GATED_GAPS:
        best = v_fmin(best, v_or(outside(spans + index * DOUBLES, column), v_ffill(INFINITY)))
    elif feed == (LOWER_GAPS if index < 2 else UPPER_GAPS):
        best, weight = v_ffill(-INFINITY), v_ffill(0)
    return advance(&chains[index], above, best, weight, feed != WEIGHTS, shape, tolls)


cdef inline vec given_at(const double* given, const vec* down, intp column, intp index, Feed feed) noexcept nogil:
    """For the chain of that index: its weight, or its gap."""
    if feed == WEIGHTS:
        return v_load(given + 2 * column * ROW_LANES + index * DOUBLES)
    return v_fgap(down[index], v_held(v_load(given + column * ROW_LANES + index % 2 * DOUBLES)))


cdef inline void cross_column(
    Chain* chains, double* above, const double* given, const vec* down, const Span* spans, intp column, Feed feed,
    int shape, const vec* tolls,
) noexcept nogil:
    cdef vec weight, low = of_reals(load_reals(above + column * ROW_LANES))
    cdef vec high = of_reals(load_reals(above + column * ROW_LANES + DOUBLES))
    cdef intp index
    if not shape & WEIGHTED:    # so these need no registers between columns
        chains[2].corner, chains[3].corner = chains[0].left, chains[1].left
    for index in range(0, 4, 2):
        weight = given_at(given, down, column, index, feed)
        low = cross_cell(chains, index, low, weight, spans, column, feed, shape, tolls)
        weight = given_at(given, down, column, index + 1, feed)
        high = cross_cell(chains, index + 1, high, weight, spans, column, feed, shape, tolls)
    store_reals(above + column * ROW_LANES, as_reals(low))
    store_reals(above + column * ROW_LANES + DOUBLES, as_reals(high))


cdef inline void run_two_rows(
    const Registers* kept, Chain* chains, const vec* tolls, const double* given, const vec* down, intp first, intp end,
    Feed feed, int shape,
) noexcept nogil:
    cdef double* above = kept.above
    cdef const Span* spans = kept.spans
    while first + 1 < end and feed < GATED_GAPS and not shape & WEIGHTED:    # by twos, no register is copied
        cross_column(chains, above, given, down, spans, first, feed, shape, tolls)
        cross_column(chains, above, given, down, spans, first + 1, feed, shape, tolls)
        first += 2
    while first < end:
        cross_column(chains, above, given, down, spans, first, feed, shape, tolls)
        first += 1


cdef inline void weighed_rows(const Registers* kept, const double* weights, Range columns, int shape) noexcept nogil:
    cdef Chain chains[4]
    cdef vec tolls[6]
    load_registers(kept, chains, tolls, False, shape)
    run_two_rows(kept, chains, tolls, weights, NULL, columns.first, columns.end, WEIGHTS, shape)
    store_registers(kept.chains, chains)


cdef inline void two_rows_body(const Registers* kept, const double* weights, Range columns) noexcept nogil:
    if kept.shape == ALL_THREE:
        weighed_rows(kept, weights, columns, ALL_THREE)
    elif kept.shape == RIGHT | DIAGONAL:
        weighed_rows(kept, weights, columns, RIGHT | DIAGONAL)
    elif kept.shape == DOWN | DIAGONAL:
        weighed_rows(kept, weights, columns, DOWN | DIAGONAL)
    elif kept.shape == RIGHT | DOWN:
        weighed_rows(kept, weights, columns, RIGHT | DOWN)
    elif kept.shape & UNFUSED:
        weighed_rows(kept, weights, columns, WEIGHTED | UNFUSED)
    else:
        weighed_rows(kept, weights, columns, WEIGHTED)


cdef inline void two_rows(const Registers* kept, const double* weights, Range columns) noexcept nogil:
    """`weights` is where those of column 0 would lie."""
    body = two_rows_body
    keep_apart(&body)
    body(kept, weights, columns)


cdef inline void warped_rows(const Registers* kept, Range columns, Range common, int shape) noexcept nogil:
    cdef Chain chains[4]
    cdef vec tolls[6]
    cdef intp first = min(max(columns.first, common.first), columns.end), end = max(first, min(columns.end, common.end))
    cdef vec down[4]
    down[0], down[1] = v_load(kept.down), v_load(kept.down + DOUBLES)
    down[2], down[3] = v_load(kept.down + ROW_LANES), v_load(kept.down + ROW_LANES + DOUBLES)
    load_registers(kept, chains, tolls, True, shape)
    run_two_rows(kept, chains, tolls, kept.across, down, columns.first, first, GATED_GAPS, shape)
    run_two_rows(kept, chains, tolls, kept.across, down, first, end, GAPS, shape)
    run_two_rows(kept, chains, tolls, kept.across, down, end, columns.end, GATED_GAPS, shape)
    store_registers(kept.chains, chains)


cdef inline void warp_by_shape(const Registers* kept, Range columns, Range common, int measure) noexcept nogil:
    if kept.shape == ALL_THREE:
        warped_rows(kept, columns, common, ALL_THREE | measure)
    elif kept.shape & UNFUSED:
        warped_rows(kept, columns, common, WEIGHTED | UNFUSED | measure)
    else:
        warped_rows(kept, columns, common, WEIGHTED | measure)


cdef inline void two_rows_of_gaps_body(const Registers* kept, Range columns, Range common) noexcept nogil:
    if kept.is_absolute:
        warp_by_shape(kept, columns, common, ABSOLUTE)
    else:
        warp_by_shape(kept, columns, common, 0)


cdef inline void two_rows_of_gaps(const Registers* kept, Range columns, Range common) noexcept nogil:
    """Every lane has the `common` columns in both rows."""
    body = two_rows_of_gaps_body
    keep_apart(&body)
    body(kept, columns, common)


cdef inline void two_even_rows(
    const Registers* kept, double upper_point, double lower_point, Range upper, Range lower, int shape
) noexcept nogil:
    """From start to end, where all lanes have the same two points and the same columns. The lower row begins within the
    upper one, and ends no sooner. Nothing to the left of the upper row is read again, but for its corner.
    """
    cdef Chain chains[4]
    cdef vec tolls[6]
    cdef vec down[4]
    cdef double* corners = kept.above + (upper.first - 1) * ROW_LANES
    down[0] = down[1] = v_ffill(upper_point)
    down[2] = down[3] = v_ffill(lower_point)
    load_registers(kept, chains, tolls, True, shape)
    chains[0].left = chains[0].corner = as_reals(v_ffill(-INFINITY))
    chains[1] = chains[2] = chains[3] = chains[0]
    if not shape & WEIGHTED:
        chains[0].corner, chains[1].corner = load_reals(corners), load_reals(corners + DOUBLES)
        fill(corners, ROW_LANES, -INFINITY)
    run_two_rows(kept, chains, tolls, kept.across, down, upper.first, lower.first, UPPER_GAPS, shape)
    run_two_rows(kept, chains, tolls, kept.across, down, lower.first, upper.end, GAPS, shape)
    run_two_rows(kept, chains, tolls, kept.across, down, upper.end, lower.end, LOWER_GAPS, shape)
    if shape & WEIGHTED:
        store_reals(kept.above + lower.end * ROW_LANES, chains[2].corner)
        store_reals(kept.above + lower.end * ROW_LANES + DOUBLES, chains[3].corner)


cdef inline void one_row_body(const Registers* kept, double* weights, Range columns) noexcept nogil:
    cdef Chain chains[4]
    cdef vec tolls[6]
    cdef vec value, best, weight
    cdef intp column, half
    cdef double* ends
    cdef int shape = kept.shape
    load_registers(kept, chains, tolls, False, shape)
    for column in range(columns.first, columns.end):
        for half in range(2):
            value = v_load(kept.above + column * ROW_LANES + half * DOUBLES)
            ends = weights + (4 * column + 2 + half) * DOUBLES
            best, weight = v_fmax(arriving(&chains[half], value, shape), v_load(ends)), v_load(ends - ROW_LANES)
            v_store(ends, v_fadd(best, weight))
            value = advance(&chains[half], value, best, weight, False, shape, tolls)
            v_store(kept.above + column * ROW_LANES + half * DOUBLES, value)
    store_registers(kept.chains, chains)


cdef inline void one_row(const Registers* kept, double* weights, Range columns) noexcept nogil:
    """For a row with ends. In place of a second row's weights it takes the seeds, and leaves the results."""
    body = one_row_body
    keep_apart(&body)
    body(kept, weights, columns)
