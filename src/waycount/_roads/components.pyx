"""Strongly connected components, by Kosaraju's two searches."""

from waycount._base.types cimport i64, intp
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._roads.arc_view cimport Arcs, view_arcs

import numpy as np


def strong_components(forward_arcs, backward_arcs, intp nodes):
    """Label each of the first `nodes` nodes with one node of its component."""
    cdef Arcs forward = view_arcs(forward_arcs), backward = view_arcs(backward_arcs)
    cdef i64[::1] next_arc = np.full(nodes, -1, np.int64), labels = np.full(nodes, -1, np.int64)
    cdef i64[::1] stack = np.empty(nodes, np.int64), finished = np.empty(nodes, np.int64)
    cdef intp root, node, head, arc, index, depth, done = 0
    cdef Watch watch = new_watch()
    with nogil:
        for root in range(nodes):
            depth = next_arc[root] < 0
            if depth:
                stack[0], next_arc[root] = root, forward.firsts[root]
            while depth:
                node = stack[depth - 1]
                if next_arc[node] == forward.firsts[node + 1]:
                    finished[done], done, depth = node, done + 1, depth - 1
                    continue
                head = forward.heads[next_arc[node]]
                next_arc[node] += 1
                if next_arc[head] < 0:
                    stack[depth], next_arc[head], depth = head, forward.firsts[head], depth + 1
                spend(&watch, 8)
        for index in range(nodes - 1, -1, -1):
            root = finished[index]
            depth = labels[root] < 0
            if depth:
                stack[0], labels[root] = root, root
            while depth:
                depth -= 1
                node = stack[depth]
                for arc in range(backward.firsts[node], backward.firsts[node + 1]):
                    head = backward.heads[arc]
                    if labels[head] < 0:
                        stack[depth], labels[head], depth = head, root, depth + 1
                    spend(&watch, 8)
    return np.asarray(labels)
