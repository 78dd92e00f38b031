# The kernel for any forward rules.
#
#   leaving[state](cell) = weight(cell) * sum over its terms of arriving[source](cell) where the term's mask is open
#   arriving[state](cell) = leaving[state](cell - step of state)
#
# The ring keeps one slice for each recent step. A channel's part of a slice holds `rise` vectors
# that were lowered by a lane, then the DEPTH new ones; so its first DEPTH are the arriving values.

from waycount._base.types cimport intp
from waycount._counting.program cimport DEPTH, Channel, ChannelTerm, Table
from waycount._counting.sweep.step cimport (
    Run, Step, first_step, is_feeding, last_step, lowered, more_steps, next_step, weighed,
)
from waycount._simd.lanes cimport Lanes, masked, nothing, plus
from waycount._simd.vector cimport gate, vec

cdef struct Ages:
    bint one_step_each  # which spares the lookups
    intp* slices
    intp last           # the slice of one step ago


cdef inline void first_term(
    Lanes* ring, ChannelTerm* term, Ages ages, Step* step, Lanes* total0, Lanes* total1, Lanes* total2, Lanes* total3
) noexcept nogil:
    cdef Lanes* source = (ring + ages.last if ages.one_step_each else ring + ages.slices[term.delay]) + term.slot
    cdef gate* is_open = step.gates + term.mask
    total0[0], total1[0] = masked(source[0], is_open[0]), masked(source[1], is_open[1])
    total2[0], total3[0] = masked(source[2], is_open[2]), masked(source[3], is_open[3])


cdef inline void add_term(
    Lanes* ring, ChannelTerm* term, Ages ages, Step* step, Lanes* total0, Lanes* total1, Lanes* total2, Lanes* total3
) noexcept nogil:
    cdef Lanes part0, part1, part2, part3
    first_term(ring, term, ages, step, &part0, &part1, &part2, &part3)
    total0[0], total1[0] = plus(total0[0], part0, step.modulus), plus(total1[0], part1, step.modulus)
    total2[0], total3[0] = plus(total2[0], part2, step.modulus), plus(total3[0], part3, step.modulus)


cdef inline Lanes* sum_terms(
    Lanes* ring, Channel* channel, ChannelTerm* end, Ages ages, Step* step, Lanes* target
) noexcept nogil:
    """Write a channel's part of the newest slice, and return where the next one's begins. `step.lines` moves on too."""
    cdef ChannelTerm* term = channel.terms
    cdef Lanes total0, total1, total2, total3
    cdef intp rise = channel.rise, index
    if term + 2 == end:     # the commonest, without a loop
        first_term(ring, term, ages, step, &total0, &total1, &total2, &total3)
        add_term(ring, term + 1, ages, step, &total0, &total1, &total2, &total3)
    elif term == end:
        total0 = total1 = total2 = total3 = nothing(ring)
    else:
        first_term(ring, term, ages, step, &total0, &total1, &total2, &total3)
        for index in range(1, end - term):
            add_term(ring, term + index, ages, step, &total0, &total1, &total2, &total3)
    target, total3 = target + rise, weighed(total3, step.factors, 3)
    target[0], target[1] = weighed(total0, step.factors, 0), weighed(total1, step.factors, 1)
    target[2], target[3] = weighed(total2, step.factors, 2), total3
    if rise:
        (target - 1)[0], step.lines = lowered(total3, step, 0), step.lines + step.line_bytes
        for index in range(2, rise + 1):
            (target - index)[0], step.lines = lowered(target[DEPTH - index], step, 0), step.lines + step.line_bytes
    return target + DEPTH


cdef inline Lanes simple_sum(
    Lanes* a, gate a_open, Lanes* b, gate b_open, intp terms, Step* step, int v
) noexcept nogil:
    cdef Lanes total = masked(a[v], a_open)
    return weighed(plus(total, masked(b[v], b_open), step.modulus) if terms == 2 else total, step.factors, v)


cdef inline Lanes* sum_each(
    Lanes* last, Channel* channel, intp terms, intp rise, Step* step, Lanes* target
) noexcept nogil:
    cdef Channel* end = channel + channel.alike
    cdef gate* first = step.gates + channel.terms[0].mask
    cdef gate* second = step.gates + channel.terms[terms - 1].mask
    cdef gate a0 = first[0], a1 = first[1], a2 = first[2], a3 = first[3]
    cdef gate b0 = second[0], b1 = second[1], b2 = second[2], b3 = second[3]
    cdef Lanes* a
    cdef Lanes* b
    cdef Lanes total3
    while channel < end:
        a, b = last + channel.terms[0].slot, last + channel.terms[terms - 1].slot
        target[rise] = simple_sum(a, a0, b, b0, terms, step, 0)
        target[rise + 1] = simple_sum(a, a1, b, b1, terms, step, 1)
        target[rise + 2] = simple_sum(a, a2, b, b2, terms, step, 2)
        target[rise + 3] = total3 = simple_sum(a, a3, b, b3, terms, step, 3)
        if rise:
            target[0], step.lines = lowered(total3, step, 0), step.lines + step.line_bytes
        channel, target = channel + 1, target + rise + DEPTH
    return target


cdef inline Lanes* sum_alike(Lanes* last, Channel* channel, Step* step, Lanes* target) noexcept nogil:
    """As `sum_terms` for each of `channel.alike` channels, such as a limit on turns makes, reading their masks once."""
    # Constant arguments leave each loop without a branch.
    if channel.plain_end == channel.terms + 1:
        if channel.rise:
            return sum_each(last, channel, 1, 1, step, target)
        return sum_each(last, channel, 1, 0, step, target)
    if channel.rise:
        return sum_each(last, channel, 2, 1, step, target)
    return sum_each(last, channel, 2, 0, step, target)


cdef inline void run_table(Lanes* ring, Run* run, bint full, bint one_step_each) noexcept nogil:
    cdef Table* table = run.table
    cdef Channel* channels = table.channels
    cdef Channel* channels_end = channels + table.states + full
    cdef Channel* channel
    cdef Step step = first_step(run)
    cdef intp head = run.head, ring_size = table.ring_size, masks = table.any_rules.masks
    cdef intp* slices = run.slices
    cdef Lanes* target
    cdef Ages ages
    cdef char* lines
    cdef vec* totals = run.totals
    cdef int v
    more_steps(&step)
    while step.bit < step.end_bit:
        head = (head if head else ring_size) - 1
        ages.one_step_each, ages.slices, ages.last = one_step_each, slices + head, slices[head + 1]
        channel, target, lines = channels, ring + slices[head], step.lines
        while channel < channels_end:
            if one_step_each and channel.alike:
                target = sum_alike(ring + ages.last, channel, &step, target)
                channel += channel.alike
            else:
                target = sum_terms(ring, channel, channel.full_end if full else channel.plain_end, ages, &step, target)
                channel += 1
        if full and totals != NULL:
            for v in range(DEPTH):
                totals[step.bit * DEPTH + v] = (target - DEPTH)[v].value
        step.lines = lines
        next_step(ring, &step, masks, is_feeding(ring, &step))
    run.head = head
    last_step(ring, &step)


cdef void table_steps(Lanes* ring, Run* run, bint full) noexcept nogil:
    """Advance `run.steps` steps of one word. With `full`, also take routes from the start and sum the total."""
    if full:
        run_table(ring, run, True, False)
    elif run.table.ring_size == 2:
        run_table(ring, run, False, True)
    else:
        run_table(ring, run, False, False)
