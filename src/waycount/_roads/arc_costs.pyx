"""The times of edges, copied to the arcs of a turn graph."""

from waycount._base.types cimport i32, i64, intp
from waycount._roads.arc_view cimport Arcs, view_arcs

import numpy as np


def arc_costs(const i64[::1] state_times, forward, backward):
    """The costs of the forward and the backward arcs: each is the time of the state that its turn leads to."""
    cdef const i32[::1] heads = forward.heads
    cdef Arcs back = view_arcs(backward)
    cdef intp arc, state, first, count = heads.shape[0], back_count = len(backward.heads)
    cdef i64 time
    both = np.empty(count + back_count + 4, np.int64)
    cdef i64[::1] costs = both
    with nogil:
        for arc in range(count):
            costs[arc] = state_times[heads[arc]]
        for state in range(state_times.shape[0]):
            # Few states have over four arcs, so writing four spares a branch that can't be predicted.
            first, time = count + back.firsts[state], state_times[state]
            costs[first] = costs[first + 1] = costs[first + 2] = costs[first + 3] = time
            for arc in range(first + 4, count + back.firsts[state + 1]):
                costs[arc] = time
    return both[:count], both[count : count + back_count]
