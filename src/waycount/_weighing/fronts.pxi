# The vector loops over one front: its sums, and the flow of routes back through them.
#
# Every element has an exponent of its own. The flow needs none: it is split by each term's fraction of its
# node's sum, so it adds up to 1 however far apart the sums lie.

from libc.math cimport INFINITY

from waycount._base.types cimport intp
from waycount._base.watch cimport spend
from waycount._grids.views cimport CLOSING_WEIGHT
from waycount._simd.lanes cimport LN_2, TWO_52, Floats, exponential, normalized
from waycount._simd.vector cimport (
    DOUBLES, v_fadd, v_fdiv, v_ffill, v_fma, v_fmax, v_fmul, v_fsub, v_load, v_shl64, v_store, vec, vectors_for,
)
from waycount._weighing.job cimport (
    DEAD, Input, Job, Node, Term, flows_at, front_size, is_constant, raw_at, result_front, shift_of, sums_at,
)

cdef enum:
    UNROLLED = 3    # up to this many terms are held in registers


cdef inline Floats numbers_at(const double* values, intp pitch) noexcept nogil:
    cdef Floats number
    number.value, number.exponent = v_load(values), v_load(values + pitch)
    return number


cdef inline void put_numbers(double* values, intp pitch, Floats number) noexcept nogil:
    v_store(values, number.value)
    v_store(values + pitch, number.exponent)


cdef inline vec exponent_of(const Input* term, intp index, intp pitch, bint masked) noexcept nogil:
    cdef vec exponent = v_load(term.values + pitch + index)
    return v_fadd(exponent, v_load(term.penalties + index)) if masked else exponent


cdef inline vec scaled_by(vec value, vec difference) noexcept nogil:
    """value * 2**difference, for a difference of 0 or less; 0 if that is under a double's range."""
    return v_fmul(value, v_shl64(v_fmax(v_fadd(difference, v_ffill(TWO_52 + 1023)), v_ffill(TWO_52)), 52))


cdef inline void add_terms(
    const Input* terms, intp count, const double* factors, double* out, intp size, intp pitch, bint masked, bint keep
) noexcept nogil:
    cdef Floats total
    cdef vec part, inverse
    cdef vec parts[UNROLLED]
    cdef intp vector, index, term
    for vector in range(vectors_for(size)):
        index = vector * DOUBLES
        total.exponent = exponent_of(terms, index, pitch, masked)
        for term in range(1, count):
            total.exponent = v_fmax(total.exponent, exponent_of(terms + term, index, pitch, masked))
        for term in range(count):
            part = v_load(terms[term].values + index)
            if count > 1:
                part = scaled_by(part, v_fsub(exponent_of(terms + term, index, pitch, masked), total.exponent))
            total.value = v_fadd(total.value, part) if term else part
            if count <= UNROLLED:
                parts[term] = part
            elif keep:
                v_store(terms[term].fractions + index, part)
        if keep and count > 1:
            inverse = v_fdiv(v_ffill(1), total.value)
            for term in range(count):
                part = parts[term] if count <= UNROLLED else v_load(terms[term].fractions + index)
                v_store(terms[term].fractions + index, v_fmul(part, inverse))
        total.value = v_fmul(total.value, v_load(factors + index))
        total.exponent = v_fadd(total.exponent, v_load(factors + pitch + index))
        put_numbers(out + index, pitch, normalized(total))


cdef inline void add_any_terms(
    const Job* job, intp count, const double* factors, double* out, intp size, bint masked, bint keep
) noexcept nogil:
    cdef Input few[UNROLLED]    # a copy, which no store can be thought to change
    few[0], few[1], few[2] = job.inputs[0], job.inputs[1], job.inputs[2]
    if count == 1:
        add_terms(few, 1, factors, out, size, job.pitch, masked, False)
    elif count == 2:
        add_terms(few, 2, factors, out, size, job.pitch, masked, keep)
    elif count == 3:
        add_terms(few, 3, factors, out, size, job.pitch, masked, keep)
    elif count > UNROLLED:
        add_terms(job.inputs, count, factors, out, size, job.pitch, masked, keep)


cdef void make_factors(Job* job, intp front, intp size) noexcept nogil:
    cdef intp vector, layer, index, pitch = job.pitch
    cdef const double* cell_logs = raw_at(job, front, 0)
    cdef const double* logs
    cdef double* factors = job.factors
    cdef Floats constant, number
    cdef double weight
    for vector in range(vectors_for(size)):
        index = vector * DOUBLES
        put_numbers(factors + index, pitch, exponential(v_load(cell_logs + index), True))
    for layer in range(1, job.weight_count):
        logs, factors = raw_at(job, front, layer), job.factors + 2 * layer * pitch
        if is_constant(&job.weights[layer]):
            weight = constant_weight(&job.weights[layer])
            constant = exponential(v_ffill(DEAD if weight < CLOSING_WEIGHT else weight), True)
            for vector in range(vectors_for(size)):
                index = vector * DOUBLES
                number = numbers_at(job.factors + index, pitch)
                number.value = v_fmul(number.value, constant.value)
                number.exponent = v_fadd(number.exponent, constant.exponent)
                put_numbers(factors + index, pitch, number)
        else:
            for vector in range(vectors_for(size)):
                index = vector * DOUBLES
                number = exponential(v_fadd(v_load(cell_logs + index), v_load(logs + index)), True)
                put_numbers(factors + index, pitch, number)


cdef inline intp nodes_on(const Job* job, intp front) noexcept nogil:
    cdef intp lane
    if job.result_is_rare:
        for lane in range(job.grid_count if job.ragged else 1):
            if result_front(job, &job.grids[lane]) == front:
                return job.node_count
    return job.node_count - job.result_is_rare


cdef inline double* fractions_at(const Job* job, intp front, intp term) noexcept nogil:
    return job.fractions + ((front - job.block_first) * job.term_count + term) * job.pitch


cdef int sum_front(Job* job, intp front, bint keep) except -1 nogil:
    cdef intp number, index, count, size = front_size(job, front)
    cdef const Node* node
    cdef const Term* term
    cdef const double* factors
    cdef double* no_penalties = job.ones + job.pitch
    cdef Input* given
    cdef double* out
    make_factors(job, front, size)
    for number in range(nodes_on(job, front)):
        node, out = &job.nodes[number], sums_at(job, front, number)
        count = node.end_term - node.first_term
        for index in range(count):
            term = &job.terms[node.first_term + index]
            given = &job.inputs[index]
            given.values = sums_at(job, front - term.delay, term.source) + shift_of(job, front, term)
            given.penalties = raw_at(job, front, job.weight_count + term.mask) if term.mask >= 0 else no_penalties
            given.fractions = fractions_at(job, front, node.first_term + index) if keep else NULL
        if node.is_seed and front == job.first_front:
            job.inputs[0], count = Input(job.inlet, no_penalties, NULL), 1
        factors = job.factors + 2 * node.weight * job.pitch if node.weight >= 0 else job.ones
        if node.masked and keep:
            add_any_terms(job, count, factors, out, size, True, True)
        elif node.masked:
            add_any_terms(job, count, factors, out, size, True, False)
        elif keep:
            add_any_terms(job, count, factors, out, size, False, True)
        else:
            add_any_terms(job, count, factors, out, size, False, False)
        fill(out + job.pitch + size * (count > 0), job.after + size * (count == 0), DEAD)
    return spend(&job.watch, 32 + size * (4 + job.term_count) // 2)


cdef int push_front(Job* job, intp front) except -1 nogil:
    """Pass the front's flows on to their sources, and leave their sums in `raw`: all in layer 0, and each weight's."""
    cdef intp vector, number, index, place, layer, size = front_size(job, front)
    cdef const Node* node
    cdef const Term* term
    cdef double* fractions
    cdef double* flows
    cdef double* target
    cdef vec flow, floor = v_ffill(1e-291)
    for layer in range(job.weight_count):
        fill(raw_at(job, front, layer), size, 0)
    for number in range(nodes_on(job, front) - 1, -1, -1):
        node, flows = &job.nodes[number], flows_at(job, front, number)
        for place in range(node.first_term, node.end_term):
            term = &job.terms[place]
            if front - term.delay < job.first_front:
                continue
            target = flows_at(job, front - term.delay, term.source) + shift_of(job, front, term)
            fractions = fractions_at(job, front, place) if node.end_term - node.first_term > 1 else job.ones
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
    for layer in range(1, job.weight_count):
        flows = raw_at(job, front, layer)
        for vector in range(vectors_for(size)):
            index = vector * DOUBLES
            v_store(target + index, v_fadd(v_load(target + index), v_load(flows + index)))
    return spend(&job.watch, 32 + size * job.term_count // 2)


cdef void take_logs(Job* job, intp front) noexcept nogil:
    """Leave the result node's logs in `raw`. The series is that of 2 * atanh((value - 1) / (value + 1))."""
    cdef const double* sums = sums_at(job, front, job.result)
    cdef double* logs = raw_at(job, front, 0)
    cdef Floats number
    cdef vec ratio, square, series
    cdef intp vector, index, size = front_size(job, front)
    cdef int degree
    for vector in range(vectors_for(size)):
        index = vector * DOUBLES
        number = numbers_at(sums + index, job.pitch)
        ratio = v_fdiv(v_fsub(number.value, v_ffill(1)), v_fadd(number.value, v_ffill(1)))
        square, series = v_fmul(ratio, ratio), v_ffill(2.0 / 31)
        for degree in range(29, 0, -2):
            series = v_fma(series, square, v_ffill(2.0 / degree))
        v_store(logs + index, v_fma(number.exponent, v_ffill(LN_2), v_fmul(series, ratio)))
    for index in range(size):
        logs[index] = logs[index] if logs[index] > DEAD / 2 else -INFINITY
