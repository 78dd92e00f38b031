# The city's rules, for batches, which go through each grid cell by cell.
#
#   open cell:      right = down = left + above
#   straight only:  right = left, down = above

from waycount._base.types cimport intp
from waycount._counting.sweep.step cimport Step, turned, unless
from waycount._simd.lanes cimport Lanes, plus


cdef inline bint may_go_straight_only(intp cell, intp goal) noexcept nogil:
    """A route turns at neither end, so there a straight-only cell is open."""
    return cell != 0 and cell != goal


cdef inline Lanes city_cell(Lanes* left, Lanes above, Step* step, int v, bint straight_cells) noexcept nogil:
    """Replace `left` by what leaves to the right, and return what leaves downwards."""
    cdef Lanes arriving = left[0]
    if straight_cells:
        left[0] = turned(arriving, arriving, above, step, v)
        return turned(above, arriving, above, step, v)
    left[0] = unless(plus(arriving, above, step.modulus), step, v)
    return left[0]
