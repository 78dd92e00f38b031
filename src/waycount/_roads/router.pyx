"""Fastest and efficient routes in a turn graph; see turn_graph.py for its states.

Both follow from `remaining`, the least time from a state to the destination. An arc is fastest
if it is tight, and efficient if it lowers `remaining`. Every state reached so can go on to the end.

Unprepared, `remaining` comes from Dijkstra's search back from the destination. Prepared, that
search only climbs the hierarchy, and the rest is filled in on demand:

    remaining[rank] = min(climbed[rank], cost + remaining[head] over its upward arcs)
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdlib cimport free
from libc.string cimport memset

from waycount._base.growing cimport List, append
from waycount._base.heap cimport Queue, clear_queue, free_queue, pop, push
from waycount._base.types cimport i32, i64, intp, u32
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._roads.arc_view cimport NEVER, Arcs, view_arcs
from waycount._routes.graph cimport ListedGraph

import numpy as np

cdef struct Label:      # holds for the query whose number is in `stamp` or `final_stamp`
    i64 time
    u32 stamp, final_stamp

cdef struct Visit:
    i32 number
    u32 stamp


@cython.final
cdef class Router:
    """The working memory of one query at a time. Nothing needs clearing between queries."""

    cdef object arrays
    cdef Arcs forward, backward, upward, arriving
    cdef const i32* ranks           # NULL when unprepared
    cdef const i32[::1] edges, tails
    cdef const double[::1] lengths
    cdef intp states, edge_count
    cdef Label* labels
    cdef Visit* visits
    cdef u32 stamp
    cdef Queue queue
    cdef List stack, order
    cdef Watch watch

    def __cinit__(self, turns, hierarchy):
        cdef const i32[::1] ranks
        self.edges, self.tails, self.lengths = turns.edges, turns.tails, turns.lengths
        self.states, self.edge_count = len(turns.edges), len(turns.tails)
        self.forward, self.arriving = view_arcs(turns.forward), view_arcs(turns.arriving)
        self.backward = view_arcs(turns.backward if hierarchy is None else hierarchy.downward)
        if hierarchy is not None and self.states:
            ranks, self.upward = hierarchy.ranks, view_arcs(hierarchy.upward)
            self.ranks = &ranks[0]
        cdef i64[::1] memory = np.zeros(3 * self.states + 3, np.int64)
        self.arrays = turns, hierarchy, memory
        self.labels, self.visits = <Label*>&memory[0], <Visit*>&memory[2 * self.states + 2]

    def __dealloc__(self):
        free_queue(&self.queue)
        free(self.stack.items)
        free(self.order.items)

    cdef int search_back(self, intp origin, intp destination) except -1 nogil:
        cdef Arcs arcs = self.backward
        cdef Label* labels = self.labels
        cdef intp arc, node, head, first_exit = self.forward.firsts[self.states + origin]
        cdef i64 time, bound = NEVER
        cdef u32 stamp = self.stamp
        clear_queue(&self.queue)
        for arc in range(self.arriving.firsts[destination], self.arriving.firsts[destination + 1]):
            node = self.ranks[self.arriving.heads[arc]] if self.ranks else self.arriving.heads[arc]
            labels[node].time, labels[node].stamp = 0, stamp
            push(&self.queue, 0, node)
        while True:
            node = pop(&self.queue)
            if node < 0 or self.queue.key >= bound:
                return 0
            if labels[node].time != self.queue.key:
                continue
            if self.ranks == NULL:
                labels[node].final_stamp = stamp
                if node < self.edge_count and self.tails[node] == origin:
                    for arc in range(first_exit, self.forward.firsts[self.states + origin + 1]):
                        if self.forward.heads[arc] == node:
                            bound = min(bound, self.queue.key + self.forward.costs[arc])
            for arc in range(arcs.firsts[node], arcs.firsts[node + 1]):
                head, time = arcs.heads[arc], self.queue.key + arcs.costs[arc]
                if time < (labels[head].time if labels[head].stamp == stamp else NEVER):
                    labels[head].time, labels[head].stamp = time, stamp
                    push(&self.queue, time, head)
            spend(&self.watch, 16 + 4 * (arcs.firsts[node + 1] - arcs.firsts[node]))

    cdef int fill_in(self, intp rank) except -1 nogil:
        """Finish the label of a rank, after those above it."""
        cdef Arcs arcs = self.upward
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
            self.stack.size -= 1
        return 0

    cdef inline i64 remaining(self, intp state) except -1 nogil:
        cdef intp node = self.ranks[state] if self.ranks else state
        if self.labels[node].final_stamp != self.stamp:
            if self.ranks == NULL:
                return NEVER    # no less than from the origin, which is all that matters
            self.fill_in(node)
        return self.labels[node].time

    cdef inline int is_taken(self, intp arc, i64 time, bint fastest) except -1 nogil:
        cdef i64 after = self.remaining(self.forward.heads[arc])
        return after + self.forward.costs[arc] == time if fastest else after < time

    cdef int gather(self, intp first, i64 least, bint fastest) except -1 nogil:
        """Number the states on routes in falling order of `remaining`, which no arc taken goes against."""
        cdef intp arc, head, state = first
        cdef i64 time
        clear_queue(&self.queue)
        self.order.size = 0
        while state >= 0:
            if state != first:
                self.visits[state].number = <i32>self.order.size
            append(&self.order, state)
            time = least - self.queue.key
            for arc in range(self.forward.firsts[state], self.forward.firsts[state + 1]):
                head = self.forward.heads[arc]
                if time and self.visits[head].stamp != self.stamp and self.is_taken(arc, time, fastest):
                    self.visits[head].stamp = self.stamp
                    push(&self.queue, least - self.remaining(head), head)
                spend(&self.watch, 16)
            state = pop(&self.queue)
        return 0

    cdef double write_graph(self, ListedGraph graph, i64 least, bint fastest, double* metres) except -1 nogil:
        """Return the length of the shortest among the fastest routes."""
        cdef intp number, state, arc, head
        cdef i64 time
        cdef double shortest = INFINITY
        metres[0] = 0
        for number in range(self.order.size):
            state = self.order.items[number]
            time = self.remaining(state) if number else least
            for arc in range(self.forward.firsts[state], self.forward.firsts[state + 1]):
                if time and self.is_taken(arc, time, fastest):
                    head = self.forward.heads[arc]
                    append(&graph.successors, self.visits[head].number)
                    append(&graph.arc_costs, self.forward.costs[arc])
                    if self.is_taken(arc, time, True):
                        metres[self.visits[head].number] = min(
                            metres[self.visits[head].number], metres[number] + self.lengths[self.edges[head]]
                        )
                spend(&self.watch, 16)
            graph.close_node(self.edges[state] if number else -1)
            if time == 0:
                shortest = min(shortest, metres[number])
        return shortest

    def find(self, intp origin, intp destination, bint fastest):
        """Return the routes' graph, the least time in milliseconds or None, and the distance."""
        cdef ListedGraph graph = ListedGraph()
        cdef intp arc, first = self.states + origin
        cdef i64 least = 0 if origin == destination else NEVER
        cdef double distance
        self.watch, self.stamp = new_watch(), self.stamp + 1
        if self.stamp == 0:
            memset(self.labels, 0, (3 * self.states + 3) * sizeof(i64))
            self.stamp = 1
        with nogil:
            if least:
                self.search_back(origin, destination)
                for arc in range(self.forward.firsts[first], self.forward.firsts[first + 1]):
                    least = min(least, self.forward.costs[arc] + self.remaining(self.forward.heads[arc]))
            if least < NEVER:
                self.gather(first, least, fastest)
        if least == NEVER:
            return graph, None, INFINITY
        cdef double[::1] metres = np.full(self.order.size, INFINITY)
        with nogil:
            distance = self.write_graph(graph, least, fastest, &metres[0])
        return graph, least, distance
