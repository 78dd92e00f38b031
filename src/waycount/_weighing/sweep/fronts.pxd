# One front: its weights are fetched, each node combines its terms and the seeds, and the results are collected.

from libc.string cimport memcpy

from waycount._base.types cimport intp
from waycount._base.watch cimport spend
from waycount._simd.vector cimport DOUBLES, vectors_for
from waycount._weighing.sweep.arrays cimport read_arrays
from waycount._weighing.sweep.basics cimport Range, fill, holds, keep_apart, rounded_up
from waycount._weighing.sweep.cells cimport Group, Lane, rows_in, size_of, top_of
from waycount._weighing.sweep.combiner cimport Combiner, Input, close_front, numbers_of, seal
from waycount._weighing.sweep.distances cimport Series
from waycount._weighing.sweep.layers cimport Layers, Window, open_window, raw_at
from waycount._weighing.sweep.maxima cimport best_of_inputs
from waycount._weighing.sweep.outflow cimport Outflow, write_window
from waycount._weighing.sweep.outline cimport Extent, has_fractions, nodes_on
from waycount._weighing.sweep.plan cimport Node, NodeTerm
from waycount._weighing.sweep.series cimport Piles, read_series
from waycount._weighing.sweep.sums cimport add_result, make_factors, sum_inputs, take_logs
from waycount._weighing.sweep.walls cimport read_masks

cdef struct FrontSweep:
    Layers* layers
    const Series* series
    Group group
    Extent extent
    Piles piles
    Window window
    Combiner combiner
    Outflow outflow


cdef inline Range open_inlet(
    const Group* group, const Extent* extent, const Combiner* combiner, intp front
) noexcept nogil:
    """Return the vectors that hold the seeds."""
    cdef intp index, row, top = top_of(group, front)
    cdef Range rows, elements = Range(extent.widest, 0)
    for index in range(group.grid_count):
        rows = rows_in(group, &group.members[index].seeds, front)
        for row in range(rows.first, rows.end):
            combiner.inlet[(row - top) * group.lanes + index] = 0
        if rows.first < rows.end:
            elements.first = min(elements.first, (rows.first - top) * group.lanes)
            elements.end = max(elements.end, (rows.end - top) * group.lanes)
    return Range(elements.first // DOUBLES, vectors_for(elements.end)) if elements.end else Range(0, 0)


cdef inline void collect_results(Group* group, const Combiner* combiner, intp front) noexcept nogil:
    """Among the heaviest routes, that wins which begins on the earliest front, and then in the earliest row."""
    cdef const double* numbers = (
        numbers_of(group, combiner, front, group.plan.result) - top_of(group, front) * group.lanes
    )
    cdef const double* number
    cdef Lane* lane
    cdef intp index, row
    cdef Range rows
    for index in range(group.grid_count):
        lane = &group.members[index]
        rows = rows_in(group, &lane.results, front)
        for row in range(rows.first, rows.end):
            number = numbers + row * group.lanes + index
            if combiner.parts == 2:
                add_result(lane, number[0], number[combiner.pitch])
                lane.best_front = front
                lane.best_row = row
            elif number[0] >= lane.total:
                lane.total = number[0]
                lane.best_front = front
                lane.best_row = row


cdef inline void combine_inputs(
    const Layers* layers, const Window* window, Combiner* combiner, intp count, intp front, const Node* node,
    double* out, Range vectors, bint masked, bint keep,
) noexcept nogil:
    if combiner.parts == 2:
        sum_inputs(combiner, count, node.weight, out, vectors, masked, keep)
    else:
        best_of_inputs(layers, window, combiner, count, front, node.weight, out, vectors, masked)


cdef inline int combine_front(FrontSweep* sweep, intp front) except -1 nogil:
    cdef const Group* group = &sweep.group
    cdef const Extent* extent = &sweep.extent
    cdef const Layers* layers = sweep.layers
    cdef const Window* window = &sweep.window
    cdef Combiner* combiner = &sweep.combiner
    cdef intp number, index, count, top = top_of(group, front), size = size_of(group, front), room = rounded_up(size)
    cdef Range whole = Range(0, vectors_for(size)), seeds = Range(0, 0)
    cdef const Node* node
    cdef const NodeTerm* term
    cdef Input* given
    cdef double* out
    cdef bint keep, seeded
    if combiner.parts == 2:
        make_factors(layers, window, combiner, front, size)
    if holds(extent.seed_fronts, front):
        seeds = whole if extent.seeds_everywhere else open_inlet(group, extent, combiner, front)
    for number in range(nodes_on(group, extent, front)):
        node = &group.nodes[number]
        out = numbers_of(group, combiner, front, number)
        count = node.end_term - node.first_term
        keep = combiner.stack != NULL and has_fractions(extent, node, front)
        for index in range(count):
            term = &group.terms[node.first_term + index]
            given = &combiner.inputs[index]
            given.values = (
                numbers_of(group, combiner, front - term.delay, term.source)
                + (top - term.rise - top_of(group, front - term.delay)) * group.lanes
            )
            given.penalties = raw_at(window, front, layers.count + term.mask) if term.mask >= 0 else combiner.zeros
            if keep:
                given.parts = combiner.stack
                combiner.stack = combiner.stack + room
        seeded = node.is_seed != 0 and seeds.end > 0
        if count == 0:
            close_front(combiner, out, size)
            fill(combiner.stack, size * keep, 1)
        elif not (seeded and seeds.end - seeds.first == whole.end):
            combine_inputs(layers, window, combiner, count, front, node, out, whole, node.masked != 0, keep)
        if seeded:      # the vectors that hold seeds are done again, with those as one more term
            given = &combiner.inputs[count]
            given.values = given.penalties = combiner.zeros
            given.parts = combiner.stack + room     # soon written over
            if combiner.parts == 2:
                given.values = combiner.ones
            if not extent.seeds_everywhere:
                given.penalties = combiner.inlet
            combine_inputs(
                layers, window, combiner, count + 1, front, node, out, seeds,
                node.masked != 0 or not extent.seeds_everywhere, keep,
            )
        seal(combiner, out, size)
        combiner.stack += keep * room
    if not extent.seeds_everywhere:
        fill(combiner.inlet + seeds.first * DOUBLES, (seeds.end - seeds.first) * DOUBLES, combiner.no_routes)
    if combiner.stack != NULL and holds(extent.result_fronts, front):
        for index in range(2):
            memcpy(
                combiner.stack, numbers_of(group, combiner, front, group.plan.result) + index * combiner.pitch,
                room * sizeof(double),
            )
            combiner.stack += room
    return spend(group.watch, 32 + size * (4 + group.plan.term_count) * combiner.parts // 4)


cdef inline int combine_fronts_body(FrontSweep* sweep, intp first, intp end, bint collects) except -1 nogil:
    cdef Group* group = &sweep.group
    cdef Layers* layers = sweep.layers
    cdef const Series* series = sweep.series
    cdef Window* window = &sweep.window
    cdef const Combiner* combiner = &sweep.combiner
    cdef intp front
    window.fronts.end = first
    for front in range(first, end):
        if front == window.fronts.end:
            open_window(group, window, front, min(end, front + window.size))
            if series.features:
                read_series(group, layers, series, &sweep.piles, window)
            else:
                read_arrays(group, layers, window)
            read_masks(group, layers, window)
        combine_front(sweep, front)
        if group.plan.outward:
            take_logs(group, window, combiner, front)
            if front + 1 == window.fronts.end:
                write_window(group, layers, window, &sweep.outflow)
        elif collects and holds(sweep.extent.result_fronts, front):
            collect_results(group, combiner, front)
    return 0


cdef inline int combine_fronts(FrontSweep* sweep, intp first, intp end, bint collects) except -1 nogil:
    body = combine_fronts_body
    keep_apart(&body)
    return body(sweep, first, end, collects)
