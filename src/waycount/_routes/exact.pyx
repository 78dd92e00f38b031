"""The routes onward from each node of a graph, as long integers of 64-bit limbs.

The scaled floats of an unweighted `Onward` say how many limbs each needs. For the count alone
they live in a ring; to find the k-th route, all are kept.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.string cimport memset

from waycount._base.types cimport i64, intp, u64
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._routes.graph cimport Node, new_scratch, ring_size
from waycount._routes.onward cimport Onward

import numpy as np


cdef inline intp limbs_of(Onward onward, intp number) noexcept nogil:
    # One bit more than the float shows, in case it was rounded down across a power of two.
    return (onward.routes[number].exponent + 1) // 64 + 1 if onward.routes[number].value else 0


cdef inline void add_into(u64* total, intp size, const u64* term, intp term_size) noexcept nogil:
    cdef u64 limb, carry = 0
    cdef intp index
    for index in range(term_size):
        limb = term[index] + carry
        total[index] += limb
        carry = (limb < carry) | (total[index] < limb)
    for index in range(term_size, size):
        total[index] += carry
        carry = total[index] < carry


@cython.final
cdef class Exact:
    """Check `memory`, then call `fill`. The graph must have a route."""

    cdef Onward onward
    cdef bint keep_all
    cdef intp last_slot, width, limb_count
    cdef u64[::1] limbs
    cdef i64[::1] offsets

    def __cinit__(self, Onward onward not None, bint keep_all):
        cdef Watch watch = new_watch()
        cdef intp number
        self.onward, self.keep_all, self.last_slot = onward, keep_all, ring_size(onward.graph) - 1
        with nogil:
            for number in range(onward.graph.size):
                self.width = max(self.width, limbs_of(onward, number))
                self.limb_count += limbs_of(onward, number)
                spend(&watch, 1)
        if not keep_all:
            self.limb_count = self.width * (self.last_slot + 1)

    @property
    def memory(self):
        return 8 * (self.limb_count + self.keep_all * self.onward.graph.size)

    cdef inline u64* limbs_at(self, intp number) noexcept nogil:
        return &self.limbs[self.offsets[number] if self.keep_all else (number & self.last_slot) * self.width]

    def fill(self):
        cdef i64[::1] scratch = new_scratch(self.onward.graph)
        cdef Watch watch = new_watch()
        cdef Node node
        cdef intp number, index, target, size, used = 0
        cdef u64* total
        self.limbs = np.empty(self.limb_count + 1, np.uint64)
        self.offsets = np.empty(self.onward.graph.size if self.keep_all else 1, np.int64)
        with nogil:
            for number in range(self.onward.graph.size - 1, -1, -1):
                size = limbs_of(self.onward, number)
                if self.keep_all:
                    self.offsets[number], used = used, used + size
                spend(&watch, 2)
                if size == 0:
                    continue
                self.onward.graph.expand(number, &node, &scratch[0])
                total = self.limbs_at(number)
                memset(total, 0, size * 8)
                total[0] = node.is_end
                for index in range(node.count):
                    target = node.successors[index]
                    add_into(total, size, self.limbs_at(target), limbs_of(self.onward, target))
                spend(&watch, (4 + size) * node.count)

    cdef object count_at(self, intp number):
        cdef intp size = limbs_of(self.onward, number)
        return int.from_bytes(PyBytes_FromStringAndSize(<char*>self.limbs_at(number), 8 * size), "little")

    @property
    def count(self):
        return self.count_at(0)

    def route(self, rank):
        """The places of the route with this rank, from 0, in the order of their moves."""
        cdef i64[::1] scratch = new_scratch(self.onward.graph)
        cdef Watch watch = new_watch()
        cdef Node node
        cdef intp index, number = 0
        assert self.keep_all and 0 <= rank < self.count
        places = []
        while True:
            self.onward.graph.expand(number, &node, &scratch[0])
            if node.place >= 0:
                places.append(node.place)
            if node.is_end:
                return np.array(places, np.int64)
            for index in range(node.count):
                number = node.successors[index]
                onward = self.count_at(number)
                if rank < onward:
                    break
                rank -= onward
            spend(&watch, (64 + 8 * self.width) * node.count)
