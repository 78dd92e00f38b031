"""The entries to elimination.pxd and solving.pxd, built once for each instruction set.

Arrays of numbers have an axis of planes: one for plain floats, or the values and the exponents of wide ones.
"""

cimport cython

from waycount._base.types cimport i32, i64, intp, u8
from waycount._simd.vector cimport DOUBLES, v_ffill, v_fmax, v_fsub, v_load, v_store, vec
from waycount._sparse.elimination cimport Elimination, eliminate_front
from waycount._sparse.numbers cimport as_plain, clear, load, times
from waycount._sparse.pace cimport Pace, begin_pace, end_pace, keep_pace
from waycount._sparse.pattern cimport Pattern
from waycount._sparse.solving cimport (
    FED, LANES, WANTED, Solve, Weighted, add_onward, mark_node, run_solve, set_rows,
)

import numpy as np


cdef intp eliminate_plain(Elimination* job, intp number) except -2 nogil:
    return eliminate_front(job, job.fronts + number, False)


cdef intp eliminate_wide(Elimination* job, intp number) except -2 nogil:
    return eliminate_front(job, job.fronts + number, True)


@cython.boundscheck(False)    # an empty array has an address too
def eliminate(
    Pattern pattern not None, const double[:, ::1] weights not None, const double[::1] deficits,
    const double[::1] scales, double[:, :, ::1] stored not None, double[::1] inverses not None,
    double[:, ::1] scratch not None, i64[::1] done not None, on_poll,
):
    """Fill `stored`, which is `[plane, triangle, entry]`; one triangle means that the matrix is symmetric.

    Return -1, or a node whose pivot is not positive. `done[0]` counts the entries stored.
    """
    cdef i32[::1] run_ends = np.empty(pattern.widest + 1, np.int32)
    cdef Elimination job
    cdef bint wide = weights.shape[0] == 2
    cdef intp number, failed = -1
    job.fronts, job.entries, job.members = pattern.tables.fronts, pattern.tables.entries, pattern.tables.members
    job.positions, job.run_ends = pattern.tables.positions, &run_ends[0]
    job.weights, job.weight_gap = &weights[0, 0], weights.shape[1]
    job.deficits = job.scales = NULL
    if scales is not None:
        job.scales = &scales[0]
    if deficits is not None:
        job.deficits = &deficits[0]
    job.lower, job.upper = &stored[0, 0, 0], &stored[0, stored.shape[1] - 1, 0]
    job.stored_gap, job.is_symmetric = stored.shape[1] * stored.shape[2], stored.shape[1] == 1
    job.inverses, job.scratch, job.gap = &inverses[0], &scratch[0, 0], scratch.shape[1]
    job.pace = begin_pace(on_poll)
    with nogil:
        for number in range(pattern.tables.front_count):
            done[0] = pattern.tables.fronts[number].stored
            failed = eliminate_wide(&job, number) if wide else eliminate_plain(&job, number)
            if failed >= 0:
                break
        end_pace(&job.pace)
    return failed


@cython.boundscheck(False)
cdef Weighted weighted(Pattern pattern, const double[:, ::1] weights) noexcept:
    return Weighted(
        pattern.tables.firsts, pattern.tables.heads, &weights[0, 0], weights.shape[1], pattern.nodes, pattern.inner
    )


cdef void mark_nodes(Solve* job, const i64[::1] nodes, intp marks, u8 mark) noexcept:
    """None is all of them."""
    cdef intp index
    if nodes is None:
        for index in range(marks):
            job.marks[index] |= mark
        return
    with nogil:
        for index in range(nodes.shape[0]):
            mark_node(job, nodes[index], mark)


@cython.boundscheck(False)
def solve(
    Pattern pattern not None, const double[:, ::1] weights not None, const double[:, :, ::1] stored not None,
    const double[::1] inverses not None, double[:, :, ::1] rows not None, const i64[::1] nodes,
    const double[:, :, ::1] given, const i64[::1] wanted, bint is_transposed, double[::1] near not None, on_poll,
):
    """The right-hand sides are `given` at some `nodes`, or else all in `rows`. The `wanted` rows get their answers."""
    cdef intp count = pattern.tables.front_count + pattern.nodes - pattern.inner, last = stored.shape[1] - 1
    cdef u8[::1] marks = np.zeros(count + 1, np.uint8)
    cdef bint wide = weights.shape[0] == 2, is_sparse = nodes is not None
    cdef Solve job
    job.graph = weighted(pattern, weights)
    job.fronts, job.front_count = pattern.tables.fronts, pattern.tables.front_count
    job.front_of, job.members, job.inverses = pattern.tables.front_of, pattern.tables.members, &inverses[0]
    job.forward, job.backward = &stored[0, last * is_transposed, 0], &stored[0, last * (not is_transposed), 0]
    job.stored_gap, job.is_transposed = stored.shape[1] * stored.shape[2], is_transposed
    job.marks, job.rows, job.near = &marks[0], &rows[0, 0, 0], &near[0]
    mark_nodes(&job, nodes, count, FED)
    mark_nodes(&job, wanted, count, WANTED)
    job.pace = begin_pace(on_poll)
    with nogil:
        if is_sparse:
            set_rows(&job, &nodes[0], &given[0, 0, 0], nodes.shape[0], wide)
        if wide:
            run_solve(&job, True)
        else:
            run_solve(&job, False)
        end_pace(&job.pace)


def step(
    Pattern pattern not None, const double[:, ::1] weights not None, const double[:, :, ::1] rows not None,
    double[:, :, ::1] out not None, on_poll,
):
    """`W @ rows`, for any weights on the pattern's arcs."""
    cdef Weighted graph = weighted(pattern, weights)
    cdef bint wide = weights.shape[0] == 2
    cdef Pace pace = begin_pace(on_poll)
    cdef intp node
    with nogil:
        for node in range(graph.nodes):
            clear(&out[node, 0, 0], LANES, LANES, wide)
            if wide:
                add_onward(&graph, node, &rows[0, 0, 0], &out[node, 0, 0], True)
            else:
                add_onward(&graph, node, &rows[0, 0, 0], &out[node, 0, 0], False)
            keep_pace(&pace, 32)
        end_pace(&pace)


def multiply(double[:, :, ::1] rows not None, const double[:, :, ::1] by not None):
    """Put the products in the values of `rows`, as plain floats. Return each lane's largest, without its sign."""
    cdef double[::1] largest = np.zeros(LANES)
    cdef bint wide = rows.shape[1] == 2
    cdef Pace pace = begin_pace(None)
    cdef intp node, vector, lane
    cdef vec product
    with nogil:
        for node in range(rows.shape[0]):
            for vector in range(LANES // DOUBLES):
                lane = vector * DOUBLES
                product = as_plain(
                    times(load(&rows[node, 0, lane], LANES, wide), load(&by[node, 0, lane], LANES, wide)), wide
                )
                v_store(&rows[node, 0, lane], product)
                v_store(&largest[lane], v_fmax(v_load(&largest[lane]), v_fmax(product, v_fsub(v_ffill(0), product))))
            keep_pace(&pace, 8)
        end_pace(&pace)
    return largest.base
