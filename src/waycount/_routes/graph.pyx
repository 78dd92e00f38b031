"""The interface between the sets of routes and whatever found them."""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memset

from waycount._base.types cimport i32, i64, intp, u32, u64
from waycount._base.watch cimport Watch, spend
from waycount._routes.dag cimport Dag, Vertex, arcs_of, first_arc, vertices_of
from waycount._routes.search cimport Arc

import numpy as np

from waycount._base.memory import require_memory


cdef class Graph:
    """An acyclic graph of `size` nodes, whose routes run from node 0 to any end node.

    Successors come in the order of their moves, and have a higher number, by `reach` at most.
    An end has none. `expand` may put them in `scratch`, which has three words for each of `most_arcs`.
    """

    cdef void expand(self, intp number, Node* node, i64* scratch) noexcept nogil:
        node.place, node.is_end, node.count = -1, False, 0

    cdef intp place_of(self, intp number) noexcept nogil:
        return -1


@cython.final
cdef class ListedGraph(Graph):
    """The routes from a dag's last vertex; with None, no routes. Every node lies on one.

    Its places are numbered from 0, so that nothing needs the size of the map; `places` says what they are there.
    """

    cdef readonly object places
    cdef object memory
    cdef i64* firsts
    cdef i64* successors
    cdef double* excesses
    cdef i32* moves
    cdef i32* node_places

    def __cinit__(self, Dag dag, bint with_excesses):
        cdef intp size = 0 if dag is None else dag.vertices.size, arcs = 0 if dag is None else dag.arcs.size
        cdef intp used = 0, words = size + 1 + arcs * (1 + with_excesses) + (arcs + size + 1) // 2
        if words > 1 << 16:
            require_memory(8 * words + 36 * size + 16 * arcs, "these routes", "matrix() gives their cost with less")
        cdef i64[::1] memory = np.empty(words, np.int64)
        cdef i32[::1] spare = np.zeros(4 * size + 1, np.int32)
        self.memory, self.size, self.firsts, self.successors = memory, size, &memory[0], &memory[0] + size + 1
        self.excesses = <double*>(self.successors + arcs) if with_excesses else NULL
        self.moves = <i32*>(self.successors + arcs * (1 + with_excesses))
        self.node_places = self.moves + arcs
        if size:
            with nogil:
                self.number_by_breadth(dag, &spare[0], &spare[size])
                used = self.number_places(&spare[0], &spare[size], 3 * size, &dag.watch)
        self.places = np.array(spare[:used], np.int64)

    cdef int number_by_breadth(self, Dag dag, i32* waiting, i32* order) except -1 nogil:
        """Number each vertex once all that lead to it have numbers. That keeps `reach` small."""
        cdef Vertex* vertices = vertices_of(dag)
        cdef Arc* arcs = arcs_of(dag)
        cdef intp number, arc, vertex, head, written = 0, numbered = 1
        for arc in range(dag.arcs.size):
            waiting[arcs[arc].head] -= 1
        order[0] = <i32>self.size - 1
        for number in range(self.size):
            vertex = order[number]
            self.firsts[number], self.node_places[number] = written, vertices[vertex].place
            for arc in range(first_arc(vertices, vertex), vertices[vertex].end):
                head = arcs[arc].head
                self.successors[written], self.moves[written] = head, arcs[arc].move
                if self.excesses != NULL:
                    self.excesses[written] = arcs[arc].excess
                written += 1
                # Counting up to 0, an entry then becomes the vertex's number.
                waiting[head] += 1
                order[numbered] = <i32>head
                if waiting[head] == 0:
                    waiting[head], numbered = <i32>numbered, numbered + 1
            self.most_arcs = max(self.most_arcs, written - self.firsts[number])
            spend(&dag.watch, 16)
        self.firsts[self.size] = written
        for number in range(self.size):
            for arc in range(self.firsts[number], self.firsts[number + 1]):
                self.successors[arc] = waiting[self.successors[arc]]
                self.reach = max(self.reach, self.successors[arc] - number)
        return 0

    cdef intp number_places(self, i32* places, i32* slots, u64 slot_count, Watch* watch) except -1 nogil:
        """List the distinct places, through a hash table whose slots hold a place's number + 1."""
        cdef intp number, used = 0
        cdef u64 slot
        cdef i32 place
        memset(slots, 0, slot_count * sizeof(i32))
        for number in range(self.size):
            place = self.node_places[number]
            if place < 0:
                continue
            slot = (<u32>(<u64>place * <u64>2654435769) * (slot_count >> 1)) >> 31
            while slots[slot] and places[slots[slot] - 1] != place:
                slot = slot + 1 if slot + 1 < slot_count else 0
            if slots[slot] == 0:
                places[used], slots[slot], used = place, <i32>used + 1, used + 1
            self.node_places[number] = slots[slot] - 1
            spend(watch, 8)
        return used

    cdef void expand(self, intp number, Node* node, i64* scratch) noexcept nogil:
        cdef intp first = self.firsts[number]
        node.place, node.count = self.node_places[number], self.firsts[number + 1] - first
        node.is_end, node.successors, node.moves = node.count == 0, self.successors + first, self.moves + first
        node.excesses = self.excesses + first if self.excesses != NULL else NULL

    cdef intp place_of(self, intp number) noexcept nogil:
        return self.node_places[number]

    def least_sum(self, const double[::1] amounts not None):
        """The least, over the cheapest routes, of the sum of the amounts on their places."""
        cdef double[::1] least = np.empty(self.size + 1)
        cdef intp number, arc
        least[0] = INFINITY
        with nogil:
            for number in range(self.size - 1, -1, -1):
                least[number] = 0 if self.firsts[number] == self.firsts[number + 1] else INFINITY
                for arc in range(self.firsts[number], self.firsts[number + 1]):
                    if self.excesses == NULL or self.excesses[arc] == 0:
                        least[number] = min(least[number], least[self.successors[arc]])
                if self.node_places[number] >= 0:
                    least[number] += amounts[self.node_places[number]]
        return least[0]
