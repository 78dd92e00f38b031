"""All the routes across a board under forward rules, as a graph that is never written out."""

cimport cython

from waycount._base.types cimport i32, i64, intp, u8
from waycount._navigation.board cimport Board, Layout, Link, Side, is_allowed, links_of
from waycount._routes.graph cimport Graph, Node
from waycount._rules.codes cimport WALL


@cython.final
cdef class GridGraph(Graph):
    """After the start come the states of each cell in turn.

    States that may leave a cell in the same ways share one node, the first one's. The others stay empty.
    """

    cdef Board board
    cdef intp start, goal, states
    cdef const i64[::1] equivalents   # [code_rows[code] + state - 1]: that first state - 1, or -1 on a wall
    cdef intp code_rows[256]

    def __cinit__(self, Board board not None, intp start, intp goal, codes, const i64[::1] equivalents):
        cdef Side* side = &board.layout.forward
        cdef intp index
        self.board, self.start, self.goal, self.equivalents = board, start, goal, equivalents
        self.states = max(1, board.layout.states - 1)
        for index, code in enumerate(codes):
            self.code_rows[<u8>code] = index * self.states
        self.size = 1 + max(0, goal - start + 1) * self.states
        for index in range(board.layout.states):
            self.most_arcs = max(self.most_arcs, side.firsts[index + 1] - side.firsts[index])
        for index in range(side.firsts[board.layout.states]):
            self.reach = max(self.reach, (side.links[index].offset + 1) * self.states)
        self.reach = min(self.reach, self.size)

    cdef intp place_of(self, intp number) noexcept nogil:
        return self.start + ((number - 1) // self.states if number else 0)

    cdef void expand(self, intp number, Node* node, i64* scratch) noexcept nogil:
        cdef const Layout* layout = &self.board.layout
        cdef const u8* cells = layout.cells
        cdef const i64* equivalents = &self.equivalents[0]
        cdef i32* moves = <i32*>(scratch + self.most_arcs)
        cdef intp target, landing, count = 0, passed = 0, state = -1, states = self.states
        if number:
            passed, state = (number - 1) // states, (number - 1) % states
        cdef intp cell = self.start + passed
        node.place, node.successors, node.moves, node.excesses = cell, scratch, moves, NULL
        node.count, node.is_end = 0, False
        if equivalents[self.code_rows[cells[cell]] + state] != state if number else cells[cell] == WALL:
            return
        node.is_end = cell == self.goal and (number > 0 or layout.accepts_no_moves)
        if state + 1 == layout.states:
            return
        cdef const Link* end
        cdef const Link* link = links_of(layout, &layout.forward, cell, state + 1, &end)
        while link < end:
            landing = cell + link.offset
            target = equivalents[self.code_rows[cells[landing]] + link.state - 1]
            scratch[count], moves[count] = 1 + (passed + link.offset) * states + target, <i32>link.move
            count += (landing <= self.goal) & is_allowed(layout, cell, link)
            link += 1
        node.count = count
