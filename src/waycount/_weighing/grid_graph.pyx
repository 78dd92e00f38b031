"""All the routes across a grid under a plan, as a graph that is never written out."""

cimport cython
from libc.stdlib cimport free

from waycount._base.carver cimport allocate
from waycount._base.types cimport i32, i64, intp, u8
from waycount._routes.graph cimport Graph, Node
from waycount._rules.codes cimport WALL
from waycount._weighing.sweep.plan cimport Node as State, NodeTerm, Probe, WeighingPlan

cdef struct Bytes:      # one for each cell
    const u8* data      # may be NULL
    intp row_stride, column_stride


cdef Bytes bytes_of(const u8[:, :] array) except *:
    return Bytes(NULL, 0, 0) if array is None else Bytes(&array[0, 0], array.strides[0], array.strides[1])


cdef inline u8 byte_at(const Bytes* array, intp row, intp column) noexcept nogil:
    return array.data[row * array.row_stride + column * array.column_stride]


@cython.final
cdef class GridGraph(Graph):
    """After the start come the states of each cell in turn. A place is a cell's number in row-major order.

    The plan is onward and has no weighted moves, and the arrays are turned so that its rules are forward.
    """

    cdef const WeighingPlan* plan
    cdef const State* states
    cdef const NodeTerm* terms
    cdef const Probe* probes
    cdef Bytes cells
    cdef Bytes* closed      # for each move, where it may not land
    cdef intp* first_probes     # of each mask
    cdef intp rows, columns, start, goal, per_cell
    cdef object kept

    def __cinit__(self, bytes plan not None, cells, list closed, tuple start, tuple goal):
        cdef intp index
        self.kept, self.plan = (plan, cells, closed), <const WeighingPlan*><const char*>plan
        self.states = <const State*>(self.plan + 1)
        self.terms = <const NodeTerm*>(self.states + self.plan.node_count)
        self.probes = <const Probe*>(self.terms + self.plan.term_count)
        self.cells, (self.rows, self.columns) = bytes_of(cells), cells.shape
        self.start, self.goal = start[0] * self.columns + start[1], goal[0] * self.columns + goal[1]
        self.closed = <Bytes*>allocate(len(closed) * sizeof(Bytes) + (self.plan.mask_count + 1) * sizeof(intp))
        self.first_probes = <intp*>(self.closed + len(closed))
        for index, each in enumerate(closed):
            self.closed[index] = bytes_of(None if each is None else each.view("u1"))
        for index in range(self.plan.probe_count):
            self.first_probes[self.probes[index].mask + 1] = index + 1
        self.per_cell = max(1, self.plan.node_count - self.plan.result_is_rare)
        self.size = 1 + max(0, self.goal - self.start + 1) * self.per_cell
        for index in range(self.plan.node_count):
            self.most_arcs = max(self.most_arcs, self.states[index].end_term - self.states[index].first_term)
        for index in range(self.plan.term_count):
            self.reach = max(self.reach, self.terms[index].rise * self.columns + self.terms[index].run + 1)
        self.reach = min(self.reach * self.per_cell, self.size)

    def __dealloc__(self):
        free(self.closed)

    cdef intp place_of(self, intp number) noexcept nogil:
        return self.start + ((number - 1) // self.per_cell if number else 0)

    cdef inline u8 code_at(self, intp row, intp column) noexcept nogil:
        return byte_at(&self.cells, row, column) if 0 <= row < self.rows and 0 <= column < self.columns else <u8>WALL

    cdef inline bint is_open(self, const NodeTerm* term, intp row, intp column) noexcept nogil:
        cdef const Bytes* closed = &self.closed[term.move]
        cdef const Probe* probe
        cdef intp index
        if self.code_at(row + term.rise, column + term.run) == WALL:
            return False
        if term.mask >= 0:
            for index in range(self.first_probes[term.mask], self.first_probes[term.mask + 1]):
                probe = &self.probes[index]     # as the sweep sees it, from the goal
                if self.code_at(row - probe.row, column - probe.column) == probe.code:
                    return False
        return closed.data == NULL or not byte_at(closed, row + term.rise, column + term.run)

    cdef void expand(self, intp number, Node* node, i64* scratch) noexcept nogil:
        cdef i32* moves = <i32*>(scratch + self.most_arcs)
        cdef intp index, landing, count = 0, cell = self.place_of(number)
        cdef intp row = cell // self.columns, column = cell - row * self.columns
        cdef const State* state = self.states + (
            number - 1 - (cell - self.start) * self.per_cell if number else self.plan.result
        )
        cdef const NodeTerm* term
        node.place, node.successors, node.moves, node.excesses = cell, scratch, moves, NULL
        node.count, node.is_end = 0, False
        if byte_at(&self.cells, row, column) == WALL:
            return
        node.is_end = cell == self.goal and state.is_seed != 0
        for index in range(state.first_term, state.end_term):
            term = &self.terms[index]
            landing = cell + term.rise * self.columns + term.run
            scratch[count], moves[count] = 1 + (landing - self.start) * self.per_cell + term.source, <i32>term.move
            count += landing <= self.goal and self.is_open(term, row, column)
        node.count = count
