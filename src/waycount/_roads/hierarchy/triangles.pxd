from waycount._base.types cimport i32, u8

# Arcs are numbered upward first, then downward. A triangle is an arc, and two that go round it by a lower node.
cdef struct Triangle:
    i32 arc, near, far

cdef struct Quad:       # four triangles that share `near`; their far arcs are consecutive
    i32 arc, near, far
    u8 steps[4]         # from `arc` to the arc of each

# Any number of such triangles, whose arcs are one node's. The triangles before a fan are done first, then the quads
# before it. A fan with no arcs only marks a place in those two lists.
cdef struct Fan:
    i32 triangles_before, quads_before, first_arc, end_arc, near, first_far, end_far
