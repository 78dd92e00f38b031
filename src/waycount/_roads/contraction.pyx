"""A customizable contraction hierarchy (Dibbelt, Strasser and Wagner), used only for exact distances.

Nodes are numbered by rank. Removing them from the lowest up, and joining the higher neighbours of
each, gives the links. Each link from a lower node to a higher has a cost up and a cost down.
"""

from libc.stdlib cimport free, qsort

from waycount._base.growing cimport List, append
from waycount._base.types cimport i32, i64, intp, u64
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._roads.arc_view cimport NEVER, Arcs, view_arcs

import numpy as np

cdef struct Link:
    i64 up, down


cdef int ascending(const void* a, const void* b) noexcept nogil:
    return ((<const i64*>a)[0] > (<const i64*>b)[0]) - ((<const i64*>a)[0] < (<const i64*>b)[0])


def link_up(higher, intp most_links):
    """From each node's `higher` neighbours, return the links as (firsts, heads); None if there are too many."""
    cdef Arcs given = view_arcs(higher)
    cdef intp node, arc, child, head, first, nodes = len(higher.firsts) - 1
    cdef i64[::1] firsts = np.zeros(nodes + 1, np.int64)
    # A node hands its links to the lowest of their heads, whose list of such children it joins.
    cdef i64[::1] last_child = np.full(nodes, -1, np.int64), sibling = np.full(nodes, -1, np.int64)
    cdef i64[::1] seen_by = np.full(nodes, -1, np.int64)
    cdef List heads = List(NULL, 0, 0)
    cdef Watch watch = new_watch()
    try:
        with nogil:
            for node in range(nodes):
                first, seen_by[node], child = heads.size, node, last_child[node]
                for arc in range(given.firsts[node], given.firsts[node + 1]):
                    seen_by[given.heads[arc]] = node
                    append(&heads, given.heads[arc])
                while child >= 0:
                    for arc in range(firsts[child], firsts[child + 1]):
                        head = heads.items[arc]
                        if seen_by[head] != node:
                            seen_by[head] = node
                            append(&heads, head)
                    child = sibling[child]
                firsts[node + 1] = heads.size
                if heads.size > most_links:
                    break
                if heads.size > first:
                    qsort(heads.items + first, heads.size - first, sizeof(i64), ascending)
                    sibling[node], last_child[heads.items[first]] = last_child[heads.items[first]], node
                spend(&watch, 8 + 32 * (heads.size - first))
        if heads.size > most_links:
            return None
        return np.asarray(firsts), np.array(<i64[:heads.size]>heads.items if heads.size else [], np.int32)
    finally:
        free(heads.items)


cdef inline i64 through(i64 direct, i64 first, i64 second) noexcept nogil:
    return <i64>min(<u64>direct, <u64>first + <u64>second)   # NEVER twice over fits only without a sign


def add_shortcuts(const i64[::1] firsts, const i32[::1] heads, i64[:, ::1] costs):
    """Lower each link's costs to those of the best way through lower nodes."""
    cdef Link* links = <Link*>&costs[0, 0]
    cdef Watch watch = new_watch()
    cdef intp node, near, far, across
    with nogil:
        for node in range(firsts.shape[0] - 1):
            for near in range(firsts[node], firsts[node + 1]):
                if links[near].up == links[near].down == NEVER:
                    continue
                across = firsts[heads[near]]
                for far in range(near + 1, firsts[node + 1]):
                    while heads[across] != heads[far]:
                        across += 1
                    links[across].up = through(links[across].up, links[near].down, links[far].up)
                    links[across].down = through(links[across].down, links[far].down, links[near].up)
                spend(&watch, 4 + 2 * (across - firsts[heads[near]]))


def make_exact(const i64[::1] firsts, const i32[::1] heads, i64[:, ::1] costs):
    """Lower each link's costs to the true distances. No query needs a cost that this lowers."""
    cdef Link* links = <Link*>&costs[0, 0]
    cdef Watch watch = new_watch()
    cdef intp node, near, far, across
    with nogil:
        for node in range(firsts.shape[0] - 2, -1, -1):
            for near in range(firsts[node], firsts[node + 1]):
                across = firsts[heads[near]]
                for far in range(near + 1, firsts[node + 1]):
                    while heads[across] != heads[far]:
                        across += 1
                    links[far].up = through(links[far].up, links[near].up, links[across].up)
                    links[far].down = through(links[far].down, links[across].down, links[near].down)
                    links[near].up = through(links[near].up, links[far].up, links[across].down)
                    links[near].down = through(links[near].down, links[across].up, links[far].down)
                spend(&watch, 4 + 4 * (across - firsts[heads[near]]))
