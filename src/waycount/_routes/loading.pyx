"""Sums over all the routes of one search: the load that they carry (Brandes; Dial), and what lies along them.

    onward[vertex] = 1 at a seed, else the sum over its arcs of exp(-theta * excess) * onward[head]

Demand is then pushed along each arc in proportion to its term. Sums too large for doubles are taken in scaled floats.
"""

from libc.math cimport INFINITY, NAN, exp

from waycount._base.scaled cimport Scaled, discounted, in_units_of, log_of, scaled, sum_of
from waycount._base.types cimport i32, i64, intp
from waycount._base.watch cimport spend
from waycount._routes.dag cimport Dag, Vertex, arcs_of, first_arc, vertices_of
from waycount._routes.search cimport Arc, Search

import numpy as np

cdef struct Sums:
    double onward, part     # the part of a route's weight that the demand behind the vertex puts on it


cdef int add_sites(
    Dag dag, Search search, const i64[::1] sites, const double[:] demand, i32[::1] entries
) except -1 nogil:
    """Each entry is the site's vertex, or -1 if it has no route or no demand."""
    cdef intp index
    if 0 < search.settled_count < 2 * sites.shape[0]:
        dag.add_settled(search)
    for index in range(sites.shape[0]):
        entries[index] = <i32>dag.add_site(search, sites[index]) if demand[index] else -1
    return dag.reserve(&dag.sums, dag.vertices.size + 1, sizeof(Sums))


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


cdef int split_among_arcs(Dag dag, double theta, Scaled* terms) except -1 nogil:
    """Replace each arc's excess by the fraction of its vertex's flow that it takes."""
    cdef Vertex* vertices = vertices_of(dag)
    cdef Arc* arcs = arcs_of(dag)
    cdef Scaled* onward = <Scaled*>dag.sums.items
    cdef Scaled total
    cdef intp number, index, count, first = 0
    cdef double inverse
    for number in range(dag.vertices.size):
        count = vertices[number].end - first
        if count == 1 and arcs[first].excess == 0:
            onward[number], arcs[first].excess = onward[arcs[first].head], 1
        elif count == 0:
            onward[number] = Scaled(1, 0)
        else:
            for index in range(count):
                terms[index] = discounted(onward[arcs[first + index].head], theta * arcs[first + index].excess)
            total = sum_of(terms, count)
            onward[number], inverse = scaled(total.value, total.exponent), 1 / total.value
            for index in range(count):
                arcs[first + index].excess = in_units_of(terms[index], total.exponent) * inverse
            spend(&dag.watch, 8 * count)
        first += count
    return 0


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


def mean_sums(
    Dag dag not None, Search search not None, const i64[::1] sites not None, const double[::1] values not None,
    double[:] sums not None, double[::1] log_counts,
):
    """The loading pass turned round: for each site, the mean over its routes of the sum of their places' values."""
    cdef i32[::1] entries = np.empty(sites.shape[0], np.int32)
    cdef bytearray room = bytearray((search.most_arcs + 1) * sizeof(Scaled))
    cdef Scaled* terms = <Scaled*><char*>room
    cdef bint wants_counts = log_counts is not None
    cdef const double[:] everywhere = np.broadcast_to(1.0, sites.shape[0])
    cdef Vertex* vertices
    cdef Arc* arcs
    cdef double* means
    cdef intp index
    assert sums.shape[0] == sites.shape[0] and values.shape[0] == search.places
    dag.begin(search, True)
    with nogil:
        add_sites(dag, search, sites, everywhere, entries)
        split_among_arcs(dag, 0, terms)
        for index in range(sites.shape[0] if wants_counts else 0):
            log_counts[index] = log_of((<Scaled*>dag.sums.items)[entries[index]]) if entries[index] >= 0 else -INFINITY
        vertices, arcs, means = vertices_of(dag), arcs_of(dag), <double*>dag.sums.items
        for index in range(dag.vertices.size):
            means[index] = values[vertices[index].place] if vertices[index].place >= 0 else 0
        for index in range(dag.arcs.size):
            means[arcs[index].move] += arcs[index].excess * means[arcs[index].head]
        for index in range(sites.shape[0]):
            sums[index] = means[entries[index]] if entries[index] >= 0 else NAN
