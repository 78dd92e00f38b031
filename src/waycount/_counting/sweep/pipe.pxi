# The kernel for the pipe, where no cell is straight-only.
#
#   right = left + corner,  down = above + corner,  diagonal = left + above + corner
#
# Channels 0, 1 and 2 go right, down and diagonally; a diagonal move takes two steps to arrive.
# Mask 0 is the walls; mask 1 adds the two cells that a diagonal move sweeps.

from waycount._counting.program cimport DEPTH
from waycount._counting.sweep.step cimport Run, Step, first_step, lowered, next_step, unless, weighed
from waycount._simd.lanes cimport Lanes, plus
from waycount._simd.vector cimport v_held


cdef inline Lanes pipe_cell(Lanes* left, Lanes* above, Lanes corner, Step* step, int v) noexcept nogil:
    """Replace `left` and `above` by what leaves right and down, and return what leaves diagonally."""
    corner.value = v_held(corner.value)
    cdef Lanes right = plus(left[0], corner, step.modulus)
    cdef Lanes diagonal = unless(plus(right, above[0], step.modulus), step, DEPTH + v)
    left[0] = weighed(unless(right, step, v), step.factors, v)
    above[0] = weighed(unless(plus(above[0], corner, step.modulus), step, v), step.factors, v)
    return weighed(diagonal, step.factors, v)


cdef void pipe_steps(Lanes* ring, Run* run) noexcept nogil:
    cdef Lanes* rights = ring + run.slices[run.head]
    cdef Lanes* downs = rights + DEPTH
    cdef Lanes* coming = downs + DEPTH + 1
    cdef Lanes* corners = ring + run.slices[run.head + 1] + 2 * DEPTH + 1
    cdef Lanes left0 = rights[0], left1 = rights[1], left2 = rights[2], left3 = rights[3]
    cdef Lanes above0 = downs[0], above1 = downs[1], above2 = downs[2], above3 = downs[3], last
    cdef Step step = first_step(run)
    cdef int v
    while step.bit < step.end_bit:
        # From the last vector back, so that each result replaces a value already used.
        last = pipe_cell(&left3, &above3, corners[3], &step, 3)
        corners[3] = pipe_cell(&left2, &above2, corners[2], &step, 2)
        corners[2] = pipe_cell(&left1, &above1, corners[1], &step, 1)
        corners[1] = pipe_cell(&left0, &above0, corners[0], &step, 0)
        corners[0] = lowered(last, &step, 1)
        above0, above1, above2, above3 = lowered(above3, &step, 0), above0, above1, above2
        corners, coming = coming, corners
        next_step(ring, &step, 2)
    rights[0], rights[1], rights[2], rights[3] = left0, left1, left2, left3
    downs[0], downs[1], downs[2], downs[3] = above0, above1, above2, above3
    if run.steps & 1:
        for v in range(DEPTH):
            corners[v], coming[v] = coming[v], corners[v]
