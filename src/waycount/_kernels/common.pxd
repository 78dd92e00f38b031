# Types and the Ctrl-C watch that every kernel shares.

from cpython.exc cimport PyErr_CheckSignals
from cpython.ref cimport PyObject
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

ctypedef Py_ssize_t intp
ctypedef uint8_t u8
ctypedef int32_t i32
ctypedef uint32_t u32
ctypedef int64_t i64
ctypedef uint64_t u64

cdef extern from "platform.h" nogil:
    double wc_seconds()
    void wc_yield()
    void wc_prefetch(size_t address)
    i64 wc_acquire(i64* shared)
    void wc_release(i64* shared, i64 value)
    i64 wc_claim(i64* counter)

cdef enum:
    OPEN = 0
    WALL = 1
    STRAIGHT = 2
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
