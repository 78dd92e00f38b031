# One source, built once for each instruction set.

cimport cython
from cpython.ref cimport PyObject
from libc.math cimport INFINITY, fabs, frexp, ldexp, sqrt
from libc.string cimport memcpy

from waycount._base.types cimport i64, intp
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._series.sieves.bounds cimport (
    Envelope, Ranges, beyond, envelope_size, fine_bound, lay_floor, new_envelope, pad, paid, spread, sum_of_lanes,
    surround, with_margin,
)
from waycount._simd.vector cimport (
    DOUBLES, v_add64, v_and, v_any, v_fadd, v_ffill, v_fill64, v_fless, v_fma, v_fmax, v_fmin, v_fmul, v_fsub, v_load,
    v_shr64, v_store, v_xor, vec, vectors_for,
)

import numpy as np


cdef object aligned_zeros(tuple shape):
    """A vector that lies across two lines of the cache takes twice as long to load, and longer to store."""
    size = np.prod(shape)
    memory = np.zeros(size + DOUBLES)
    first = -memory.ctypes.data // sizeof(double) % DOUBLES
    return memory[first : first + size].reshape(shape)


include "cheapest.pxi"
include "many.pxi"
include "windows.pxi"
