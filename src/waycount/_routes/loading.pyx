"""The load that all the routes of one search carry (Brandes; Dial), and the mean of what lies along them.

    onward[vertex] = 1 at a seed, else the sum over its arcs of exp(-theta * excess) * onward[head]

Demand is then pushed along each arc in proportion to its term. Sums too large for doubles are taken in scaled floats.
"""

from libc.math cimport INFINITY, NAN, exp

from waycount._base.platform cimport wc_prefetch
from waycount._base.scaled cimport Scaled, discounted, in_units_of, log_of, scaled, sum_of
from waycount._base.types cimport i32, i64, intp
from waycount._base.watch cimport spend
from waycount._routes.dag cimport Dag, Vertex, arcs_of, first_arc, vertices_of
from waycount._routes.search cimport Arc, Search

import numpy as np

cdef enum:
    SITES_AHEAD = 512   # to prefetch, since a chain of only heads waits for each of its loads

cdef struct Sums:
    double onward, part     # the part of a route's weight that the demand behind the vertex puts on it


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
    cdef const Scaled* counts
    cdef double* means
    cdef intp index
    assert sums.shape[0] == sites.shape[0] and values.shape[0] == search.places
    dag.begin(search, True)
    with nogil:
        add_sites(dag, search, sites, everywhere, entries)
        split_among_arcs(dag, 0, terms)
        if wants_counts:
            counts = <Scaled*>dag.sums.items
            for index in range(sites.shape[0]):
                log_counts[index] = log_of(counts[entries[index]]) if entries[index] >= 0 else -INFINITY
        vertices = vertices_of(dag)
        means = <double*>dag.sums.items
        for index in range(dag.vertices.size):
            means[index] = values[vertices[index].place] if vertices[index].place >= 0 else 0
        sum_by_arcs(dag, means, 1, True)
        for index in range(sites.shape[0]):
            sums[index] = means[entries[index]] if entries[index] >= 0 else NAN


cdef inline int add_sites(
    Dag dag, Search search, const i64[::1] sites, const double[:] demand, i32[::1] entries
) except -1 nogil:
    """Each entry is the site's vertex, or -1 if it has no route or no demand."""
    cdef intp index, node
    if 0 < search.settled_count < 2 * sites.shape[0]:
        dag.add_settled(search)
    for index in range(sites.shape[0]):
        if search.only_heads != NULL and index + SITES_AHEAD < sites.shape[0]:
            node = search.only_heads[search.site_base + sites[index + SITES_AHEAD]]
            wc_prefetch(<size_t>search.only_heads + node * sizeof(i32))
            wc_prefetch(<size_t>search.node_places + node * sizeof(i32))
            wc_prefetch(<size_t>dag.numbers + node * sizeof(i32))
        entries[index] = <i32>dag.add_site(search, sites[index]) if demand[index] else -1
    return dag.reserve(&dag.sums, dag.vertices.size + 1, sizeof(Sums))


cdef inline int sum_by_arcs(Dag dag, double* numbers, intp stride, bint weighted) except -1 nogil:
    """Add to each vertex's number those of its heads; if `weighted`, each times what its arc holds as its excess.

    This is `sum_onward` for plain doubles. It runs over all the arcs, and not over each vertex's, whose number no
    branch can foresee.
    """
    cdef Arc* arcs = arcs_of(dag)
    cdef intp arc
    for arc in range(dag.arcs.size):
        numbers[stride * arcs[arc].move] += (arcs[arc].excess if weighted else 1) * numbers[stride * arcs[arc].head]
    return spend(&dag.watch, dag.arcs.size)


cdef inline int sum_from_seeds(Dag dag, Sums* sums, bint weighted) except -1 nogil:
    cdef Vertex* vertices = vertices_of(dag)
    cdef intp number
    for number in range(dag.vertices.size):
        sums[number] = Sums(vertices[number].end == first_arc(vertices, number), 0)
    return sum_by_arcs(dag, &sums.onward, sizeof(Sums) // sizeof(double), weighted)


cdef int sum_in_doubles(Dag dag, double theta, Sums* sums) except -1 nogil:
    """False if the sums are too large. Else, with `theta`, each arc's excess becomes its weight."""
    cdef Arc* arcs = arcs_of(dag)
    cdef double largest = 0
    cdef intp number, arc
    sum_from_seeds(dag, sums, False)
    for number in range(dag.vertices.size):
        largest = max(largest, sums[number].onward)
    if largest > 1e150:     # weights are 1 at most, so the count bounds their sums too
        return False
    if theta:
        for arc in range(dag.arcs.size):
            arcs[arc].excess = exp(-theta * arcs[arc].excess)
            spend(&dag.watch, 4)
        sum_from_seeds(dag, sums, True)
    return True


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
            onward[number] = onward[arcs[first].head]
            arcs[first].excess = 1
        elif count == 0:
            onward[number] = Scaled(1, 0)
        else:
            for index in range(count):
                terms[index] = discounted(onward[arcs[first + index].head], theta * arcs[first + index].excess)
            total = sum_of(terms, count)
            onward[number] = scaled(total.value, total.exponent)
            inverse = 1 / total.value
            for index in range(count):
                arcs[first + index].excess = in_units_of(terms[index], total.exponent) * inverse
            spend(&dag.watch, 8 * count)
        first += count
    return 0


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
