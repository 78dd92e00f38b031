"""Searching the tree of segment_tree.py."""

from libc.math cimport sqrt

from waycount._base.types cimport i64, intp, u8
from waycount._base.watch cimport Watch, new_watch, spend

import numpy as np

cdef struct Search:
    const double* boxes     # for each node, the low corner and the high one; node n has the children 2n and 2n + 1
    const double* segments  # for each, its middle and the step from its beginning to its end
    const i64* labels
    const u8* allowed       # by label
    intp leaves, leaf_size, work
    double radius
    double target[3]
    double square, along    # of the best so far
    i64 label


cdef inline double dot(const double* one, const double* other) noexcept nogil:
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2]


cdef inline void consider(Search* search, intp index) noexcept nogil:
    """The nearest point of an arc lies over the point of its chord that is in line with the target."""
    cdef const double* middle = search.segments + 6 * index
    cdef const double* step = middle + 3
    cdef double point[3]
    cdef double height = dot(search.target, middle) / dot(middle, middle), along, most, scale, square
    cdef intp axis
    for axis in range(3):
        point[axis] = search.target[axis] - height * middle[axis]
    along, most = dot(point, step), height * dot(step, step)
    if 2 * max(along, -along) < most:
        along /= most
    else:
        along = 0.5 if along > 0 else -0.5
    for axis in range(3):
        point[axis] = middle[axis] + along * step[axis]
    scale = search.radius / sqrt(dot(point, point))
    for axis in range(3):
        point[axis] = scale * point[axis] - search.target[axis]
    square = dot(point, point)
    if square < search.square or (square == search.square and <size_t>search.labels[index] < <size_t>search.label):
        search.square, search.along, search.label = square, along + 0.5, search.labels[index]


cdef inline double square_to_box(const Search* search, intp node) noexcept nogil:
    cdef const double* box = search.boxes + 6 * node
    cdef double gap, square = 0
    cdef intp axis
    for axis in range(3):
        gap = max(box[axis] - search.target[axis], search.target[axis] - box[3 + axis], 0.0)
        square += gap * gap
    return square


cdef void visit(Search* search, intp node) noexcept nogil:
    cdef intp index, first = (node - search.leaves) * search.leaf_size
    cdef double left, right
    if node >= search.leaves:
        search.work += search.leaf_size
        for index in range(first, first + search.leaf_size):
            if search.allowed[search.labels[index]]:
                consider(search, index)
        return
    left, right = square_to_box(search, 2 * node), square_to_box(search, 2 * node + 1)
    if min(left, right) <= search.square:
        visit(search, 2 * node + (right < left))
    if max(left, right) <= search.square:
        visit(search, 2 * node + (right >= left))


def find_nearest(
    const double[:, ::1] boxes,
    const double[:, ::1] segments,
    const i64[::1] labels,
    const u8[::1] allowed,
    const double[:, :] targets,
    double radius,
    double reach,
):
    """Return the label of each target's nearest allowed segment, or -1 if none is in reach, and how far along it."""
    cdef Search search
    cdef double[::1] along = np.empty(targets.shape[0])
    cdef i64[::1] found = np.empty(targets.shape[0], np.int64)
    cdef Watch watch = new_watch()
    cdef intp index, axis
    search.boxes, search.segments = &boxes[0, 0], &segments[0, 0]
    search.labels, search.allowed, search.radius = &labels[0], &allowed[0], radius
    search.leaves = boxes.shape[0] // 2
    search.leaf_size = labels.shape[0] // search.leaves
    with nogil:
        for index in range(targets.shape[0]):
            for axis in range(3):
                search.target[axis] = targets[index, axis]
            search.square, search.along, search.label, search.work = reach * reach, 0, -1, 8
            visit(&search, 1)
            found[index], along[index] = search.label, search.along
            spend(&watch, 32 * search.work)
    return np.asarray(found), np.asarray(along)
