# Walking routes from the start, through the onward sums of the block in hand.

from waycount._base.random cimport BitGenerator
from waycount._base.scaled cimport Scaled, in_units_of, sum_of, zero
from waycount._base.types cimport i64, intp
from waycount._base.watch cimport spend
from waycount._weighing.job cimport DEAD, Array, Job, Node, Term, address_in, first_row, raw_at, shift_of, sums_at

cdef struct Walker:
    i64 front, row, node, length    # the node is -1 once it has arrived

cdef struct Guide:
    BitGenerator* random    # or NULL, to follow the largest of the shares
    const Array* shares
    Scaled* terms


cdef inline Scaled term_at(const Job* job, const Walker* walker, const Term* term) noexcept nogil:
    cdef intp index = walker.row - first_row(job, walker.front)
    cdef const double* source = (
        sums_at(job, walker.front - term.delay, term.source) + index + shift_of(job, walker.front, term)
    )
    cdef bint closed = term.mask >= 0 and raw_at(job, walker.front, job.weight_count + term.mask)[index] != 0
    if closed or source[job.pitch] < DEAD / 2:
        return zero()
    return Scaled(source[0], <i64>source[job.pitch])


cdef intp drawn_term(const Guide* guide, intp count) noexcept nogil:
    cdef Scaled total = sum_of(guide.terms, count)
    cdef double part, left = guide.random.next_double(guide.random.state) * total.value
    cdef intp index, chosen = 0
    # If rounding leaves a little over, the last term with any routes takes it.
    for index in range(count):
        part = in_units_of(guide.terms[index], total.exponent)
        if part:
            chosen, left = index, left - part
            if left < 0:
                break
    return chosen


cdef intp busiest_term(
    const Job* job, Guide* guide, const Walker* walker, const Term* terms, intp count
) noexcept nogil:
    """The first term with routes whose cell's share ties with the largest; -1 if these shares can't tell."""
    cdef intp index, choices = 0, column = walker.front - job.skew * walker.row
    cdef double best = 0
    for index in range(count):
        if guide.terms[index].value:
            choices += 1
            guide.terms[index].value = (<double*>address_in(
                job, guide.shares, job.grids, walker.row - terms[index].rise, column - terms[index].run
            ))[0]
            best = max(best, guide.terms[index].value)
        else:
            guide.terms[index].value = -1
    for index in range(count if choices == 1 or best > 1e-270 else 0):
        if guide.terms[index].value >= best * (1 - 1e-9):
            return index
    return -1


cdef int walk(Job* job, Guide* guide, Walker* walker, i64* cells) except -1 nogil:
    """Go on to the end of the block. False if the shares can't tell the way."""
    cdef const Node* node
    cdef const Term* terms
    cdef intp index, count
    while walker.node >= 0 and walker.front >= job.block_first:
        node = &job.nodes[walker.node]
        terms, count = job.terms + node.first_term, node.end_term - node.first_term
        if node.weight >= 0:
            cells[2 * walker.length] = job.grids.top - walker.row
            cells[2 * walker.length + 1] = job.grids.left - (walker.front - job.skew * walker.row)
            walker.length += 1
        if node.is_seed and walker.front == job.first_front:
            walker.node = -1
            break
        index = 0
        if count > 1:
            for index in range(count):
                guide.terms[index] = term_at(job, walker, terms + index)
            index = drawn_term(guide, count) if guide.random else busiest_term(job, guide, walker, terms, count)
            if index < 0:
                return False
        walker.front, walker.row = walker.front - terms[index].delay, walker.row - terms[index].rise
        walker.node = terms[index].source
        spend(&job.watch, 16 * count)
    return True
