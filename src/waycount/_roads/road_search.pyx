"""The least times in a turn graph, from some junctions outward or toward them; see turn_graph.py for its nodes.

They come in one of three ways. Dijkstra's search needs no preparation. With a hierarchy, that search only climbs
it, and the rest is filled in on demand:

    time[rank] = min(climbed[rank], cost + time[head] over its arcs to higher ranks)

Or a sweep of the hierarchy has found them all already. Routes are always followed in the turn graph itself.

A search begins at states that each have a price, and a site's time is the least over such ends of its own. A
junction's ends are in the turn graph. A search with other sites brings theirs; see stops/stop_search.pyx.
"""

cimport cython
from cpython.ref cimport PyObject
from libc.math cimport INFINITY
from libc.stdlib cimport free
from libc.string cimport memset

from waycount._base.carver cimport allocate
from waycount._base.growing cimport List, append
from waycount._base.heap cimport free_queue, push, take_any, take_least
from waycount._base.types cimport i32, i64, intp, u32, u64
from waycount._base.watch cimport new_watch, spend
from waycount._roads.arc_kernels cimport NEVER, NEVER_IN_A_LANE, Arcs, view_arcs
from waycount._routes.search cimport Arc, Search

import numpy as np

from waycount._roads.ticks import ticks_per_unit

ctypedef fused Lane:
    u32
    u64


cdef class TimedSearch(Search):
    """A search whose costs are whole ticks."""

    cdef i64 time_at(self, intp site) except -1 nogil:
        """The least time that is known so far between the site and the seeds."""
        return NEVER

    def settle(self, const i64[::1] sites, double limit):
        """Find the times of `sites`; or, with None, of all within `limit` seconds."""
        raise NotImplementedError


@cython.final
cdef class RoadSearch(TimedSearch):
    """Call `begin`; then `climb` or an `adopt` if it has a hierarchy, and else `settle`. Nothing needs clearing."""

    def __cinit__(self, turns, hierarchy):
        cdef const i32[::1] ranks
        self.arrays = turns, hierarchy
        self.edges, self.tails, self.heads = turns.edges, turns.tails, turns.heads
        self.states = len(turns.edges)
        self.nodes = len(turns.forward.firsts) - 1
        self.junctions = self.nodes - self.states
        self.places = len(turns.tails)
        self.most_arcs = turns.most_arcs + 1
        self.forward, self.backward = view_arcs(turns.forward), view_arcs(turns.backward)
        self.departing, self.arriving = self.forward, view_arcs(turns.arriving)
        self.departing.firsts += self.states
        self.per_unit = ticks_per_unit(turns.decimals)
        if hierarchy is not None and self.states:
            ranks = hierarchy.ranks
            self.upward, self.downward = view_arcs(hierarchy.upward), view_arcs(hierarchy.downward)
            self.ranks = &ranks[0]
        self.labels = <Label*>allocate((self.nodes + 1) * sizeof(Label))

    def __dealloc__(self):
        free_queue(&self.queue)
        free(self.labels)
        free(self.stack.items)
        free(self.order.items)

    def begin(self, const i64[::1] junctions not None, bint outward, bint efficient, on_poll):
        cdef intp index
        self.restart(outward, efficient, on_poll)
        for index in range(junctions.shape[0]):
            self.sow_junction(junctions[index])

    def settle(self, const i64[::1] sites, double limit):
        self.settle_for(self, sites, limit)

    def climb(self):
        with nogil:
            self.spread(self.upward if self.outward else self.downward, self, NULL, -1)

    def adopt(self, const Lane[::1] times not None):
        """Take each state's time from a sweep."""
        assert times.shape[0] == self.states > 0
        self.swept, self.swept_times, self.swept_wide = times, &times[0], sizeof(Lane) == 8

    def adopt_lane(self, const Lane[:, ::1] times not None, intp lane, const i32[::1] only_heads not None):
        """Take the times from a sweep as it left them, by rank, with a table of `only_heads`."""
        assert times.shape[0] >= self.states > 0 and only_heads.shape[0] == self.nodes
        self.swept, self.swept_times, self.lanes = (times, only_heads), &times[0, lane], times.shape[1]
        self.swept_wide = sizeof(Lane) == 8
        self.only_heads, self.node_places, self.site_base = &only_heads[0], &self.edges[0], self.states

    def state_times(self):
        """In ticks, after `settle`. Those over its limit may be too high."""
        cdef i64[::1] times = np.empty(self.states, np.int64)
        cdef intp state
        for state in range(self.states):
            times[state] = self.time_of(state)
        return np.asarray(times)

    cdef int restart(self, bint outward, bint efficient, on_poll) except -1:
        """Forget the last search, and its seeds."""
        self.outward, self.efficient = outward, efficient
        if outward:
            self.near_ends, self.far_ends, self.filling = self.departing, self.arriving, self.downward
        else:
            self.near_ends, self.far_ends, self.filling = self.arriving, self.departing, self.upward
        self.swept_times = NULL
        self.only_heads = NULL
        self.settled_count = self.order.size = self.visited = self.filled = 0
        self.limit, self.last_key = INFINITY, NEVER - 1
        self.on_poll = on_poll
        self.watch = new_watch()
        self.watch.on_poll = NULL if on_poll is None else <PyObject*>on_poll
        self.forget()
        return 0

    cdef inline void forget(self) noexcept nogil:
        cdef List bucket
        self.stamp += 1
        if self.stamp == 0:
            memset(self.labels, 0, self.nodes * sizeof(Label))
            self.stamp = 1
        while take_any(&self.queue, &bucket):
            pass

    cdef inline int offer(self, intp node, i64 time) except -1 nogil:
        if time < (self.labels[node].time if self.labels[node].stamp == self.stamp else NEVER):
            self.labels[node].time, self.labels[node].stamp = time, self.stamp
            push(&self.queue, time, node)
        return 0

    cdef int sow(self, Arcs ends, intp owner) except -1 nogil:
        """Begin at the states that `ends` lists for this owner, each at its price."""
        cdef intp arc
        for arc in range(ends.firsts[owner], ends.firsts[owner + 1]):
            self.offer(ends.heads[arc] if self.ranks == NULL else self.ranks[ends.heads[arc]], ends.costs[arc])
        return 0

    cdef int sow_junction(self, intp junction) except -1 nogil:
        self.labels[self.states + junction].stamp = self.stamp
        return self.sow(self.near_ends, junction)

    cdef int settle_for(self, TimedSearch asker, const i64[::1] sites, double limit) except -1:
        """`settle`, where the sites are those of `asker`."""
        cdef intp wanted = -1 if sites is None else sites.shape[0]
        cdef const i64* first_site = &sites[0] if wanted > 0 else NULL
        assert self.ranks == NULL
        self.limit, self.last_key = limit, <i64>min(limit * self.per_unit + 1, 4e18)
        with nogil:
            self.spread(self.forward if self.outward else self.backward, asker, first_site, wanted)
        if sites is None:
            self.settled_count = self.order.size + self.junctions
        return 0

    cdef int spread(self, Arcs arcs, TimedSearch asker, const i64* sites, intp wanted) except -1 nogil:
        cdef List bucket
        cdef intp index, node, arc, final = 0
        while take_least(&self.queue, &bucket) and self.queue.key <= self.last_key:
            self.visited += bucket.size
            for index in range(bucket.size):
                node = bucket.items[index]
                if self.labels[node].time == self.queue.key:
                    if wanted < 0 and self.ranks == NULL:
                        append(&self.order, node)
                    for arc in range(arcs.firsts[node], arcs.firsts[node + 1]):
                        self.offer(arcs.heads[arc], self.queue.key + arcs.costs[arc])
                    spend(&self.watch, 16 + 4 * (arcs.firsts[node + 1] - arcs.firsts[node]))
            while final < wanted and asker.time_at(sites[final]) <= self.queue.key:
                final += 1
            if final == wanted:
                break
        return 0

    cdef int fill_in(self, intp rank) except -1 nogil:
        """Finish the label of a rank, after those above it."""
        cdef Arcs arcs = self.filling
        cdef Label* labels = self.labels
        cdef u32 stamp = self.stamp
        cdef intp arc, head, waiting
        cdef i64 time
        self.stack.size = 0
        append(&self.stack, rank)
        while self.stack.size:
            rank, waiting = self.stack.items[self.stack.size - 1], self.stack.size
            if labels[rank].final_stamp != stamp:
                time = labels[rank].time if labels[rank].stamp == stamp else NEVER
                for arc in range(arcs.firsts[rank], arcs.firsts[rank + 1]):
                    head = arcs.heads[arc]
                    if labels[head].final_stamp == stamp:
                        time = min(time, arcs.costs[arc] + labels[head].time)
                    else:
                        append(&self.stack, head)
                spend(&self.watch, 8 + arcs.firsts[rank + 1] - arcs.firsts[rank])
                if self.stack.size > waiting:
                    continue
                labels[rank].time, labels[rank].final_stamp = time, stamp
                self.filled += 1
            self.stack.size -= 1
        return 0

    cdef inline i64 time_of(self, intp state) except -1 nogil:
        """After Dijkstra's search a time may be too high, but only if it is above all that routes have."""
        cdef intp rank, index
        cdef u32 time
        if self.swept_times != NULL:
            index = state if self.only_heads == NULL else self.ranks[state] * self.lanes
            if self.swept_wide:
                return (<const i64*>self.swept_times)[index]
            time = (<const u32*>self.swept_times)[index]
            return time if time < NEVER_IN_A_LANE else NEVER
        if self.ranks == NULL:
            return self.labels[state].time if self.labels[state].stamp == self.stamp else NEVER
        rank = self.ranks[state]
        if self.labels[rank].final_stamp != self.stamp:
            self.fill_in(rank)
        return self.labels[rank].time

    cdef inline bint is_seed(self, intp junction) noexcept nogil:
        return self.labels[self.states + junction].stamp == self.stamp

    cdef inline i64 least_over(self, Arcs ends, intp owner) except -1 nogil:
        """The least time by the states that `ends` lists for this owner, with their prices."""
        cdef u64 least = NEVER  # which twice over fits only without a sign
        cdef intp arc
        for arc in range(ends.firsts[owner], ends.firsts[owner + 1]):
            least = min(least, <u64>ends.costs[arc] + <u64>self.time_of(ends.heads[arc]))
        return <i64>least

    cdef inline i64 least_at(self, intp junction) except -1 nogil:
        return 0 if self.is_seed(junction) else self.least_over(self.far_ends, junction)

    cdef i64 time_at(self, intp site) except -1 nogil:
        return self.least_at(site)

    cdef inline bint takes(self, Arc* arc, i64 time, i64 cost, i64 after) noexcept nogil:
        """Whether routes take an arc of this cost, between nodes that have these times. It sets the excess."""
        if not self.efficient:
            return cost == time - after
        arc.excess = max(0, cost - (time - after)) / self.per_unit if after < time else 0
        return (after < time) & (cost < NEVER)     # a closed edge may lead downhill too

    cdef inline bint accepts(self, i64 time, double* cost) noexcept nogil:
        """Whether a site with this time is within the limit. If so, any `cost` gets it in seconds."""
        if time == NEVER or (self.limit < INFINITY and time / self.per_unit > self.limit):
            return False
        if cost != NULL:
            cost[0] = time / self.per_unit
        return True

    cdef intp toward(self, intp node, Arc* arcs, i32* place) except -1 nogil:
        cdef const Arcs* back = &self.backward if self.outward else &self.forward
        cdef i64 time = self.time_of(node) if node < self.states else self.least_at(node - self.states)
        cdef intp arc, head, count = 0
        place[0] = self.edges[node] if node < self.states else -1
        if time == 0:
            return 0
        for arc in range(back.firsts[node], back.firsts[node + 1]):
            head = back.heads[arc]
            arcs[count] = Arc(<i32>head, place[0] if self.outward else self.edges[head], 0)
            count += self.takes(arcs + count, time, back.costs[arc], self.time_of(head))
        if self.outward and node < self.places and self.is_seed(self.tails[node]):
            for arc in range(self.departing.firsts[self.tails[node]], self.departing.firsts[self.tails[node] + 1]):
                if self.departing.heads[arc] == node and self.departing.costs[arc] == time:
                    arcs[count] = Arc(<i32>(self.states + self.tails[node]), place[0], 0)
                    count += 1
        return count

    cdef intp cheapest_at(self, intp site, Arc* arcs, double* cost) except -1 nogil:
        cdef i64 least = self.least_at(site)
        cdef intp arc, count = 0
        if not self.accepts(least, cost):
            return 0
        if least == 0 or not self.outward:
            arcs[0].head = <i32>(self.states + site)
            return 1
        for arc in range(self.arriving.firsts[site], self.arriving.firsts[site + 1]):
            arcs[count].head = self.arriving.heads[arc]
            count += self.time_of(arcs[count].head) == least
        return count

    cdef intp site_of(self, intp node) noexcept nogil:
        return self.heads[self.edges[node]] if node < self.states else node - self.states

    cdef intp settled(self, intp position) noexcept nogil:
        return self.settled_for(self, position)

    cdef intp settled_for(self, TimedSearch asker, intp position) noexcept nogil:
        """The junctions' own nodes begin routes, so they come first outward, and last inward."""
        cdef intp junction
        if self.outward:
            if position >= self.junctions:
                return self.order.items[position - self.junctions]
            return self.states + position if self.is_seed(position) else -1
        if position < self.order.size:
            return self.order.items[position]
        junction = position - self.order.size
        return self.states + junction if asker.time_at(junction) <= self.last_key else -1


include "road_gatherer.pxi"
