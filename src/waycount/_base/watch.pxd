# The watch that lets Ctrl-C and progress reports into a running kernel.

from cpython.exc cimport PyErr_CheckSignals
from cpython.ref cimport PyObject

from waycount._base.platform cimport wc_seconds
from waycount._base.types cimport i64

cdef enum:
    # Units of roughly a nanosecond to ten: the clock is read about every millisecond.
    WORK_PER_CLOCK_READ = 200000


cdef struct Watch:
    i64 budget
    double due
    PyObject* on_poll   # borrowed; may be NULL


cdef inline Watch new_watch() noexcept nogil:
    cdef Watch watch
    watch.budget = WORK_PER_CLOCK_READ
    watch.due = 0
    watch.on_poll = NULL
    return watch


cdef inline int poll(Watch* watch) except -1 with gil:
    PyErr_CheckSignals()
    if watch.on_poll != NULL:
        (<object>watch.on_poll)()
    return 0


cdef inline int spend(Watch* watch, i64 work) except -1 nogil:
    """Account for work done; every 40 ms, let signal handlers and `on_poll` run and raise."""
    watch.budget -= work
    return 0 if watch.budget >= 0 else read_clock(watch)


cdef inline int read_clock(Watch* watch) except -1 nogil:
    watch.budget = WORK_PER_CLOCK_READ
    if wc_seconds() >= watch.due:
        # Taking the GIL may cost 5 ms, so short calls never do.
        if watch.due:
            poll(watch)
        watch.due = wc_seconds() + 0.04
    return 0
