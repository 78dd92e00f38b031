"""The small loops over graphs in flat arrays."""

from waycount._base.types cimport i32, i64, intp, u8
from waycount._base.watch cimport Watch, new_watch, spend

import numpy as np


cdef Arcs view_arcs(arcs) except *:
    """Point into a `waycount._roads.adjacency.Arcs`, which the caller keeps alive."""
    cdef const i64[::1] firsts = arcs.firsts, costs = arcs.costs
    cdef const i32[::1] heads = arcs.heads
    cdef Arcs view
    view.firsts = &firsts[0]
    view.heads = &heads[0] if heads.shape[0] else NULL
    view.costs = &costs[0] if costs.shape[0] else NULL
    return view


def grouped(const i64[::1] tails not None, intp nodes):
    """Return where each node's arcs begin, with their end last; and a stable order of the arcs by tail."""
    cdef i64[::1] places = np.zeros(nodes + 2, np.int64), order = np.empty(tails.shape[0], np.int64)
    cdef intp arc, node
    with nogil:
        for arc in range(tails.shape[0]):
            if not 0 <= tails[arc] < nodes:
                with gil:
                    raise IndexError("an arc leaves no node")
            places[tails[arc] + 2] += 1
        for node in range(2, nodes + 2):
            places[node] += places[node - 1]
        # Each place moves on from its node's beginning to the next node's.
        for arc in range(tails.shape[0]):
            order[places[tails[arc] + 1]] = arc
            places[tails[arc] + 1] += 1
    return np.asarray(places)[: nodes + 1], np.asarray(order)


def arc_costs(const i64[::1] state_times, forward, backward):
    """The costs of the forward and the backward arcs: each is the time of the state that its turn leads to."""
    cdef const i32[::1] heads = forward.heads
    cdef Arcs back = view_arcs(backward)
    cdef intp arc, state, first, count = heads.shape[0], back_count = len(backward.heads)
    cdef i64 time
    both = np.empty(count + back_count + 4, np.int64)
    cdef i64[::1] costs = both
    with nogil:
        for arc in range(count):
            costs[arc] = state_times[heads[arc]]
        for state in range(state_times.shape[0]):
            # Few states have over four arcs, so writing four spares a branch that can't be predicted.
            first, time = count + back.firsts[state], state_times[state]
            costs[first] = costs[first + 1] = costs[first + 2] = costs[first + 3] = time
            for arc in range(first + 4, count + back.firsts[state + 1]):
                costs[arc] = time
    return both[:count], both[count : count + back_count]


def flooded(given_arcs, seeds):
    """Which nodes the seeds lead to. `seeds` and the result have a truth value for each node."""
    cdef Arcs arcs = view_arcs(given_arcs)
    cdef u8[::1] reached = seeds.astype(np.uint8)
    cdef i64[::1] stack = np.argsort(~seeds, kind="stable").astype(np.int64)
    cdef intp node, head, arc, depth = np.count_nonzero(seeds)
    cdef Watch watch = new_watch()
    with nogil:
        while depth:
            depth -= 1
            node = stack[depth]
            for arc in range(arcs.firsts[node], arcs.firsts[node + 1]):
                head = arcs.heads[arc]
                if not reached[head]:
                    stack[depth], reached[head], depth = head, True, depth + 1
                spend(&watch, 8)
    return np.asarray(reached).view(np.bool_)


def strong_components(forward_arcs, backward_arcs, intp nodes):
    """Label each of the first `nodes` nodes with one node of its component, by Kosaraju's two searches."""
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
