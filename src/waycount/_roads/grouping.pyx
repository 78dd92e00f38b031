"""A counting sort of arcs by their tails."""

from waycount._base.types cimport i64, intp

import numpy as np


def grouped(const i64[::1] tails not None, intp nodes):
    """Return where each node's arcs begin, with their end last; and a stable order of the arcs by tail."""
    cdef i64[::1] places = np.zeros(nodes + 2, np.int64), order = np.empty(tails.shape[0], np.int64)
    cdef intp arc, node
    with nogil:
        for arc in range(tails.shape[0]):
            if not 0 <= tails[arc] < nodes:
                with gil:
                    raise IndexError("an arc leaves no node")
            places[tails[arc] + 2] += 1
        for node in range(2, nodes + 2):
            places[node] += places[node - 1]
        # Each place moves on from its node's beginning to the next node's.
        for arc in range(tails.shape[0]):
            order[places[tails[arc] + 1]] = arc
            places[tails[arc] + 1] += 1
    return np.asarray(places)[: nodes + 1], np.asarray(order)
