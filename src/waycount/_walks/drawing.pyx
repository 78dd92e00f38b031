"""Drawing walks. From each node, an arc is taken with the chance `weight * onward[head] / onward[node]`."""

from libc.math cimport INFINITY, exp
from libc.stdlib cimport free

from waycount._base.growing cimport List, append
from waycount._base.random cimport BitGenerator, bits_of
from waycount._base.types cimport i32, i64, intp, u8
from waycount._base.watch cimport Watch, new_watch, spend

import numpy as np

from waycount._base.memory import require_memory

cdef enum:
    BYTES_PER_STEP = 64     # with the routes that are made of them


cdef inline intp choose(
    const double* log_weights, const i32* heads, const double* onward, intp first, intp end, double draw
) noexcept nogil:
    """The chances are summed anew, so that rounding leaves no gap. An arc with none is never taken."""
    cdef double top = -INFINITY, total = 0, chance
    cdef intp arc, chosen = first
    for arc in range(first, end):
        top = max(top, log_weights[arc] + onward[heads[arc]])
    for arc in range(first, end):
        total += exp(log_weights[arc] + onward[heads[arc]] - top)
    total *= draw
    for arc in range(first, end):
        chance = exp(log_weights[arc] + onward[heads[arc]] - top)
        if chance > 0:
            chosen = arc
            total -= chance
            if total < 0:
                break
    return chosen


def draw_walks(
    const i64[::1] firsts not None, const i32[::1] heads not None, const double[::1] log_weights not None,
    const double[::1] onward not None, const u8[::1] is_end not None, const i64[::1] starts not None, generator,
):
    """`onward` holds logs. Return the arcs of a walk from each start, end to end, and where each walk ends."""
    cdef i64[::1] ends = np.empty(starts.shape[0], np.int64)
    cdef BitGenerator* bits = bits_of(generator)
    cdef List taken = List(NULL, 0, 0)
    cdef Watch watch = new_watch()
    cdef intp walk, node, arc
    try:
        with generator.bit_generator.lock, nogil:
            for walk in range(starts.shape[0]):
                node = starts[walk]
                while not is_end[node]:
                    if taken.size == taken.room:
                        with gil:
                            require_memory(
                                2 * BYTES_PER_STEP * taken.size, "these walks", "fewer, or a larger theta, need less"
                            )
                    arc = choose(
                        &log_weights[0], &heads[0], &onward[0], firsts[node], firsts[node + 1],
                        bits.next_double(bits.state),
                    )
                    append(&taken, arc)
                    spend(&watch, 16 * (firsts[node + 1] - firsts[node]))
                    node = heads[arc]
                ends[walk] = taken.size
        append(&taken, 0)   # so that there are items
        return np.array(<i64[:taken.size]>taken.items)[:taken.size - 1], ends.base
    finally:
        free(taken.items)
