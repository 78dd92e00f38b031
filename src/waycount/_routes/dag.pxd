from waycount._base.types cimport i32, i64, intp
from waycount._base.watch cimport Watch
from waycount._routes.search cimport Arc, Search

cdef struct Vertex:
    i32 node            # in the search; -1 for one that only joins a site's cheapest nodes
    i32 place
    i64 end             # of its arcs, which begin where those of the vertex before end

cdef struct Frame:      # a node whose arcs are being followed
    i32 node, place
    intp first, next, end

cdef struct Store:
    char* items
    intp size, room


cdef class Dag:
    cdef Store vertices, arcs, pending, frames, sums
    cdef i32* numbers   # of each node: its vertex + 1, or 0
    cdef intp capacity
    cdef bint for_loading   # then each arc holds its tail in place of its move
    cdef Watch watch
    cdef object on_poll

    cdef int reserve(self, Store* store, intp size, intp item_bytes) except -1 nogil
    cdef int begin(self, Search search, bint for_loading) except -1
    cdef intp add_node(self, Search search, intp node) except -1 nogil
    cdef int add_settled(self, Search search) except -1 nogil
    cdef intp add_chain(self, Search search, intp node) except -1 nogil
    cdef intp add_site(self, Search search, intp site) except -2 nogil


cdef inline Vertex* vertices_of(Dag dag) noexcept nogil:
    return <Vertex*>dag.vertices.items


cdef inline Arc* arcs_of(Dag dag) noexcept nogil:
    return <Arc*>dag.arcs.items


cdef inline intp first_arc(const Vertex* vertices, intp number) noexcept nogil:
    return vertices[number - 1].end if number else 0
