"""Plain loops over the numbers of some series."""

from libc.float cimport DBL_MAX
from libc.math cimport fabs

from waycount._base.types cimport i64, intp


def survey(const double[:, ::1] points not None):
    """The first point that is not finite, or -1; and whether the square of a difference may overflow or underflow."""
    cdef intp index, count = points.shape[0] * points.shape[1]
    cdef const double* numbers = &points[0, 0] if count else NULL
    cdef bint is_extreme = False
    cdef double size
    for index in range(count):
        size = fabs(numbers[index])
        if not 1e-130 < size < 1e150 and size != 0:
            if not size <= DBL_MAX:
                return index // points.shape[1], True
            is_extreme = True
    return -1, is_extreme


def add_partners(
    const i64[:, ::1] cells not None, const i64[::1] ends not None, const double[:, ::1] points not None,
    const i64[::1] firsts not None, const double[::1] weights not None, double[:, ::1] sums not None,
):
    """Each cell of some warpings adds to its row of `sums` the weighted point of its column, and the weight."""
    cdef intp route, cell, feature, row, point, features = points.shape[1]
    cdef double weight
    with nogil:
        for route in range(ends.shape[0]):
            weight = weights[route]
            for cell in range(ends[route - 1] if route else 0, ends[route]):
                row, point = cells[cell, 0], firsts[route] + cells[cell, 1]
                for feature in range(features):
                    sums[row, feature] += weight * points[point, feature]
                sums[row, features] += weight
