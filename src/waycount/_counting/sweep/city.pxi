# The kernel for right and down with free turns.
#
#   open cell:      right = down = left + above
#   straight only:  right = left, down = above
#
# It keeps the newest slice of the table kernel's ring in registers, so the two can take turns.
# Channel 0 goes right and channel 1 down; mask 0 is the walls and mask 1 the straight-only cells.

from waycount._base.types cimport intp
from waycount._counting.program cimport DEPTH
from waycount._counting.sweep.step cimport Run, Step, either, first_step, lowered, next_step, unless, weighed
from waycount._simd.lanes cimport Lanes, plus


cdef inline bint may_go_straight_only(intp cell, intp goal) noexcept nogil:
    """For kernels that go cell by cell: a route turns at neither end, so there a straight-only cell is open."""
    return cell != 0 and cell != goal


cdef inline Lanes city_cell(Lanes* left, Lanes above, Step* step, int v, bint straight_cells) noexcept nogil:
    """Replace `left` by what leaves to the right, and return what leaves downwards."""
    cdef Lanes both = unless(plus(left[0], above, step.modulus), step, v)
    if straight_cells:
        left[0] = weighed(either(left[0], both, step, DEPTH + v), step.factors, v)
        return weighed(either(above, both, step, DEPTH + v), step.factors, v)
    left[0] = weighed(both, step.factors, v)
    return left[0]


cdef inline void city_steps(Lanes* ring, Run* run, bint straight_cells) noexcept nogil:
    cdef Lanes* rights = ring + run.slices[run.head]
    cdef Lanes* downs = rights + DEPTH
    cdef Lanes left0 = rights[0], left1 = rights[1], left2 = rights[2], left3 = rights[3]
    cdef Lanes above0 = downs[0], above1 = downs[1], above2 = downs[2], above3 = downs[3], last
    cdef Step step = first_step(run)
    while step.bit < step.end_bit:
        last = city_cell(&left3, above3, &step, 3, straight_cells)
        above3 = city_cell(&left2, above2, &step, 2, straight_cells)
        above2 = city_cell(&left1, above1, &step, 1, straight_cells)
        above1 = city_cell(&left0, above0, &step, 0, straight_cells)
        above0 = lowered(last, &step, 0)
        next_step(ring, &step, 1)
    rights[0], rights[1], rights[2], rights[3] = left0, left1, left2, left3
    downs[0], downs[1], downs[2], downs[3] = above0, above1, above2, above3


cdef void plain_city_steps(Lanes* ring, Run* run) noexcept nogil:
    city_steps(ring, run, False)


cdef void straight_city_steps(Lanes* ring, Run* run) noexcept nogil:
    city_steps(ring, run, True)
