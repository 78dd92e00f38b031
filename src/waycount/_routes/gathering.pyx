"""Many short searches, each from one near place, that list the far places which they reach; and sorting those lists."""

cimport cython
from cpython.ref cimport PyObject
from libc.math cimport INFINITY
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from waycount._base.growing cimport extend
from waycount._base.types cimport i32, i64, intp
from waycount._base.watch cimport Watch, new_watch, spend

import numpy as np

cdef enum:
    FEW = 24                # hits, which are sorted by insertion
    HITS_PER_CHECK = 4096   # of the memory, at the least


class TooManyMovesError(Exception):
    """A search has gone so far that its routes might break a turn limit which its graph leaves out."""


@cython.final
cdef class Doors:
    """Each door leads from one of `size` nodes or sites into a far place, at a price."""

    def __cinit__(self, intp size, const i64[::1] owners not None, const i64[::1] places not None, prices=None):
        cdef i32[::1] firsts = np.zeros(size + 1, np.int32)
        cdef i64[::1] memory = np.zeros(2 * owners.shape[0] + 2, np.int64)
        cdef const i64[::1] given = prices
        cdef Door* doors = <Door*>&memory[0]
        cdef intp index
        for index in range(owners.shape[0]):
            doors[index + 1] = Door(0 if given is None else given[index], <i32>places[index], firsts[owners[index]])
            firsts[owners[index]] = <i32>(index + 1)
        self.arrays, self.firsts, self.doors = (firsts, memory), &firsts[0], doors


cdef class Gatherer:
    """One thread's hits. A map's subclass searches for them, and this class itself takes them from rows of costs.

    Call `ask` first. A search's *run* is where its hits begin, and their number.
    """

    def __dealloc__(self):
        free(self.hits.items)

    def ask(self, intp far_places, double limit, intp keep, on_poll, on_growth):
        """Each search keeps its `keep` cheapest hits. `on_growth` may refuse the memory that they take."""
        self.far_places, self.limit, self.keep = far_places, limit, keep
        self.slots = np.zeros(far_places, np.int64)
        self.most_visits = 2**62
        self.next_check = HITS_PER_CHECK
        self.on_poll, self.on_growth = on_poll, on_growth
        self.watch = new_watch()
        self.watch.on_poll = NULL if on_poll is None else <PyObject*>on_poll

    def prune(self, intp nodes, intp rival_count, i64 margin):
        """Have a search pass over any node at which it is outdone. The nodes of a row are its far places."""
        self.rivals = np.zeros(nodes * rival_count, np.int64)
        self.rival_count, self.margin = rival_count, margin

    @property
    def found(self):
        return self.hits.size // 2

    cdef int explore(self, intp near) except -1 nogil:
        """`record` the hits of one search. It counts its `visits`, and gives up at `most_visits`."""
        return 0

    def search(self, intp first, i64[:, ::1] runs not None):
        """From the near places that begin with `first`, one for each run."""
        cdef intp index
        with nogil:
            for index in range(runs.shape[0]):
                self.explore(first + index)
                self.finish(&runs[index, 0])

    def take_rows(self, const double[:, ::1] rows not None, i64[:, ::1] runs not None):
        cdef intp index, place
        cdef double cost
        cdef i64 bits = 0   # which are in the order of the costs
        with nogil:
            for index in range(rows.shape[0]):
                for place in range(rows.shape[1]):
                    cost = rows[index, place]
                    memcpy(&bits, &cost, sizeof(cost))
                    if cost <= self.limit and cost < INFINITY and not is_outdone(self, place, bits):
                        (<Hit*>extend(&self.hits, 2))[0] = Hit(cost, place)
                spend(&self.watch, rows.shape[1])
                self.finish(&runs[index, 0])

    cdef int finish(self, i64* run) except -1 nogil:
        cdef intp count = self.hits.size // 2 - self.begun
        if count > self.keep:
            extend(&self.hits, 3 * count + 1)
            sort_hits(<Hit*>self.hits.items + self.begun, count, self.keep, &self.watch)
            count = self.keep
        run[0], run[1] = self.begun, count
        self.begun += count
        self.hits.size = 2 * self.begun
        if self.begun >= self.next_check and self.on_growth is not None:
            self.next_check = self.begun + self.begun // 16 + HITS_PER_CHECK
            with gil:
                self.on_growth()
        return spend(&self.watch, 64)


cdef inline bint comes_before(Hit hit, Hit other) noexcept nogil:
    return hit.cost < other.cost or (hit.cost == other.cost and hit.place < other.place)


cdef inline void insert_each(Hit* hits, intp count) noexcept nogil:
    cdef intp index, gap
    cdef Hit hit
    for index in range(1, count):
        hit, gap = hits[index], index
        while gap and comes_before(hit, hits[gap - 1]):
            hits[gap] = hits[gap - 1]
            gap -= 1
        hits[gap] = hit


cdef struct Scale:      # which deals hits into buckets, by their costs or else by their places
    bint by_cost
    double least, span, last


cdef inline intp bucket_of(Hit hit, const Scale* scale) noexcept nogil:
    return <intp>(((hit.cost if scale.by_cost else <double>hit.place) - scale.least) / scale.span * scale.last)


cdef int deal(Hit* hits, intp count, intp wanted, Hit* spare, Watch* watch) except -1 nogil:
    """Move each of the first `wanted` hits to within `FEW` of where it belongs."""
    cdef i64* ends = <i64*>(spare + count)
    cdef Hit least = hits[0], most = hits[0]
    cdef intp index, bucket, first, largest = 0
    for index in range(1, count):
        least = Hit(min(least.cost, hits[index].cost), min(least.place, hits[index].place))
        most = Hit(max(most.cost, hits[index].cost), max(most.place, hits[index].place))
    cdef Scale scale = Scale(True, least.cost, most.cost - least.cost, count - 1)
    if most.cost == least.cost:
        scale = Scale(False, least.place, most.place - least.place, count - 1)
    memset(ends, 0, (count + 1) * sizeof(i64))
    for index in range(count):
        spare[index] = hits[index]
        ends[bucket_of(hits[index], &scale) + 1] += 1
    for index in range(count):
        largest = max(largest, ends[index + 1])
        ends[index + 1] += ends[index]
    for index in range(count):
        bucket = bucket_of(spare[index], &scale)
        hits[ends[bucket]] = spare[index]
        ends[bucket] += 1
    spend(watch, 4 * count)
    if largest <= FEW:
        return 0
    index = 0
    while index < wanted:
        first, bucket = index, bucket_of(hits[index], &scale)
        while index < count and bucket_of(hits[index], &scale) == bucket:
            index += 1
        if index - first > FEW:
            deal(hits + first, index - first, min(index, wanted) - first, spare, watch)
    return 0


cdef inline int sort_hits(Hit* hits, intp count, intp wanted, Watch* watch) except -1 nogil:
    """Put the first `wanted` in order. Their places are distinct, and `3 * count + 1` spare words follow them."""
    if count > FEW:
        deal(hits, count, wanted, hits + count, watch)
    insert_each(hits, min(count, wanted + FEW))
    return spend(watch, 8 + 4 * count)


cdef list_hits(list gatherers, const Hit** lists):
    cdef intp index
    for index in range(len(gatherers)):
        lists[index] = <Hit*>(<Gatherer?>gatherers[index]).hits.items


def count_hits(list gatherers, const i64[:, ::1] runs not None, i64[::1] counts not None):
    """Add each far place's number of hits. Here a run also has the index of its gatherer."""
    cdef bytearray room = bytearray(len(gatherers) * sizeof(Hit*))
    cdef const Hit** lists = <const Hit**><char*>room
    cdef const Hit* hits
    cdef Watch watch = new_watch()
    cdef intp near, index
    list_hits(gatherers, lists)
    with nogil:
        for near in range(runs.shape[0]):
            hits = lists[runs[near, 2]] + runs[near, 0]
            for index in range(runs[near, 1]):
                counts[hits[index].place] += 1
            spend(&watch, 8 + runs[near, 1])


def lay_out(
    list gatherers, const i64[:, ::1] runs not None, bint outward, i64[::1] nexts not None,
    i64[::1] destinations not None, double[::1] costs not None,
):
    """Write the hits of each origin from its entry of `nexts` on."""
    cdef bytearray room = bytearray(len(gatherers) * sizeof(Hit*))
    cdef const Hit** lists = <const Hit**><char*>room
    cdef const Hit* hits
    cdef Watch watch = new_watch()
    cdef intp near, index, origin, slot
    list_hits(gatherers, lists)
    with nogil:
        for near in range(runs.shape[0]):
            hits = lists[runs[near, 2]] + runs[near, 0]
            for index in range(runs[near, 1]):
                origin = near if outward else hits[index].place
                slot = nexts[origin]
                nexts[origin] = slot + 1
                destinations[slot], costs[slot] = hits[index].place if outward else near, hits[index].cost
            spend(&watch, 8 + 4 * runs[near, 1])


def sort_each(const i64[::1] counts not None, intp keep, i64[::1] destinations not None, double[::1] costs not None):
    """Sort the hits of each origin, and move the `keep` cheapest of each together. Return their number."""
    cdef i64[::1] memory = np.empty(5 * np.max(counts, initial=0) + 1, np.int64)
    cdef Hit* hits = <Hit*>&memory[0]
    cdef Watch watch = new_watch()
    cdef intp origin, index, kept, read = 0, written = 0
    with nogil:
        for origin in range(counts.shape[0]):
            for index in range(counts[origin]):
                hits[index] = Hit(costs[read + index], destinations[read + index])
            kept = min(counts[origin], keep)
            sort_hits(hits, counts[origin], kept, &watch)
            for index in range(kept):
                costs[written + index], destinations[written + index] = hits[index].cost, hits[index].place
            read += counts[origin]
            written += kept
    return written
