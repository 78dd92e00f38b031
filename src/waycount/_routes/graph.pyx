"""The interface between the sets of routes and whatever found them."""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memset

from waycount._base.types cimport i32, i64, intp, u32, u64
from waycount._base.watch cimport Watch, spend
from waycount._routes.combining cimport LeastSums, Node, is_tight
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

    def __cinit__(self, Dag dag, bint with_excesses):
        cdef intp size = 0 if dag is None else dag.vertices.size, arcs = 0 if dag is None else dag.arcs.size
        cdef intp used = 0, words = size + 1 + arcs * (1 + with_excesses) + (arcs + size + 1) // 2
        require_memory(8 * words + 36 * size + 16 * arcs, "these routes", "matrix() gives their cost with less")
        cdef i64[::1] memory = np.empty(words, np.int64)
        cdef i32[::1] spare = np.zeros(4 * size + 1, np.int32)
        self.memory = memory
        self.size = size
        self.firsts = &memory[0]
        self.successors = self.firsts + size + 1
        self.excesses = <double*>(self.successors + arcs) if with_excesses else NULL
        self.moves = <i32*>(self.successors + arcs * (1 + with_excesses))
        self.node_places = self.moves + arcs
        if size:
            with nogil:
                number_by_breadth(self, dag, &spare[0], &spare[size])
                used = number_places(self, &spare[0], &spare[size], 3 * size, &dag.watch)
        self.places = np.array(spare[:used], np.int64)

    cdef void expand(self, intp number, Node* node, i64* scratch) noexcept nogil:
        expand_listed(self, number, node)

    cdef intp place_of(self, intp number) noexcept nogil:
        return self.node_places[number]

    def least_sum(self, const double[::1] amounts not None):
        """The least, over the cheapest routes, of the sum of the amounts on their places."""
        return least_sums(self, amounts)[0]


def cheapest_places(ListedGraph graph not None, const double[::1] amounts not None):
    """The places of the route that has the graph's `least_sum`. On a tie, the earlier move wins."""
    cdef double[::1] sums = least_sums(graph, amounts)
    cdef intp arc, number = 0 if graph.size else -1
    cdef double least
    cdef Node node
    places = []
    while number >= 0:
        expand_listed(graph, number, &node)
        if node.place >= 0:
            places.append(node.place)
        number, least = -1, INFINITY
        for arc in range(node.count):
            if is_tight(&node, arc) and sums[node.successors[arc]] < least:
                number = node.successors[arc]
                least = sums[number]
    return np.array(places, np.int64)


cdef double[::1] least_sums(ListedGraph graph, const double[::1] amounts):
    cdef double[::1] sums = np.empty(graph.size + 1)
    cdef LeastSums least = LeastSums(&sums[0], NULL)
    if amounts.shape[0]:
        least.amounts = &amounts[0]
    sums[0] = INFINITY
    sum_onward[ListedGraph, LeastSums](graph, &least)
    return sums


cdef int number_by_breadth(ListedGraph graph, Dag dag, i32* waiting, i32* order) except -1 nogil:
    """Number each vertex once all that lead to it have numbers. That keeps `reach` small."""
    cdef Vertex* vertices = vertices_of(dag)
    cdef Arc* arcs = arcs_of(dag)
    cdef intp number, arc, vertex, head, written = 0, numbered = 1
    for arc in range(dag.arcs.size):
        waiting[arcs[arc].head] -= 1
    order[0] = <i32>graph.size - 1
    for number in range(graph.size):
        vertex = order[number]
        graph.firsts[number], graph.node_places[number] = written, vertices[vertex].place
        for arc in range(first_arc(vertices, vertex), vertices[vertex].end):
            head = arcs[arc].head
            graph.successors[written], graph.moves[written] = head, arcs[arc].move
            if graph.excesses != NULL:
                graph.excesses[written] = arcs[arc].excess
            written += 1
            # Counting up to 0, an entry then becomes the vertex's number.
            waiting[head] += 1
            order[numbered] = <i32>head
            if waiting[head] == 0:
                waiting[head] = <i32>numbered
                numbered += 1
        graph.most_arcs = max(graph.most_arcs, written - graph.firsts[number])
        spend(&dag.watch, 16)
    graph.firsts[graph.size] = written
    for number in range(graph.size):
        for arc in range(graph.firsts[number], graph.firsts[number + 1]):
            graph.successors[arc] = waiting[graph.successors[arc]]
            graph.reach = max(graph.reach, graph.successors[arc] - number)
    return 0


cdef intp number_places(ListedGraph graph, i32* places, i32* slots, u64 slot_count, Watch* watch) except -1 nogil:
    """List the distinct places, through a hash table whose slots hold a place's number + 1."""
    cdef intp number, used = 0
    cdef u64 slot
    cdef i32 place
    memset(slots, 0, slot_count * sizeof(i32))
    for number in range(graph.size):
        place = graph.node_places[number]
        if place < 0:
            continue
        slot = (<u32>(<u64>place * <u64>2654435769) * (slot_count >> 1)) >> 31
        while slots[slot] and places[slots[slot] - 1] != place:
            slot = slot + 1 if slot + 1 < slot_count else 0
        if slots[slot] == 0:
            places[used] = place
            used += 1
            slots[slot] = <i32>used
        graph.node_places[number] = slots[slot] - 1
        spend(watch, 8)
    return used
