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
    DOUBLES, v_fadd, v_ffill, v_fill64, v_fma, v_fmax, v_fmul, v_fsub, v_load, v_or, v_store, v_xor, vec,
)
from waycount._weighing.sweep.job cimport ROW_LANES, SIGN_BIT, Range, Span, outside

cdef enum:
    RIGHT = 1
    DOWN = 2
    DIAGONAL = 4
    ALL_THREE = 7
    WEIGHTED = 8

cdef enum Feed:
    WEIGHTS             # [column][row][lane]
    SQUARED_GAPS        # of two series of one feature, as losses
    GATED_GAPS          # the same, closed outside the spans

cdef struct Chain:      # one vector of one row
    vec left, corner

cdef struct Registers:
    int shape
    double scales[3]    # under WEIGHTED, each move's weight is the cell's times this, plus its offset
    double offsets[3]
    double* chains      # [row][half][left, corner], between calls
    double* above       # [column][lane]
    const double* down  # [row][lane]
    const double* across    # [column][lane]
    const Span* spans   # [row][lane]


cdef inline vec arriving(const Chain* chain, vec above, int shape) noexcept nogil:
    if shape & WEIGHTED:
        return v_fmax(above, chain.left)
    if shape & DIAGONAL:
        above = v_fmax(chain.corner, above) if shape & DOWN else chain.corner
    return v_fmax(above, chain.left) if shape & RIGHT else above


cdef inline vec advance(
    Chain* chain, vec above, vec best, vec weight, bint is_loss, int shape, const vec* tolls
) noexcept nogil:
    """Return what the next row finds above."""
    if shape & WEIGHTED:
        chain.left = v_fadd(best, v_fma(weight, tolls[0], tolls[3]))
        above = v_fmax(v_fadd(best, v_fma(weight, tolls[1], tolls[4])), chain.corner)
        chain.corner = v_fadd(best, v_fma(weight, tolls[2], tolls[5]))
        return above
    chain.corner, chain.left = above, v_fsub(best, weight) if is_loss else v_fadd(best, weight)
    return chain.left


cdef inline void load_registers(const Registers* kept, Chain* chains, vec* tolls, bint is_loss, int shape) noexcept nogil:
    cdef intp index
    for index in range(4):
        chains[index].left = v_load(kept.chains + 2 * index * DOUBLES)
        chains[index].corner = v_load(kept.chains + (2 * index + 1) * DOUBLES)
    for index in range(3):
        tolls[index] = v_ffill(-kept.scales[index] if is_loss else kept.scales[index])
        tolls[3 + index] = v_ffill(kept.offsets[index])


cdef inline void store_registers(const Registers* kept, const Chain* chains) noexcept nogil:
    cdef intp index
    for index in range(4):
        v_store(kept.chains + 2 * index * DOUBLES, chains[index].left)
        v_store(kept.chains + (2 * index + 1) * DOUBLES, chains[index].corner)


cdef inline void run_two_rows(
    const Registers* kept, Chain* chains, const vec* tolls, const double* weights, intp first, intp end, Feed feed, int shape
) noexcept nogil:
    cdef double* above = kept.above
    cdef const double* across = kept.across
    cdef vec down[4]
    cdef vec value, weight
    cdef intp column, half, row, index
    for index in range(4 if feed != WEIGHTS else 0):
        down[index] = v_load(kept.down + index * DOUBLES)
    for column in range(first, end):
        for half in range(2):
            value = v_load(above + column * ROW_LANES + half * DOUBLES)
            if not shape & WEIGHTED:
                chains[2 + half].corner = chains[half].left     # so it needs no register between columns
            for row in range(2):
                index = 2 * row + half
                if feed == WEIGHTS:
                    weight = v_load(weights + (4 * column + index) * DOUBLES)
                else:
                    weight = v_fsub(down[index], v_load(across + column * ROW_LANES + half * DOUBLES))
                    weight = v_fmul(weight, weight)
                if feed == GATED_GAPS:
                    weight = v_fmax(weight, v_xor(outside(kept.spans + index * DOUBLES, column), v_ffill(-INFINITY)))
                value = advance(
                    &chains[index], value, arriving(&chains[index], value, shape), weight, feed != WEIGHTS, shape, tolls
                )
            v_store(above + column * ROW_LANES + half * DOUBLES, value)


cdef inline void weighed_rows(const Registers* kept, const double* weights, Range columns, int shape) noexcept nogil:
    cdef Chain chains[4]
    cdef vec tolls[6]
    load_registers(kept, chains, tolls, False, shape)
    run_two_rows(kept, chains, tolls, weights, columns.first, columns.end, WEIGHTS, shape)
    store_registers(kept, chains)


cdef void two_rows(const Registers* kept, const double* weights, Range columns) noexcept nogil:
    """`weights` is where those of column 0 would lie."""
    if kept.shape == ALL_THREE:
        weighed_rows(kept, weights, columns, ALL_THREE)
    elif kept.shape == RIGHT | DIAGONAL:
        weighed_rows(kept, weights, columns, RIGHT | DIAGONAL)
    elif kept.shape == DOWN | DIAGONAL:
        weighed_rows(kept, weights, columns, DOWN | DIAGONAL)
    elif kept.shape == RIGHT | DOWN:
        weighed_rows(kept, weights, columns, RIGHT | DOWN)
    else:
        weighed_rows(kept, weights, columns, WEIGHTED)


cdef inline void warped_rows(const Registers* kept, Range columns, Range common, int shape) noexcept nogil:
    cdef Chain chains[4]
    cdef vec tolls[6]
    cdef intp first = min(max(columns.first, common.first), columns.end), end = max(first, min(columns.end, common.end))
    load_registers(kept, chains, tolls, True, shape)
    run_two_rows(kept, chains, tolls, NULL, columns.first, first, GATED_GAPS, shape)
    run_two_rows(kept, chains, tolls, NULL, first, end, SQUARED_GAPS, shape)
    run_two_rows(kept, chains, tolls, NULL, end, columns.end, GATED_GAPS, shape)
    store_registers(kept, chains)


cdef void two_rows_of_gaps(const Registers* kept, Range columns, Range common) noexcept nogil:
    """Every lane has the `common` columns in both rows."""
    if kept.shape == ALL_THREE:
        warped_rows(kept, columns, common, ALL_THREE)
    else:
        warped_rows(kept, columns, common, WEIGHTED)


cdef void one_row(const Registers* kept, double* weights, Range columns) noexcept nogil:
    """For a row with ends. In place of a second row's weights it takes the seeds, and leaves the results."""
    cdef Chain chains[4]
    cdef vec tolls[6]
    cdef vec value, best, weight
    cdef intp column, half
    cdef double* ends
    cdef int shape = kept.shape
    load_registers(kept, chains, tolls, False, shape)
    for column in range(columns.first, columns.end):
        for half in range(2):
            value, ends = v_load(kept.above + column * ROW_LANES + half * DOUBLES), weights + (4 * column + 2 + half) * DOUBLES
            best, weight = v_fmax(arriving(&chains[half], value, shape), v_load(ends)), v_load(ends - ROW_LANES)
            v_store(ends, v_fadd(best, weight))
            value = advance(&chains[half], value, best, weight, False, shape, tolls)
            v_store(kept.above + column * ROW_LANES + half * DOUBLES, value)
    store_registers(kept, chains)
