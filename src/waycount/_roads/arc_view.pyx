"""Graphs in flat arrays, as the road kernels see them."""

from waycount._base.types cimport i32, i64


cdef Arcs view_arcs(arcs) except *:
    """Point into a `waycount._roads.adjacency.Arcs`, which the caller keeps alive."""
    cdef const i64[::1] firsts = arcs.firsts, costs = arcs.costs
    cdef const i32[::1] heads = arcs.heads
    cdef Arcs view
    view.firsts = &firsts[0]
    view.heads = &heads[0] if heads.shape[0] else NULL
    view.costs = &costs[0] if costs.shape[0] else NULL
    return view
