"""A grid padded with walls, with the rules' transitions as offsets into it."""

cimport cython

from waycount._base.types cimport i64, intp, u8
from waycount._routes.graph cimport Graph, Node
from waycount._rules.codes cimport WALL


@cython.final
cdef class Board:
    def __cinit__(self, const u8[::1] cells, moves, intp start, intp goal):
        cdef const Transition[::1] transitions = moves.transitions
        cdef const i64[::1] firsts = moves.firsts, clears = moves.clears
        cdef const u8[::1] closed = moves.closed
        self.arrays = cells, transitions, firsts, clears, closed
        self.layout = Layout(
            &cells[0], &transitions[0], &firsts[0], &clears[0], &closed[0],
            max(1, firsts.shape[0] - 2), cells.shape[0], start, goal, moves.accepts_no_moves,
        )


@cython.final
cdef class GridGraph(Graph):
    """All routes under forward rules, never written out. After the start come the states of each cell in turn.

    States that may leave a cell in the same ways share one node, the first one's. The others stay empty.
    """

    cdef Board board
    cdef const i64[::1] equivalents   # [code_rows[code] + state]: the state that stands in for it, or -1 on a wall
    cdef intp code_rows[256]

    def __cinit__(self, Board board not None, codes, const i64[::1] equivalents):
        cdef Layout* layout = &board.layout
        cdef intp index
        self.board, self.equivalents = board, equivalents
        for index, code in enumerate(codes):
            self.code_rows[<u8>code] = index * layout.states
        self.size = 1 + max(0, layout.goal - layout.start + 1) * layout.states
        for index in range(len(board.arrays[2]) - 1):
            self.scratch_size = max(self.scratch_size, layout.firsts[index + 1] - layout.firsts[index])
        for index in range(len(board.arrays[1])):
            self.reach = max(self.reach, (layout.transitions[index].offset + 1) * layout.states)
        self.reach = min(self.reach, self.size)

    cdef void expand(self, intp number, Node* node, i64* scratch) noexcept nogil:
        cdef const Layout* layout = &self.board.layout
        cdef const u8* cells = layout.cells
        cdef const i64* equivalents = &self.equivalents[0]
        cdef intp target, landing, count = 0, passed = 0, state = -1, states = layout.states
        if number:
            passed, state = (number - 1) // states, (number - 1) % states
        cdef intp cell = layout.start + passed
        cdef const Transition* move = layout.transitions + layout.firsts[state + 1]
        cdef const Transition* end = layout.transitions + layout.firsts[state + 2]
        node.place, node.successors, node.count, node.is_end = cell, scratch, 0, False
        if equivalents[self.code_rows[cells[cell]] + state] != state if number else cells[cell] == WALL:
            return
        node.is_end = cell == layout.goal and (number > 0 or layout.accepts_no_moves)
        while move < end:
            landing = cell + move.offset
            target = equivalents[self.code_rows[cells[landing]] + move.target]
            scratch[count] = 1 + (passed + move.offset) * states + target
            count += (landing <= layout.goal) & (target >= 0) & may_leave(layout, cell, move)
            move += 1
        node.count = count
