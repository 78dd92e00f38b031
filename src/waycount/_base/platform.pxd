from waycount._base.types cimport i64

cdef extern from "_base/platform.h" nogil:
    double wc_seconds()
    void wc_yield()
    void wc_prefetch(size_t address)
    i64 wc_acquire(i64* shared)
    void wc_release(i64* shared, i64 value)
