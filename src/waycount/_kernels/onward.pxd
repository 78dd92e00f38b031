from waycount._kernels.graph cimport Graph
from waycount._kernels.scaled cimport Scaled


cdef class Onward:
    cdef readonly Graph graph
    cdef Scaled* routes
    cdef object memory
