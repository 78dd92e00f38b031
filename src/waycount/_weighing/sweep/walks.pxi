# What comes out: routes, walked from the start through the numbers of the block in hand.
#
# At each node a walker chooses among its terms, or else to end there. On a tie, ending wins, and then the earlier move.

from libc.math cimport INFINITY

from waycount._base.growing cimport List, append, extend
from waycount._base.random cimport BitGenerator
from waycount._base.scaled cimport Scaled, in_units_of, log_of, plus, scaled, sum_of, zero
from waycount._base.types cimport i32, i64, intp
from waycount._base.watch cimport spend
from waycount._weighing.sweep.job cimport (
    DEAD, Array, Job, Lane, Node, Plan, Term, address_in, end_of, flow_index, nodes_on, numbers_of, shift_of, top_of,
)

cdef enum:
    ENDS = -1
    UNSURE = -2

cdef struct Walker:
    intp lane, front, row
    intp node           # or ENDS, or UNSURE
    intp length
    i32* trail          # the term of each move

cdef struct Guide:      # with neither `random` nor `shares`, it takes the heaviest route
    BitGenerator* random
    const Array* shares
    bint has_logs       # of the shares
    bint (*is_closed)(const Job* job, const Lane* lane, intp mask, intp front, intp row) noexcept nogil
    Scaled* terms

cdef struct Walked:     # routes, end to end
    List cells, moves
    List ends           # how many cells there are up to each route's last


cdef inline const double* source_of(
    const Job* job, const Guide* guide, const Walker* at, const Term* term
) noexcept nogil:
    """NULL if the term is closed."""
    cdef intp front = at.front - term.delay
    if term.mask >= 0 and guide.is_closed(job, &job.group[at.lane], term.mask, at.front, at.row):
        return NULL
    return numbers_of(job, front, term.source) + (at.row - term.rise - top_of(job, front)) * job.lanes + at.lane


cdef inline bint may_end(const Job* job, const Walker* at) noexcept nogil:
    cdef const Lane* lane = &job.group[at.lane]
    cdef intp column = at.front - job.plan.skew * at.row
    return (
        job.nodes[at.node].is_seed != 0 and at.row <= lane.seeds.bottom
        and lane.seeds.left <= column <= lane.seeds.right
    )


cdef inline intp heaviest_term(const Job* job, const Guide* guide, const Walker* at, const Node* node) noexcept nogil:
    cdef double best = 0 if may_end(job, at) else -INFINITY
    cdef const double* source
    cdef intp index, chosen = ENDS
    for index in range(node.first_term, node.end_term):
        source = source_of(job, guide, at, &job.terms[index])
        if source != NULL:
            chosen, best = index if source[0] > best else chosen, max(best, source[0])
    return chosen


cdef Scaled weigh_terms(const Job* job, const Guide* guide, const Walker* at, const Node* node) noexcept nogil:
    """Fill in the guide's terms, and return their sum."""
    cdef const double* source
    cdef intp index
    for index in range(node.end_term - node.first_term):
        source, guide.terms[index] = source_of(job, guide, at, &job.terms[node.first_term + index]), zero()
        if source != NULL and source[job.pitch] > DEAD / 2:
            guide.terms[index] = Scaled(source[0], <i64>source[job.pitch])
    return sum_of(guide.terms, node.end_term - node.first_term)


cdef intp drawn_term(const Job* job, const Guide* guide, const Walker* at, const Node* node) noexcept nogil:
    cdef Scaled total = weigh_terms(job, guide, at, node)
    cdef double part, left = guide.random.next_double(guide.random.state) * total.value
    cdef intp index, chosen = 0
    # If rounding leaves a little over, the last term with any routes takes it.
    for index in range(node.end_term - node.first_term):
        part = in_units_of(guide.terms[index], total.exponent)
        if part:
            chosen, left = index, left - part
            if left < 0:
                break
    return node.first_term + chosen


cdef intp busiest_term(const Job* job, const Guide* guide, const Walker* at, const Node* node) noexcept nogil:
    """The first term with routes whose cell's share ties with the largest."""
    cdef const Term* terms = job.terms + node.first_term
    cdef intp index, choices = 0, count = node.end_term - node.first_term, column = at.front - job.plan.skew * at.row
    cdef double share, best = -INFINITY
    weigh_terms(job, guide, at, node)
    for index in range(count):
        share = -INFINITY
        if guide.terms[index].value:
            choices += 1
            share = (<double*>address_in(
                job, guide.shares, job.group, at.row - terms[index].rise, column - terms[index].run
            ))[0]
        guide.terms[index].value, best = share, max(best, share)
    for index in range(count if choices == 1 or guide.has_logs or best > 1e-270 else 0):
        if guide.terms[index].value >= (best - 1e-9 if guide.has_logs else best * (1 - 1e-9)):
            return node.first_term + index
    return UNSURE


cdef int walk(Job* job, const Guide* guide, Walker* walker, intp first_front) except -1 nogil:
    """Go on to the end of the block. Sums have one goal, beyond which no route goes on."""
    cdef const Node* node
    cdef const Term* term
    cdef Walker at = walker[0]
    cdef intp chosen
    while at.node >= 0 and at.front >= first_front:
        node = &job.nodes[at.node]
        if job.parts == 1:
            chosen = heaviest_term(job, guide, &at, node)
        elif may_end(job, &at):
            chosen = ENDS
        elif node.end_term - node.first_term == 1:
            chosen = node.first_term
        else:
            chosen = drawn_term(job, guide, &at, node) if guide.random else busiest_term(job, guide, &at, node)
        if chosen < 0:
            at.node = chosen
            break
        term = &job.terms[chosen]
        at.front, at.row, at.node = at.front - term.delay, at.row - term.rise, term.source
        if term.delay:
            at.trail[at.length], at.length = <i32>chosen, at.length + 1
        spend(&job.watch, 16 + 8 * (node.end_term - node.first_term))
    walker[0] = at
    return 0


cdef int note_route(const Job* job, const Walker* walker, Walked* walked) except -1 nogil:
    cdef const Lane* lane = &job.group[walker.lane]
    cdef const Term* term
    cdef Plan plan = job.plan
    cdef intp index, row = lane.best_row, column = lane.best_front - plan.skew * row
    cdef i64* moves = extend(&walked.moves, walker.length * (walker.trail != NULL))
    cdef i64* cells = extend(&walked.cells, 2 * (walker.length + 1) * (walker.trail != NULL))
    row, column = (
        lane.top + row * plan.down_rows + column * plan.right_rows,
        lane.left + row * plan.down_columns + column * plan.right_columns,
    )
    for index in range(walker.length + 1 if walker.trail != NULL else 0):
        if index:
            term = &job.terms[walker.trail[index - 1]]
            row, column, moves[index - 1] = row + term.rows, column + term.columns, term.move
        cells[2 * index], cells[2 * index + 1] = row, column
    return append(&walked.ends, walked.cells.size // 2)


cdef int push_log_shares(Job* job, const Guide* guide, intp front) except -1 nogil:
    """One grid's shares as logs, for where a double is too small: the flow of `shares.pxi`, with exponents."""
    cdef Scaled* flows = <Scaled*>job.flows
    cdef Scaled* target
    cdef Scaled flow, total, part, share
    cdef const Node* node
    cdef const Term* term
    cdef Walker at = Walker(0, front, 0, 0, 0, NULL)
    cdef intp row, number, index, element
    if front == job.last_front:
        flows[flow_index(job, front, job.plan.result) + job.group[0].best_row - top_of(job, front)] = Scaled(1, 0)
    for row in range(top_of(job, front), end_of(job, front)):
        at.row, element, share = row, row - top_of(job, front), zero()
        for number in range(nodes_on(job, front) - 1, -1, -1):
            node, target = &job.nodes[number], &flows[flow_index(job, front, number) + element]
            flow, target.value = target[0], 0
            if flow.value == 0:
                continue
            share = plus(share, flow) if node.weight >= 0 else share
            total = weigh_terms(job, guide, &at, node)
            for index in range(node.end_term - node.first_term):
                term, part = &job.terms[node.first_term + index], guide.terms[index]
                if part.value:
                    part = scaled(part.value * flow.value / total.value, part.exponent + flow.exponent - total.exponent)
                    target = flows + flow_index(job, front - term.delay, term.source) + shift_of(job, front, term)
                    target += element
                    target[0] = plus(target[0], part) if target.value else part
        (<double*>address_in(job, job.outputs, job.group, row, front - job.plan.skew * row))[0] = log_of(share)
        spend(&job.watch, 16 + 16 * job.plan.term_count)
    return 0
