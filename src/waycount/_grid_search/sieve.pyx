"""The routes of a dag that obey stricter rules than it was found under.

If any of the cheapest routes under loose rules obeys the strict ones, those that do are the cheapest under these.
A node is a vertex and a state of the strict rules, and there is one site, the dag's last vertex.
"""

cimport cython

from waycount._base.types cimport i32, intp, u32, u8
from waycount._base.watch cimport spend
from waycount._grid_search.state_graph cimport Link, StateGraph, StateGraphView, links_of
from waycount._routes.dag cimport Dag, Vertex, arcs_of, first_arc, vertices_of
from waycount._routes.search cimport Arc, Search, room_for_arcs

import numpy as np


@cython.final
cdef class Sieve(Search):
    """It takes 5 bytes a node: one here, and four in the dag that is written from it."""

    cdef Dag dag
    cdef StateGraph strict
    cdef const StateGraphView* view
    cdef const u8[::1] alive    # whether a route goes on from a node to the end

    def __cinit__(self, Dag dag not None, StateGraph strict not None):
        cdef u8[::1] alive = np.zeros(dag.vertices.size * strict.view.states, np.uint8)
        cdef intp node
        cdef i32 place
        self.dag, self.strict, self.view, self.alive = dag, strict, &strict.view, alive
        self.nodes, self.places = alive.shape[0], strict.view.size
        self.most_arcs = len(strict.moves.tariff.lengths) + 1
        cdef bytearray room = room_for_arcs(self)
        cdef Arc* arcs = <Arc*><char*>room
        cdef Vertex* vertices = vertices_of(dag)
        with nogil:
            for node in range(self.nodes):
                if first_arc(vertices, node // self.view.states) == vertices[node // self.view.states].end:
                    alive[node] = node % self.view.states > 0 or self.view.accepts_no_moves
                else:
                    alive[node] = self.toward(node, arcs, &place) > 0
                spend(&dag.watch, 16)

    cdef intp toward(self, intp node, Arc* arcs, i32* place) except -1 nogil:
        cdef const StateGraphView* view = self.view
        cdef const Vertex* vertices = vertices_of(self.dag)
        cdef const Arc* loose = arcs_of(self.dag)
        cdef const Link* end
        cdef intp arc, count = 0, vertex = <u32>node // <u32>view.states
        cdef const Link* link = links_of(view, &view.forward, 0, node - vertex * view.states, &end)
        place[0] = vertices[vertex].place
        for arc in range(first_arc(vertices, vertex), vertices[vertex].end):
            while link < end and link.move < loose[arc].move:
                link += 1
            if link < end and link.move == loose[arc].move and not view.closed[link.closed + view.cells[place[0]]]:
                arcs[count] = Arc(<i32>(loose[arc].head * view.states + link.state), loose[arc].move, 0)
                count += self.alive[arcs[count].head]
        return count

    cdef intp cheapest_at(self, intp site, Arc* arcs, double* cost) except -1 nogil:
        arcs[0].head = <i32>(self.nodes - self.view.states)
        return self.alive[arcs[0].head]
