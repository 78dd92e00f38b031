"""CPU detection. Built without vector flags, so it imports on any CPU."""

cdef extern from "_simd/cpu.h":
    int x86_level()

cdef extern from *:
    """
    #if defined(__aarch64__) || defined(_M_ARM64)
    #define IS_ARM64 1
    #else
    #define IS_ARM64 0
    #endif
    """
    const bint IS_ARM64


def instruction_sets():
    """Name the vector instruction sets usable here, best first."""
    if IS_ARM64:
        return ("neon",)
    return ("avx512", "avx2")[2 - x86_level():]
