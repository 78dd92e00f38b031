"""A search between junctions and stops, built on one that knows only the turn graph.

That one gets each stop's priced ends, and finds the states' times. This one adds what lies beyond the states: the
piece of an edge with which a route begins or ends. Which piece that is depends on the seeds, since a route ends at the
first that it meets. After the turn graph's nodes come those of the stops, and then those of their pieces.
"""

cimport cython
from libc.stdlib cimport free

from waycount._base.carver cimport allocate
from waycount._base.growing cimport List, extend
from waycount._base.types cimport i32, i64, intp, u8
from waycount._roads.arc_kernels cimport NEVER, Arcs, view_arcs
from waycount._roads.road_search cimport RoadSearch, TimedSearch
from waycount._routes.search cimport Arc

import numpy as np

cdef enum:
    LEAVING, REACHING, SKIPPING     # the kinds of piece; see stops.py

cdef enum:
    NONE = -1                       # in place of a side

cdef struct Seed:       # a side of a stop that is one
    i64 side, junction  # the junction at which its edge begins; NONE if that is closed
    i64 next            # the seed before it that has the same junction, counting from 1; or 0


@cython.final
cdef class StopSearch(TimedSearch):
    """Call `begin`; then `settle`, or have `roads` climb or adopt a sweep."""

    cdef RoadSearch roads
    cdef const i64[::1] edge_times
    cdef bint outward
    cdef intp junctions, first_stop, first_piece    # the last two are nodes

    cdef object stops           # which owns these arrays
    cdef intp sides
    cdef const i64[::1] firsts, owners, edges, before, after
    cdef const double[::1] fractions
    cdef Arcs entering, near_ends

    cdef List seeds             # of `Seed`
    cdef intp seed_count
    cdef i32* last_seeds        # of each junction, counting from 1; or 0
    cdef u8[::1] is_seed        # of each stop

    def __cinit__(self, RoadSearch roads not None, const i64[::1] edge_times not None):
        self.roads = roads
        self.edge_times = edge_times
        self.junctions = roads.junctions
        self.first_stop = roads.nodes
        self.last_seeds = <i32*>allocate((roads.junctions + 1) * sizeof(i32))

    def __dealloc__(self):
        free(self.seeds.items)
        free(self.last_seeds)

    def begin(self, stops, const i64[::1] seeds not None, bint outward, bint efficient, on_poll):
        cdef intp index
        self.forget_seeds()
        if stops is not self.stops or outward != self.outward:
            self.take_stops(stops, outward)
        self.settled_count = 0
        self.roads.restart(outward, efficient, on_poll)
        for index in range(seeds.shape[0]):
            if seeds[index] < self.junctions:
                self.roads.sow_junction(seeds[index])
            elif not self.is_seed[seeds[index] - self.junctions]:
                self.sow_stop(seeds[index] - self.junctions)

    def settle(self, const i64[::1] sites, double limit):
        self.roads.settle_for(self, sites, limit)
        if sites is None:
            self.settled_count = self.seed_count + self.roads.settled_count

    cdef int take_stops(self, stops, bint outward) except -1:
        self.stops = None   # until all is taken
        self.outward = outward
        self.firsts, self.owners = stops.firsts, stops.owners
        self.edges, self.fractions = stops.edges, stops.fractions
        self.before, self.after = stops.before, stops.after
        self.entering = view_arcs(stops.entering)
        self.near_ends = view_arcs(stops.leaving) if outward else self.entering
        self.sides = self.edges.shape[0]
        cdef intp stop, side, stop_count = self.firsts.shape[0] - 1
        self.is_seed = np.zeros(stop_count, np.uint8)
        self.first_piece = self.first_stop + stop_count
        self.nodes = self.first_piece + 3 * self.sides
        self.places = self.roads.places + 3 * self.sides
        self.most_arcs = self.roads.most_arcs
        for stop in range(stop_count):
            self.most_arcs = max(self.most_arcs, self.firsts[stop + 1] - self.firsts[stop] + 1)
        for side in range(self.sides):
            self.most_arcs = max(self.most_arcs, self.entering.firsts[side + 1] - self.entering.firsts[side] + 1)
        self.stops = stops
        return 0

    cdef inline Seed* seed(self, intp number) noexcept nogil:
        return <Seed*>self.seeds.items + number - 1

    cdef void forget_seeds(self) noexcept nogil:
        cdef intp number
        for number in range(1, self.seed_count + 1):
            self.is_seed[self.owners[self.seed(number).side]] = False
            if self.seed(number).junction != NONE:
                self.last_seeds[self.seed(number).junction] = 0
        self.seed_count = self.seeds.size = 0

    cdef int sow_stop(self, intp stop) except -1 nogil:
        cdef Seed* seed
        cdef intp side
        for side in range(self.firsts[stop], self.firsts[stop + 1]):
            seed = <Seed*>extend(&self.seeds, sizeof(Seed) // sizeof(i64))
            seed[0] = Seed(side, NONE, 0)
            self.seed_count += 1
            self.is_seed[stop] = True
            if self.edges[side] >= 0:
                seed.junction = self.roads.tails[self.edges[side]]
                seed.next = self.last_seeds[seed.junction]
                self.last_seeds[seed.junction] = <i32>self.seed_count
                self.roads.sow(self.near_ends, side)
        return 0

    cdef inline intp seed_from(self, intp edge, double fraction) noexcept nogil:
        """The side of the first seed on the edge from that fraction on: behind it outward, else ahead. Or NONE."""
        cdef intp side, best = NONE, number = self.last_seeds[self.roads.tails[edge]]
        cdef double gap, least = 2
        while number:
            side = self.seed(number).side
            gap = fraction - self.fractions[side] if self.outward else self.fractions[side] - fraction
            if self.edges[side] == edge and 0 < gap < least:
                best, least = side, gap
            number = self.seed(number).next
        return best

    cdef inline i64 time_between(self, intp side, intp other) noexcept nogil:
        return max(1, self.before[side] - self.before[other], self.before[other] - self.before[side])

    cdef inline i32 stop_node(self, intp side) noexcept nogil:
        return <i32>(self.first_stop + self.owners[side])

    cdef inline i32 piece_node(self, intp kind, intp side) noexcept nogil:
        return <i32>(self.first_piece + kind * self.sides + side)

    cdef inline i32 place_of(self, intp piece_node) noexcept nogil:
        return <i32>(self.roads.places + piece_node - self.first_piece)

    cdef i64 time_by(self, intp side) except -1 nogil:
        """The least time between the seeds and a stop that is none, by one of its sides."""
        cdef intp seed, edge = self.edges[side]
        if edge < 0:
            return NEVER
        seed = self.seed_from(edge, self.fractions[side])
        if seed != NONE:
            return self.time_between(side, seed)
        if not self.outward:
            return min(NEVER, self.after[side] + self.roads.time_of(edge))
        if self.roads.is_seed(self.roads.tails[edge]):
            return self.before[side]
        return self.roads.least_over(self.entering, side)

    cdef i64 time_at(self, intp site) except -1 nogil:
        cdef intp side, number, stop = site - self.junctions
        cdef i64 least = NEVER
        if stop < 0:
            least = self.roads.time_at(site)
            number = 0 if self.outward else self.last_seeds[site]
            while number:
                least = min(least, self.before[self.seed(number).side])
                number = self.seed(number).next
            return least
        if self.is_seed[stop]:
            return 0
        for side in range(self.firsts[stop], self.firsts[stop + 1]):
            least = min(least, self.time_by(side))
        return least

    cdef intp cheapest_at(self, intp site, Arc* arcs, double* cost) except -1 nogil:
        cdef intp side, count = 0, stop = site - self.junctions
        if stop < 0 and self.outward:
            return self.roads.cheapest_at(site, arcs, cost)
        cdef i64 least = self.time_at(site)
        if not self.roads.accepts(least, cost):
            return 0
        if least == 0 or not self.outward:
            arcs[0].head = <i32>(self.first_stop + stop)
            return 1
        for side in range(self.firsts[stop], self.firsts[stop + 1]):
            arcs[count].head = self.piece_node(REACHING, side)
            count += self.time_by(side) == least
        return count

    cdef intp toward(self, intp node, Arc* arcs, i32* place) except -1 nogil:
        """Only beside a seed does a node of the turn graph have other arcs than it has there."""
        if node >= self.first_stop:
            return self.toward_from_end(node, arcs, place)
        if self.outward:
            if node < self.roads.places and self.last_seeds[self.roads.tails[node]]:
                return self.back_to_seed(node, arcs, place)
        elif node >= self.roads.states or self.last_seeds[self.roads.heads[self.roads.edges[node]]]:
            return self.on_to_seed(node, arcs, place)
        return self.roads.toward(node, arcs, place)

    cdef intp back_to_seed(self, intp edge, Arc* arcs, i32* place) except -1 nogil:
        """Outward. Where the time of an edge's state is that from a seed on it, routes drive only that piece."""
        cdef intp seed = self.seed_from(edge, 1)
        if seed == NONE or self.after[seed] != self.roads.time_of(edge):
            return self.roads.toward(edge, arcs, place)
        arcs[0] = Arc(self.stop_node(seed), <i32>edge, 0)
        place[0] = self.place_of(self.piece_node(LEAVING, seed))
        return 1

    cdef intp on_to_seed(self, intp node, Arc* arcs, i32* place) except -1 nogil:
        """Inward. A route that turns into an edge with seeds ends at the first."""
        cdef const Arcs* forward = &self.roads.forward
        cdef intp arc, edge, seed, count = 0, junction = node - self.roads.states
        cdef i64 cost, time = self.roads.time_of(node) if junction < 0 else self.time_at(junction)
        place[0] = self.roads.edges[node] if junction < 0 else -1
        if time == 0:
            return 0
        for arc in range(forward.firsts[node], forward.firsts[node + 1]):
            edge = self.roads.edges[forward.heads[arc]]
            seed = self.seed_from(edge, 0)
            if seed == NONE:
                arcs[count] = Arc(forward.heads[arc], <i32>edge, 0)
                count += self.roads.takes(
                    arcs + count, time, forward.costs[arc], self.roads.time_of(forward.heads[arc])
                )
            else:
                arcs[count] = Arc(self.piece_node(REACHING, seed), <i32>edge, 0)
                cost = forward.costs[arc] - self.edge_times[edge] + self.before[seed]
                count += self.roads.takes(arcs + count, time, cost, 0)
        return count

    cdef intp toward_from_end(self, intp node, Arc* arcs, i32* place) except -1 nogil:
        """The same for a stop's own node, and for a piece."""
        if node < self.first_piece:
            place[0] = -1
            return self.leave_stop(node - self.first_stop, arcs)
        cdef intp count = 0, kind = (node - self.first_piece) // self.sides
        cdef intp side = node - self.piece_node(kind, 0)
        cdef intp edge = self.edges[side]
        if kind == LEAVING:
            count = self.toward(edge, arcs, place)
        elif kind == SKIPPING:
            count = 1
            if self.outward:
                arcs[0] = Arc(self.stop_node(side), <i32>edge, 0)
            else:
                arcs[0] = Arc(self.piece_node(REACHING, self.seed_from(edge, self.fractions[side])), <i32>edge, 0)
        elif self.outward:
            count = self.reach_stop(side, arcs)
        place[0] = self.place_of(node)
        return count

    cdef intp leave_stop(self, intp stop, Arc* arcs) except -1 nogil:
        """Inward, the pieces by which routes leave a stop. A seed has none."""
        if self.is_seed[stop]:
            return 0
        cdef i64 time = self.time_at(self.junctions + stop)
        cdef intp side, edge, seed, count = 0
        for side in range(self.firsts[stop], self.firsts[stop + 1]):
            edge = self.edges[side]
            if edge < 0:
                continue
            seed = self.seed_from(edge, self.fractions[side])
            if seed == NONE:
                arcs[count] = Arc(self.piece_node(LEAVING, side), <i32>edge, 0)
                count += self.roads.takes(arcs + count, time, self.after[side], self.roads.time_of(edge))
            else:
                arcs[count] = Arc(self.piece_node(SKIPPING, side), <i32>edge, 0)
                count += self.roads.takes(arcs + count, time, self.time_between(side, seed), 0)
        return count

    cdef intp reach_stop(self, intp side, Arc* arcs) except -1 nogil:
        """Outward, the nodes from which routes come to this side of a stop."""
        cdef intp arc, count = 0, edge = self.edges[side]
        cdef intp seed = self.seed_from(edge, self.fractions[side])
        if seed != NONE:
            arcs[0] = Arc(self.piece_node(SKIPPING, seed), <i32>edge, 0)
            return 1
        if self.roads.is_seed(self.roads.tails[edge]):
            arcs[0] = Arc(<i32>(self.roads.states + self.roads.tails[edge]), <i32>edge, 0)
            return 1
        cdef i64 time = self.roads.least_over(self.entering, side)
        for arc in range(self.entering.firsts[side], self.entering.firsts[side + 1]):
            arcs[count] = Arc(self.entering.heads[arc], <i32>edge, 0)
            count += self.entering.costs[arc] == time - self.roads.time_of(arcs[count].head)
        return count

    cdef intp site_of(self, intp node) noexcept nogil:
        if node >= self.first_piece:
            return self.junctions + self.owners[(node - self.first_piece) % self.sides]
        return self.roads.site_of(node)     # the stops' nodes go on from the junctions', as their sites do

    cdef intp settled(self, intp position) noexcept nogil:
        """The nodes at which routes meet the seeds come first."""
        if position >= self.seed_count:
            return self.roads.settled_for(self, position - self.seed_count)
        cdef intp side = self.seed(position + 1).side
        return self.stop_node(side) if self.outward else self.piece_node(REACHING, side)
