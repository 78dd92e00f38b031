cimport cython

from waycount._base.growing cimport List
from waycount._base.heap cimport Queue
from waycount._base.types cimport i32, i64, intp, u32
from waycount._base.watch cimport Watch
from waycount._roads.arc_kernels cimport Arcs
from waycount._routes.search cimport Arc, Search

cdef struct Label:      # holds for the search whose number is in `stamp` or `final_stamp`
    i64 time
    u32 stamp, final_stamp


cdef class TimedSearch(Search):
    cdef i64 time_at(self, intp site) except -1 nogil


@cython.final
cdef class RoadSearch(TimedSearch):
    cdef object arrays
    cdef Arcs forward, backward, departing, arriving, upward, downward
    cdef Arcs near_ends, far_ends, filling  # a seed's states; any other junction's; the arcs that fill in
    cdef const i32* ranks                   # NULL without a hierarchy
    cdef const i32[::1] edges, tails, heads
    cdef object swept
    cdef intp lanes
    cdef const void* swept_times            # NULL unless adopted
    cdef bint swept_wide                    # whether they have 64 bits
    cdef intp states, junctions
    cdef bint outward, efficient
    cdef Label* labels
    cdef u32 stamp
    cdef i64 last_key
    cdef double per_unit                    # ticks
    cdef Queue queue
    cdef List stack, order
    cdef Watch watch
    cdef object on_poll
    cdef readonly intp filled               # times filled in on demand
    cdef readonly intp visited              # nodes taken from the queue

    # For a search that is built on this one, and has more sites.
    cdef int restart(self, bint outward, bint efficient, on_poll) except -1
    cdef int sow(self, Arcs ends, intp owner) except -1 nogil
    cdef int sow_junction(self, intp junction) except -1 nogil
    cdef int settle_for(self, TimedSearch asker, const i64[::1] sites, double limit) except -1
    cdef intp settled_for(self, TimedSearch asker, intp position) noexcept nogil
    cdef inline i64 time_of(self, intp state) except -1 nogil
    cdef inline i64 least_over(self, Arcs ends, intp owner) except -1 nogil
    cdef inline bint is_seed(self, intp junction) noexcept nogil
    cdef inline bint takes(self, Arc* arc, i64 time, i64 cost, i64 after) noexcept nogil
    cdef inline bint accepts(self, i64 time, double* cost) noexcept nogil

    cdef inline void forget(self) noexcept nogil
    cdef inline int offer(self, intp node, i64 time) except -1 nogil
    cdef inline i64 least_at(self, intp junction) except -1 nogil
    cdef int spread(self, Arcs arcs, TimedSearch asker, const i64* sites, intp wanted) except -1 nogil
    cdef int fill_in(self, intp rank) except -1 nogil
