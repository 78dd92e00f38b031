# The kernel for any forward rules.
#
#   leaving[state](cell) = weight(cell) * sum over its terms of arriving[source](cell) where the term's mask is open
#   arriving[state](cell) = leaving[state](cell - step of state)
#
# The ring keeps one slice for each recent step. A channel's part of a slice holds `rise` vectors
# that were lowered by a lane, then the DEPTH new ones; so its first DEPTH are the arriving values.

from waycount._base.types cimport intp
from waycount._counting.program cimport DEPTH, Channel, Table, Term
from waycount._counting.sweep.step cimport Run, Step, first_step, lowered, next_step, weighed
from waycount._simd.lanes cimport Lanes, masked, nothing, plus
from waycount._simd.vector cimport vec


cdef inline void sum_terms(
    Lanes* ring, Channel* channel, Term* end, intp* ages, Step* step, intp line
) noexcept nogil:
    cdef Term* term = channel.terms
    cdef Lanes* source = ring + ages[term.delay] + term.slot
    cdef vec* is_open = step.open_lanes + term.mask * DEPTH
    cdef Lanes total0, total1, total2, total3
    cdef intp rise = channel.rise
    if term == end:
        total0 = total1 = total2 = total3 = nothing(ring)
    else:
        total0, total1 = masked(source[0], is_open[0]), masked(source[1], is_open[1])
        total2, total3 = masked(source[2], is_open[2]), masked(source[3], is_open[3])
        term += 1
    while term < end:
        source, is_open = ring + ages[term.delay] + term.slot, step.open_lanes + term.mask * DEPTH
        total0 = plus(total0, masked(source[0], is_open[0]), step.modulus)
        total1 = plus(total1, masked(source[1], is_open[1]), step.modulus)
        total2 = plus(total2, masked(source[2], is_open[2]), step.modulus)
        total3 = plus(total3, masked(source[3], is_open[3]), step.modulus)
        term += 1
    cdef Lanes* target = ring + ages[0] + channel.slot + rise
    total3 = weighed(total3, step.factors, 3)
    target[0], target[1] = weighed(total0, step.factors, 0), weighed(total1, step.factors, 1)
    target[2], target[3] = weighed(total2, step.factors, 2), total3
    if rise:
        target -= 1
        target[0] = lowered(total3, step, line)
        for line in range(line + 1, line + rise):
            target -= 1
            target[0] = lowered(target[DEPTH], step, line)


cdef inline void run_table(Lanes* ring, Run* run, bint full) noexcept nogil:
    cdef Table* table = run.table
    cdef Channel* channels = table.channels
    cdef Channel* channels_end = channels + table.states + full
    cdef Channel* channel
    cdef Step step = first_step(run)
    cdef intp head = run.head
    cdef intp* ages
    while step.bit < step.end_bit:
        head = (head if head else table.ring_size) - 1
        ages, channel = run.slices + head, channels
        while channel < channels_end:
            sum_terms(ring, channel, channel.full_end if full else channel.plain_end, ages, &step, channel.line)
            channel += 1
        next_step(ring, &step, table.mask_count)
    run.head = head


cdef void table_steps(Lanes* ring, Run* run, bint full) noexcept nogil:
    """Advance `run.steps` steps. With `full`, also take routes from the start and sum the total."""
    if full:
        run_table(ring, run, True)
    else:
        run_table(ring, run, False)
