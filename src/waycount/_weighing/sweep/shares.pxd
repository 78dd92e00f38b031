# What comes out: shares, as the flow of routes from the results back to the seeds.
#
# The flow needs no exponents. It is split by each term's fraction of its node's sum, so it adds up to 1 however far
# apart the sums lie. The fractions come off the combiner's stack, the last found first.

from waycount._base.scaled cimport power_of_two
from waycount._base.types cimport i64, intp
from waycount._base.watch cimport spend
from waycount._simd.vector cimport DOUBLES, v_fadd, v_fdiv, v_ffill, v_fma, v_fsub, v_load, v_store, vec, vectors_for
from waycount._weighing.sweep.basics cimport Range, fill, holds, keep_apart, rounded_up
from waycount._weighing.sweep.cells cimport Group, Lane, is_alive, rows_in, shift_of, size_of, top_of
from waycount._weighing.sweep.combiner cimport Combiner
from waycount._weighing.sweep.layers cimport Layers, Window, raw_at
from waycount._weighing.sweep.outflow cimport Outflow, flow_index
from waycount._weighing.sweep.outline cimport Extent, has_fractions, nodes_on
from waycount._weighing.sweep.plan cimport Node, NodeTerm


cdef inline void pour_in(
    const Group* group, Combiner* combiner, const Outflow* outflow, intp front, intp size
) noexcept nogil:
    """Each result gets its part of its grid's total."""
    cdef double* flows = outflow.flows + flow_index(group, combiner, outflow, front, group.plan.result)
    cdef const Lane* lane
    cdef intp index, row, element
    cdef i64 halvings
    cdef Range rows
    combiner.stack -= 2 * size
    for index in range(group.grid_count):
        lane = &group.members[index]
        rows = rows_in(group, &lane.results, front)
        if is_alive(group, lane):
            for row in range(rows.first, rows.end):
                element = (row - top_of(group, front)) * group.lanes + index
                halvings = <i64>min(lane.exponent - combiner.stack[size + element], 2000)
                flows[element] += combiner.stack[element] / lane.total * power_of_two(-halvings)


cdef inline void drain(double* flows, double* sums, double* shares, intp size, bint divides, bint adds) noexcept nogil:
    """Move a node's flows to its shares, and leave in `sums` what each unit of a part gets of them."""
    cdef intp vector, index
    cdef vec flow
    for vector in range(vectors_for(size)):
        index = vector * DOUBLES
        flow = v_load(flows + index)
        v_store(shares + index, v_fadd(v_load(shares + index), flow) if adds else flow)
        v_store(sums + index, v_fdiv(flow, v_load(sums + index)) if divides else flow)
        v_store(flows + index, v_ffill(0))


cdef inline int push_front_body(
    const Group* group, const Extent* extent, const Layers* layers, const Window* window, Combiner* combiner,
    const Outflow* outflow, intp front,
) except -1 nogil:
    cdef intp vector, number, index, place, layer, size = rounded_up(size_of(group, front))
    cdef const Node* node
    cdef const NodeTerm* term
    cdef const double* parts
    cdef double* flows
    cdef double* target
    cdef double* spare = combiner.factors    # the sums are done with them
    cdef vec flow, floor = v_ffill(1e-291)
    cdef bint divides, alone = group.plan.node_count == layers.count == 1 and not group.plan.result_is_rare
    if not alone:
        for layer in range(layers.count):
            fill(raw_at(window, front, layer), size, 0)
    if holds(extent.result_fronts, front):
        pour_in(group, combiner, outflow, front, size)
    for number in range(nodes_on(group, extent, front) - 1, -1, -1):
        node = &group.nodes[number]
        flows = spare
        target = spare + combiner.pitch
        divides = has_fractions(extent, node, front)
        if divides:
            flows = combiner.stack = combiner.stack - size
        if node.weight >= 0:
            target = raw_at(window, front, node.weight)
        drain(
            outflow.flows + flow_index(group, combiner, outflow, front, number), flows, target, size, divides,
            node.weight >= 0 and not alone,
        )
        for place in range(node.end_term - 1, node.first_term - 1, -1):
            term = &group.terms[place]
            parts = combiner.ones
            if divides:
                parts = combiner.stack = combiner.stack - size
            target = outflow.flows + flow_index(group, combiner, outflow, front - term.delay, term.source)
            target += shift_of(group, front, term)
            for vector in range(vectors_for(size)):
                index = vector * DOUBLES
                # Adding and taking away `floor` flushes what would become subnormal, and slow.
                flow = v_fma(v_load(flows + index), v_load(parts + index), v_fadd(v_load(target + index), floor))
                v_store(target + index, v_fsub(flow, floor))
    target = raw_at(window, front, 0)
    for layer in range(1, layers.count):
        flows = raw_at(window, front, layer)
        for vector in range(vectors_for(size)):
            index = vector * DOUBLES
            v_store(target + index, v_fadd(v_load(target + index), v_load(flows + index)))
    return spend(group.watch, 32 + size * group.plan.term_count // 2)


cdef inline int push_front(
    const Group* group, const Extent* extent, const Layers* layers, const Window* window, Combiner* combiner,
    const Outflow* outflow, intp front,
) except -1 nogil:
    """Pass the front's flows on to their sources, and leave their sums in `raw`: all in layer 0, and each move's."""
    body = push_front_body
    keep_apart(&body)
    return body(group, extent, layers, window, combiner, outflow, front)
