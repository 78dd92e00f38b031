"""A customizable contraction hierarchy (Dibbelt, Strasser and Wagner), used only for exact distances.

Nodes are numbered by rank. Removing them from the lowest up, and joining the higher neighbours of
each, gives the links. Each link from a lower node to a higher has a cost up and a cost down.
"""

from libc.stdint cimport UINT8_MAX
from libc.stdlib cimport free, qsort

from waycount._base.growing cimport List, append
from waycount._base.types cimport i32, i64, intp, u64, u8
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._roads.arc_kernels cimport NEVER, Arcs, view_arcs
from waycount._roads.hierarchy.triangles cimport Fan, Quad, Triangle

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
    cdef Link first
    cdef Link* across
    cdef Watch watch = new_watch()
    cdef intp node, lower, following, near, far, end, nodes = firsts.shape[0] - 1
    # A lower node waits in the list of the head of its next link, which `progress` names.
    cdef i32[::1] waiting = np.full(nodes, -1, np.int32), behind = np.empty(nodes, np.int32)
    cdef i32[::1] link_to = np.empty(nodes, np.int32)
    cdef i64[::1] progress = np.array(firsts)
    with nogil:
        for node in range(nodes):
            for far in range(firsts[node], firsts[node + 1]):
                link_to[heads[far]] = <i32>(far - firsts[node])
            lower = waiting[node]
            while lower >= 0:
                following, near, end = behind[lower], progress[lower], firsts[lower + 1]
                first = links[near]
                if first.down < NEVER:
                    for far in range(near + 1, end):
                        across = links + firsts[node] + link_to[heads[far]]
                        across.up = through(across.up, first.down, links[far].up)
                if first.up < NEVER:
                    for far in range(near + 1, end):
                        across = links + firsts[node] + link_to[heads[far]]
                        across.down = through(across.down, links[far].down, first.up)
                spend(&watch, 8 + 2 * (end - near))
                wait_at_next(lower, near + 1, end, links, &heads[0], &progress[0], &waiting[0], &behind[0])
                lower = following
            near, end = firsts[node], firsts[node + 1]
            if near < end:
                wait_at_next(node, near, end, links, &heads[0], &progress[0], &waiting[0], &behind[0])


cdef inline void wait_at_next(
    intp node, intp link, intp end, const Link* links, const i32* heads, i64* progress, i32* waiting, i32* behind
) noexcept nogil:
    while link + 1 < end and links[link].up == links[link].down == NEVER:
        link += 1
    if link + 1 < end:
        progress[node], behind[node], waiting[heads[link]] = link, waiting[heads[link]], <i32>node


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


def finite_arcs(const i64[::1] firsts, const i32[::1] heads, const i64[:, ::1] costs, int direction):
    """The links whose cost in one direction is finite, as (firsts, heads, costs)."""
    cdef intp node, link, kept = 0
    with nogil:
        for link in range(heads.shape[0]):
            kept += costs[link, direction] < NEVER
    cdef i64[::1] new_firsts = np.zeros(firsts.shape[0], np.int64), new_costs = np.empty(kept + 1, np.int64)
    cdef i32[::1] new_heads = np.empty(kept + 1, np.int32)
    with nogil:
        kept = 0
        for node in range(firsts.shape[0] - 1):
            for link in range(firsts[node], firsts[node + 1]):
                new_heads[kept], new_costs[kept] = heads[link], costs[link, direction]
                kept += costs[link, direction] < NEVER
            new_firsts[node + 1] = kept
    return np.asarray(new_firsts), np.asarray(new_heads)[:kept], np.asarray(new_costs)[:kept]


def mark_above(arcs, const i32[::1] nodes, u8[::1] marks, u8 bit):
    """Set `bit` on the nodes, and on all that their arcs lead to; return those that had no mark before."""
    cdef Arcs given = view_arcs(arcs)
    cdef List stack = List(NULL, 0, 0), new = List(NULL, 0, 0)
    cdef intp index, node, arc
    cdef Watch watch = new_watch()
    try:
        with nogil:
            for index in range(nodes.shape[0]):
                append(&stack, nodes[index])
            while stack.size:
                stack.size -= 1
                node = stack.items[stack.size]
                if marks[node] == 0:
                    append(&new, node)
                if not marks[node] & bit:
                    marks[node] |= bit
                    for arc in range(given.firsts[node], given.firsts[node + 1]):
                        if not marks[given.heads[arc]] & bit:
                            append(&stack, given.heads[arc])
                spend(&watch, 32)
        return np.array(<i64[:new.size]>new.items) if new.size else np.zeros(0, np.int64)
    finally:
        free(stack.items)
        free(new.items)


def restricted(arcs, const i64[::1] nodes, const u8[::1] wanted, const i32[::1] numbers):
    """The arcs of `nodes[i]` for each i that is `wanted`, with their heads renumbered, as (firsts, heads, costs)."""
    cdef Arcs given = view_arcs(arcs)
    cdef i64[::1] firsts = np.zeros(nodes.shape[0] + 1, np.int64)
    cdef intp index, arc, first, count
    for index in range(nodes.shape[0]):
        count = given.firsts[nodes[index] + 1] - given.firsts[nodes[index]]
        firsts[index + 1] = firsts[index] + (count if wanted[index] else 0)
    cdef i32[::1] heads = np.empty(firsts[nodes.shape[0]], np.int32)
    cdef i64[::1] costs = np.empty(heads.shape[0], np.int64)
    with nogil:
        for index in range(nodes.shape[0]):
            first = given.firsts[nodes[index]] - firsts[index]
            for arc in range(firsts[index], firsts[index + 1]):
                heads[arc], costs[arc] = numbers[given.heads[first + arc]], given.costs[first + arc]
    return np.asarray(firsts), np.asarray(heads), np.asarray(costs)


cdef struct Agenda:     # with no arrays, it only counts
    Triangle* triangles
    Quad* quads
    Fan* fans
    intp triangle_count, quad_count, fan_count


cdef inline void add_fan(Agenda* agenda, intp first_arc, intp end_arc, intp near, intp far, intp end) noexcept nogil:
    if agenda.fans != NULL:
        agenda.fans[agenda.fan_count] = Fan(
            <i32>agenda.triangle_count, <i32>agenda.quad_count, <i32>first_arc, <i32>end_arc, <i32>near, <i32>far,
            <i32>end,
        )
    agenda.fan_count += 1


cdef inline void add_triangles(
    Agenda* agenda, const i32* heads, const i32* arc_to, intp near, intp first, intp end
) noexcept nogil:
    cdef intp far
    if agenda.triangles != NULL:
        for far in range(first, end):
            agenda.triangles[agenda.triangle_count + far - first] = Triangle(arc_to[heads[far]], <i32>near, <i32>far)
    agenda.triangle_count += end - first


cdef inline void add_quads(
    Agenda* agenda, const i32* heads, const i32* arc_to, intp near, intp first, intp end
) noexcept nogil:
    """The last may overlap the one before it, since a triangle can be done twice."""
    cdef intp index, far, lane, count = (end - first + 3) // 4
    cdef Quad* quad
    if agenda.quads != NULL:
        for index in range(count):
            quad, far = agenda.quads + agenda.quad_count + index, min(first + 4 * index, end - 4)
            quad.arc, quad.near, quad.far = arc_to[heads[far]], <i32>near, <i32>far
            for lane in range(4):
                quad.steps[lane] = <u8>(arc_to[heads[far + lane]] - quad.arc)
    agenda.quad_count += count


def list_triangles(
    const i64[::1] firsts, const i32[::1] heads, const i64[::1] tails, const i64[::1] first_into,
    const i64[::1] into, intp shortest_fan, i32[:, ::1] triangle_rows=None, i32[:, ::1] quad_rows=None,
    i32[:, ::1] fan_rows=None,
):
    """The order of work in which new times reach the arcs; `relax` in descent.pxi follows it.

    Return how many triangles, quads and fans there are, and write them if there are rows.
    Of n nodes, node v has its upward arcs as row v, and its downward arcs as row n + v.
    `into` lists the arcs by their heads, numbered in the same way. A last fan, with no arcs, ends the list.
    """
    cdef intp nodes = (firsts.shape[0] - 1) // 2
    cdef intp node, side, row, opposite, index, near, lower, far, end
    cdef Agenda agenda = Agenda(NULL, NULL, NULL, 0, 0, 0)
    cdef i64[::1] progress = np.array(firsts)
    cdef i64[::1] finishing_fan = np.full(nodes, -1, np.int64)  # the one that follows a node's last quad
    cdef i32[::1] arc_to = np.empty(nodes, np.int32)
    cdef Watch watch = new_watch()
    if fan_rows is not None:
        agenda = Agenda(<Triangle*>&triangle_rows[0, 0], <Quad*>&quad_rows[0, 0], <Fan*>&fan_rows[0, 0], 0, 0, 0)
    with nogil:
        for node in range(nodes):
            for side in range(2):
                row, opposite = node + side * nodes, node + (1 - side) * nodes
                for far in range(firsts[row], firsts[row + 1]):
                    arc_to[heads[far]] = <i32>far
                for index in range(first_into[opposite], first_into[opposite + 1]):
                    near = into[index]
                    lower = tails[near] + row - opposite
                    far, end = progress[lower], firsts[lower + 1]
                    while far < end and heads[far] <= node:
                        far += 1
                    progress[lower] = far
                    if far == end:
                        continue
                    if end - far >= shortest_fan or arc_to[heads[end - 1]] - arc_to[heads[far]] > UINT8_MAX:
                        add_fan(&agenda, firsts[row], firsts[row + 1], near, far, end)
                    elif end - far >= 4:
                        add_quads(&agenda, &heads[0], &arc_to[0], near, far, end)
                        finishing_fan[node] = agenda.fan_count
                    else:
                        # These would be done before the quads that they depend on.
                        if finishing_fan[lower - side * nodes] == agenda.fan_count:
                            add_fan(&agenda, 0, 0, 0, 0, 0)
                        add_triangles(&agenda, &heads[0], &arc_to[0], near, far, end)
                spend(&watch, 16 + 32 * (first_into[opposite + 1] - first_into[opposite]))
        add_fan(&agenda, 0, 0, 0, 0, 0)
    return agenda.triangle_count, agenda.quad_count, agenda.fan_count
