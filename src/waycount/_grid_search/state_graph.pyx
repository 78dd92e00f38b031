"""A grid padded with walls, with the rules as links between its nodes. A node is a cell and a state.

A `Sieve` follows those links along routes that are already found.
"""

cimport cython
from libc.stdint cimport uint16_t
from libc.string cimport memset

from waycount._base.types cimport i32, i64, intp, u32, u8
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._routes.dag cimport Dag, Vertex, arcs_of, first_arc, vertices_of
from waycount._routes.search cimport Arc, Search, room_for_arcs
from waycount._rules.codes cimport WALL

import numpy as np


@cython.final
cdef class StateGraph:
    """Immutable. A compact one heeds only the straight-only cells in `extra_cells`, which are all or none.

    Masks add the costs that a move pays in one word, so `may_mask` must be false if that could wrap.
    """

    def __cinit__(
        self, const u8[::1] cells not None, intp pitch, moves, const i64[::1] extra_cells = None,
        const i64[::1] costs = None, bint mean = False, bint is_wide = False, bint may_mask = True,
        rulers = None,
    ):
        cdef const i64[::1] clears = moves.clears
        cdef const u8[::1] closed = moves.closed
        cdef const i64[::1] seam_links = moves.seam_links
        cdef StateGraphView* view = &self.view
        self.moves, self.is_wide = moves, is_wide
        self.arrays = [cells, extra_cells, costs, rulers]
        view.cells, view.clears, view.closed = &cells[0], &clears[0], &closed[0]
        view.forward, view.backward = view_side(moves.forward, False), view_side(moves.backward, True)
        view.states, view.size, view.pitch = moves.states, cells.shape[0], pitch
        view.accepts_no_moves, view.compact = moves.accepts_no_moves, moves.compact
        view.seam_links = &seam_links[0] if seam_links is not None else NULL
        view.costs = &costs[0] if costs is not None else NULL
        view.mean, view.is_wide = mean, is_wide
        view.turn_scale = moves.tariff.turn_scale * (1 + mean)
        scale = moves.tariff.scale * (1 + mean)
        view.scale = float(scale)
        view.scale_rest = float(scale - type(scale)(view.scale))
        if rulers is not None:
            steps = np.column_stack([rulers.steps, np.array(moves.tariff.move_scales, np.int64)])
            self.arrays.append(steps)
            view_rulers(view, rulers.table.view(np.uint8), rulers.table.itemsize, steps)
        links = moves.forward.links
        view.crosses = costs is not None and (links["first_crossed"] < links["end_clear"]).any()
        view.nodes = view.size if view.compact else view.size * view.states
        if extra_cells is not None and extra_cells.shape[0]:
            self.arrays.append(add_extra_nodes(view, extra_cells))
        view.forward.charged_there = view.backward.charged_here = -1
        view.forward.charged_here = view.backward.charged_there = -mean
        if view.compact and view.states - 1 <= MASK_MOVES and may_mask and add_crossed(view):
            view.is_broad = view.crosses or view.states - 1 > NARROW_MOVES
            masks = np.zeros((2, view.size), np.uint16 if view.is_broad else np.uint8)
            self.arrays.append(masks)
            if view.is_broad:
                add_masks[uint16_t](view, masks)
            else:
                add_masks[u8](view, masks)
        self.nodes = view.nodes


cdef Side view_side(given, bint is_backward) except *:
    cdef const Link[::1] links = given.links
    cdef const i64[::1] firsts = given.firsts
    cdef Side side
    memset(&side, 0, sizeof(side))
    side.links, side.firsts, side.is_backward, side.masks = &links[0], &firsts[0], is_backward, NULL
    return side


cdef void view_rulers(StateGraphView* view, const u8[::1] table, intp item_size, const i64[:, ::1] steps) noexcept:
    cdef intp move
    view.measures, view.rulers = &table[0], <const Ruler*>&steps[0, 0]
    view.is_packed = item_size == sizeof(u32)
    for move in range(steps.shape[0]):
        view.measure_bytes = max(view.measure_bytes, view.rulers[move].per_cell * item_size)


cdef object add_extra_nodes(StateGraphView* view, const i64[::1] extra_cells):
    cdef i32[::1] first_extras = np.empty(view.size, np.int32)
    cdef intp index
    for index in range(extra_cells.shape[0]):
        first_extras[extra_cells[index]] = <i32>view.nodes
        view.nodes += view.states - 1
    view.first_extras, view.extra_cells = &first_extras[0], &extra_cells[0]
    return first_extras


cdef bint add_crossed(StateGraphView* view) noexcept:
    """Whether masks can serve. They read the costs for closed moves too, which must not lie beyond the padding."""
    cdef const Link* link
    cdef intp move, index, ahead, behind, margin = 0
    if not view.crosses:
        return True
    for move in range(view.states - 1):
        margin = max(margin, abs(view.forward.links[move].offset))
    for move in range(view.states - 1):
        link = &view.forward.links[move]
        for index in range(link.end_clear - link.first_crossed):
            ahead = view.clears[link.first_crossed + index]
            behind = ahead - link.offset
            if index == MASK_CROSSES or abs(behind) > margin:
                return False
            view.forward.crossed[move][index], view.backward.crossed[move][index] = ahead, behind
    return True


cdef int add_masks(StateGraphView* view, Mask[:, ::1] masks) except -1:
    cdef const Link* link
    cdef intp move, index, first, margin = 0, moves = view.states - 1
    cdef Watch watch = new_watch()
    closing = {0: (1 << moves) - 1}  # for each offset, the moves that a wall there closes
    for move in range(moves):
        link = &view.forward.links[move]
        view.forward.offsets[move], view.backward.offsets[move] = link.offset, -link.offset
        view.lengths[move] = link.length
        for offset in [link.offset, *[view.clears[index] for index in range(link.first_clear, link.end_clear)]]:
            closing[offset] = closing.get(offset, 0) | 1 << move
            margin = max(margin, abs(offset))
    cdef i64[:, ::1] probes = np.array(list(closing.items()), np.int64)
    cdef Mask* forward = &masks[0, 0]
    cdef Mask* backward = &masks[1, 0]
    with nogil:
        for first in range(margin, view.size - margin, 8192):
            index = min(8192, view.size - margin - first)
            fill(forward + first, <Mask>((1 << moves) - 1), index)
            for move in range(probes.shape[0]):
                close_at_walls(forward + first, view.cells + first + probes[move, 0], <Mask>probes[move, 1], index)
            if view.rulers != NULL:
                for move in range(moves):
                    close_unmeasured(forward, view, move, first, first + index)
            spend(&watch, 8192)
        for first in range(margin, view.size - margin, 8192):
            index = min(8192, view.size - margin - first)
            for move in range(moves):
                copy_bit(backward + first, forward + first + view.backward.offsets[move], <Mask>(1 << move), index)
            spend(&watch, 8192)
        for index in range((view.nodes - view.size) // moves):
            first = view.extra_cells[index]
            forward[first] = backward[first] = 0
            for move in range(moves):
                forward[first - view.forward.offsets[move]] = backward[first + view.forward.offsets[move]] = 0
    if view.seam_links != NULL:
        for first in range(view.pitch):
            if view.seam_links[first]:
                masks[:, first::view.pitch] = 0
    view.forward.masks, view.backward.masks = forward, backward
    return 0


cdef inline void fill(Mask* masks, Mask moves, intp count) noexcept nogil:
    cdef intp index
    for index in range(count):
        masks[index] = moves


cdef inline void close_at_walls(Mask* masks, const u8* cells, Mask moves, intp count) noexcept nogil:
    cdef intp index
    for index in range(count):
        masks[index] &= ~(moves & -<Mask>(cells[index] == WALL))


cdef inline void close_unmeasured(
    Mask* masks, const StateGraphView* view, intp move, intp first, intp end
) noexcept nogil:
    cdef intp cell
    for cell in range(first, end):
        masks[cell] &= ~(<Mask>(measured(view, move, cell + view.forward.offsets[move]) == 0) << move)


cdef inline void copy_bit(Mask* masks, Mask* source, Mask bit, intp count) noexcept nogil:
    cdef intp index
    for index in range(count):
        masks[index] |= source[index] & bit


@cython.final
cdef class Sieve(Search):
    """The routes of a dag that obey stricter rules than it was found under.

    If any of the cheapest routes under loose rules obeys the strict ones, those that do are the cheapest under these.
    A node is a vertex and a state of the strict rules, and there is one site, the dag's last vertex.
    It takes 5 bytes a node: one here, and four in the dag that is written from it.
    """

    cdef Dag dag
    cdef StateGraph strict
    cdef const StateGraphView* view
    cdef const u8[::1] alive    # whether a route goes on from a node to the end

    def __cinit__(self, Dag dag not None, StateGraph strict not None):
        cdef u8[::1] alive = np.zeros(dag.vertices.size * strict.view.states, np.uint8)
        cdef intp node
        cdef i32 place
        self.dag, self.strict, self.view, self.alive = dag, strict, &strict.view, alive
        self.nodes, self.places = alive.shape[0], strict.view.size
        self.most_arcs = len(strict.moves.tariff.lengths) + 1
        cdef bytearray room = room_for_arcs(self)
        cdef Arc* arcs = <Arc*><char*>room
        cdef Vertex* vertices = vertices_of(dag)
        with nogil:
            for node in range(self.nodes):
                if first_arc(vertices, node // self.view.states) == vertices[node // self.view.states].end:
                    alive[node] = node % self.view.states > 0 or self.view.accepts_no_moves
                else:
                    alive[node] = self.toward(node, arcs, &place) > 0
                spend(&dag.watch, 16)

    cdef intp toward(self, intp node, Arc* arcs, i32* place) except -1 nogil:
        cdef const StateGraphView* view = self.view
        cdef const Vertex* vertices = vertices_of(self.dag)
        cdef const Arc* loose = arcs_of(self.dag)
        cdef const Link* end
        cdef intp arc, count = 0, vertex = <u32>node // <u32>view.states
        cdef const Link* link = links_of(view, &view.forward, 0, node - vertex * view.states, &end)
        place[0] = vertices[vertex].place
        for arc in range(first_arc(vertices, vertex), vertices[vertex].end):
            while link < end and link.move < loose[arc].move:
                link += 1
            if link < end and link.move == loose[arc].move and not view.closed[link.closed + view.cells[place[0]]]:
                arcs[count] = Arc(<i32>(loose[arc].head * view.states + link.state), loose[arc].move, 0)
                count += self.alive[arcs[count].head]
        return count

    cdef intp cheapest_at(self, intp site, Arc* arcs, double* cost) except -1 nogil:
        arcs[0].head = <i32>(self.nodes - self.view.states)
        return self.alive[arcs[0].head]
