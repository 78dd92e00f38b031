# Drawing from a NumPy generator without the GIL.

from cpython.pycapsule cimport PyCapsule_GetPointer

cdef struct BitGenerator:   # NumPy's public bitgen_t
    void* state
    void* next_uint64
    void* next_uint32
    double (*next_double)(void* state) noexcept nogil


cdef inline BitGenerator* bits_of(generator) except NULL:
    """The caller keeps the generator alive, and holds its lock."""
    return <BitGenerator*>PyCapsule_GetPointer(generator.bit_generator.capsule, "BitGenerator")
