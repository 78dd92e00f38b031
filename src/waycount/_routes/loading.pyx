"""The load that all the routes of one search carry (Brandes; Dial).

    onward[vertex] = 1 at a seed, else the sum over its arcs of exp(-theta * excess) * onward[head]

Demand is then pushed along each arc in proportion to its term. Sums too large for doubles are taken in scaled floats.
"""

from libc.math cimport exp

from waycount._base.scaled cimport Scaled
from waycount._base.types cimport i32, i64, intp
from waycount._base.watch cimport spend
from waycount._routes.dag cimport Dag, Vertex, arcs_of, first_arc, vertices_of
from waycount._routes.search cimport Arc, Search
from waycount._routes.splitting cimport Sums, add_sites, split_among_arcs

import numpy as np


def load_routes(
    Dag dag not None, Search search not None, const i64[::1] sites not None, const double[:] demand not None,
    double theta, double[::1] load not None,
):
    """Add each site's demand to the places on its routes; return the demand that has none."""
    cdef i32[::1] entries = np.empty(sites.shape[0], np.int32)
    cdef bytearray room = bytearray((search.most_arcs + 1) * sizeof(Scaled))
    cdef Scaled* terms = <Scaled*><char*>room
    cdef Sums* sums
    cdef double unserved = 0
    cdef bint weighted = True
    cdef intp index
    assert demand.shape[0] == sites.shape[0] and load.shape[0] == search.places
    dag.begin(search, True)
    with nogil:
        add_sites(dag, search, sites, demand, entries)
        sums = <Sums*>dag.sums.items
        if sum_in_doubles(dag, theta, sums):
            weighted = theta != 0
        else:
            split_among_arcs(dag, theta, terms)
            for index in range(dag.vertices.size):
                sums[index] = Sums(1, 0)
        for index in range(sites.shape[0]):
            # A cheapest route weighs 1. Only the times of a forged file can leave a site without any.
            if entries[index] < 0 or sums[entries[index]].onward < 0.5:
                unserved += demand[index]
            else:
                sums[entries[index]].part += demand[index] / sums[entries[index]].onward
        if search.places:
            push_flows(dag, sums, weighted, &load[0])
    return unserved


cdef int sum_in_doubles(Dag dag, double theta, Sums* sums) except -1 nogil:
    """False if the sums are too large. Else, with `theta`, each arc's excess becomes its weight.

    These loops run over the arcs, and not over each vertex's, whose number no branch can foresee.
    """
    cdef Vertex* vertices = vertices_of(dag)
    cdef Arc* arcs = arcs_of(dag)
    cdef double largest = 0
    cdef intp number, arc
    for number in range(dag.vertices.size):
        sums[number] = Sums(vertices[number].end == first_arc(vertices, number), 0)
    for arc in range(dag.arcs.size):
        sums[arcs[arc].move].onward += sums[arcs[arc].head].onward
    for number in range(dag.vertices.size):
        largest = max(largest, sums[number].onward)
    spend(&dag.watch, dag.arcs.size)
    if largest > 1e150:     # weights are 1 at most, so the count bounds their sums too
        return False
    for number in range(dag.vertices.size if theta else 0):
        sums[number].onward = vertices[number].end == first_arc(vertices, number)
    for arc in range(dag.arcs.size if theta else 0):
        arcs[arc].excess = exp(-theta * arcs[arc].excess)
        sums[arcs[arc].move].onward += arcs[arc].excess * sums[arcs[arc].head].onward
        spend(&dag.watch, 4)
    return True


cdef int push_flows(Dag dag, Sums* sums, bint weighted, double* load) except -1 nogil:
    cdef Vertex* vertices = vertices_of(dag)
    cdef Arc* arcs = arcs_of(dag)
    cdef intp number, arc
    for arc in range(dag.arcs.size - 1, -1, -1):
        sums[arcs[arc].head].part += sums[arcs[arc].move].part * (arcs[arc].excess if weighted else 1)
    for number in range(dag.vertices.size):
        if vertices[number].place >= 0:
            load[vertices[number].place] += sums[number].part * sums[number].onward
    return spend(&dag.watch, dag.arcs.size)
