"""One cheapest route, from a graph that may list dearer ones too."""

from libc.math cimport INFINITY

from waycount._base.types cimport i64, intp
from waycount._routes.graph cimport Graph, Node, new_scratch

import numpy as np


def cheapest_places(Graph graph not None, const double[::1] amounts not None):
    """The places of the cheapest route with the least sum of their amounts. On a tie, the earlier move wins."""
    cdef i64[::1] scratch = new_scratch(graph)
    cdef double[::1] least = np.empty(graph.size)
    cdef i64[::1] onward = np.full(graph.size, -1, np.int64)
    cdef intp number, arc, successor
    cdef Node node
    with nogil:
        for number in range(graph.size - 1, -1, -1):
            graph.expand(number, &node, &scratch[0])
            least[number] = 0 if node.is_end else INFINITY
            for arc in range(node.count):
                successor = node.successors[arc]
                if (node.excesses == NULL or node.excesses[arc] == 0) and least[successor] < least[number]:
                    least[number], onward[number] = least[successor], successor
            if node.place >= 0:
                least[number] += amounts[node.place]
    places = []
    number = 0 if graph.size else -1
    while number >= 0:
        if graph.place_of(number) >= 0:
            places.append(graph.place_of(number))
        number = onward[number]
    return np.array(places, np.int64)
