# What comes out: routes, walked from the start through the numbers of the block in hand.
#
# At each node a walker chooses among its terms, or else to end there. On a tie, ending wins, and then the earlier move.

from libc.math cimport INFINITY

from waycount._base.random cimport BitGenerator
from waycount._base.scaled cimport Scaled, in_units_of, log_of, plus, scaled, sum_of, zero
from waycount._base.types cimport i32, i64, intp
from waycount._base.watch cimport spend
from waycount._weighing.sweep.basics cimport DEAD, Array
from waycount._weighing.sweep.cells cimport Group, Lane, address_in, end_of, shift_of, top_of
from waycount._weighing.sweep.combiner cimport Combiner, numbers_of
from waycount._weighing.sweep.layers cimport Layers
from waycount._weighing.sweep.outflow cimport Outflow, flow_index
from waycount._weighing.sweep.outline cimport Extent, nodes_on
from waycount._weighing.sweep.plan cimport Node, NodeTerm
from waycount._weighing.sweep.trails cimport ENDS, UNSURE, Walker
from waycount._weighing.sweep.walls cimport mask_is_closed

cdef struct Guide:      # with neither `random` nor `shares`, it takes the heaviest route
    BitGenerator* random
    const Array* shares
    bint has_logs       # of the shares
    const Layers* layers    # for the walls
    Scaled* terms


cdef inline const double* source_of(
    const Group* group, const Combiner* combiner, const Guide* guide, const Walker* at, const NodeTerm* term
) noexcept nogil:
    """NULL if the term is closed."""
    cdef intp element, front = at.front - term.delay
    if term.mask >= 0 and mask_is_closed(group, guide.layers, &group.members[at.lane], term.mask, at.front, at.row):
        return NULL
    element = (at.row - term.rise - top_of(group, front)) * group.lanes + at.lane
    return numbers_of(group, combiner, front, term.source) + element


cdef inline bint may_end(const Group* group, const Walker* at) noexcept nogil:
    cdef const Lane* lane = &group.members[at.lane]
    cdef intp column = at.front - group.skew * at.row
    return (
        group.nodes[at.node].is_seed != 0 and at.row <= lane.seeds.bottom
        and lane.seeds.left <= column <= lane.seeds.right
    )


cdef inline intp heaviest_term(
    const Group* group, const Combiner* combiner, const Guide* guide, const Walker* at, const Node* node
) noexcept nogil:
    cdef double best = 0 if may_end(group, at) else -INFINITY
    cdef const double* source
    cdef intp index, chosen = ENDS
    for index in range(node.first_term, node.end_term):
        source = source_of(group, combiner, guide, at, &group.terms[index])
        if source != NULL:
            chosen = index if source[0] > best else chosen
            best = max(best, source[0])
    return chosen


cdef inline Scaled weigh_terms(
    const Group* group, const Combiner* combiner, const Guide* guide, const Walker* at, const Node* node
) noexcept nogil:
    """Fill in the guide's terms, and return their sum."""
    cdef const double* source
    cdef intp index
    for index in range(node.end_term - node.first_term):
        source = source_of(group, combiner, guide, at, &group.terms[node.first_term + index])
        guide.terms[index] = zero()
        if source != NULL and source[combiner.pitch] > DEAD / 2:
            guide.terms[index] = Scaled(source[0], <i64>source[combiner.pitch])
    return sum_of(guide.terms, node.end_term - node.first_term)


cdef inline intp drawn_term(
    const Group* group, const Combiner* combiner, const Guide* guide, const Walker* at, const Node* node
) noexcept nogil:
    cdef Scaled total = weigh_terms(group, combiner, guide, at, node)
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


cdef inline intp busiest_term(
    const Group* group, const Combiner* combiner, const Guide* guide, const Walker* at, const Node* node
) noexcept nogil:
    """The first term with routes whose cell's share ties with the largest."""
    cdef const NodeTerm* terms = group.terms + node.first_term
    cdef intp index, choices = 0, count = node.end_term - node.first_term, column = at.front - group.skew * at.row
    cdef double share, best = -INFINITY
    weigh_terms(group, combiner, guide, at, node)
    for index in range(count):
        share = -INFINITY
        if guide.terms[index].value:
            choices += 1
            share = (<double*>address_in(
                group, guide.shares, group.members, at.row - terms[index].rise, column - terms[index].run
            ))[0]
        guide.terms[index].value = share
        best = max(best, share)
    if choices == 1 or guide.has_logs or best > 1e-270:
        for index in range(count):
            if guide.terms[index].value >= (best - 1e-9 if guide.has_logs else best * (1 - 1e-9)):
                return node.first_term + index
    return UNSURE


cdef inline int walk(
    const Group* group, const Combiner* combiner, const Guide* guide, Walker* walker, intp first_front
) except -1 nogil:
    """Go on to the end of the block. Sums have one goal, beyond which no route goes on."""
    cdef const Node* node
    cdef const NodeTerm* term
    cdef Walker at = walker[0]
    cdef intp chosen
    while at.node >= 0 and at.front >= first_front:
        node = &group.nodes[at.node]
        if combiner.parts == 1:
            chosen = heaviest_term(group, combiner, guide, &at, node)
        elif may_end(group, &at):
            chosen = ENDS
        elif node.end_term - node.first_term == 1:
            chosen = node.first_term
        elif guide.random:
            chosen = drawn_term(group, combiner, guide, &at, node)
        else:
            chosen = busiest_term(group, combiner, guide, &at, node)
        if chosen < 0:
            at.node = chosen
            break
        term = &group.terms[chosen]
        at.front = at.front - term.delay
        at.row = at.row - term.rise
        at.node = term.source
        if term.delay:
            at.trail[at.length] = <i32>chosen
            at.length = at.length + 1
        spend(group.watch, 16 + 8 * (node.end_term - node.first_term))
    walker[0] = at
    return 0


cdef inline int push_log_shares(
    Group* group, const Extent* extent, const Combiner* combiner, Outflow* outflow, const Guide* guide, intp front
) except -1 nogil:
    """One grid's shares as logs, for where a double is too small: the flow of `shares.pxd`, with exponents."""
    cdef Scaled* flows = <Scaled*>outflow.flows
    cdef Scaled* target
    cdef Scaled flow, total, part, share
    cdef const Node* node
    cdef const NodeTerm* term
    cdef Walker at = Walker(0, front, 0, 0, 0, NULL)
    cdef intp row, number, index, element
    if front == extent.last_front:
        element = group.members[0].best_row - top_of(group, front)
        flows[flow_index(group, combiner, outflow, front, group.plan.result) + element] = Scaled(1, 0)
    for row in range(top_of(group, front), end_of(group, front)):
        at.row, element, share = row, row - top_of(group, front), zero()
        for number in range(nodes_on(group, extent, front) - 1, -1, -1):
            node = &group.nodes[number]
            target = &flows[flow_index(group, combiner, outflow, front, number) + element]
            flow, target.value = target[0], 0
            if flow.value == 0:
                continue
            share = plus(share, flow) if node.weight >= 0 else share
            total = weigh_terms(group, combiner, guide, &at, node)
            for index in range(node.end_term - node.first_term):
                term = &group.terms[node.first_term + index]
                part = guide.terms[index]
                if part.value:
                    part = scaled(part.value * flow.value / total.value, part.exponent + flow.exponent - total.exponent)
                    target = flows + flow_index(group, combiner, outflow, front - term.delay, term.source)
                    target += shift_of(group, front, term) + element
                    target[0] = plus(target[0], part) if target.value else part
        (<double*>address_in(group, outflow.outputs, group.members, row, front - group.skew * row))[0] = log_of(share)
        spend(group.watch, 16 + 16 * group.plan.term_count)
    return 0
