# What comes out: shares, as the flow of routes from the results back to the seeds.
#
# The flow needs no exponents. It is split by each term's fraction of its node's sum, so it adds up to 1 however far
# apart the sums lie. The fractions come off the job's stack, in the opposite order to that in which they were found.

from waycount._base.scaled cimport power_of_two
from waycount._base.types cimport i64, intp
from waycount._base.watch cimport spend
from waycount._simd.vector cimport DOUBLES, v_fadd, v_ffill, v_fma, v_fsub, v_load, v_store, vec, vectors_for
from waycount._weighing.sweep.job cimport (
    Job, Lane, Node, Range, Term, fill, flow_index, has_fractions, holds, is_alive, nodes_on, raw_at, rounded_up,
    rows_in, shift_of, size_of, top_of,
)


cdef void pour_in(Job* job, intp front, intp size) noexcept nogil:
    """Each result gets its part of its grid's total."""
    cdef double* flows = job.flows + flow_index(job, front, job.plan.result)
    cdef const Lane* lane
    cdef intp index, row, element
    cdef Range rows
    job.stack -= 2 * size
    for index in range(job.grid_count):
        lane = &job.group[index]
        rows = rows_in(job, &lane.results, front)
        for row in range(rows.first, rows.end if is_alive(job, lane) else 0):
            element = (row - top_of(job, front)) * job.lanes + index
            flows[element] += (
                job.stack[element] / lane.total * power_of_two(<i64>max(job.stack[size + element] - lane.exponent, -2000))
            )


cdef int push_front(Job* job, intp front) except -1 nogil:
    """Pass the front's flows on to their sources, and leave their sums in `raw`: all in layer 0, and each move's."""
    cdef intp vector, number, index, place, layer, size = rounded_up(size_of(job, front))
    cdef const Node* node
    cdef const Term* term
    cdef const double* fractions
    cdef double* flows
    cdef double* target
    cdef vec flow, floor = v_ffill(1e-291)
    for layer in range(job.layer_count):
        fill(raw_at(job, front, layer), size, 0)
    if holds(job.result_fronts, front):
        pour_in(job, front, size)
    for number in range(nodes_on(job, front) - 1, -1, -1):
        node, flows = &job.nodes[number], job.flows + flow_index(job, front, number)
        for place in range(node.end_term - 1, node.first_term - 1, -1):
            term, fractions = &job.terms[place], job.ones
            if has_fractions(job, node, front):
                job.stack -= size
                fractions = job.stack
            target = job.flows + flow_index(job, front - term.delay, term.source) + shift_of(job, front, term)
            for vector in range(vectors_for(size)):
                index = vector * DOUBLES
                # Adding and taking away `floor` flushes what would become subnormal, and slow.
                flow = v_fma(v_load(flows + index), v_load(fractions + index), v_fadd(v_load(target + index), floor))
                v_store(target + index, v_fsub(flow, floor))
        target = raw_at(job, front, max(node.weight, 0))
        for vector in range(vectors_for(size)):
            index = vector * DOUBLES
            if node.weight >= 0:
                v_store(target + index, v_fadd(v_load(target + index), v_load(flows + index)))
            v_store(flows + index, v_ffill(0))
    target = raw_at(job, front, 0)
    for layer in range(1, job.layer_count):
        flows = raw_at(job, front, layer)
        for vector in range(vectors_for(size)):
            index = vector * DOUBLES
            v_store(target + index, v_fadd(v_load(target + index), v_load(flows + index)))
    return spend(&job.watch, 32 + size * job.plan.term_count // 2)
