# One front: its weights are fetched, each node combines its terms and the seeds, and the results are collected.

from libc.string cimport memcpy

from waycount._base.types cimport intp
from waycount._base.watch cimport spend
from waycount._simd.vector cimport DOUBLES, vectors_for
from waycount._weighing.sweep.job cimport (
    Input, Job, Lane, Node, Range, Term, fill, has_fractions, holds, nodes_on, numbers_of, raw_at, rounded_up, rows_in,
    size_of, top_of,
)


cdef void open_window(Job* job, intp first, intp end) noexcept nogil:
    cdef intp front
    job.window = Range(first, end)
    for front in range(first, end):
        job.origins[front - first] = (front - first) * job.pitch - (top_of(job, front) - top_of(job, first)) * job.lanes


cdef inline void seal(const Job* job, double* numbers, intp size) noexcept nogil:
    """Pad a front with no routes on either side."""
    if job.parts == 2:
        fill(numbers - job.before, job.before, 1)
        fill(numbers + size, job.after, 1)
        numbers += job.ring.pitch
    fill(numbers - job.before, job.before, job.closed)
    fill(numbers + size, job.after, job.closed)


cdef void close_front(const Job* job, double* numbers, intp size) noexcept nogil:
    fill(numbers, size, 1)
    fill(numbers + (job.parts - 1) * job.ring.pitch, size, job.closed)


cdef Range open_inlet(Job* job, intp front) noexcept nogil:
    """Return the vectors that hold the seeds."""
    cdef intp index, row, top = top_of(job, front)
    cdef Range rows, elements = Range(job.widest, 0)
    for index in range(job.grid_count):
        rows = rows_in(job, &job.group[index].seeds, front)
        for row in range(rows.first, rows.end):
            job.inlet[(row - top) * job.lanes + index] = 0
        if rows.first < rows.end:
            elements.first = min(elements.first, (rows.first - top) * job.lanes)
            elements.end = max(elements.end, (rows.end - top) * job.lanes)
    return Range(elements.first // DOUBLES, vectors_for(elements.end)) if elements.end else Range(0, 0)


cdef void collect_results(Job* job, intp front) noexcept nogil:
    """Among the heaviest routes, that wins which begins on the earliest front, and then in the earliest row."""
    cdef const double* numbers = numbers_of(job, front, job.plan.result) - top_of(job, front) * job.lanes
    cdef const double* number
    cdef Lane* lane
    cdef intp index, row
    cdef Range rows
    for index in range(job.grid_count):
        lane = &job.group[index]
        rows = rows_in(job, &lane.results, front)
        for row in range(rows.first, rows.end):
            number = numbers + row * job.lanes + index
            if job.parts == 2:
                add_result(lane, number[0], number[job.pitch])
                lane.best_front, lane.best_row = front, row
            elif number[0] >= lane.total:
                lane.total, lane.best_front, lane.best_row = number[0], front, row


cdef inline void combine_inputs(
    Job* job, intp count, intp front, const Node* node, double* out, Range vectors, bint masked, bint keep
) noexcept nogil:
    if job.parts == 2:
        sum_inputs(job, count, node.weight, out, vectors, masked, keep)
    else:
        best_of_inputs(job, count, front, node.weight, out, vectors, masked)


cdef int combine_front(Job* job, intp front) except -1 nogil:
    cdef intp number, index, count, top = top_of(job, front), size = size_of(job, front), room = rounded_up(size)
    cdef Range whole = Range(0, vectors_for(size)), seeds = Range(0, 0)
    cdef const Node* node
    cdef const Term* term
    cdef Input* given
    cdef double* out
    cdef bint keep, seeded
    if job.parts == 2:
        make_factors(job, front, size)
    if holds(job.seed_fronts, front):
        seeds = whole if job.seeds_everywhere else open_inlet(job, front)
    for number in range(nodes_on(job, front)):
        node, out = &job.nodes[number], numbers_of(job, front, number)
        count, keep = node.end_term - node.first_term, job.stack != NULL and has_fractions(job, node, front)
        for index in range(count):
            term, given = &job.terms[node.first_term + index], &job.inputs[index]
            given.values = (
                numbers_of(job, front - term.delay, term.source)
                + (top - term.rise - top_of(job, front - term.delay)) * job.lanes
            )
            given.penalties = raw_at(job, front, job.layer_count + term.mask) if term.mask >= 0 else job.zeros
            if keep:
                given.parts, job.stack = job.stack, job.stack + room
        seeded = node.is_seed != 0 and seeds.end > 0
        if count == 0:
            close_front(job, out, size)
            fill(job.stack, size * keep, 1)
        elif not (seeded and seeds.end - seeds.first == whole.end):
            combine_inputs(job, count, front, node, out, whole, node.masked != 0, keep)
        if seeded:      # the vectors that hold seeds are done again, with those as one more term
            given = &job.inputs[count]
            given.values, given.penalties, given.parts = job.zeros, job.zeros, job.stack + room     # soon written over
            if job.parts == 2:
                given.values = job.ones
            if not job.seeds_everywhere:
                given.penalties = job.inlet
            combine_inputs(job, count + 1, front, node, out, seeds, node.masked != 0 or not job.seeds_everywhere, keep)
        seal(job, out, size)
        job.stack += keep * room
    if not job.seeds_everywhere:
        fill(job.inlet + seeds.first * DOUBLES, (seeds.end - seeds.first) * DOUBLES, job.closed)
    if job.stack != NULL and holds(job.result_fronts, front):
        for index in range(2):
            memcpy(job.stack, numbers_of(job, front, job.plan.result) + index * job.pitch, room * sizeof(double))
            job.stack += room
    return spend(&job.watch, 32 + size * (4 + job.plan.term_count) * job.parts // 4)


cdef int combine_fronts(Job* job, intp first, intp end, bint collects) except -1 nogil:
    cdef intp front
    job.window.end = first
    for front in range(first, end):
        if front == job.window.end:
            open_window(job, front, min(end, front + job.window_size))
            if job.series.features:
                read_series(job)
            else:
                read_arrays(job)
            read_masks(job)
        combine_front(job, front)
        if job.plan.outward:
            take_logs(job, front)
            if front + 1 == job.window.end:
                write_window(job)
        elif collects and holds(job.result_fronts, front):
            collect_results(job, front)
    return 0
