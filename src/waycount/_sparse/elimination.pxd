# Multifrontal elimination of  I - W = (I - L) P (I - U),  where W has no negative entry. Then neither have L and U,
# and no pivoting is needed.
#
# A front has a row of U and a row of L's transpose for each pivot, and an update for its border. It gathers its arcs
# and its children's updates, eliminates its pivots, and leaves its own update for its parent.
#
# A row's deficit is 1 less its sum. If none is negative, they are carried along as one more column, and a pivot is
# the sum of its row's later entries (Grassmann, Taksar and Heyman). Then nothing is ever subtracted, and each entry
# keeps its digits however nearly singular the matrix is. Otherwise a pivot is 1 less the diagonal.

from waycount._base.types cimport i32, i64, intp
from waycount._simd.vector cimport DOUBLES, v_fadd, v_ffill, v_fless, v_load, vec, vectors_for
from waycount._sparse.numbers cimport (
    Numbers, add_one, as_plain, clear, lane_sum, load, masked, normal, one_as_plain, plus, scaled_by, store,
)
from waycount._sparse.pace cimport Pace, keep_pace
from waycount._sparse.pattern cimport Entry, Front, lead_of, padded, pitch_of, update_pitch
from waycount._sparse.products cimport Product, add_product

cdef extern from *:
    """
    static const double LANE_NUMBERS[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    #define LEAST_SUM 1e-300
    #define LEAST_DIFFERENCE 1e-11
    """
    const double* LANE_NUMBERS
    const double LEAST_SUM          # a smaller pivot is taken for 0
    const double LEAST_DIFFERENCE   # and so is this, where rounding could have made it

cdef struct Elimination:
    const Front* fronts
    const Entry* entries
    const i32* members
    const i32* positions
    const double* weights       # of each arc
    const double* deficits      # of each node, or NULL
    const double* scales        # by which each node's row is multiplied, or NULL
    double* upper
    double* lower               # the same as `upper` if the matrix is symmetric
    double* inverses            # of each node's pivot
    double* scratch
    i32* run_ends               # room for one front
    intp weight_gap, stored_gap, gap
    bint is_symmetric
    Pace pace


cdef inline void add_run(double* to, const double* terms, intp count, intp gap, bint wide) noexcept nogil:
    cdef intp index = 0
    while index + DOUBLES <= count:
        store(to + index, plus(load(to + index, gap, wide), load(terms + index, gap, wide), wide), gap, wide)
        index += DOUBLES
    while index < count:
        add_one(to + index, gap, terms + index, gap, wide)
        index += 1


cdef inline void add_row(
    double* to, const double* terms, const i32* positions, const i32* run_ends, intp first, intp end, intp gap,
    bint wide,
) noexcept nogil:
    if end - first < 4 * DOUBLES:
        for first in range(first, end):
            add_one(to + positions[first], gap, terms + first, gap, wide)
        return
    while first < end:
        add_run(to + positions[first], terms + first, run_ends[first] - first, gap, wide)
        first = run_ends[first]


cdef inline int gather_update(Elimination* job, const Front* front, const Front* child, bint wide) except -1 nogil:
    """Positions mostly come in long runs. The first `shared` of them are pivots of the front."""
    cdef const i32* positions = job.positions + child.first + child.pivots
    cdef intp row, column, shared = 0, size = child.border, pivots = front.pivots, gap = job.gap
    cdef intp pitch = pitch_of(front), sink = pivots + front.border
    cdef double* upper = job.scratch + lead_of(front)
    cdef double* lower = upper + pivots * pitch
    cdef double* to
    cdef const double* terms
    for row in range(size - 1, -1, -1):
        if row + 1 < size and positions[row + 1] == positions[row] + 1:
            job.run_ends[row] = job.run_ends[row + 1]
        else:
            job.run_ends[row] = <i32>row + 1
        shared += positions[row] < pivots
    for row in range(size):
        terms = job.scratch + child.update + row * update_pitch(child)
        if row < shared:
            to = upper + positions[row] * pitch
        else:
            to = job.scratch + front.update + (positions[row] - pivots) * update_pitch(front) - pivots
        column = row if job.is_symmetric else min(row, shared)
        add_row(to, terms, positions, job.run_ends, column, size, gap, wide)
        add_one(to + sink, gap, terms + size, gap, wide)
        if not job.is_symmetric:
            for column in range(min(row, shared)):
                add_one(lower + positions[column] * pitch + positions[row], gap, terms + column, gap, wide)
        keep_pace(&job.pace, size)
    return 0


cdef inline void keep_scaled(
    double* to, intp to_gap, const double* row, intp gap, intp count, double factor, bint wide
) noexcept nogil:
    """It writes whole vectors. In the factor, the next row will lie where it writes too far."""
    cdef intp vector
    for vector in range(vectors_for(count)):
        store(to + vector * DOUBLES, scaled_by(load(row + vector * DOUBLES, gap, wide), factor), to_gap, wide)


cdef inline int gather(Elimination* job, const Front* front, bint wide) except -1 nogil:
    cdef intp index, child = front.child, pitch = pitch_of(front)
    cdef double* deficit = job.scratch + padded(front.pivots) + front.border
    cdef double* row
    cdef const Entry* entry
    clear(job.scratch, 2 * front.pivots * pitch, job.gap, wide)
    clear(job.scratch + front.update, front.border * update_pitch(front), job.gap, wide)
    for index in range(front.first_entry, front[1].first_entry):
        entry = job.entries + index
        add_one(job.scratch + entry.slot, job.gap, job.weights + entry.arc, job.weight_gap, wide)
    if job.deficits != NULL:
        for index in range(front.pivots):
            deficit[index * pitch] = job.deficits[job.members[front.first + index]]
            if wide:
                deficit[index * pitch + job.gap] = 0
    if job.scales != NULL:
        for index in range(front.pivots):
            row = job.scratch + index * pitch
            keep_scaled(row, job.gap, row, job.gap, pitch, job.scales[job.members[front.first + index]], wide)
    while child >= 0:
        gather_update(job, front, job.fronts + child, wide)
        child = job.fronts[child].sibling
    return 0


cdef inline double finish_row(
    Elimination* job, double* upper, double* lower, intp column, intp end, bint wide
) noexcept nogil:
    """Leave only the entries after the pivot, and divide L's by it. Return its inverse, or -1 if it isn't positive."""
    cdef intp vector, index, first = column & -DOUBLES, gap = job.gap
    cdef double pivot = 1 - one_as_plain(upper + column, gap, wide), inverse = 0
    cdef vec later = v_fless(v_ffill(column - first), v_load(LANE_NUMBERS))
    cdef Numbers part = normal(masked(load(upper + first, gap, wide), later), wide)
    cdef vec total = as_plain(part, wide)
    store(upper + first, part, gap, wide)
    for vector in range(1, vectors_for(end - first)):
        index = first + vector * DOUBLES
        part = normal(load(upper + index, gap, wide), wide)
        total = v_fadd(total, as_plain(part, wide))
        if wide:
            store(upper + index, part, gap, wide)
    if job.deficits != NULL:
        pivot = lane_sum(total)
    if pivot > (LEAST_DIFFERENCE if job.deficits == NULL else LEAST_SUM):
        inverse = 1 / pivot
    elif not job.is_symmetric:
        return -1
    cdef const double* source = upper if job.is_symmetric else lower
    store(lower + first, normal(scaled_by(masked(load(source + first, gap, wide), later), inverse), wide), gap, wide)
    for vector in range(1, vectors_for(end - first)):
        index = first + vector * DOUBLES
        store(lower + index, normal(scaled_by(load(source + index, gap, wide), inverse), wide), gap, wide)
    return inverse


cdef inline intp eliminate_front(Elimination* job, const Front* front, bint wide) except -2 nogil:
    """Return -1, or the node whose pivot is not positive.

    Before pivot k, the last n rows done update the next n, where n is k's lowest set bit. That is the order of a
    recursion by halves, in which most of the work is large products.
    """
    cdef intp pivot, column, first, side, count, pivots = front.pivots, pitch = pitch_of(front)
    cdef intp lead = lead_of(front), end = padded(pivots) + front.border + 1
    cdef i64 stored = front.stored
    cdef const i32* members = job.members + front.first
    cdef double* rows[2]
    cdef double inverse
    cdef Product product
    rows[0], rows[1] = job.scratch, job.scratch + pivots * pitch
    product.out_pitch, product.pitch, product.gap = pitch, pitch, job.gap
    gather(job, front, wide)
    for pivot in range(pivots):
        column, product.depth = lead + pivot, pivot & -pivot
        first, product.rows = column & -DOUBLES, min(product.depth, pivots - pivot)
        product.vectors = (end - first + DOUBLES - 1) // DOUBLES
        for side in range(2 - job.is_symmetric):
            product.out = rows[side] + pivot * pitch + first
            product.b = product.out - product.depth * pitch
            product.a = rows[1 - side] + (pivot - product.depth) * pitch + column
            add_product(&product, False, &job.pace, wide)
        inverse = finish_row(job, rows[0] + pivot * pitch, rows[1] + pivot * pitch, column, end, wide)
        if inverse < 0:
            return members[pivot]
        job.inverses[members[pivot]] = inverse
    product.out, product.out_pitch = job.scratch + front.update, update_pitch(front)
    product.a, product.b = rows[1] + padded(pivots), rows[0] + padded(pivots)
    product.rows, product.vectors, product.depth = front.border, front.border // DOUBLES + 1, pivots
    add_product(&product, job.is_symmetric, &job.pace, wide)
    for pivot in range(pivots):
        first, count = pivot * pitch + lead + pivot + 1, pivots + front.border - pivot - 1
        keep_scaled(job.lower + stored, job.stored_gap, rows[1] + first, job.gap, count, 1, wide)
        if not job.is_symmetric:
            inverse = job.inverses[members[pivot]]
            keep_scaled(job.upper + stored, job.stored_gap, rows[0] + first, job.gap, count, inverse, wide)
        stored += count
        keep_pace(&job.pace, 32 + count)
    return -1
