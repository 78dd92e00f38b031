cimport cython

from waycount._base.types cimport i32, i64, intp
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._routes.combining cimport LongCounts, Node, Numbers, combine


cdef class Graph:
    cdef readonly intp size, reach
    cdef intp most_arcs

    cdef void expand(self, intp number, Node* node, i64* scratch) noexcept nogil
    cdef intp place_of(self, intp number) noexcept nogil


@cython.final
cdef class ListedGraph(Graph):
    cdef readonly object places
    cdef object memory
    cdef i64* firsts
    cdef i64* successors
    cdef double* excesses
    cdef i32* moves
    cdef i32* node_places


cdef inline void expand_listed(ListedGraph graph, intp number, Node* node) noexcept nogil:
    cdef intp first = graph.firsts[number]
    node.place = graph.node_places[number]
    node.count = graph.firsts[number + 1] - first
    node.is_end = node.count == 0
    node.successors, node.moves = graph.successors + first, graph.moves + first
    node.excesses = graph.excesses + first if graph.excesses != NULL else NULL


cdef inline object new_scratch(Graph graph):
    return memoryview(bytearray(24 * graph.most_arcs + 16)).cast("q")


cdef inline intp ring_size(Graph graph) noexcept nogil:
    """A power of two with room for a node and all that it can reach."""
    cdef intp size = 1
    while size <= graph.reach:
        size *= 2
    return size


ctypedef fused AnyGraph:    # one that is known to be listed is read without a call for each node
    Graph
    ListedGraph


cdef inline int sum_onward(AnyGraph graph, Numbers* numbers) except -1:
    """Give each node its number, from the last to the first. Node 0 then has that of all the routes."""
    cdef i64[::1] scratch = new_scratch(graph)
    cdef Watch watch = new_watch()
    cdef Node node
    cdef intp number
    with nogil:
        for number in range(graph.size - 1, -1, -1):
            if Numbers is LongCounts:
                if numbers.rough[number].value == 0:    # it has no limbs
                    spend(&watch, 2)
                    continue
            if AnyGraph is ListedGraph:
                expand_listed(graph, number, &node)
            else:
                graph.expand(number, &node, &scratch[0])
            spend(&watch, 8 + combine(numbers, number, &node))
    return 0
