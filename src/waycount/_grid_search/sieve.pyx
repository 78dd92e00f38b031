"""The routes of a dag that obey stricter rules than it was found under.

If any of the cheapest routes under loose rules obeys the strict ones, those that do are the cheapest under these.
A node is a vertex and a state of the strict rules, and there is one site, the dag's last vertex.
"""

cimport cython

from waycount._base.types cimport i32, intp, u32, u8
from waycount._base.watch cimport spend
from waycount._grid_search.board cimport Board, Layout, Link, links_of
from waycount._routes.dag cimport Dag, Vertex, arcs_of, first_arc, vertices_of
from waycount._routes.search cimport Arc, Search, room_for_arcs

import numpy as np


@cython.final
cdef class Sieve(Search):
    """It takes 5 bytes a node: one here, and four in the dag that is written from it."""

    cdef Dag dag
    cdef Board strict
    cdef const Layout* layout
    cdef const u8[::1] alive    # whether a route goes on from a node to the end

    def __cinit__(self, Dag dag not None, Board strict not None):
        cdef u8[::1] alive = np.zeros(dag.vertices.size * strict.layout.states, np.uint8)
        cdef intp node
        cdef i32 place
        self.dag, self.strict, self.layout, self.alive = dag, strict, &strict.layout, alive
        self.nodes, self.places = alive.shape[0], strict.layout.size
        self.most_arcs = len(strict.moves.tariff.lengths) + 1
        cdef bytearray room = room_for_arcs(self)
        cdef Arc* arcs = <Arc*><char*>room
        cdef Vertex* vertices = vertices_of(dag)
        with nogil:
            for node in range(self.nodes):
                if first_arc(vertices, node // self.layout.states) == vertices[node // self.layout.states].end:
                    alive[node] = node % self.layout.states > 0 or self.layout.accepts_no_moves
                else:
                    alive[node] = self.toward(node, arcs, &place) > 0
                spend(&dag.watch, 16)

    cdef intp toward(self, intp node, Arc* arcs, i32* place) except -1 nogil:
        cdef const Layout* layout = self.layout
        cdef const Vertex* vertices = vertices_of(self.dag)
        cdef const Arc* loose = arcs_of(self.dag)
        cdef const Link* end
        cdef intp arc, count = 0, vertex = <u32>node // <u32>layout.states
        cdef const Link* link = links_of(layout, &layout.forward, 0, node - vertex * layout.states, &end)
        place[0] = vertices[vertex].place
        for arc in range(first_arc(vertices, vertex), vertices[vertex].end):
            while link < end and link.move < loose[arc].move:
                link += 1
            if link < end and link.move == loose[arc].move and not layout.closed[link.closed + layout.cells[place[0]]]:
                arcs[count] = Arc(<i32>(loose[arc].head * layout.states + link.state), loose[arc].move, 0)
                count += self.alive[arcs[count].head]
        return count

    cdef intp cheapest_at(self, intp site, Arc* arcs, double* cost) except -1 nogil:
        arcs[0].head = <i32>(self.nodes - self.layout.states)
        return self.alive[arcs[0].head]
