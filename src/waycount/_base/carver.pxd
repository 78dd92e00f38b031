# Laying many buffers out in one block of memory.

from libc.stdlib cimport calloc

from waycount._base.types cimport intp

cdef enum:
    CACHE_LINE = 64

cdef struct Carver:
    # With a NULL block it only measures, in doubles, which can't wrap.
    char* block
    double used


cdef inline void* carve(Carver* carver, double size) noexcept nogil:
    cdef char* piece = NULL
    if carver.block != NULL:
        piece = carver.block + <intp>carver.used
        piece += -<size_t>piece & (CACHE_LINE - 1)
    carver.used += size + CACHE_LINE
    return piece


cdef inline char* allocate(double size) except NULL nogil:
    cdef char* block = <char*>calloc(<size_t>size, 1) if size < 4e18 else NULL
    if block == NULL:
        with gil:
            raise MemoryError
    return block
