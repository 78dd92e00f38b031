# What comes out: a route as the terms that it took, and as the caller's cells and moves.

from libc.math cimport INFINITY

from waycount._base.growing cimport List, append, extend
from waycount._base.types cimport i32, i64, intp
from waycount._weighing.sweep.cells cimport Group, Lane
from waycount._weighing.sweep.plan cimport NodeTerm, WeighingPlan

cdef enum:
    ENDS = -1
    UNSURE = -2

cdef struct Walker:
    intp lane, front, row
    intp node           # or ENDS, or UNSURE
    intp length
    i32* trail          # the term of each move

cdef struct Walked:     # routes, end to end
    List cells, moves
    List ends           # how many cells there are up to each route's last


cdef inline int note_route(const Group* group, const Walker* walker, Walked* walked) except -1 nogil:
    cdef const Lane* lane = &group.members[walker.lane]
    cdef const NodeTerm* term
    cdef WeighingPlan plan = group.plan
    cdef intp index, row = lane.best_row, column = lane.best_front - group.skew * row
    cdef i64* moves = extend(&walked.moves, walker.length * (walker.trail != NULL))
    cdef i64* cells = extend(&walked.cells, 2 * (walker.length + 1) * (walker.trail != NULL))
    row, column = (
        lane.top + row * plan.down_rows + column * plan.right_rows,
        lane.left + row * plan.down_columns + column * plan.right_columns,
    )
    if walker.trail != NULL:
        for index in range(walker.length + 1):
            if index:
                term = &group.terms[walker.trail[index - 1]]
                row += term.rows
                column += term.columns
                moves[index - 1] = term.move
            cells[2 * index] = row
            cells[2 * index + 1] = column
    return append(&walked.ends, walked.cells.size // 2)


cdef inline int note_routes(
    const Group* group, i32* trails, intp longest, const intp* lengths, Walked* walked
) except -1 nogil:
    """One for each grid of the group, whose trails lie `longest` apart."""
    cdef Walker walker
    cdef intp index
    for index in range(group.grid_count):
        walker = Walker(index, 0, 0, 0, lengths[index], NULL)
        if group.members[index].total > -INFINITY:
            walker.trail = trails + index * longest
        note_route(group, &walker, walked)
    return 0
