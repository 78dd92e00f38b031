"""Nested dissection: a few nodes that cut a piece of the graph in two come last, after both sides.

Cuts are found as in Inertial Flow (Schild and Sommer): line the nodes up, and take the fewest that part the start of
the line from its end. Hops from far-apart nodes stand in for coordinates. Any order gives the same answers; with a good
one, eliminating the nodes adds few links.
"""

cimport cython
from libc.string cimport memcpy, memset

from waycount._base.types cimport i32, i64, intp, u64
from waycount._base.watch cimport Watch, new_watch, spend

import numpy as np

cdef enum:
    LANDMARKS = 4
    SMALL = 48          # such a piece is not cut; its nodes must fit the bits of a word
    MEDIUM = 80         # a larger piece is tried in two directions
    LARGE = 500         # and a larger one still in four, with uneven cuts too
    UNMATCHED = -1

cdef struct Graph:      # undirected: each arc has its reverse
    intp nodes
    i64* firsts
    i32* heads


cdef inline int count_bits(u64 word) noexcept nogil:
    word -= (word >> 1) & 0x5555555555555555ULL
    word = (word & 0x3333333333333333ULL) + ((word >> 2) & 0x3333333333333333ULL)
    return <int>((((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0fULL) * 0x0101010101010101ULL) >> 56)


@cython.internal
cdef class Dissection:
    """A piece is a range of `order`. The nodes that cut it off have their final places, after it."""

    cdef const i64* firsts      # of the whole graph
    cdef const i32* heads
    cdef Graph piece, line      # the piece in hand: numbered as in `order`, and along the line being tried
    cdef i32* order
    cdef i32* places            # the inverse of `order`
    cdef i32* ends              # of the piece that starts at each place
    cdef i32* hops[LANDMARKS]
    cdef i32* keys
    cdef i32* counts
    cdef i32* queue
    cdef i32* lined_up
    cdef i32* positions         # the inverse of `lined_up`
    cdef i32* before            # these three are explained in `try_cut`
    cdef i32* entered
    cdef i32* left
    cdef i32* via               # the node entered at each depth of a search
    cdef i32* starts            # that have no path yet
    cdef i64* cursors
    cdef i32* in_cut            # for the best cut so far
    cdef double best_price
    cdef Watch watch
    cdef i64 allowance          # the work that it may still do
    cdef list arrays

    def __init__(self, const i64[::1] firsts, const i32[::1] heads):
        cdef intp index, nodes = firsts.shape[0] - 1, arcs = heads.shape[0]
        self.firsts = &firsts[0]
        self.heads = &heads[0] if arcs else NULL
        self.arrays = [firsts, heads]
        self.watch = new_watch()
        self.piece = Graph(0, self.longs(nodes), self.ints(arcs))
        self.line = Graph(0, self.longs(nodes), self.ints(arcs))
        self.order, self.places, self.ends = self.ints(nodes), self.ints(nodes), self.ints(nodes)
        self.keys, self.counts, self.queue = self.ints(nodes), self.ints(4 * nodes), self.ints(nodes)
        self.lined_up, self.positions, self.in_cut = self.ints(nodes), self.ints(nodes), self.ints(nodes)
        self.before, self.entered, self.left = self.ints(nodes), self.ints(nodes), self.ints(nodes)
        self.via, self.starts, self.cursors = self.ints(nodes), self.ints(nodes), self.longs(nodes)
        for index in range(LANDMARKS):
            self.hops[index] = self.ints(nodes)
        for index in range(nodes):
            self.order[index] = self.places[index] = <i32>index

    cdef i32* ints(self, intp size) except NULL:
        cdef i32[::1] array = np.empty(size + 2, np.int32)
        self.arrays.append(array)
        return &array[0]

    cdef i64* longs(self, intp size) except NULL:
        cdef i64[::1] array = np.empty(size + 2, np.int64)
        self.arrays.append(array)
        return &array[0]

    cdef inline int charge(self, i64 work) except -1 nogil:
        self.allowance -= work
        return spend(&self.watch, work)

    cdef int run(self, intp nodes) except -1 nogil:
        cdef intp first = 0, size
        memset(self.in_cut, 0, nodes * sizeof(i32))
        self.take_piece(0, nodes)
        self.split(0)
        while first < nodes and self.allowance >= 0:
            size = self.ends[first] - first
            if size <= SMALL:
                self.order_by_degree(first, size)
                first += size
            else:
                self.take_piece(first, size)
                self.choose_cut()
                if self.allowance >= 0:
                    self.split(first)
        return 0

    cdef int take_piece(self, intp first, intp size) except -1 nogil:
        cdef intp node, original, arc, head, arcs = 0
        cdef Graph piece = self.piece
        self.piece.nodes, piece.firsts[0] = size, 0
        for node in range(size):
            original = self.order[first + node]
            for arc in range(self.firsts[original], self.firsts[original + 1]):
                head = self.places[self.heads[arc]] - first
                piece.heads[arcs] = <i32>head
                arcs += 0 <= head < size
            piece.firsts[node + 1] = arcs
            self.charge(8 + arcs - piece.firsts[node])
        return 0

    cdef intp spread(self, intp root, i32* hops, i32* queue) except -1 nogil:
        """Search breadth first through the nodes whose hops are negative, and return how many are in the queue."""
        cdef intp node, arc, head, done = 0, size = 1
        cdef Graph piece = self.piece
        queue[0], hops[root] = <i32>root, 0
        while done < size:
            node, done = queue[done], done + 1
            for arc in range(piece.firsts[node], piece.firsts[node + 1]):
                head = piece.heads[arc]
                if hops[head] < 0:
                    queue[size], hops[head], size = <i32>head, hops[node] + 1, size + 1
        self.charge(16 * size)
        return size

    cdef int split(self, intp first) except -1 nogil:
        """Make a piece of each component that the cut leaves, and then of each node in the cut."""
        cdef intp node, size, done = 0, nodes = self.piece.nodes
        cdef i32* hops = self.hops[0]
        for node in range(nodes):
            hops[node] = self.in_cut[node] - 1
        for node in range(nodes):
            if hops[node] < 0:
                size = self.spread(node, hops, self.queue + done)
                self.ends[first + done], done = <i32>(first + done + size), done + size
        for node in range(nodes):
            if self.in_cut[node]:
                self.queue[done], self.ends[first + done], done = <i32>node, <i32>(first + done + 1), done + 1
        self.rearrange(first, nodes)
        return 0

    cdef void rearrange(self, intp first, intp size) noexcept nogil:
        """Put a piece in the order of the queue."""
        cdef intp index
        for index in range(size):
            self.queue[index] = self.order[first + self.queue[index]]
            self.places[self.queue[index]] = <i32>(first + index)
        memcpy(self.order + first, self.queue, size * sizeof(i32))

    cdef int choose_cut(self) except -1 nogil:
        cdef intp index, node, nodes = self.piece.nodes
        cdef intp landmark = nodes - 1      # `split` reached it last
        cdef i32** hops = self.hops
        self.best_price = -1
        for index in range(LANDMARKS if nodes > MEDIUM else 2):
            if index == 2:
                for node in range(nodes):
                    if min(hops[0][node], hops[1][node]) > min(hops[0][landmark], hops[1][landmark]):
                        landmark = node
            memset(hops[index], -1, nodes * sizeof(i32))
            landmark = self.queue[self.spread(landmark, hops[index], self.queue) - 1]
        self.try_direction(1, 0)
        if nodes > MEDIUM:
            self.try_direction(0, 1)
        if nodes > LARGE:
            self.try_direction(1, 1)
            self.try_direction(1, -1)
        return 0

    cdef int try_direction(self, int along, int across) except -1 nogil:
        cdef intp node, nodes = self.piece.nodes
        cdef i32** hops = self.hops
        for node in range(nodes):
            self.keys[node] = along * (hops[0][node] - hops[1][node])
            if across:
                self.keys[node] += across * (hops[2][node] - hops[3][node])
        self.line_up()
        self.try_cut(nodes * 3 // 8)
        if nodes > LARGE:
            self.try_cut(nodes // 5)
        return 0

    cdef int line_up(self) except -1 nogil:
        """Number the piece by its keys. Each node lists its neighbours from the end of the line backwards."""
        cdef Graph piece = self.piece, line = self.line
        cdef intp node, position, arc, head, key, nodes = piece.nodes, lowest = self.keys[0], highest = lowest
        for node in range(nodes):
            lowest, highest = min(lowest, self.keys[node]), max(highest, self.keys[node])
        memset(self.counts, 0, (highest - lowest + 2) * sizeof(i32))
        for node in range(nodes):
            self.counts[self.keys[node] - lowest + 1] += 1
        for key in range(highest - lowest):
            self.counts[key + 1] += self.counts[key]
        for node in range(nodes):
            position = self.counts[self.keys[node] - lowest]
            self.counts[self.keys[node] - lowest] += 1
            self.positions[node], self.lined_up[position] = <i32>position, <i32>node
        self.line.nodes, line.firsts[0] = nodes, 0
        for position in range(nodes):
            node = self.lined_up[position]
            self.cursors[node] = line.firsts[position]
            line.firsts[position + 1] = line.firsts[position] + piece.firsts[node + 1] - piece.firsts[node]
        for position in range(nodes - 1, -1, -1):
            node = self.lined_up[position]
            for arc in range(piece.firsts[node], piece.firsts[node + 1]):
                head = piece.heads[arc]
                line.heads[self.cursors[head]] = <i32>position
                self.cursors[head] += 1
        self.charge(4 * line.firsts[nodes])
        return 0

    cdef int try_cut(self, intp terminals) except -1 nogil:
        """Find the smallest cut between that many nodes at each end of the line, and keep it if it is the best.

        It has one node for each of the most paths between the ends that share none. `before` gives the node before
        each on its path; an unused node has itself, or UNMATCHED at the far end. `entered` and `left` hold the last
        round of searches that did so. The cut is what the final round, which finds no path, enters but can't leave.
        """
        cdef intp node, index, waiting = 0, kept, paths = 0, near = 0, nodes = self.line.nodes
        cdef i32 round = 0
        cdef double price
        for node in range(nodes):
            self.before[node] = <i32>node if node < nodes - terminals else UNMATCHED
            self.entered[node] = self.left[node] = 0
        for node in range(terminals - 1, -1, -1):
            if self.line.heads[self.line.firsts[node]] >= terminals:
                self.starts[waiting], waiting = <i32>node, waiting + 1
            else:
                self.left[node] = 0x7fffffff    # it leads only to other starts
        while True:
            if self.allowance < 0:
                return 0
            round, kept = round + 1, 0
            for index in range(waiting):
                if not self.add_path(self.starts[index], terminals, round):
                    self.starts[kept], kept = self.starts[index], kept + 1
            if kept == waiting:
                break
            paths, waiting = paths + waiting - kept, kept
            if 0 <= self.best_price <= cut_price(paths, (nodes - paths) // 2, nodes):
                return 0
        self.charge(4 * nodes)
        for node in range(nodes):
            near += self.left[node] >= round
        price = cut_price(paths, near, nodes)
        if self.best_price < 0 or price < self.best_price:
            self.best_price = price
            for node in range(nodes):
                self.in_cut[self.lined_up[node]] = (
                    (node < terminals or self.entered[node] == round) and self.left[node] < round
                )
        return 0

    cdef int add_path(self, intp start, intp terminals, i32 round) except -1 nogil:
        """Search depth first, rerouting other paths as in a bipartite matching. Return whether it found a way."""
        cdef Graph line = self.line
        cdef i32* stack = self.queue
        cdef i32* entered = self.entered
        cdef i64* cursors = self.cursors
        cdef intp node, head = 0, arc, end, index, depth = 0
        stack[0], cursors[0], self.left[start] = <i32>start, line.firsts[start], round
        while depth >= 0:
            node, arc = stack[depth], cursors[depth]
            end = line.firsts[node + 1]
            while arc <= end:
                head = line.heads[arc] if arc < end else node   # last, try taking the node off its path
                if head >= terminals and entered[head] != round:
                    break
                arc += 1
            self.charge(8 + arc - cursors[depth])
            if arc > end:
                depth -= 1
                continue
            cursors[depth], self.via[depth], entered[head] = arc + 1, <i32>head, round
            node = self.before[head]
            if node == UNMATCHED:
                for index in range(depth + 1):
                    self.before[self.via[index]] = stack[index]
                return 1
            depth += 1
            stack[depth], cursors[depth], self.left[node] = <i32>node, line.firsts[node], round
        return 0

    cdef int order_by_degree(self, intp first, intp size) except -1 nogil:
        """Take the node with the fewest neighbours, join them to each other, and repeat."""
        cdef u64[64] inside, outside
        cdef int[64] degrees
        cdef i32[64] border     # the first neighbours outside the piece; any more are not counted
        cdef intp node, original, arc, head, index, best, borders = 0
        if size <= 2:
            return 0
        for node in range(size):
            inside[node], outside[node] = <u64>1 << node, 0
            original = self.order[first + node]
            for arc in range(self.firsts[original], self.firsts[original + 1]):
                head = self.places[self.heads[arc]] - first
                if head < size:
                    inside[node] |= <u64>1 << head
                    continue
                index = 0
                while index < borders and border[index] != head:
                    index += 1
                if index < 64:
                    border[index], borders = <i32>head, max(borders, index + 1)
                    outside[node] |= <u64>1 << index
                self.charge(index)
            degrees[node] = count_bits(inside[node]) + count_bits(outside[node])
        for index in range(size):
            best = 0
            for node in range(size):
                if degrees[node] < degrees[best]:
                    best = node
            self.queue[index], degrees[best] = <i32>best, 999
            inside[best] &= ~(<u64>1 << best)
            for node in range(size):
                if inside[best] >> node & 1:
                    inside[node] = (inside[node] | inside[best]) & ~(<u64>1 << best)
                    outside[node] |= outside[best]
                    degrees[node] = count_bits(inside[node]) + count_bits(outside[node])
        self.rearrange(first, size)
        self.charge(4 * size * size)
        return 0


cdef inline double cut_price(intp cut, intp near, intp nodes) noexcept nogil:
    """Small cuts with even sides are cheap."""
    return cut / ((near + 1.0) * (nodes - cut - near + 1.0))


def dissection_order(const i64[::1] firsts not None, const i32[::1] heads not None, i64 most_work=1LL << 62):
    """Return the nodes from least to most important, or None if that takes too much work.

    Node n has the neighbours `heads[firsts[n] : firsts[n + 1]]`. Each arc must have its reverse, and none may be
    a loop.
    """
    cdef intp nodes = firsts.shape[0] - 1
    cdef Dissection dissection = Dissection(firsts, heads)
    dissection.allowance = most_work
    with nogil:
        dissection.run(nodes)
    if dissection.allowance < 0:
        return None
    return np.array(<i32[:nodes + 1]>dissection.order)[:nodes]
