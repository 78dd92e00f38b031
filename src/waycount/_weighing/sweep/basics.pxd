# The small types and vector loops that every part of the weighted sweep uses.

from waycount._base.types cimport i32, intp, u32, u64
from waycount._grids.views cimport number_at
from waycount._simd.vector cimport (
    DOUBLES, v_add32, v_and, v_ffill, v_fill64, v_load, v_or, v_shl64, v_store, v_xor, vec, vectors_for,
)

cdef extern from *:
    """
    #define DEAD -1e30
    #define SIGN_BIT 0x8000000000000000ull
    #define ROW_LANES (2 * DOUBLES)
    """
    const double DEAD
    const u64 SIGN_BIT
    const intp ROW_LANES    # of the pass along rows

cdef enum:
    MOST_LANES = 16
    LAG = 2                     # rows, of each strip behind the one before
    ROWS_AHEAD = 8              # to prefetch: the runs are too short for the hardware to foresee
    CHEAP_BYTES = 16 << 20      # of checkpoints or marks; past it, they are spaced out to save memory

cdef struct Range:
    intp first, end

cdef struct Span:       # of fronts
    i32 first, end

cdef struct Array:      # a caller's array of grids
    char* data          # may be NULL
    intp grid_stride, row_stride, column_stride
    intp size           # of an item


cdef inline void keep_apart(void* pointer) noexcept nogil:
    """Hide where a pointer to a function leads, so that a call through it stays a call.

    Every function of a .pxd is inline, and the build forces that. A large one would be copied into each caller, and a
    kernel would have to share its registers with theirs.
    """
    cdef volatile size_t address = (<size_t*>pointer)[0]
    (<size_t*>pointer)[0] = address


cdef inline bint holds(Range fronts, intp front) noexcept nogil:
    return fronts.first <= front < fronts.end


cdef inline vec outside(const Span* spans, intp front) noexcept nogil:
    """The sign bit, where a vector of spans doesn't hold the front."""
    cdef u64 past = <u32>(-front - 1)
    cdef vec gaps = v_add32(v_load(spans), v_fill64(past << 32 | past))
    return v_and(v_or(gaps, v_xor(v_shl64(gaps, 32), v_fill64(SIGN_BIT))), v_fill64(SIGN_BIT))


cdef inline intp rounded_up(intp elements) noexcept nogil:
    return vectors_for(elements) * DOUBLES


cdef inline void fill(double* numbers, intp count, double number) noexcept nogil:
    """It writes whole vectors."""
    cdef intp vector
    for vector in range(vectors_for(count)):
        v_store(numbers + vector * DOUBLES, v_ffill(number))


cdef inline double weight_at(const char* cell, intp size) noexcept nogil:
    return number_at(<double*>NULL, cell) if size == 8 else number_at(<float*>NULL, cell)


cdef inline bint is_constant(const Array* array) noexcept nogil:
    return array.grid_stride == array.row_stride == array.column_stride == 0
