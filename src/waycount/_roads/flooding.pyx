"""Which nodes some nodes lead to."""

from waycount._base.types cimport i64, intp, u8
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._roads.arc_view cimport Arcs, view_arcs

import numpy as np


def flooded(given_arcs, seeds):
    """`seeds` and the result have a truth value for each node."""
    cdef Arcs arcs = view_arcs(given_arcs)
    cdef u8[::1] reached = seeds.astype(np.uint8)
    cdef i64[::1] stack = np.argsort(~seeds, kind="stable").astype(np.int64)
    cdef intp node, head, arc, depth = np.count_nonzero(seeds)
    cdef Watch watch = new_watch()
    with nogil:
        while depth:
            depth -= 1
            node = stack[depth]
            for arc in range(arcs.firsts[node], arcs.firsts[node + 1]):
                head = arcs.heads[arc]
                if not reached[head]:
                    stack[depth], reached[head], depth = head, True, depth + 1
                spend(&watch, 8)
    return np.asarray(reached).view(np.bool_)
