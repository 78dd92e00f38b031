from waycount._base.types cimport i64, intp, u8
from waycount._rules.codes cimport WALL

cdef struct Transition:     # as TRANSITION in moves.py
    i64 source, target      # states; the start is -1
    i64 offset              # between the cells, in the padded grid
    i64 first_clear, end_clear
    i64 closed              # where in `closed` the flags for its 256 cell codes begin
    i64 length              # in units of 1e-12
    i64 turns
    i64 rows, columns       # of the step

cdef struct Layout:
    const u8* cells
    const Transition* transitions
    const i64* firsts       # state s leaves by transitions [firsts[s + 1], firsts[s + 2])
    const i64* clears
    const u8* closed
    intp states, size, start, goal
    bint accepts_no_moves


cdef class Board:
    cdef Layout layout
    cdef object arrays


cdef inline bint may_leave(const Layout* layout, intp cell, const Transition* transition) noexcept nogil:
    """Whether the transition is allowed, apart from the cell that it lands on."""
    cdef intp index
    cdef u8 closed = layout.closed[transition.closed + layout.cells[cell]]
    for index in range(transition.first_clear, transition.end_clear):
        closed |= layout.cells[cell + layout.clears[index]] == WALL
    return not closed
