# The short searches of `nearby`, in the memory of a `RoadSearch`. They never use its hierarchy.

from libc.stdlib cimport qsort

from waycount._base.platform cimport wc_prefetch
from waycount._base.wide cimport lowest_bit
from waycount._routes.gathering cimport Door, Doors, Gatherer, is_outdone, record

cdef enum:
    FEW_ITEMS = 16      # which are sorted by insertion


cdef int compare_items(const void* one, const void* other) noexcept nogil:
    return ((<i64*>one)[0] > (<i64*>other)[0]) - ((<i64*>one)[0] < (<i64*>other)[0])


cdef inline void sort_items(i64* items, intp count) noexcept nogil:
    cdef intp index, gap
    cdef i64 item
    if count > FEW_ITEMS:
        qsort(items, count, sizeof(i64), compare_items)
        return
    for index in range(1, count):
        item, gap = items[index], index
        while gap and item < items[gap - 1]:
            items[gap] = items[gap - 1]
            gap -= 1
        items[gap] = item


cdef inline intp room_for(const i32* labels, intp k, i32 label) noexcept nogil:
    """Which of a node's `k` labels this one would be; -1 if it is among them, or none is free."""
    cdef intp slot
    if labels[k - 1]:
        return -1
    for slot in range(k):
        if labels[slot] == label:
            break
        if labels[slot] == 0:
            return slot
    return -1


@cython.final
cdef class RoadGatherer(Gatherer):
    """Near place `i` has the sites from `edges[i]` up to `edges[i + 1]`, and `ends` are those sites'.

    The doors are those of the states, and after them those of the sites. `direct` holds the trips along one edge; see
    nearby.py. The far places are nodes too, after the states, and wait in the queue until their time has come.
    """

    cdef RoadSearch roads
    cdef object arrays
    cdef const i64[::1] sites, edges
    cdef Arcs ends, arcs
    cdef Doors doors
    cdef readonly intp finished     # the far places that have all their labels
    cdef int direction
    cdef bint has_direct_trips
    cdef const i64[::1] near_firsts, near_ticks, mates, mate_counts, far_owners, far_ticks
    cdef const double[::1] near_fractions, far_fractions

    def __cinit__(
        self, RoadSearch roads not None, bint outward, const i64[::1] sites not None, const i64[::1] edges not None,
        ends, Doors doors not None, direct,
    ):
        self.roads, self.sites, self.edges, self.doors = roads, sites, edges, doors
        self.arrays, self.ends = ends, view_arcs(ends)
        self.arcs = roads.forward if outward else roads.backward
        self.direction = 1 if outward else -1
        self.has_direct_trips = direct is not None
        if self.has_direct_trips:
            self.near_firsts, self.near_fractions, self.near_ticks, self.mates, self.mate_counts = direct[:5]
            self.far_owners, self.far_fractions, self.far_ticks = direct[5:]
        roads.restart(outward, False, None)

    cdef inline int pass_doors(self, intp owner, i64 time) except -1 nogil:
        cdef intp number = self.doors.firsts[owner]
        cdef const Door* door
        while number:
            door = self.doors.doors + number
            if door.price == 0:
                record(self, door.place, time / self.roads.per_unit, time)
            elif door.price <= self.last_key - time:
                push(&self.roads.queue, time + door.price, self.roads.states + door.place)
            number = door.next
        return 0

    cdef int sow_direct_trips(self, intp near, i64 tag) except -1 nogil:
        cdef intp end, mate
        cdef i64 time
        for end in range(self.near_firsts[near], self.near_firsts[near + 1]):
            for mate in range(self.mates[end], self.mates[end] + self.mate_counts[end]):
                if (self.far_fractions[mate] - self.near_fractions[end]) * self.direction > 0:
                    time = max(1, (self.far_ticks[mate] - self.near_ticks[end]) * self.direction)
                    if time <= self.last_key:
                        push(&self.roads.queue, time, tag | (self.roads.states + self.far_owners[mate]))
            spend(&self.watch, 4 * self.mate_counts[end])
        return 0

    cdef inline void begin(self) noexcept nogil:
        self.roads.forget()
        self.last_key = <i64>min(self.limit * self.roads.per_unit * (1 + 1e-15) + 1, 4e18)

    cdef int explore(self, intp near) except -1 nogil:
        cdef Arcs arcs = self.arcs
        cdef List bucket
        cdef intp index, node, arc
        cdef i64 time
        self.begin()
        for index in range(self.edges[near], self.edges[near + 1]):
            self.pass_doors(self.roads.states + self.sites[index], 0)
            for arc in range(self.ends.firsts[index], self.ends.firsts[index + 1]):
                self.roads.offer(self.ends.heads[arc], self.ends.costs[arc])
        if self.has_direct_trips:
            self.sow_direct_trips(near, 0)
        while take_least(&self.roads.queue, &bucket):
            time = self.roads.queue.key
            if time > self.last_key or self.visits > self.most_visits:
                break
            for index in range(bucket.size):
                node = bucket.items[index]
                if node >= self.roads.states:
                    record(self, node - self.roads.states, time / self.roads.per_unit, time)
                elif self.roads.labels[node].time == time and not is_outdone(self, node, time):
                    self.visits += 1
                    self.pass_doors(node, time)
                    for arc in range(arcs.firsts[node], arcs.firsts[node + 1]):
                        if arcs.costs[arc] <= self.last_key - time:
                            self.roads.offer(arcs.heads[arc], time + arcs.costs[arc])
            self.highest_key = max(self.highest_key, time)
            spend(&self.watch, 32 * bucket.size)
        return 0

    def search_together(self, i32[:, ::1] labels not None, double[:, ::1] costs not None):
        """One search from all the near places, in which each node keeps the first few that reach it.

        `labels` has a row of zeros for each node, and gets those places, counting from 1, by their times and then their
        numbers. `costs` has a row for each far place. An item of the queue is a label and a node, in one word.
        """
        cdef intp near, index, node, slot, states = self.roads.states, k = labels.shape[1]
        cdef i32* table = &labels[0, 0]
        cdef List bucket
        cdef i64 item, time = -1
        with nogil:
            self.begin()
            for near in range(self.edges.shape[0] - 1):
                self.sow_label(near, table, k)
            while self.finished < self.far_places and take_least(&self.roads.queue, &bucket):
                if self.roads.queue.key >> 6 != time >> 6:
                    self.prefetch_coming(table, k)
                self.highest_key = time = self.roads.queue.key
                sort_items(bucket.items, bucket.size)
                for index in range(bucket.size):
                    item = bucket.items[index]
                    node = <u32>item
                    slot = room_for(table + node * k, k, item >> 32)
                    if slot < 0:
                        continue
                    table[node * k + slot] = item >> 32
                    if node < states:
                        self.offer_along(self.arcs, node, item - node, time, table, k)
                        self.offer_at_doors(node, item - node, time, table, k)
                    else:
                        costs[node - states, slot] = time / self.roads.per_unit
                        self.finished += slot == k - 1
                spend(&self.watch, (32 + k) * bucket.size)

    cdef void prefetch_coming(self, const i32* table, intp k) noexcept nogil:
        """The items of the queue's lowest level lie all over the map, so that each would wait for the memory."""
        cdef u64 filled = self.roads.queue.filled[0]
        cdef const List* bucket
        cdef intp index, node, arc
        while filled:
            bucket = &self.roads.queue.buckets[0][lowest_bit(filled)]
            filled &= filled - 1
            for index in range(bucket.size):
                node = <u32>bucket.items[index]
                wc_prefetch(<size_t>(table + node * k + k - 1))
                if node < self.roads.states:
                    arc = self.arcs.firsts[node]
                    wc_prefetch(<size_t>(self.arcs.heads + arc))
                    wc_prefetch(<size_t>(self.arcs.costs + arc))
                    wc_prefetch(<size_t>(self.doors.doors + self.doors.firsts[node]))

    cdef int sow_label(self, intp near, const i32* table, intp k) except -1 nogil:
        cdef i64 tag = <i64>(near + 1) << 32
        cdef intp index
        for index in range(self.edges[near], self.edges[near + 1]):
            self.offer_along(self.ends, index, tag, 0, table, k)
            self.offer_at_doors(self.roads.states + self.sites[index], tag, 0, table, k)
            spend(&self.watch, 32)
        return self.sow_direct_trips(near, tag) if self.has_direct_trips else 0

    cdef inline int offer_along(
        self, Arcs arcs, intp tail, i64 tag, i64 time, const i32* table, intp k
    ) except -1 nogil:
        cdef intp arc
        for arc in range(arcs.firsts[tail], arcs.firsts[tail + 1]):
            if arcs.costs[arc] <= self.last_key - time and room_for(table + arcs.heads[arc] * k, k, tag >> 32) >= 0:
                push(&self.roads.queue, time + arcs.costs[arc], tag | arcs.heads[arc])
        return 0

    cdef inline int offer_at_doors(self, intp owner, i64 tag, i64 time, const i32* table, intp k) except -1 nogil:
        """Only inward, where no state's door is free, and so nothing joins the bucket that is being read."""
        cdef intp node, number = self.doors.firsts[owner]
        cdef const Door* door
        while number:
            door = self.doors.doors + number
            node = self.roads.states + door.place
            if door.price <= self.last_key - time and room_for(table + node * k, k, tag >> 32) >= 0:
                push(&self.roads.queue, time + door.price, tag | node)
            number = door.next
        return 0
