# What comes out: shares, as the flow of routes from the results back to the seeds.
#
# The flow needs no exponents. It is split by each term's fraction of its node's sum, so it adds up to 1 however far
# apart the sums lie. The fractions come off the job's stack, in the opposite order to that in which they were found.

from waycount._base.scaled cimport power_of_two
from waycount._base.types cimport i64, intp
from waycount._base.watch cimport spend
from waycount._simd.vector cimport DOUBLES, v_fadd, v_fdiv, v_ffill, v_fma, v_fsub, v_load, v_store, vec, vectors_for
from waycount._weighing.sweep.job cimport (
    Job, Lane, Node, Range, Term, fill, flow_index, has_fractions, holds, is_alive, nodes_on, raw_at, rounded_up,
    rows_in, shift_of, size_of, top_of,
)


cdef void pour_in(Job* job, intp front, intp size) noexcept nogil:
    """Each result gets its part of its grid's total."""
    cdef double* flows = job.flows + flow_index(job, front, job.plan.result)
    cdef const Lane* lane
    cdef intp index, row, element
    cdef i64 halvings
    cdef Range rows
    job.stack -= 2 * size
    for index in range(job.grid_count):
        lane = &job.group[index]
        rows = rows_in(job, &lane.results, front)
        for row in range(rows.first, rows.end if is_alive(job, lane) else 0):
            element = (row - top_of(job, front)) * job.lanes + index
            halvings = <i64>min(lane.exponent - job.stack[size + element], 2000)
            flows[element] += job.stack[element] / lane.total * power_of_two(-halvings)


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


cdef int push_front(Job* job, intp front) except -1 nogil:
    """Pass the front's flows on to their sources, and leave their sums in `raw`: all in layer 0, and each move's."""
    cdef intp vector, number, index, place, layer, size = rounded_up(size_of(job, front))
    cdef const Node* node
    cdef const Term* term
    cdef const double* parts
    cdef double* flows
    cdef double* target
    cdef double* spare = job.factors    # the sums are done with them
    cdef vec flow, floor = v_ffill(1e-291)
    cdef bint divides, alone = job.plan.node_count == job.layer_count == 1 and not job.plan.result_is_rare
    for layer in range(0 if alone else job.layer_count):
        fill(raw_at(job, front, layer), size, 0)
    if holds(job.result_fronts, front):
        pour_in(job, front, size)
    for number in range(nodes_on(job, front) - 1, -1, -1):
        node, flows, target = &job.nodes[number], spare, spare + job.pitch
        divides = has_fractions(job, node, front)
        if divides:
            flows = job.stack = job.stack - size
        if node.weight >= 0:
            target = raw_at(job, front, node.weight)
        drain(
            job.flows + flow_index(job, front, number), flows, target, size, divides, node.weight >= 0 and not alone
        )
        for place in range(node.end_term - 1, node.first_term - 1, -1):
            term, parts = &job.terms[place], job.ones
            if divides:
                parts = job.stack = job.stack - size
            target = job.flows + flow_index(job, front - term.delay, term.source) + shift_of(job, front, term)
            for vector in range(vectors_for(size)):
                index = vector * DOUBLES
                # Adding and taking away `floor` flushes what would become subnormal, and slow.
                flow = v_fma(v_load(flows + index), v_load(parts + index), v_fadd(v_load(target + index), floor))
                v_store(target + index, v_fsub(flow, floor))
    target = raw_at(job, front, 0)
    for layer in range(1, job.layer_count):
        flows = raw_at(job, front, layer)
        for vector in range(vectors_for(size)):
            index = vector * DOUBLES
            v_store(target + index, v_fadd(v_load(target + index), v_load(flows + index)))
    return spend(&job.watch, 32 + size * job.plan.term_count // 2)
