# Laying many buffers out in one block of memory.

from libc.stdlib cimport calloc, malloc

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


cdef inline char* checked_block(void* block) except NULL nogil:
    if block == NULL:
        with gil:
            raise MemoryError
    return <char*>block


cdef inline char* allocate(double size) except NULL nogil:
    return checked_block(calloc(<size_t>size, 1) if size < 4e18 else NULL)


cdef inline char* allocate_dirty(double size) except NULL nogil:
    return checked_block(malloc(<size_t>size) if size < 4e18 else NULL)
