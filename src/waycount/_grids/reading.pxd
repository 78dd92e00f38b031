from waycount._grids.views cimport View


cdef class Matrix:
    cdef Py_buffer buffer
    cdef View view
