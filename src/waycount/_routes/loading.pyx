"""Sums over all the routes of one search: the load that they carry (Brandes; Dial), and their number.

    onward[vertex] = 1 at a seed, else the sum over its arcs of exp(-theta * excess) * onward[head]

Demand is then pushed along each arc in proportion to its term. Sums too large for doubles are taken in scaled floats.
"""

from libc.math cimport exp

from waycount._base.scaled cimport Scaled, discounted, in_units_of, log_of, plus, scaled, sum_of
from waycount._base.types cimport i32, i64, intp
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._base.wide cimport bit_length
from waycount._routes.dag cimport Dag, Vertex, arcs_of, first_arc, vertices_of
from waycount._routes.search cimport Arc, Search, room_for_arcs

import numpy as np

cdef struct Tally:
    double value
    i32 exponent, nearest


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
        if 0 < search.settled_count < 2 * sites.shape[0]:
            dag.add_settled(search)
        for index in range(sites.shape[0]):
            entries[index] = <i32>dag.add_site(search, sites[index]) if demand[index] else -1
        dag.reserve(&dag.sums, dag.vertices.size + 1, sizeof(Sums))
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


cdef inline Tally tally_of(const Tally* tallies, const Arc* arcs, intp count, intp mask) noexcept nogil:
    cdef Tally total = tallies[arcs[0].head & mask], term
    cdef Scaled routes = Scaled(total.value, total.exponent)
    cdef intp index
    for index in range(1, count):
        term = tallies[arcs[index].head & mask]
        routes, total.nearest = plus(routes, Scaled(term.value, term.exponent)), min(total.nearest, term.nearest)
    return Tally(routes.value, <i32>routes.exponent, total.nearest)


cdef inline i32 rank_of(intp site, const i64[::1] seeds, const i64[::1] ranks) noexcept nogil:
    cdef intp middle, low = 0, high = seeds.shape[0] - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if seeds[middle] < site else (low, middle)
    return <i32>ranks[low]


def tally_memory(Search search not None):
    return sizeof(Tally) * (min(2 * search.reach, search.nodes) if search.reach else search.nodes)


def tally_routes(
    Search search not None, const i64[::1] seeds not None, const i64[::1] ranks not None,
    double[::1] log_counts not None, i32[::1] nearest not None,
):
    """For each site with cheapest routes, write the log of their number and the lowest rank among their seeds.

    The seeds are sorted. Where the search has a `reach`, only a ring of the nodes' tallies is kept.
    """
    cdef intp mask = (<intp>1 << bit_length(search.reach)) - 1 if search.reach else -1
    cdef double[::1] memory = np.empty(2 * min(search.nodes, mask + 1 if search.reach else search.nodes) + 2)
    cdef Tally* tallies = <Tally*>&memory[0]
    cdef bytearray room = room_for_arcs(search)
    cdef Arc* arcs = <Arc*><char*>room
    cdef Watch watch = new_watch()
    cdef intp position, node, count, site, finished = -1
    cdef i32 place
    with nogil:
        for position in range(search.settled_count):
            node = search.settled(position)
            spend(&watch, 16)
            if node < 0:
                continue
            if search.reach and search.site_of(node) != finished:
                if finished >= 0:
                    finish_site(search, finished, tallies, mask, arcs, &log_counts[0], &nearest[0])
                finished = search.site_of(node)
            count = search.toward(node, arcs, &place)
            if count:
                tallies[node & mask] = tally_of(tallies, arcs, count, mask)
            else:
                tallies[node & mask] = Tally(1, 0, rank_of(search.site_of(node), seeds, ranks))
        for site in range(max(finished, 0), finished + 1 if search.reach else log_counts.shape[0]):
            finish_site(search, site, tallies, mask, arcs, &log_counts[0], &nearest[0])
            spend(&watch, 16)


cdef int finish_site(
    Search search, intp site, const Tally* tallies, intp mask, Arc* arcs, double* log_counts, i32* nearest
) except -1 nogil:
    cdef double cost
    cdef intp count = search.cheapest_at(site, arcs, &cost)
    cdef Tally total
    if count:
        total = tally_of(tallies, arcs, count, mask)
        log_counts[site], nearest[site] = log_of(Scaled(total.value, total.exponent)), total.nearest
    return 0
