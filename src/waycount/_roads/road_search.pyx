"""The least times in a turn graph, from some junctions outward or toward them; see turn_graph.py for its nodes.

They come in one of three ways. Dijkstra's search needs no preparation. With a hierarchy, that search only climbs
it, and the rest is filled in on demand:

    time[rank] = min(climbed[rank], cost + time[head] over its arcs to higher ranks)

Or a sweep of the hierarchy has found them all already. Routes are always followed in the turn graph itself.
"""

cimport cython
from cpython.ref cimport PyObject
from libc.math cimport INFINITY
from libc.stdlib cimport free
from libc.string cimport memset

from waycount._base.carver cimport allocate
from waycount._base.growing cimport List, append
from waycount._base.heap cimport Queue, free_queue, push, take_any, take_least
from waycount._base.types cimport i32, i64, intp, u32, u64
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._roads.arc_view cimport NEVER, NEVER_IN_A_LANE, Arcs, view_arcs
from waycount._routes.search cimport Arc, Search

from waycount._roads.ticks import ticks_per_unit

cdef struct Label:      # holds for the search whose number is in `stamp` or `final_stamp`
    i64 time
    u32 stamp, final_stamp


@cython.final
cdef class RoadSearch(Search):
    """Call `begin`, then `settle`, `climb` or an `adopt`. Nothing needs clearing between searches."""

    cdef object arrays
    cdef Arcs forward, backward, departing, arriving, upward, downward
    cdef Arcs near_ends, far_ends, filling  # a seed's states; any other site's; the arcs that fill in
    cdef const i32* ranks
    cdef const i32[::1] edges, tails, heads
    cdef object swept
    cdef intp lanes
    cdef const u32* swept_times             # NULL unless adopted
    cdef intp states, edge_count
    cdef bint outward, efficient, climbed
    cdef Label* labels
    cdef u32 stamp
    cdef i64 last_key
    cdef double per_unit                    # ticks
    cdef Queue queue
    cdef List stack, order
    cdef Watch watch
    cdef object on_poll
    cdef readonly intp filled               # times filled in on demand

    def __cinit__(self, turns, hierarchy):
        cdef const i32[::1] ranks
        self.arrays, self.edges, self.tails, self.heads = (turns, hierarchy), turns.edges, turns.tails, turns.heads
        self.states, self.edge_count = len(turns.edges), len(turns.tails)
        self.nodes, self.places, self.most_arcs = len(turns.forward.firsts) - 1, self.edge_count, turns.most_arcs + 1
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

    def begin(self, const i64[::1] seeds not None, bint outward, bint efficient, on_poll):
        cdef List bucket
        cdef intp index
        self.outward, self.efficient, self.climbed, self.swept_times = outward, efficient, False, NULL
        self.only_heads, self.settled_count = NULL, 0
        self.near_ends = self.departing if outward else self.arriving
        self.far_ends = self.arriving if outward else self.departing
        self.filling = self.downward if outward else self.upward
        self.on_poll, self.watch, self.stamp = on_poll, new_watch(), self.stamp + 1
        self.watch.on_poll = NULL if on_poll is None else <PyObject*>on_poll
        self.limit, self.last_key, self.order.size, self.filled = INFINITY, NEVER - 1, 0, 0
        if self.stamp == 0:
            memset(self.labels, 0, self.nodes * sizeof(Label))
            self.stamp = 1
        while take_any(&self.queue, &bucket):
            pass
        for index in range(seeds.shape[0]):
            self.labels[self.states + seeds[index]].stamp = self.stamp

    def settle(self, const i64[::1] seeds not None, const i64[::1] sites, double limit):
        """Find the times of `sites`; or, with None, of all within `limit` seconds."""
        cdef intp wanted = -1 if sites is None else sites.shape[0]
        cdef const i64* first_site = &sites[0] if wanted > 0 else NULL
        self.limit, self.last_key = limit, <i64>min(limit * self.per_unit + 1, 4e18)
        with nogil:
            self.sow(seeds)
            self.spread(self.forward if self.outward else self.backward, first_site, wanted)
        self.settled_count = self.order.size + self.nodes - self.states if sites is None else 0

    def climb(self, const i64[::1] seeds not None):
        self.climbed = self.ranks != NULL
        with nogil:
            self.sow(seeds)
            self.spread(self.upward if self.outward else self.downward, NULL, -1)

    def adopt(self, const u32[::1] times not None):
        """Take each state's time from a sweep."""
        assert times.shape[0] == self.states > 0
        self.swept, self.swept_times = times, &times[0]

    def adopt_lane(self, const u32[:, ::1] times not None, intp lane, const i32[::1] only_heads not None):
        """Take the times from a sweep as it left them, by rank, with a table of `only_heads`."""
        assert times.shape[0] >= self.states > 0 and only_heads.shape[0] == self.nodes
        self.swept, self.swept_times, self.lanes = (times, only_heads), &times[0, lane], times.shape[1]
        self.only_heads, self.node_places, self.site_base = &only_heads[0], &self.edges[0], self.states

    cdef inline int offer(self, intp node, i64 time) except -1 nogil:
        if time < (self.labels[node].time if self.labels[node].stamp == self.stamp else NEVER):
            self.labels[node].time, self.labels[node].stamp = time, self.stamp
            push(&self.queue, time, node)
        return 0

    cdef int sow(self, const i64[::1] seeds) except -1 nogil:
        cdef Arcs ends = self.near_ends
        cdef intp index, arc
        for index in range(seeds.shape[0]):
            for arc in range(ends.firsts[seeds[index]], ends.firsts[seeds[index] + 1]):
                self.offer(self.ranks[ends.heads[arc]] if self.climbed else ends.heads[arc], ends.costs[arc])
        return 0

    cdef int spread(self, Arcs arcs, const i64* sites, intp wanted) except -1 nogil:
        cdef List bucket
        cdef intp index, node, arc, final = 0
        while take_least(&self.queue, &bucket) and self.queue.key <= self.last_key:
            for index in range(bucket.size):
                node = bucket.items[index]
                if self.labels[node].time == self.queue.key:
                    if wanted < 0 and not self.climbed:
                        append(&self.order, node)
                    for arc in range(arcs.firsts[node], arcs.firsts[node + 1]):
                        self.offer(arcs.heads[arc], self.queue.key + arcs.costs[arc])
                    spend(&self.watch, 16 + 4 * (arcs.firsts[node + 1] - arcs.firsts[node]))
            while final < wanted and self.least_at(sites[final]) <= self.queue.key:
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
        cdef intp rank
        cdef u32 time
        if self.swept_times != NULL:
            time = self.swept_times[state if self.only_heads == NULL else self.ranks[state] * self.lanes]
            return time if time < NEVER_IN_A_LANE else NEVER
        if not self.climbed:
            return self.labels[state].time if self.labels[state].stamp == self.stamp else NEVER
        rank = self.ranks[state]
        if self.labels[rank].final_stamp != self.stamp:
            self.fill_in(rank)
        return self.labels[rank].time

    cdef inline bint is_seed(self, intp site) noexcept nogil:
        return self.labels[self.states + site].stamp == self.stamp

    cdef inline i64 least_at(self, intp site) except -1 nogil:
        cdef u64 least = NEVER  # which twice over fits only without a sign
        cdef intp arc
        if self.is_seed(site):
            return 0
        for arc in range(self.far_ends.firsts[site], self.far_ends.firsts[site + 1]):
            least = min(least, <u64>self.far_ends.costs[arc] + <u64>self.time_of(self.far_ends.heads[arc]))
        return <i64>least

    cdef intp toward(self, intp node, Arc* arcs, i32* place) except -1 nogil:
        cdef const Arcs* back = &self.backward if self.outward else &self.forward
        cdef i64 after, time = self.time_of(node) if node < self.states else self.least_at(node - self.states)
        cdef intp arc, head, count = 0
        place[0] = self.edges[node] if node < self.states else -1
        if time == 0:
            return 0
        for arc in range(back.firsts[node], back.firsts[node + 1]):
            head = back.heads[arc]
            after = self.time_of(head)
            arcs[count] = Arc(<i32>head, place[0] if self.outward else self.edges[head], 0)
            if self.efficient:
                arcs[count].excess = max(0, back.costs[arc] - (time - after)) / self.per_unit if after < time else 0
                count += (after < time) & (back.costs[arc] < NEVER)     # a closed edge may lead downhill too
            else:
                count += back.costs[arc] == time - after
        if self.outward and node < self.edge_count and self.is_seed(self.tails[node]):
            for arc in range(self.departing.firsts[self.tails[node]], self.departing.firsts[self.tails[node] + 1]):
                if self.departing.heads[arc] == node and self.departing.costs[arc] == time:
                    arcs[count], count = Arc(<i32>(self.states + self.tails[node]), place[0], 0), count + 1
        return count

    cdef intp cheapest_at(self, intp site, Arc* arcs, double* cost) except -1 nogil:
        cdef i64 least = self.least_at(site)
        cdef intp arc, count = 0
        if least == NEVER or (self.limit < INFINITY and least / self.per_unit > self.limit):
            return 0
        if cost != NULL:
            cost[0] = least / self.per_unit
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
        """The junctions' own nodes begin routes, so they come first outward, and last inward."""
        cdef intp site = position if self.outward else position - self.order.size
        if not 0 <= site < self.nodes - self.states:
            return self.order.items[position - (self.nodes - self.states) * self.outward]
        if self.is_seed(site) or (not self.outward and self.least_at(site) <= self.last_key):
            return self.states + site
        return -1
