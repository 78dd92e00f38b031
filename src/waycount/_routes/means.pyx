"""What lies along the routes of one search, on average."""

from libc.math cimport INFINITY, NAN

from waycount._base.scaled cimport Scaled, log_of
from waycount._base.types cimport i32, i64, intp
from waycount._routes.dag cimport Dag, Vertex, arcs_of, vertices_of
from waycount._routes.search cimport Arc, Search
from waycount._routes.splitting cimport add_sites, split_among_arcs

import numpy as np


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
