# Checking cells of any number type, and copying them as bytes.

from libc.string cimport memcpy

from waycount._base.carver cimport CACHE_LINE
from waycount._base.platform cimport wc_prefetch
from waycount._base.types cimport intp, u32, u64, u8
from waycount._simd.vector cimport (
    VECTOR_BYTES, v_and, v_any, v_fadd, v_fadd32, v_ffill, v_fill64, v_fsub, v_halve16, v_halve32, v_halve64, v_held,
    v_in_order, v_load, v_or, v_store, v_xor, vec,
)

cdef enum:
    FETCHED_AHEAD = 2048    # bytes

ctypedef fused Number:
    signed char
    unsigned short
    u32
    u64
    float
    double

cdef struct Seen:
    vec bits        # of the whole numbers
    vec changes     # that making them whole made


cdef inline Number number_at(Number* kind, const char* address) noexcept nogil:
    cdef Number number
    memcpy(&number, address, sizeof(Number))    # the array may be unaligned
    return number


cdef inline bint narrow_each(Number* kind, const char* source, intp stride, intp count, u8* out) noexcept nogil:
    cdef Number number, seen = 0
    cdef intp index
    cdef int code, unequal = 0
    if Number is float or Number is double:
        for index in range(count):
            number = number_at(kind, source + index * stride)
            code = <int>(number if 0 <= number <= 255 else -1)
            out[index] = <u8>code
            unequal |= <Number>(code & 255) != number
        return not unequal
    else:
        for index in range(count):
            number = number_at(kind, source + index * stride)
            out[index] = <u8>number
            seen |= number
        return <u64>seen <= 255


cdef inline vec whole_numbers(Number* kind, const char* source, Seen* seen) noexcept nogil:
    """Adding a power of two that is too large to have a fraction leaves a small float's value in its low bits."""
    cdef vec given = v_load(source), numbers = given, large
    if Number is double:
        large = v_ffill(4503599627370496.0)
        numbers = v_fadd(given, large)
        seen.changes = v_held(v_or(seen.changes, v_xor(v_fsub(numbers, large), given)))
        numbers = v_xor(numbers, large)
    elif Number is float:
        large = v_fill64(0x4b0000004b000000ULL)
        numbers = v_fadd32(given, large)
        seen.changes = v_held(v_or(seen.changes, v_xor(v_fadd32(numbers, v_fill64(0xcb000000cb000000ULL)), given)))
        numbers = v_xor(numbers, large)
    seen.bits = v_held(v_or(seen.bits, numbers))    # unless held, GCC joins them all last, and spills
    return numbers


cdef inline vec as_32_bits(Number* kind, const char* source, Seen* seen) noexcept nogil:
    if sizeof(Number) == 4:
        return whole_numbers(kind, source, seen)
    return v_halve64(whole_numbers(kind, source, seen), whole_numbers(kind, source + VECTOR_BYTES, seen))


cdef inline vec as_16_bits(Number* kind, const char* source, Seen* seen) noexcept nogil:
    if sizeof(Number) == 2:
        return whole_numbers(kind, source, seen)
    cdef const char* later = source + sizeof(Number) * VECTOR_BYTES // 4
    return v_halve32(as_32_bits(kind, source, seen), as_32_bits(kind, later, seen))


cdef inline vec as_bytes(Number* kind, const char* source, Seen* seen) noexcept nogil:
    cdef const char* later = source + sizeof(Number) * VECTOR_BYTES // 2
    return v_halve16(as_16_bits(kind, source, seen), as_16_bits(kind, later, seen))


cdef inline bint narrow_in_vectors(Number* kind, const char* source, intp count, u8* out) noexcept nogil:
    """False for a bad cell, and for -0.0. The last vector overlaps the one before."""
    cdef Seen seen
    cdef intp line, first = 0, size = sizeof(Number)
    cdef u64 codes = 255 if size == 8 else 0x000000ff000000ffULL if size == 4 else 0x00ff00ff00ff00ffULL
    cdef const char* numbers
    seen.bits = seen.changes = v_fill64(0)
    while first < count:
        first = min(first, count - VECTOR_BYTES)
        numbers = source + first * size
        for line in range((size * VECTOR_BYTES + CACHE_LINE - 1) // CACHE_LINE):
            wc_prefetch(<size_t>numbers + FETCHED_AHEAD + line * CACHE_LINE)
        v_store(out + first, v_in_order(as_bytes(kind, numbers, &seen), size))
        first += VECTOR_BYTES
    return not v_any(v_or(seen.changes, v_and(seen.bits, v_fill64(~codes))))


cdef inline bint narrow(Number* kind, const char* source, intp stride, intp count, u8* out) noexcept nogil:
    """False if a cell is no whole number from 0 to 255."""
    if stride != sizeof(Number):
        return narrow_each(kind, source, stride, count, out)
    if sizeof(Number) > 1 and count >= VECTOR_BYTES and narrow_in_vectors(kind, source, count, out):
        return True
    return narrow_each(kind, source, sizeof(Number), count, out)    # a constant stride lets the compiler vectorise
