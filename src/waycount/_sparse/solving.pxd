# Solves with an elimination's factors, for LANES right-hand sides at once: forward with L, then backward with U.
#
# Each node has a row of LANES values, and then as many exponents if they are wide. A right-hand side reaches only the
# fronts above its nodes, and a node's answer needs only those above it. Other fronts are skipped.

from waycount._base.platform cimport wc_prefetch
from waycount._base.types cimport i32, i64, intp, u8
from waycount._simd.vector cimport DOUBLES
from waycount._sparse.numbers cimport (
    Numbers, clear, load, normal, plus, plus_product, repeated, scaled_by, store, zeros,
)
from waycount._sparse.pace cimport Pace, keep_pace
from waycount._sparse.pattern cimport Front, stored_size

cdef enum:
    LANES = 8
    FED = 1         # a mark: its part of the right-hand side may be other than 0
    WANTED = 2
    AHEAD = 2048    # bytes of the factor that are fetched early, as the processor won't when going backward
    CHAINS = 4      # of sums, which hide each other's latency

cdef struct Weighted:   # the graph
    const i64* firsts
    const i32* heads
    const double* weights
    intp gap, nodes, inner

cdef struct Solve:
    Weighted graph
    const Front* fronts
    const i32* front_of
    const i32* members
    const double* forward
    const double* backward
    const double* inverses
    intp front_count, stored_gap
    u8* marks           # of each front, and then of each node that is not inner
    double* rows
    double* near        # the rows of the front in hand
    bint is_transposed
    Pace pace


cdef inline intp width(bint wide) noexcept nogil:
    return 2 * LANES if wide else LANES


cdef inline void copy_row(double* to, const double* row, bint wide) noexcept nogil:
    cdef intp vector, lane
    for vector in range(LANES // DOUBLES):
        lane = vector * DOUBLES
        store(to + lane, load(row + lane, LANES, wide), LANES, wide)


cdef inline void add_times(double* to, const double* row, Numbers factor, bint wide) noexcept nogil:
    cdef intp vector, lane
    for vector in range(LANES // DOUBLES):
        lane = vector * DOUBLES
        store(
            to + lane, plus_product(load(to + lane, LANES, wide), factor, load(row + lane, LANES, wide), wide),
            LANES, wide,
        )


cdef inline void mark_above(Solve* job, intp node, u8 mark) noexcept nogil:
    cdef intp front = job.front_of[node]
    while front >= 0 and not job.marks[front] & mark:
        job.marks[front] |= mark
        front = job.fronts[front].parent


cdef inline u8* marks_of_start(Solve* job, intp node) noexcept nogil:
    return job.marks + job.front_count + node - job.graph.inner


cdef inline void mark_node(Solve* job, intp node, u8 mark) noexcept nogil:
    """A start's answer comes from the heads of its arcs. Transposed, its right-hand side goes to them."""
    cdef intp arc
    if node < job.graph.inner:
        mark_above(job, node, mark)
        return
    marks_of_start(job, node)[0] |= mark
    if job.is_transposed == (mark == FED):
        for arc in range(job.graph.firsts[node], job.graph.firsts[node + 1]):
            mark_above(job, job.graph.heads[arc], mark)


cdef inline void set_rows(Solve* job, const i64* nodes, const double* given, intp count, bint wide) noexcept nogil:
    """Make the right-hand side of what is given for some nodes, which may repeat."""
    cdef const Front* front
    cdef double* row
    cdef intp vector, number, index, lane
    for number in range(job.front_count):
        if job.marks[number] & FED:
            front = job.fronts + number
            for index in range(front.first, front.first + front.pivots):
                clear(job.rows + job.members[index] * width(wide), LANES, LANES, wide)
    for index in range(job.graph.inner, job.graph.nodes):
        if marks_of_start(job, index)[0]:
            clear(job.rows + index * width(wide), LANES, LANES, wide)
    for index in range(count):
        row = job.rows + nodes[index] * width(wide)
        for vector in range(LANES // DOUBLES):
            lane = vector * DOUBLES
            store(
                row + lane,
                plus(load(row + lane, LANES, wide), normal(load(given + lane, LANES, wide), wide), wide), LANES, wide,
            )
        given += width(wide)


cdef inline void go_forward(Solve* job, const Front* front, bint wide) noexcept nogil:
    cdef const i32* members = job.members + front.first
    cdef const double* factors = job.forward + front.stored
    cdef double* near = job.near
    cdef double* row
    cdef intp vector, pivot, index, lane, size = front.pivots + front.border, step = width(wide)
    cdef intp gap = job.stored_gap
    cdef Numbers known, factor
    for index in range(size):
        copy_row(near + index * step, job.rows + members[index] * step, wide)
    for pivot in range(front.pivots):
        for vector in range(LANES // DOUBLES):
            lane = vector * DOUBLES
            row = near + pivot * step + lane
            known = normal(load(row, LANES, wide), wide)
            store(row, scaled_by(known, job.inverses[members[pivot]]), LANES, wide)
            for index in range(size - pivot - 1):
                row += step
                factor = repeated(factors + index, gap, wide)
                store(row, plus_product(load(row, LANES, wide), factor, known, wide), LANES, wide)
        factors += size - pivot - 1
    for index in range(size):
        copy_row(job.rows + members[index] * step, near + index * step, wide)


cdef inline Numbers inner_product(
    const double* factors, intp gap, const double* rows, intp count, Numbers total, bint wide
) noexcept nogil:
    """From the end, so that the factors are read in one direction, and the newest row is needed last."""
    cdef Numbers sums[CHAINS]
    cdef intp chain, step = width(wide)
    if count >= 2 * CHAINS:
        for chain in range(CHAINS):
            sums[chain] = zeros()
        while count > CHAINS:
            count -= CHAINS
            wc_prefetch(<size_t>(factors + count) - AHEAD)
            for chain in range(CHAINS):
                sums[chain] = plus_product(
                    sums[chain], repeated(factors + count + chain, gap, wide),
                    load(rows + (count + chain) * step, LANES, wide), wide,
                )
        total = plus(plus(plus(sums[0], sums[1], wide), plus(sums[2], sums[3], wide), wide), total, wide)
    while count:
        count -= 1
        total = plus_product(total, repeated(factors + count, gap, wide), load(rows + count * step, LANES, wide), wide)
    return total


cdef inline void go_backward(Solve* job, const Front* front, bint is_fed, bint wide) noexcept nogil:
    cdef const i32* members = job.members + front.first
    cdef const double* factors = job.backward + front.stored + stored_size(front)
    cdef double* row
    cdef intp vector, pivot, index, lane, size = front.pivots + front.border, step = width(wide)
    cdef Numbers total
    for index in range(front.pivots, size):
        copy_row(job.near + index * step, job.rows + members[index] * step, wide)
    for pivot in range(front.pivots - 1, -1, -1):
        factors -= size - pivot - 1
        row = job.rows + members[pivot] * step
        for vector in range(LANES // DOUBLES):
            lane = vector * DOUBLES
            total = load(row + lane, LANES, wide) if is_fed else zeros()
            total = inner_product(
                factors, job.stored_gap, job.near + (pivot + 1) * step + lane, size - pivot - 1, total, wide
            )
            total = normal(total, wide)
            store(job.near + pivot * step + lane, total, LANES, wide)
            store(row + lane, total, LANES, wide)


cdef inline void add_onward(const Weighted* graph, intp node, const double* rows, double* to, bint wide) noexcept nogil:
    """Add, over a node's arcs, the weight times the head's row."""
    cdef intp arc
    for arc in range(graph.firsts[node], graph.firsts[node + 1]):
        add_times(to, rows + graph.heads[arc] * width(wide), repeated(graph.weights + arc, graph.gap, wide), wide)


cdef inline int run_solve(Solve* job, bint wide) except -1 nogil:
    cdef const Weighted* graph = &job.graph
    cdef intp number, node, arc, step = width(wide)
    if job.is_transposed:
        for node in range(graph.inner, graph.nodes):
            if marks_of_start(job, node)[0] & FED:
                for arc in range(graph.firsts[node], graph.firsts[node + 1]):
                    add_times(
                        job.rows + graph.heads[arc] * step, job.rows + node * step,
                        repeated(graph.weights + arc, graph.gap, wide), wide,
                    )
                keep_pace(&job.pace, 16)
    for number in range(job.front_count):
        if job.marks[number] & FED:
            go_forward(job, job.fronts + number, wide)
            keep_pace(&job.pace, 32 + stored_size(job.fronts + number))
    for number in range(job.front_count - 1, -1, -1):
        if job.marks[number] & WANTED:
            go_backward(job, job.fronts + number, job.marks[number] & FED, wide)
            keep_pace(&job.pace, 32 + stored_size(job.fronts + number))
    if not job.is_transposed:
        for node in range(graph.inner, graph.nodes):
            if marks_of_start(job, node)[0] & WANTED:
                add_onward(graph, node, job.rows, job.rows + node * step, wide)
                keep_pace(&job.pace, 16)
    return 0
