"""A grid padded with walls, with the rules as links between its nodes. A node is a cell and a state."""

cimport cython
from libc.string cimport memset

from waycount._base.types cimport i32, i64, intp, u8
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._rules.codes cimport WALL

import numpy as np


@cython.final
cdef class Board:
    """Immutable. A compact one heeds only the straight-only cells in `extra_cells`, which are all or none.

    Masks add two costs in one word, so `may_mask` must be false if that could wrap.
    """

    def __cinit__(
        self, const u8[::1] cells not None, intp pitch, moves, const i64[::1] extra_cells = None,
        const i64[::1] costs = None, bint mean = False, bint is_wide = False, bint may_mask = True,
        rulers = None,
    ):
        cdef const i64[::1] clears = moves.clears
        cdef const u8[::1] closed = moves.closed
        cdef Layout* layout = &self.layout
        self.moves, self.arrays, self.is_wide = moves, [cells, extra_cells, costs, rulers], is_wide
        layout.cells, layout.clears, layout.closed = &cells[0], &clears[0], &closed[0]
        layout.forward, layout.backward = view_side(moves.forward, False), view_side(moves.backward, True)
        layout.states, layout.size, layout.pitch = moves.states, cells.shape[0], pitch
        layout.accepts_no_moves, layout.compact = moves.accepts_no_moves, moves.compact
        layout.costs = &costs[0] if costs is not None else NULL
        layout.turn_scale, layout.mean, layout.is_wide = moves.tariff.turn_scale * (1 + mean), mean, is_wide
        scale = moves.tariff.scale * (1 + mean)
        layout.scale = float(scale)
        layout.scale_rest = float(scale - type(scale)(layout.scale))
        if rulers is not None:
            view_rulers(layout, rulers.table, rulers.steps)
            layout.length_scale = moves.tariff.length_scale
        layout.nodes = layout.size if layout.compact else layout.size * layout.states
        if extra_cells is not None and extra_cells.shape[0]:
            self.arrays.append(add_extra_nodes(layout, extra_cells))
        layout.forward.charged_there = layout.backward.charged_here = -1
        layout.forward.charged_here = layout.backward.charged_there = -mean
        if layout.compact and layout.states - 1 <= MASK_MOVES and may_mask:
            self.arrays.append(add_masks(layout))
        self.nodes = layout.nodes


cdef Side view_side(given, bint is_backward) except *:
    cdef const Link[::1] links = given.links
    cdef const i64[::1] firsts = given.firsts
    cdef Side side
    memset(&side, 0, sizeof(side))
    side.links, side.firsts, side.is_backward, side.masks = &links[0], &firsts[0], is_backward, NULL
    return side


cdef void view_rulers(Layout* layout, const i64[::1] table, const i64[:, ::1] steps) noexcept:
    cdef intp move
    layout.measures, layout.rulers = &table[0], <const Ruler*>&steps[0, 0]
    for move in range(steps.shape[0]):
        layout.measures_per_cell = max(layout.measures_per_cell, layout.rulers[move].per_cell)


cdef object add_extra_nodes(Layout* layout, const i64[::1] extra_cells):
    cdef i32[::1] first_extras = np.empty(layout.size, np.int32)
    cdef intp index
    for index in range(extra_cells.shape[0]):
        first_extras[extra_cells[index]] = <i32>layout.nodes
        layout.nodes += layout.states - 1
    layout.first_extras, layout.extra_cells = &first_extras[0], &extra_cells[0]
    return first_extras


cdef object add_masks(Layout* layout):
    cdef u8[:, ::1] masks = np.zeros((2, layout.size), np.uint8)
    cdef const Link* link
    cdef intp move, index, first, margin = 0, moves = layout.states - 1
    cdef Watch watch = new_watch()
    closing = {0: 255}  # for each offset, the moves that a wall there closes
    for move in range(moves):
        link = &layout.forward.links[move]
        layout.forward.offsets[move], layout.backward.offsets[move] = link.offset, -link.offset
        layout.lengths[move] = link.length
        for offset in [link.offset, *[layout.clears[index] for index in range(link.first_clear, link.end_clear)]]:
            closing[offset] = closing.get(offset, 0) | 1 << move
            margin = max(margin, abs(offset))
    cdef i64[:, ::1] probes = np.array(list(closing.items()), np.int64)
    cdef u8* forward = &masks[0, 0]
    cdef u8* backward = &masks[1, 0]
    with nogil:
        for first in range(margin, layout.size - margin, 8192):
            index = min(8192, layout.size - margin - first)
            memset(forward + first, (1 << moves) - 1, index)
            for move in range(probes.shape[0]):
                close_at_walls(forward + first, layout.cells + first + probes[move, 0], <u8>probes[move, 1], index)
            for move in range(moves if layout.rulers != NULL else 0):
                close_unmeasured(forward, layout, move, first, first + index)
            spend(&watch, 8192)
        for first in range(margin, layout.size - margin, 8192):
            index = min(8192, layout.size - margin - first)
            for move in range(moves):
                copy_bit(backward + first, forward + first + layout.backward.offsets[move], <u8>(1 << move), index)
            spend(&watch, 8192)
        for index in range((layout.nodes - layout.size) // moves):
            first = layout.extra_cells[index]
            forward[first] = backward[first] = 0
            for move in range(moves):
                forward[first - layout.forward.offsets[move]] = backward[first + layout.forward.offsets[move]] = 0
    layout.forward.masks, layout.backward.masks = forward, backward
    return masks


cdef inline void close_at_walls(u8* masks, const u8* cells, u8 moves, intp count) noexcept nogil:
    cdef intp index
    for index in range(count):
        masks[index] &= ~(moves & -<u8>(cells[index] == WALL))


cdef inline void close_unmeasured(u8* masks, const Layout* layout, intp move, intp first, intp end) noexcept nogil:
    cdef intp cell
    for cell in range(first, end):
        masks[cell] &= ~(<u8>(measured(layout, move, cell + layout.forward.offsets[move]) == 0) << move)


cdef inline void copy_bit(u8* masks, const u8* source, u8 bit, intp count) noexcept nogil:
    cdef intp index
    for index in range(count):
        masks[index] |= source[index] & bit
