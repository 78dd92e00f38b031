"""The routes between some sites and a search's seeds, written out.

A walk in depth numbers each vertex after all that it leads to, so arcs point to lower numbers. It meets only
nodes on routes, so a trip costs what it explores. The memory is kept from one search to the next.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.ref cimport PyObject
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy

from waycount._base.carver cimport allocate
from waycount._base.scaled cimport Scaled
from waycount._base.types cimport i32, i64, intp, u8
from waycount._base.watch cimport new_watch, spend
from waycount._routes.search cimport OUT_OF_REACH, Arc, Search

import numpy as np

from waycount._base.memory import require_memory


@cython.final
cdef class Dag:
    def __dealloc__(self):
        free(self.vertices.items)
        free(self.arcs.items)
        free(self.pending.items)
        free(self.frames.items)
        free(self.sums.items)
        free(self.numbers)

    cdef int reserve(self, Store* store, intp size, intp item_bytes) except -1 nogil:
        """Make room for `size` items. What routes need is known only as they are found."""
        cdef char* items
        if size <= store.room:
            return 0
        size += size // 2 + 256
        if size > 1 << 16:  # a small store is not worth taking the GIL for
            with gil:
                require_memory(
                    size * item_bytes + 16 * (self.vertices.room + self.arcs.room + self.sums.room - store.room),
                    "the graph of these routes", "field() and matrix() give the costs with less",
                )
        items = <char*>realloc(store.items, size * item_bytes) if size < <i64>1 << 31 else NULL
        if items == NULL:
            with gil:
                raise MemoryError
        store.items, store.room = items, size
        return 0

    def __len__(self):
        return self.vertices.size

    def poll_with(self, on_poll):
        """Name what to call every few hundredths of a second, or None. It may raise."""
        self.on_poll = on_poll

    cdef int begin(self, Search search, bint for_loading) except -1:
        cdef Vertex* vertices = vertices_of(self)
        cdef intp number
        if search.nodes > self.capacity:
            free(self.numbers)
            self.numbers, self.capacity, self.vertices.size = NULL, 0, 0
            self.numbers = <i32*>allocate(search.nodes * sizeof(i32))
            self.capacity = search.nodes
        with nogil:
            for number in range(self.vertices.size):
                if vertices[number].node >= 0:
                    self.numbers[vertices[number].node] = 0
        self.vertices.size = self.arcs.size = self.pending.size = 0
        self.for_loading = for_loading
        self.watch = new_watch()
        self.watch.on_poll = NULL if self.on_poll is None else <PyObject*>self.on_poll
        return 0

    cdef intp add_node(self, Search search, intp node) except -1 nogil:
        """Return its vertex. Arcs wait in `pending` until their heads have numbers."""
        cdef i32* numbers = self.numbers
        cdef Frame frame
        cdef Arc* pending
        cdef intp depth = 0, number = numbers[node]
        if number:
            return number - 1
        frame.end = self.pending.size
        while True:
            if frame.end + search.most_arcs > self.pending.room:
                self.reserve(&self.pending, frame.end + search.most_arcs, sizeof(Arc))
            pending = <Arc*>self.pending.items
            frame.node, frame.first, frame.next = <i32>node, frame.end, frame.end
            frame.end += search.toward(node, pending + frame.end, &frame.place)
            spend(&self.watch, 16 + search.most_arcs)
            while True:
                while frame.next < frame.end and numbers[pending[frame.next].head]:
                    pending[frame.next].head = numbers[pending[frame.next].head] - 1
                    frame.next += 1
                if frame.next < frame.end:
                    break
                number = add_vertex(self, frame.node, frame.place, pending + frame.first, frame.end - frame.first)
                numbers[frame.node] = <i32>number + 1
                if depth == 0:
                    return number
                depth -= 1
                frame = (<Frame*>self.frames.items)[depth]
            if depth == self.frames.room:
                self.reserve(&self.frames, depth + 1, sizeof(Frame))
            (<Frame*>self.frames.items)[depth] = frame
            depth += 1
            node = pending[frame.next].head

    cdef int add_settled(self, Search search) except -1 nogil:
        """Add every node that the search settled. In that order, the heads of their arcs mostly have numbers."""
        cdef i32* numbers = self.numbers
        cdef Arc* arcs
        cdef intp position, node, index, count, number
        cdef i32 place, lowest
        self.reserve(&self.vertices, self.vertices.size + search.settled_count, sizeof(Vertex))
        for position in range(search.settled_count):
            node = search.settled(position)
            if node < 0 or numbers[node]:
                continue
            if self.arcs.size + search.most_arcs > self.arcs.room:
                self.reserve(&self.arcs, self.arcs.size + search.most_arcs, sizeof(Arc))
            arcs = arcs_of(self) + self.arcs.size
            number = self.vertices.size
            lowest = 0
            count = search.toward(node, arcs, &place)
            for index in range(count):
                arcs[index].head, arcs[index].move = numbers[arcs[index].head] - 1, <i32>number
                lowest |= arcs[index].head
            if lowest < 0:
                self.add_node(search, node)
                continue
            self.arcs.size += count
            vertices_of(self)[number] = Vertex(<i32>node, place, self.arcs.size)
            numbers[node] = self.vertices.size = <i32>number + 1
            spend(&self.watch, 16 + search.most_arcs)
        return 0

    cdef intp add_chain(self, Search search, intp node) except -1 nogil:
        """`add_node`, by way of `only_heads` as far as they lead."""
        cdef i32* numbers = self.numbers
        cdef intp number, arc, length = 0
        cdef i32* chain
        if search.nodes > self.sums.room:
            self.reserve(&self.sums, search.nodes, sizeof(Scaled))
        chain = <i32*>self.sums.items   # not yet in use
        while numbers[node] == 0 and search.only_heads[node] >= 0:
            chain[length] = <i32>node
            length += 1
            node = search.only_heads[node]
        number = numbers[node] - 1 if numbers[node] else self.add_node(search, node)
        if self.vertices.size + length > self.vertices.room or self.arcs.size + length > self.arcs.room:
            self.reserve(&self.vertices, self.vertices.size + length, sizeof(Vertex))
            self.reserve(&self.arcs, self.arcs.size + length, sizeof(Arc))
        while length:
            length -= 1
            arc = self.arcs.size
            arcs_of(self)[arc] = Arc(<i32>number, <i32>self.vertices.size, 0)
            number, node = self.vertices.size, chain[length]
            vertices_of(self)[number] = Vertex(<i32>node, search.node_places[node], arc + 1)
            self.arcs.size, self.vertices.size = arc + 1, number + 1
            numbers[node] = <i32>number + 1
        return number

    cdef intp add_site(self, Search search, intp site) except -2 nogil:
        """Return the vertex from which all the site's routes go, or -1 if it has none."""
        cdef intp index, count, number = -1
        index = -1 if search.only_heads == NULL else search.only_heads[search.site_base + site]
        if index == OUT_OF_REACH:
            return -1
        if index >= 0:
            return self.numbers[index] - 1 if self.numbers[index] else self.add_chain(search, index)
        if search.most_arcs >= self.pending.room:
            self.reserve(&self.pending, search.most_arcs + 1, sizeof(Arc))
        count = self.pending.size = search.cheapest_at(site, <Arc*>self.pending.items, NULL)
        for index in range(count):
            number = self.add_node(search, (<Arc*>self.pending.items)[index].head)
            (<Arc*>self.pending.items)[index] = Arc(<i32>number, -1, 0)
        return add_vertex(self, -1, -1, <Arc*>self.pending.items, count) if count > 1 else number

    def write(self, Search search not None, const i64[::1] sites not None):
        """Hold the routes of these sites, and no others. Return whether there are any."""
        cdef intp index
        self.begin(search, False)
        with nogil:
            for index in range(sites.shape[0]):
                self.add_site(search, sites[index])
        return self.vertices.size > 0

    def passes(self, const u8[::1] codes not None, u8 least):
        """Whether any vertex lies on a place whose code is `least` or more."""
        cdef Vertex* vertices = vertices_of(self)
        cdef intp number
        for number in range(self.vertices.size):
            if vertices[number].place >= 0 and codes[vertices[number].place] >= least:
                return True
        return False

    def most_turns(self, const i64[::1] directions not None):
        """The most times that any route's move has another direction than the move before."""
        cdef Vertex* vertices = vertices_of(self)
        cdef Arc* arcs = arcs_of(self)
        cdef i32[::1] turns = np.zeros(self.arcs.size + 1, np.int32)
        cdef intp arc, following
        cdef i32 most = 0
        with nogil:
            for arc in range(self.arcs.size):
                if arcs[arc].move < 0:
                    continue
                for following in range(first_arc(vertices, arcs[arc].head), vertices[arcs[arc].head].end):
                    turns[arc] = max(
                        turns[arc], turns[following] + (directions[arcs[arc].move] != directions[arcs[following].move])
                    )
                most = max(most, turns[arc])
                spend(&self.watch, 8)
        return most

    def tables(self):
        """Copies of the vertices and the arcs, as arrays of VERTEX and ARC."""
        vertices = PyBytes_FromStringAndSize(self.vertices.items, self.vertices.size * sizeof(Vertex))
        arcs = PyBytes_FromStringAndSize(self.arcs.items, self.arcs.size * sizeof(Arc))
        return np.frombuffer(vertices, VERTEX), np.frombuffer(arcs, ARC)

    @staticmethod
    def of_tables(vertices, arcs):
        """A dag that belongs to no search, so its vertices' nodes must be -1."""
        cdef Dag dag = Dag()
        fill(dag, &dag.vertices, vertices.astype(VERTEX, casting="equiv"))
        fill(dag, &dag.arcs, arcs.astype(ARC, casting="equiv"))
        return dag


cdef object VERTEX = np.dtype([("node", np.int32), ("place", np.int32), ("end", np.int64)])
cdef object ARC = np.dtype([("head", np.int32), ("move", np.int32), ("excess", np.float64)])


cdef int fill(Dag dag, Store* store, table) except -1:
    cdef bytes data = table.tobytes()
    dag.reserve(store, len(table) + 1, table.itemsize)
    memcpy(store.items, <char*>data, len(data))
    store.size = len(table)
    return 0


cdef inline intp add_vertex(Dag dag, i32 node, i32 place, const Arc* arcs, intp count) except -1 nogil:
    cdef intp index, first = dag.arcs.size, number = dag.vertices.size
    if first + count > dag.arcs.room:
        dag.reserve(&dag.arcs, first + count, sizeof(Arc))
    if number == dag.vertices.room:
        dag.reserve(&dag.vertices, number + 1, sizeof(Vertex))
    for index in range(count):
        arcs_of(dag)[first + index] = arcs[index]
        if dag.for_loading:
            arcs_of(dag)[first + index].move = <i32>number
    vertices_of(dag)[number] = Vertex(node, place, first + count)
    dag.arcs.size, dag.vertices.size = first + count, number + 1
    return number
