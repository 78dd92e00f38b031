# How routes combine: the heaviest wins. There are only additions, in one order, so all back ends agree to the last bit.

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, isnan

from waycount._base.types cimport intp
from waycount._simd.vector cimport DOUBLES, v_fadd, v_ffill, v_fmax, v_load, v_store, vec
from waycount._weighing.sweep.basics cimport Range, keep_apart
from waycount._weighing.sweep.combiner cimport Combiner, Input
from waycount._weighing.sweep.layers cimport Layers, Window, raw_at

cdef enum:
    HELD = 4    # up to this many terms have their addresses in registers


cdef inline vec input_at(const Input* term, intp index, bint masked) noexcept nogil:
    cdef vec value = v_load(term.values + index)
    return v_fadd(value, v_load(term.penalties + index)) if masked else value


cdef inline void take_largest(
    const Input* terms, intp count, const double* logs, double bonus, double* out, Range vectors, bint masked
) noexcept nogil:
    cdef vec best, weight
    cdef intp vector, index, term
    for vector in range(vectors.first, vectors.end):
        index = vector * DOUBLES
        best = input_at(terms, index, masked)
        weight = v_load(logs + index)
        for term in range(1, count):
            best = v_fmax(best, input_at(terms + term, index, masked))
        v_store(out + index, v_fadd(best, v_fadd(weight, v_ffill(bonus)) if bonus != 0 else weight))


cdef inline void take_any_largest(
    const Combiner* combiner, intp count, const double* logs, double bonus, double* out, Range vectors, bint masked
) noexcept nogil:
    cdef Input few[HELD]    # a copy, which no store can be thought to change
    few[0] = combiner.inputs[0]
    few[1] = combiner.inputs[1]
    few[2] = combiner.inputs[2]
    few[3] = combiner.inputs[3]
    if count == 1:
        take_largest(few, 1, logs, bonus, out, vectors, masked)
    elif count == 2:
        take_largest(few, 2, logs, bonus, out, vectors, masked)
    elif count == 3:
        take_largest(few, 3, logs, bonus, out, vectors, masked)
    elif count == HELD:
        take_largest(few, HELD, logs, bonus, out, vectors, masked)
    elif count:
        take_largest(combiner.inputs, count, logs, bonus, out, vectors, masked)


cdef inline void best_of_inputs_body(
    const Layers* layers, const Window* window, Combiner* combiner, intp count, intp front, intp layer, double* out,
    Range vectors, bint masked,
) noexcept nogil:
    cdef double bonus = 0
    cdef const double* logs
    if layer < 0:
        logs = combiner.zeros
    elif isnan(layers.bonuses[layer]):
        logs = raw_at(window, front, layer)
    else:
        logs = raw_at(window, front, 0)
        bonus = layers.bonuses[layer]
    if masked:
        take_any_largest(combiner, count, logs, bonus, out, vectors, True)
    elif bonus != 0:
        take_any_largest(combiner, count, logs, bonus, out, vectors, False)
    else:
        take_any_largest(combiner, count, logs, 0, out, vectors, False)
    if layers.may_overflow:
        saturate(combiner, out + vectors.first * DOUBLES, (vectors.end - vectors.first) * DOUBLES)


cdef inline void best_of_inputs(
    const Layers* layers, const Window* window, Combiner* combiner, intp count, intp front, intp layer, double* out,
    Range vectors, bint masked,
) noexcept nogil:
    body = best_of_inputs_body
    keep_apart(&body)
    body(layers, window, combiner, count, front, layer, out, vectors, masked)


cdef inline void saturate(Combiner* combiner, double* numbers, intp count) noexcept nogil:
    """Keep overflows finite. One that met a wall has given NaN, and is no route."""
    cdef intp index
    for index in range(count):
        combiner.overflowed |= numbers[index] == INFINITY
        numbers[index] = -INFINITY if isnan(numbers[index]) else min(numbers[index], DBL_MAX)
