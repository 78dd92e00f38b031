"""The order of work in which new times reach a hierarchy's arcs; `relax` in descent.pxi follows it."""

from waycount._base.types cimport i32, i64, intp
from waycount._base.watch cimport Watch, new_watch, spend

import numpy as np


def list_triangles(
    const i64[::1] firsts, const i32[::1] heads, const i64[::1] tails, const i64[::1] first_into,
    const i64[::1] into, intp shortest_fan, i32[:, ::1] triangle_rows, i32[:, ::1] fan_rows,
):
    """Return how many triangles and fans there are, and write them unless the rows are None.

    Of n nodes, node v has its upward arcs as row v, and its downward arcs as row n + v.
    `into` lists the arcs by their heads, numbered in the same way. A last fan, with no arcs, ends the list.
    """
    cdef intp nodes = (firsts.shape[0] - 1) // 2, triangle_count = 0, fan_count = 0
    cdef intp node, side, row, opposite, index, near, lower, far, end
    cdef bint writes = fan_rows is not None
    cdef Triangle* triangles = <Triangle*>&triangle_rows[0, 0] if writes else NULL
    cdef Fan* fans = <Fan*>&fan_rows[0, 0] if writes else NULL
    cdef i64[::1] progress = np.array(firsts)
    cdef i32[::1] arc_to = np.empty(nodes, np.int32)
    cdef Watch watch = new_watch()
    with nogil:
        for node in range(nodes):
            for side in range(2):
                row, opposite = node + side * nodes, node + (1 - side) * nodes
                for far in range(firsts[row], firsts[row + 1]):
                    arc_to[heads[far]] = <i32>far
                for index in range(first_into[opposite], first_into[opposite + 1]):
                    near = into[index]
                    lower = tails[near] + row - opposite
                    far, end = progress[lower], firsts[lower + 1]
                    while far < end and heads[far] <= node:
                        far += 1
                    progress[lower] = far
                    if end - far >= shortest_fan:
                        if writes:
                            fans[fan_count] = Fan(
                                <i32>triangle_count, <i32>firsts[row], <i32>firsts[row + 1], <i32>near, <i32>far,
                                <i32>end,
                            )
                        fan_count += 1
                        continue
                    while far < end:
                        if writes:
                            triangles[triangle_count] = Triangle(arc_to[heads[far]], <i32>near, <i32>far)
                        triangle_count, far = triangle_count + 1, far + 1
                spend(&watch, 16 + 16 * (first_into[opposite + 1] - first_into[opposite]))
        if writes:
            fans[fan_count] = Fan(<i32>triangle_count, 0, 0, 0, 0, 0)
    return triangle_count, fan_count + 1
