"""All the routes across a board under forward rules, as a graph that is never written out."""

cimport cython
from libc.stdlib cimport free

from waycount._base.carver cimport allocate
from waycount._base.types cimport i32, i64, intp, u8
from waycount._grids.views cimport CLOSING_WEIGHT
from waycount._navigation.board cimport Board, Layout, Link, Side, is_allowed, links_of
from waycount._routes.graph cimport Graph, Node
from waycount._rules.codes cimport WALL

cdef struct MoveWeights:
    const double* logs      # at the cell landed on; NULL if the move has none
    intp stride             # 0 for a constant, else 1


@cython.final
cdef class GridGraph(Graph):
    """After the start come the states of each cell in turn.

    States that may leave a cell in the same ways share one node, the first one's. The others stay empty.
    An arc's excess is its move's log weight, negated.
    """

    cdef Board board
    cdef intp start, goal, states
    cdef const i64[::1] equivalents   # [code_rows[code] + state - 1]: that first state - 1, or -1 on a wall
    cdef intp code_rows[256]
    cdef MoveWeights* move_weights      # NULL if no move has any
    cdef object kept

    def __cinit__(self, Board board not None, intp start, intp goal, codes, const i64[::1] equivalents, list weights):
        """Each move's `weights` are None, an array of one log weight, or an array of one for each place."""
        cdef const double[::1] logs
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
        if any([each is not None for each in weights]):
            self.kept, self.move_weights = weights, <MoveWeights*>allocate(len(weights) * sizeof(MoveWeights))
            for index, logs in enumerate(weights):
                if logs is not None:
                    self.move_weights[index] = MoveWeights(&logs[0], logs.shape[0] > 1)

    def __dealloc__(self):
        free(self.move_weights)

    cdef intp place_of(self, intp number) noexcept nogil:
        return self.start + ((number - 1) // self.states if number else 0)

    cdef void expand(self, intp number, Node* node, i64* scratch) noexcept nogil:
        cdef const Layout* layout = &self.board.layout
        cdef const u8* cells = layout.cells
        cdef const i64* equivalents = &self.equivalents[0]
        cdef double* excesses = <double*>(scratch + self.most_arcs)
        cdef i32* moves = <i32*>(scratch + 2 * self.most_arcs)
        cdef const MoveWeights* weights
        cdef intp target, landing, count = 0, passed = 0, state = -1, states = self.states
        if number:
            passed, state = (number - 1) // states, (number - 1) % states
        cdef intp cell = self.start + passed
        node.place, node.successors, node.moves, node.excesses = cell, scratch, moves, excesses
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
            excesses[count] = 0
            if self.move_weights != NULL and self.move_weights[link.move].logs != NULL:
                weights = &self.move_weights[link.move]
                excesses[count] = -weights.logs[landing * weights.stride]
            count += (landing <= self.goal) & (-excesses[count] >= CLOSING_WEIGHT) & is_allowed(layout, cell, link)
            link += 1
        node.count = count
