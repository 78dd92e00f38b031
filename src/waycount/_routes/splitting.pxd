# Writing out the routes from many sites, and splitting each vertex's flow among its arcs.

from waycount._base.scaled cimport Scaled, discounted, in_units_of, scaled, sum_of
from waycount._base.types cimport i32, i64, intp
from waycount._base.watch cimport spend
from waycount._routes.dag cimport Dag, Vertex, arcs_of, vertices_of
from waycount._routes.search cimport Arc, Search

cdef struct Sums:
    double onward, part     # the part of a route's weight that the demand behind the vertex puts on it


cdef inline int add_sites(
    Dag dag, Search search, const i64[::1] sites, const double[:] demand, i32[::1] entries
) except -1 nogil:
    """Each entry is the site's vertex, or -1 if it has no route or no demand."""
    cdef intp index
    if 0 < search.settled_count < 2 * sites.shape[0]:
        dag.add_settled(search)
    for index in range(sites.shape[0]):
        entries[index] = <i32>dag.add_site(search, sites[index]) if demand[index] else -1
    return dag.reserve(&dag.sums, dag.vertices.size + 1, sizeof(Sums))


cdef inline int split_among_arcs(Dag dag, double theta, Scaled* terms) except -1 nogil:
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
