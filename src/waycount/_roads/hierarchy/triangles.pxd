from waycount._base.types cimport i32

# Arcs are numbered upward first, then downward. A triangle is an arc, and two that go round it by a lower node.
cdef struct Triangle:
    i32 arc, near, far

cdef struct Fan:        # triangles that share `near`; their far arcs are consecutive, and their arcs one node's
    i32 triangles_before, first_arc, end_arc, near, first_far, end_far
