"""One look at all the numbers of some series."""

from libc.float cimport DBL_MAX
from libc.math cimport fabs

from waycount._base.types cimport intp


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
