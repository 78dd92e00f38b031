from waycount._base.scaled cimport Scaled
from waycount._routes.graph cimport Graph


cdef class Onward:
    cdef readonly Graph graph
    cdef Scaled* routes
    cdef double theta
    cdef object memory
