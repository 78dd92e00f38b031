# A watch for kernels that flush tiny numbers to zero. Python code must never run in that mode.

from cpython.ref cimport PyObject

from waycount._base.types cimport i64
from waycount._base.watch cimport Watch, new_watch, read_clock

cdef extern from "_simd/flush.h" nogil:
    unsigned wc_begin_flushing()
    void wc_end_flushing(unsigned before)

cdef struct Pace:
    Watch watch
    unsigned mode       # the thread's own


cdef inline Pace begin_pace(on_poll) noexcept:
    cdef Watch watch = new_watch()
    watch.on_poll = NULL if on_poll is None else <PyObject*>on_poll
    return Pace(watch, wc_begin_flushing())


cdef inline int keep_pace(Pace* pace, i64 work) except -1 nogil:
    """If it raises, the thread has its own mode again."""
    pace.watch.budget -= work
    if pace.watch.budget < 0:
        wc_end_flushing(pace.mode)
        read_clock(&pace.watch)
        wc_begin_flushing()
    return 0


cdef inline void end_pace(const Pace* pace) noexcept nogil:
    wc_end_flushing(pace.mode)
