cimport cython

from waycount._base.growing cimport List, extend
from waycount._base.types cimport i32, i64, intp
from waycount._base.watch cimport Watch

cdef struct Hit:        # a far place that a search has reached
    double cost
    i64 place

cdef struct Door:       # a way into a far place, from a node or a site
    i64 price
    i32 place
    i32 next            # the next one from there, counting from 1; or 0


@cython.final
cdef class Doors:
    cdef object arrays
    cdef const i32* firsts      # for each node or site, counting from 1; or 0
    cdef const Door* doors


cdef class Gatherer:
    cdef List hits
    cdef intp begun             # the first hit of the present search
    cdef intp far_places, keep, next_check
    cdef double limit
    cdef i64[::1] slots         # where each far place's hit is, if the present search has one
    cdef i64[::1] rivals        # see `is_outdone`
    cdef intp rival_count
    cdef i64 margin
    cdef i64 last_key           # of the present search
    cdef Watch watch
    cdef object on_poll, on_growth
    cdef public i64 most_visits
    cdef readonly i64 visits, highest_key

    cdef int explore(self, intp near) except -1 nogil
    cdef int finish(self, i64* run) except -1 nogil


cdef inline int record(Gatherer gatherer, intp place, double cost, i64 key) except -1 nogil:
    """Once a search has enough, it goes on only to keys whose costs could round to the same float as this one."""
    cdef Hit* hits = <Hit*>gatherer.hits.items
    cdef intp count = gatherer.hits.size // 2, slot = gatherer.slots[place]
    if cost > gatherer.limit:
        return 0
    if gatherer.begun <= slot < count and hits[slot].place == place:
        hits[slot].cost = min(hits[slot].cost, cost)
        return 0
    gatherer.slots[place] = count
    (<Hit*>extend(&gatherer.hits, 2))[0] = Hit(cost, place)
    if count + 1 - gatherer.begun == gatherer.keep:
        gatherer.last_key = min(gatherer.last_key, key + 1 + (key >> 50))
    return 0


cdef inline bint is_outdone(Gatherer gatherer, intp node, i64 key) noexcept nogil:
    """Whether `rival_count` earlier searches all had a lower key here, by more than the margin. It notes this one.

    Each node has a heap with the highest at its root. Keys are stored less 2**63, so that zero bytes are the highest.
    """
    cdef intp child, parent = 0, count = gatherer.rival_count
    if count == 0:
        return False
    cdef i64* heap = &gatherer.rivals[node * count]
    key = key - (<i64>1 << 62) - (<i64>1 << 62)
    if key >= heap[0]:
        return key - heap[0] > gatherer.margin
    while 2 * parent + 1 < count:
        child = 2 * parent + 1
        if child + 1 < count:
            child += heap[child + 1] > heap[child]
        if heap[child] <= key:
            break
        heap[parent] = heap[child]
        parent = child
    heap[parent] = key
    return False
