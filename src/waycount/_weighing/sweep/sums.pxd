# How routes combine: their weights add up. Every element has an exponent of its own.

from libc.math cimport INFINITY, isnan, log

from waycount._base.scaled cimport power_of_two
from waycount._base.types cimport i64, intp
from waycount._simd.lanes cimport (
    LN_2, TWO_52, Floats, exponential, normalized, small_exponential, split_log, two_small_exponentials,
)
from waycount._simd.vector cimport (
    DOUBLES, v_fadd, v_fdiv, v_ffill, v_fma, v_fmax, v_fmul, v_fsub, v_load, v_shl64, v_store, vec, vectors_for,
)
from waycount._weighing.sweep.basics cimport DEAD, Range, keep_apart, rounded_up
from waycount._weighing.sweep.cells cimport Group, Lane, size_of
from waycount._weighing.sweep.combiner cimport Combiner, Input, numbers_of
from waycount._weighing.sweep.layers cimport Layers, Window, raw_at

cdef enum:
    UNROLLED = 3    # up to this many terms have their addresses in registers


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
    const Input* terms, intp count, const double* factors, double* out, double* whole, Range vectors, intp pitch,
    bint masked, bint keep,
) noexcept nogil:
    cdef Floats total
    cdef vec part
    cdef intp vector, index, term
    for vector in range(vectors.first, vectors.end):
        index = vector * DOUBLES
        total.exponent = exponent_of(terms, index, pitch, masked)
        for term in range(1, count):
            total.exponent = v_fmax(total.exponent, exponent_of(terms + term, index, pitch, masked))
        for term in range(count):
            part = v_load(terms[term].values + index)
            if count > 1:
                part = scaled_by(part, v_fsub(exponent_of(terms + term, index, pitch, masked), total.exponent))
            total.value = v_fadd(total.value, part) if term else part
            if keep:
                v_store(terms[term].parts + index, part)
        if keep:
            v_store(whole + index, total.value)
        total.value = v_fmul(total.value, v_load(factors + index))
        total.exponent = v_fadd(total.exponent, v_load(factors + pitch + index))
        put_numbers(out + index, pitch, normalized(total))


cdef inline void add_any_terms(
    const Combiner* combiner, intp count, const double* factors, double* out, Range vectors, bint masked, bint keep
) noexcept nogil:
    cdef Input few[UNROLLED]    # a copy, which no store can be thought to change
    few[0] = combiner.inputs[0]
    few[1] = combiner.inputs[1]
    few[2] = combiner.inputs[2]
    if count == 1:
        add_terms(few, 1, factors, out, combiner.stack, vectors, combiner.pitch, masked, keep)
    elif count == 2:
        add_terms(few, 2, factors, out, combiner.stack, vectors, combiner.pitch, masked, keep)
    elif count == 3:
        add_terms(few, 3, factors, out, combiner.stack, vectors, combiner.pitch, masked, keep)
    elif count > UNROLLED:
        add_terms(combiner.inputs, count, factors, out, combiner.stack, vectors, combiner.pitch, masked, keep)


cdef inline void sum_inputs_body(
    const Combiner* combiner, intp count, intp layer, double* out, Range vectors, bint masked, bint keep
) noexcept nogil:
    cdef const double* factors = combiner.factors + 2 * layer * combiner.pitch if layer >= 0 else combiner.ones
    if masked and keep:
        add_any_terms(combiner, count, factors, out, vectors, True, True)
    elif masked:
        add_any_terms(combiner, count, factors, out, vectors, True, False)
    elif keep:
        add_any_terms(combiner, count, factors, out, vectors, False, True)
    else:
        add_any_terms(combiner, count, factors, out, vectors, False, False)


cdef inline void sum_inputs(
    const Combiner* combiner, intp count, intp layer, double* out, Range vectors, bint masked, bint keep
) noexcept nogil:
    """With `keep`, each input's part of the sum is stored, and the sum goes on top of the stack."""
    body = sum_inputs_body
    keep_apart(&body)
    body(combiner, count, layer, out, vectors, masked, keep)


cdef inline void exponentials(const double* logs, double* out, intp size, intp pitch) noexcept nogil:
    """In two loops: the latencies of one long one would outlast what a CPU looks ahead."""
    cdef intp vector, index
    cdef vec low, high
    for vector in range(vectors_for(size)):
        put_numbers(out + vector * DOUBLES, pitch, split_log(v_load(logs + vector * DOUBLES), True))
    for vector in range(0, vectors_for(size) - 1, 2):
        index = vector * DOUBLES
        low, high = v_load(out + index), v_load(out + index + DOUBLES)
        two_small_exponentials(&low, &high)
        v_store(out + index, low)
        v_store(out + index + DOUBLES, high)
    if vectors_for(size) & 1:
        index = rounded_up(size) - DOUBLES
        v_store(out + index, small_exponential(v_load(out + index)))


cdef inline void make_factors(
    const Layers* layers, const Window* window, const Combiner* combiner, intp front, intp size
) noexcept nogil:
    cdef intp vector, layer, index, pitch = combiner.pitch
    cdef const double* logs
    cdef const double* cell_factors = combiner.factors
    cdef double* factors
    cdef Floats constant, number
    for layer in range(layers.count):
        logs = raw_at(window, front, layer)
        factors = combiner.factors + 2 * layer * pitch
        if isnan(layers.bonuses[layer]):
            exponentials(logs, factors, size, pitch)
            continue
        constant = exponential(v_ffill(layers.bonuses[layer]), True)
        for vector in range(vectors_for(size)):
            index = vector * DOUBLES
            number = numbers_at(cell_factors + index, pitch)
            number.value = v_fmul(number.value, constant.value)
            number.exponent = v_fadd(number.exponent, constant.exponent)
            put_numbers(factors + index, pitch, number)


cdef inline double halved(double value, double times) noexcept nogil:
    return value * power_of_two(-<i64>min(times, 2000))


cdef inline void add_result(Lane* lane, double value, double exponent) noexcept nogil:
    if exponent > lane.exponent:
        lane.total = value + halved(lane.total, exponent - lane.exponent)
        lane.exponent = exponent
    else:
        lane.total += halved(value, lane.exponent - exponent)


cdef inline double log_of_total(const Lane* lane) noexcept nogil:
    return log(lane.total) + lane.exponent * LN_2 if lane.exponent > DEAD / 2 else -INFINITY


cdef inline void take_logs(
    const Group* group, const Window* window, const Combiner* combiner, intp front
) noexcept nogil:
    """Leave the result node's logs in `raw`. The series is that of 2 * atanh((value - 1) / (value + 1))."""
    cdef const double* sums = numbers_of(group, combiner, front, group.plan.result)
    cdef double* logs = raw_at(window, front, 0)
    cdef Floats number
    cdef vec ratio, square, series
    cdef intp vector, index, size = size_of(group, front)
    cdef int degree
    for vector in range(vectors_for(size)):
        index = vector * DOUBLES
        number = numbers_at(sums + index, combiner.pitch)
        ratio = v_fdiv(v_fsub(number.value, v_ffill(1)), v_fadd(number.value, v_ffill(1)))
        square = v_fmul(ratio, ratio)
        series = v_ffill(2.0 / 31)
        for degree in range(29, 0, -2):
            series = v_fma(series, square, v_ffill(2.0 / degree))
        v_store(logs + index, v_fma(number.exponent, v_ffill(LN_2), v_fmul(series, ratio)))
    for index in range(size):
        logs[index] = logs[index] if logs[index] > DEAD / 2 else -INFINITY
