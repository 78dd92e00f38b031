"""The routes onward from each node of a graph, in scaled floats or exactly, and what follows from them.

    onward[node] = 1 at an end, else the sum of exp(-theta * excess) * onward[successor]

A random route goes to each successor in proportion to its term. Shares are the flow of that
walk, pushed forward through a ring. The table takes 16 bytes a node.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.float cimport DBL_MIN
from libc.stdlib cimport free

from waycount._base.growing cimport List, append
from waycount._base.random cimport BitGenerator, bits_of
from waycount._base.scaled cimport Scaled, in_units_of, log_of, plus, scaled, zero
from waycount._base.types cimport i64, intp, u64
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._routes.combining cimport (
    LongCounts, MeanExcesses, Node, RoughCounts, RouteWeights, limbs_at, limbs_for, weigh_arcs,
)
from waycount._routes.graph cimport Graph, new_scratch, ring_size, sum_onward

import numpy as np

cdef enum:
    UNRELIABLE = -900   # a share with a lower exponent may have lost flows too small for a double


cdef inline RouteWeights weights_of(Onward onward, i64[::1] room) noexcept nogil:
    """Each call brings its own `room` for the terms, since many threads may read one table."""
    return RouteWeights(onward.routes, onward.theta, <Scaled*>&room[0])


cdef object as_array(List* numbers):
    return np.array(<i64[:numbers.size]>numbers.items) if numbers.size else np.zeros(0, np.int64)


def count_roughly(Graph graph not None):
    """The count as (value, exponent), keeping only a ring of the table. Under 2**53 it is exact."""
    cdef intp slots = ring_size(graph)
    cdef double[::1] memory = np.empty(2 * slots)
    cdef RoughCounts counts = RoughCounts(<Scaled*>&memory[0], slots - 1)
    counts.ring[0] = zero()
    sum_onward[Graph, RoughCounts](graph, &counts)
    return counts.ring[0].value, counts.ring[0].exponent


@cython.final
cdef class Onward:
    cdef readonly Graph graph
    cdef Scaled* routes
    cdef double theta
    cdef double[::1] memory

    def __cinit__(self, Graph graph not None, double theta):
        cdef i64[::1] room = new_scratch(graph)
        self.graph, self.theta = graph, theta
        self.memory = np.empty(2 * graph.size + 2)
        self.routes = <Scaled*>&self.memory[0]
        self.routes[0] = zero()
        cdef RouteWeights weights = weights_of(self, room)
        sum_onward[Graph, RouteWeights](graph, &weights)

    @property
    def log_count(self):
        return log_of(self.routes[0])

    def shares(self, intp places, intp move):
        """The mean visits to each place; unless `move` is -1, only those that land there by it."""
        cdef Graph graph = self.graph
        cdef intp number, index, target, last_slot = ring_size(graph) - 1
        cdef double[::1] shares = np.zeros(places + 1), flows = np.zeros(last_slot + 1)
        cdef i64[::1] scratch = new_scratch(graph), room = new_scratch(graph)
        cdef RouteWeights weights = weights_of(self, room)
        cdef Watch watch = new_watch()
        cdef Scaled total
        cdef double flow, part
        cdef Node node
        flows[0] = self.routes[0].value != 0
        with nogil:
            for number in range(graph.size):
                flow = flows[number & last_slot]
                flows[number & last_slot] = 0
                if flow > DBL_MIN:
                    graph.expand(number, &node, &scratch[0])
                    if move < 0:
                        shares[node.place + 1] += flow
                    total = weigh_arcs(&weights, &node)
                    flow /= total.value
                    for index in range(node.count):
                        target = node.successors[index]
                        part = flow * in_units_of(weights.terms[index], total.exponent)
                        flows[target & last_slot] += part
                        if move >= 0 and node.moves[index] == move:
                            shares[graph.place_of(target) + 1] += part
                    watch.budget -= 8 + 4 * node.count
                spend(&watch, 1)
        return np.asarray(shares)[1:]

    def scaled_shares(self, intp places):
        """The same, more slowly, as pairs (value, exponent) that can't underflow."""
        cdef Graph graph = self.graph
        cdef intp number, index, target, last_slot = ring_size(graph) - 1
        cdef double[::1] memory = np.empty(2 * (last_slot + 2 + places))
        cdef i64[::1] scratch = new_scratch(graph), room = new_scratch(graph)
        cdef RouteWeights weights = weights_of(self, room)
        cdef Scaled* flows = <Scaled*>&memory[0]
        cdef Scaled* shares = flows + last_slot + 2
        cdef Scaled flow, total, part
        cdef Watch watch = new_watch()
        cdef Node node
        with nogil:
            for index in range(last_slot + 2 + places):
                flows[index] = zero()
                spend(&watch, 1)
            flows[0] = scaled(1, 0)
            for number in range(graph.size):
                flow = flows[number & last_slot]
                flows[number & last_slot] = zero()
                if flow.value:
                    graph.expand(number, &node, &scratch[0])
                    shares[node.place] = plus(shares[node.place], flow)
                    total = weigh_arcs(&weights, &node)
                    for index in range(node.count):
                        target = node.successors[index]
                        part = weights.terms[index]
                        part.value *= flow.value / total.value
                        part.exponent += flow.exponent - total.exponent
                        flows[target & last_slot] = plus(flows[target & last_slot], scaled(part.value, part.exponent))
                    watch.budget -= 8 + 8 * node.count
                spend(&watch, 1)
        return np.asarray(memory)[2 * (last_slot + 2):]

    def central(self, const double[::1] shares, bint are_scaled):
        """The places of the route that follows the largest shares; None if that needs `scaled_shares`."""
        cdef i64[::1] scratch = new_scratch(self.graph)
        cdef Node node
        cdef Watch watch = new_watch()
        cdef List places = List(NULL, 0, 0)
        cdef intp number = 0
        try:
            while number >= 0:
                self.graph.expand(number, &node, &scratch[0])
                if node.place >= 0:
                    append(&places, node.place)
                if node.is_end:
                    return as_array(&places)
                number = busiest_successor(self, &node, &shares[0], are_scaled)
                spend(&watch, 32 * node.count)
            return None
        finally:
            free(places.items)

    def sample(self, intp count, generator):
        """Draw routes; return their places end to end, and where each ends."""
        cdef BitGenerator* random = bits_of(generator)
        cdef i64[::1] scratch = new_scratch(self.graph), room = new_scratch(self.graph)
        cdef i64[::1] ends = np.empty(count, np.int64)
        cdef List places = List(NULL, 0, 0)
        cdef Watch watch = new_watch()
        cdef intp route
        try:
            with generator.bit_generator.lock, nogil:
                for route in range(count):
                    draw_route(self.graph, weights_of(self, room), random, &scratch[0], &places, &watch)
                    ends[route] = places.size
            return as_array(&places), np.asarray(ends)
        finally:
            free(places.items)

    def in_order(self):
        """Yield the places of each route, in the order of their moves."""
        cdef i64[::1] scratch = new_scratch(self.graph)
        cdef Watch watch = new_watch()
        cdef Node node
        cdef intp index
        cdef list places = [], trail = [(0, 0)] if self.routes[0].value else []
        while trail:
            number, index = trail.pop()
            self.graph.expand(number, &node, &scratch[0])
            del places[len(trail):]
            places.append(node.place)
            if node.is_end:
                yield np.array(places[1:] if places[0] < 0 else places, np.int64)
            while index < node.count and self.routes[node.successors[index]].value == 0:
                index += 1
            if index < node.count:
                trail += [(number, index + 1), (node.successors[index], 0)]
            spend(&watch, 64)

    def mean_excess(self):
        """The mean over routes of what they cost beyond the least."""
        cdef double[::1] means = np.zeros(self.graph.size + 1)
        cdef i64[::1] room = new_scratch(self.graph)
        cdef MeanExcesses excesses = MeanExcesses(&means[0], weights_of(self, room))
        sum_onward[Graph, MeanExcesses](self.graph, &excesses)
        return means[0]


cdef inline Scaled share_at(Graph graph, intp number, const double* shares, bint are_scaled) noexcept:
    cdef intp place = graph.place_of(number)
    return (<const Scaled*>shares)[place] if are_scaled else scaled(shares[place], 0)


cdef intp busiest_successor(Onward onward, Node* node, const double* shares, bint are_scaled) noexcept:
    """The first successor on a route whose share ties with the largest; -1 if these shares can't tell."""
    cdef Scaled share, best = zero()
    cdef intp index, choices = 0
    for index in range(node.count):
        if onward.routes[node.successors[index]].value:
            choices += 1
            share = share_at(onward.graph, node.successors[index], shares, are_scaled)
            if share.exponent > best.exponent or (share.exponent == best.exponent and share.value > best.value):
                best = share
    if choices == 1 or are_scaled or best.exponent >= UNRELIABLE:
        for index in range(node.count):
            if onward.routes[node.successors[index]].value:
                share = share_at(onward.graph, node.successors[index], shares, are_scaled)
                if in_units_of(share, best.exponent) >= best.value * (1 - 1e-9):
                    return node.successors[index]
    return -1


cdef int draw_route(
    Graph graph, RouteWeights weights, BitGenerator* random, i64* scratch, List* places, Watch* watch
) except -1 nogil:
    cdef Node node
    cdef Scaled total
    cdef double left, part
    cdef intp index, number = 0
    while True:
        graph.expand(number, &node, scratch)
        if node.place >= 0:
            append(places, node.place)
        spend(watch, 32 + 4 * node.count)
        if node.is_end:
            return 0
        total = weigh_arcs(&weights, &node)
        left = random.next_double(random.state) * total.value
        # If rounding leaves a little over, the last successor with any routes takes it.
        for index in range(node.count):
            part = in_units_of(weights.terms[index], total.exponent)
            if part:
                number = node.successors[index]
                left -= part
                if left < 0:
                    break


@cython.final
cdef class ExactOnward:
    """The counts of an unweighted `Onward` as long integers. For the count alone they live in a ring; to find the
    k-th route, all are kept.

    Check `memory`, then call `fill`. The graph must have a route.
    """

    cdef Onward onward
    cdef bint keep_all
    cdef intp limb_count
    cdef LongCounts counts
    cdef u64[::1] limbs
    cdef i64[::1] offsets

    def __cinit__(self, Onward onward not None, bint keep_all):
        cdef Watch watch = new_watch()
        cdef intp number, size, width = 0, total = 0, slots = ring_size(onward.graph)
        with nogil:
            for number in range(onward.graph.size):
                size = limbs_for(onward.routes[number])
                width = max(width, size)
                total += size
                spend(&watch, 1)
        self.onward, self.keep_all = onward, keep_all
        self.limb_count = total if keep_all else width * slots
        self.counts = LongCounts(
            limbs=NULL, rough=onward.routes, offsets=NULL, used=0, last_slot=slots - 1, width=width
        )

    @property
    def memory(self):
        return 8 * (self.limb_count + (self.onward.graph.size if self.keep_all else 0))

    def fill(self):
        self.limbs = np.empty(self.limb_count + 1, np.uint64)
        self.counts.limbs = &self.limbs[0]
        if self.keep_all:
            self.offsets = np.zeros(self.onward.graph.size, np.int64)
            self.counts.offsets = &self.offsets[0]
        cdef LongCounts counts = self.counts    # which no store to a limb can be thought to change
        sum_onward[Graph, LongCounts](self.onward.graph, &counts)

    cdef object count_at(self, intp number):
        cdef intp size = limbs_for(self.counts.rough[number])
        return int.from_bytes(PyBytes_FromStringAndSize(<char*>limbs_at(&self.counts, number), 8 * size), "little")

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
            spend(&watch, (64 + 8 * self.counts.width) * node.count)
