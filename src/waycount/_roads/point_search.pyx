"""Searching the k-d tree of nearest.py."""

from libc.math cimport INFINITY, sqrt

from waycount._base.types cimport i64, intp, u8
from waycount._base.watch cimport Watch, new_watch, spend

import numpy as np

cdef struct Tree:
    const double* points    # three numbers each
    const i64* labels
    const u8* axes
    intp leaf_size

cdef struct Best:
    double square
    i64 label


cdef inline void consider(const Tree* tree, const double* target, intp index, Best* best) noexcept nogil:
    cdef const double* point = tree.points + 3 * index
    cdef double x = point[0] - target[0], y = point[1] - target[1], z = point[2] - target[2]
    cdef double square = x * x + y * y + z * z
    if square < best.square or (square == best.square and tree.labels[index] < best.label):
        best[0] = Best(square, tree.labels[index])


cdef void search(const Tree* tree, const double* target, intp first, intp end, Best* best) noexcept nogil:
    cdef intp index, middle = (first + end) // 2
    cdef double gap
    if end - first <= tree.leaf_size:
        for index in range(first, end):
            consider(tree, target, index, best)
        return
    consider(tree, target, middle, best)
    gap = target[tree.axes[middle]] - tree.points[3 * middle + tree.axes[middle]]
    search(tree, target, first if gap < 0 else middle + 1, middle if gap < 0 else end, best)
    if gap * gap <= best.square:
        search(tree, target, middle + 1 if gap < 0 else first, end if gap < 0 else middle, best)


def find_nearest(
    const double[:, ::1] points, const i64[::1] labels, const u8[::1] axes, intp leaf_size, const double[:, :] targets
):
    """Return each target's distance to the nearest point, and its label; on a tie, the lowest."""
    cdef Tree tree = Tree(&points[0, 0], &labels[0], &axes[0], leaf_size)
    cdef double[::1] chords = np.empty(targets.shape[0])
    cdef i64[::1] found = np.empty(targets.shape[0], np.int64)
    cdef Watch watch = new_watch()
    cdef double target[3]
    cdef Best best
    cdef intp index
    with nogil:
        for index in range(targets.shape[0]):
            target[0], target[1], target[2] = targets[index, 0], targets[index, 1], targets[index, 2]
            best = Best(INFINITY, 0)
            search(&tree, target, 0, labels.shape[0], &best)
            chords[index], found[index] = sqrt(best.square), best.label
            spend(&watch, 8 * leaf_size)
    return np.asarray(chords), np.asarray(found)
