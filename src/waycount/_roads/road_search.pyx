"""The least times in a turn graph, from some junctions outward or toward them; see turn_graph.py for its nodes.

They come in one of three ways. Dijkstra's search needs no preparation. With a hierarchy, that search only climbs
it, and the rest is filled in on demand:

    time[rank] = min(climbed[rank], cost + time[head] over its arcs to higher ranks)

Or a sweep of the hierarchy has found them all already. Routes are always followed in the turn graph itself.

After the junctions' nodes come those of the stops, and then those of their pieces; see stops.py.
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
from waycount._roads.arc_kernels cimport NEVER, NEVER_IN_A_LANE, Arcs, view_arcs
from waycount._roads.stop_table cimport (
    LEAVING, REACHING, SKIPPING, Mark, StopTable, mark_seed, next_seed, time_between,
)
from waycount._routes.search cimport Arc, Search

import numpy as np

from waycount._roads.ticks import ticks_per_unit

ctypedef fused Lane:
    u32
    u64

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
    cdef const i64[::1] edge_times
    cdef object swept
    cdef intp lanes
    cdef const void* swept_times            # NULL unless adopted
    cdef bint swept_wide                    # whether they have 64 bits
    cdef intp states, edge_count, junctions, first_piece, most_plain_arcs
    cdef object given_stops, edge_marks, side_marks
    cdef StopTable stops
    cdef bint outward, efficient, climbed
    cdef Label* labels
    cdef u32 stamp
    cdef i64 last_key
    cdef double per_unit                    # ticks
    cdef Queue queue
    cdef List stack, order, seed_nodes      # the last holds those of stops
    cdef Watch watch
    cdef object on_poll
    cdef readonly intp filled               # times filled in on demand
    cdef readonly intp visited              # nodes taken from the queue

    def __cinit__(self, turns, hierarchy):
        cdef const i32[::1] ranks
        self.arrays, self.edges, self.tails, self.heads = (turns, hierarchy), turns.edges, turns.tails, turns.heads
        self.states, self.edge_count, self.edge_times = len(turns.edges), len(turns.tails), turns.edge_times
        self.nodes, self.places, self.most_arcs = len(turns.forward.firsts) - 1, self.edge_count, turns.most_arcs + 1
        self.junctions, self.first_piece, self.most_plain_arcs = self.nodes - self.states, self.nodes, self.most_arcs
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
        free(self.seed_nodes.items)

    cdef take_stops(self, given):
        cdef StopTable* stops = &self.stops
        stops.sides, self.most_arcs = 0 if given is None else len(given.edges), self.most_plain_arcs
        if stops.sides:
            if self.edge_marks is None:
                self.edge_marks = np.zeros(self.edge_count + 1, np.int64)
            self.side_marks = np.zeros(stops.sides, np.int64)
            stops.on_edge, stops.of_side = <Mark*>address_of(self.edge_marks) + 1, <Mark*>address_of(self.side_marks)
            stops.edges, stops.fractions = <i64*>address_of(given.edges), <double*>address_of(given.fractions)
            stops.before, stops.after = <i64*>address_of(given.before), <i64*>address_of(given.after)
            stops.firsts, stops.owners = <i64*>address_of(given.firsts), <i64*>address_of(given.owners)
            stops.entering = view_arcs(given.entering)
            self.most_arcs = max(self.most_arcs, np.diff(given.entering.firsts).max() + 3)
            self.most_arcs = max(self.most_arcs, np.diff(given.firsts).max() + 1)
        self.given_stops = given
        self.first_piece = self.states + self.junctions + (len(given.rows) if stops.sides else 0)
        self.nodes, self.places = self.first_piece + 3 * stops.sides, self.edge_count + 3 * stops.sides

    def begin(self, const i64[::1] seeds not None, bint outward, bint efficient, on_poll, stops):
        cdef List bucket
        cdef intp index, side
        self.outward, self.efficient, self.climbed, self.swept_times = outward, efficient, False, NULL
        self.only_heads, self.settled_count, self.visited = NULL, 0, 0
        self.near_ends = self.departing if outward else self.arriving
        self.far_ends = self.arriving if outward else self.departing
        self.filling = self.downward if outward else self.upward
        self.on_poll, self.watch, self.stamp = on_poll, new_watch(), self.stamp + 1
        self.watch.on_poll = NULL if on_poll is None else <PyObject*>on_poll
        self.limit, self.last_key, self.order.size, self.filled = INFINITY, NEVER - 1, 0, 0
        if self.stamp == 0:
            memset(self.labels, 0, (self.states + self.junctions) * sizeof(Label))
            self.stamp, self.edge_marks = 1, None
        if stops is not self.given_stops or self.stamp == 1:
            self.take_stops(stops)
        while take_any(&self.queue, &bucket):
            pass
        self.stops.stamp, self.stops.has_seeds, self.seed_nodes.size = self.stamp, False, 0
        for index in range(seeds.shape[0]):
            if seeds[index] < self.junctions:
                self.labels[self.states + seeds[index]].stamp = self.stamp
                continue
            for side in range(self.first_side(seeds[index]), self.first_side(seeds[index] + 1)):
                mark_seed(&self.stops, side)
                append(&self.seed_nodes, self.states + seeds[index] if outward else self.piece(REACHING, side))

    def settle(self, const i64[::1] seeds not None, const i64[::1] sites, double limit):
        """Find the times of `sites`; or, with None, of all within `limit` seconds."""
        cdef intp wanted = -1 if sites is None else sites.shape[0]
        cdef const i64* first_site = &sites[0] if wanted > 0 else NULL
        self.limit, self.last_key = limit, <i64>min(limit * self.per_unit + 1, 4e18)
        with nogil:
            self.sow(seeds)
            self.spread(self.forward if self.outward else self.backward, first_site, wanted)
        self.settled_count = self.seed_nodes.size + self.order.size + self.junctions if sites is None else 0

    def climb(self, const i64[::1] seeds not None):
        self.climbed = self.ranks != NULL
        with nogil:
            self.sow(seeds)
            self.spread(self.upward if self.outward else self.downward, NULL, -1)

    def adopt(self, const Lane[::1] times not None):
        """Take each state's time from a sweep."""
        assert times.shape[0] == self.states > 0
        self.swept, self.swept_times, self.swept_wide = times, &times[0], sizeof(Lane) == 8

    def adopt_lane(self, const Lane[:, ::1] times not None, intp lane, const i32[::1] only_heads not None):
        """Take the times from a sweep as it left them, by rank, with a table of `only_heads`."""
        assert times.shape[0] >= self.states > 0 and only_heads.shape[0] == self.nodes == self.states + self.junctions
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

    cdef inline intp first_side(self, intp site) noexcept nogil:
        return self.stops.firsts[site - self.junctions]

    cdef inline intp stop_site(self, intp side) noexcept nogil:
        return self.junctions + self.stops.owners[side]

    cdef inline intp piece(self, intp kind, intp side) noexcept nogil:
        return self.first_piece + kind * self.stops.sides + side

    cdef inline int offer(self, intp node, i64 time) except -1 nogil:
        if time < (self.labels[node].time if self.labels[node].stamp == self.stamp else NEVER):
            self.labels[node].time, self.labels[node].stamp = time, self.stamp
            push(&self.queue, time, node)
        return 0

    cdef int sow_ends(self, Arcs ends, intp owner) except -1 nogil:
        cdef intp arc
        for arc in range(ends.firsts[owner], ends.firsts[owner + 1]):
            self.offer(self.ranks[ends.heads[arc]] if self.climbed else ends.heads[arc], ends.costs[arc])
        return 0

    cdef int sow(self, const i64[::1] seeds) except -1 nogil:
        cdef intp index, side, edge
        for index in range(seeds.shape[0]):
            if seeds[index] < self.junctions:
                self.sow_ends(self.near_ends, seeds[index])
                continue
            for side in range(self.first_side(seeds[index]), self.first_side(seeds[index] + 1)):
                edge = self.stops.edges[side]
                if not self.outward:
                    self.sow_ends(self.stops.entering, side)
                elif edge >= 0:
                    self.offer(self.ranks[edge] if self.climbed else edge, self.stops.after[side])
        return 0

    cdef int spread(self, Arcs arcs, const i64* sites, intp wanted) except -1 nogil:
        cdef List bucket
        cdef intp index, node, arc, final = 0
        while take_least(&self.queue, &bucket) and self.queue.key <= self.last_key:
            self.visited += bucket.size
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
        cdef intp rank, index
        cdef u32 time
        if self.swept_times != NULL:
            index = state if self.only_heads == NULL else self.ranks[state] * self.lanes
            if self.swept_wide:
                return (<const i64*>self.swept_times)[index]
            time = (<const u32*>self.swept_times)[index]
            return time if time < NEVER_IN_A_LANE else NEVER
        if not self.climbed:
            return self.labels[state].time if self.labels[state].stamp == self.stamp else NEVER
        rank = self.ranks[state]
        if self.labels[rank].final_stamp != self.stamp:
            self.fill_in(rank)
        return self.labels[rank].time

    cdef inline bint is_seed(self, intp site) noexcept nogil:
        if site >= self.junctions:
            return self.stops.of_side[self.first_side(site)].stamp == self.stamp
        return self.labels[self.states + site].stamp == self.stamp

    cdef inline i64 least_over(self, Arcs ends, intp owner) except -1 nogil:
        cdef u64 least = NEVER  # which twice over fits only without a sign
        cdef intp arc
        for arc in range(ends.firsts[owner], ends.firsts[owner + 1]):
            least = min(least, <u64>ends.costs[arc] + <u64>self.time_of(ends.heads[arc]))
        return <i64>least

    cdef i64 time_by(self, intp side) except -1 nogil:
        """The least time between the seeds and a stop that is none, by one of its sides."""
        cdef StopTable* stops = &self.stops
        cdef intp seed, edge = stops.edges[side]
        if edge < 0:
            return NEVER
        seed = next_seed(stops, edge, stops.fractions[side], -1 if self.outward else 1)
        if seed >= 0:
            return time_between(stops, seed, side) if self.outward else time_between(stops, side, seed)
        if not self.outward:
            return min(NEVER, stops.after[side] + self.time_of(edge))
        return stops.before[side] if self.is_seed(self.tails[edge]) else self.least_over(stops.entering, side)

    cdef i64 least_at_stop(self, intp site) except -1 nogil:
        cdef i64 least = NEVER
        cdef intp side
        for side in range(self.first_side(site), self.first_side(site + 1)):
            least = min(least, self.time_by(side))
        return least

    cdef inline i64 least_at(self, intp site) except -1 nogil:
        cdef intp arc, seed
        if self.is_seed(site):
            return 0
        if site >= self.junctions:
            return self.least_at_stop(site)
        cdef i64 least = self.least_over(self.far_ends, site)
        if self.stops.has_seeds and not self.outward:
            for arc in range(self.departing.firsts[site], self.departing.firsts[site + 1]):
                seed = next_seed(&self.stops, self.departing.heads[arc], 0, 1)
                least = min(least, self.stops.before[seed]) if seed >= 0 else least
        return least

    cdef inline bint takes(self, Arc* arc, i64 time, i64 cost, i64 after) noexcept nogil:
        if not self.efficient:
            return cost == time - after
        arc.excess = max(0, cost - (time - after)) / self.per_unit if after < time else 0
        return (after < time) & (cost < NEVER)     # a closed edge may lead downhill too

    cdef intp toward(self, intp node, Arc* arcs, i32* place) except -1 nogil:
        if node >= self.states + self.junctions:
            return self.toward_from_stop(node, arcs, place)
        cdef const Arcs* back = &self.backward if self.outward else &self.forward
        cdef i64 time = self.time_of(node) if node < self.states else self.least_at(node - self.states)
        cdef intp arc, head, seed, count = 0
        cdef bint may_end_on_edge = self.stops.has_seeds and not self.outward
        place[0] = self.edges[node] if node < self.states else -1
        if time == 0:
            return 0
        seed = next_seed(&self.stops, node, 1, -1) if self.outward and node < self.edge_count else -1
        if seed >= 0 and self.stops.after[seed] == time:
            arcs[0] = Arc(<i32>(self.states + self.stop_site(seed)), place[0], 0)
            place[0] = <i32>(self.edge_count + LEAVING * self.stops.sides + seed)
            return 1
        for arc in range(back.firsts[node], back.firsts[node + 1]):
            head = back.heads[arc]
            arcs[count] = Arc(<i32>head, place[0] if self.outward else self.edges[head], 0)
            seed = next_seed(&self.stops, self.edges[head], 0, 1) if may_end_on_edge else -1
            if seed < 0:
                count += self.takes(arcs + count, time, back.costs[arc], self.time_of(head))
            else:   # a route ends on first reaching a seed
                arcs[count].head = <i32>self.piece(REACHING, seed)
                count += self.takes(arcs + count, time, back.costs[arc] - self.time_past(seed), 0)
        if self.outward and node < self.edge_count and self.is_seed(self.tails[node]):
            for arc in range(self.departing.firsts[self.tails[node]], self.departing.firsts[self.tails[node] + 1]):
                if self.departing.heads[arc] == node and self.departing.costs[arc] == time:
                    arcs[count], count = Arc(<i32>(self.states + self.tails[node]), place[0], 0), count + 1
        return count

    cdef inline i64 time_past(self, intp side) noexcept nogil:
        """What ending at a stop saves of its edge. That is `after`, unless the edge has too few ticks."""
        return self.edge_times[self.stops.edges[side]] - self.stops.before[side]

    cdef intp toward_from_stop(self, intp node, Arc* arcs, i32* place) except -1 nogil:
        """The same for a stop's own node, and for a piece."""
        cdef StopTable* stops = &self.stops
        cdef intp arc, count = 0, kind = (node - self.first_piece) // stops.sides, side = node - self.piece(kind, 0)
        place[0] = -1
        if node < self.first_piece:
            return 0 if self.is_seed(node - self.states) else self.leave_stop(node - self.states, arcs)
        cdef intp edge = stops.edges[side]
        cdef intp seed = next_seed(stops, edge, stops.fractions[side], -1 if self.outward else 1) if edge >= 0 else -1
        cdef i64 time
        if kind == LEAVING:
            count = self.toward(edge, arcs, place)
        elif kind == SKIPPING:
            count, arcs[0] = 1, Arc(<i32>(self.states + self.stop_site(side)), <i32>edge, 0)
            arcs[0].head = arcs[0].head if self.outward else <i32>self.piece(REACHING, seed)
        elif self.outward and (seed >= 0 or self.is_seed(self.tails[edge])):
            count, arcs[0] = 1, Arc(<i32>(self.states + self.tails[edge]), <i32>edge, 0)
            arcs[0].head = <i32>self.piece(SKIPPING, seed) if seed >= 0 else arcs[0].head
        elif self.outward:
            time = self.time_by(side)
            for arc in range(stops.entering.firsts[side], stops.entering.firsts[side + 1]):
                arcs[count] = Arc(stops.entering.heads[arc], <i32>edge, 0)
                count += stops.entering.costs[arc] == time - self.time_of(arcs[count].head)
        place[0] = <i32>(self.edge_count + node - self.first_piece)
        return count

    cdef intp leave_stop(self, intp site, Arc* arcs) except -1 nogil:
        cdef StopTable* stops = &self.stops
        cdef i64 time = self.least_at(site)
        cdef intp side, edge, seed, count = 0
        for side in range(self.first_side(site), self.first_side(site + 1)):
            edge = stops.edges[side]
            if edge < 0:
                continue
            seed = next_seed(stops, edge, stops.fractions[side], 1)
            arcs[count] = Arc(<i32>self.piece(LEAVING if seed < 0 else SKIPPING, side), <i32>edge, 0)
            if seed < 0:
                count += self.takes(arcs + count, time, stops.after[side], self.time_of(edge))
            else:
                count += self.takes(arcs + count, time, time_between(stops, side, seed), 0)
        return count

    cdef intp cheapest_at(self, intp site, Arc* arcs, double* cost) except -1 nogil:
        cdef i64 least = self.least_at(site)
        cdef intp arc, side, count = 0
        if least == NEVER or (self.limit < INFINITY and least / self.per_unit > self.limit):
            return 0
        if cost != NULL:
            cost[0] = least / self.per_unit
        if least == 0 or not self.outward:
            arcs[0].head = <i32>(self.states + site)
            return 1
        if site >= self.junctions:
            for side in range(self.first_side(site), self.first_side(site + 1)):
                arcs[count].head = <i32>self.piece(REACHING, side)
                count += self.time_by(side) == least
            return count
        for arc in range(self.arriving.firsts[site], self.arriving.firsts[site + 1]):
            arcs[count].head = self.arriving.heads[arc]
            count += self.time_of(arcs[count].head) == least
        return count

    cdef intp site_of(self, intp node) noexcept nogil:
        if node >= self.first_piece:
            return self.stop_site((node - self.first_piece) % self.stops.sides)
        return self.heads[self.edges[node]] if node < self.states else node - self.states

    cdef intp settled(self, intp position) noexcept nogil:
        """The junctions' own nodes begin routes, so they come first outward, and last inward."""
        if position < self.seed_nodes.size:
            return self.seed_nodes.items[position]
        position -= self.seed_nodes.size
        cdef intp site = position if self.outward else position - self.order.size
        if not 0 <= site < self.junctions:
            return self.order.items[position - self.junctions * self.outward]
        if self.is_seed(site) or (not self.outward and self.least_at(site) <= self.last_key):
            return self.states + site
        return -1


cdef inline size_t address_of(array) except? 0:
    return array.ctypes.data
