"""Sorting a stream of small grids by their shapes, so that those of one shape can share the lanes."""

cimport cython
from cpython.buffer cimport PyBuffer_Release
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_GET_SIZE, PyByteArray_Resize

from waycount._base.types cimport intp, u8
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._grids.sequences cimport borrow, first_row_size, read_list
from waycount._grids.views cimport View, read_any_codes

cdef enum:
    LARGEST_GRID = 1 << 16  # cells
    COUNTED_ALONE = 16      # of each shape, so that a rare one costs no batch
    CELLS_PER_GRID = 64     # as much work and memory as a grid takes beside its cells


@cython.final
cdef class Pile:
    """Grids of one shape, end to end, and the place of each among the counts."""

    cdef readonly tuple shape
    cdef readonly bytearray cells
    cdef readonly list indices
    cdef intp seen


cdef bint copy_grid(grid, View* view, intp rows, intp columns, Pile pile) except -1:
    cdef intp row, used = PyByteArray_GET_SIZE(pile.cells)
    cdef bint good = True
    PyByteArray_Resize(pile.cells, used + rows * columns)
    cdef u8* codes = <u8*>PyByteArray_AS_STRING(pile.cells) + used
    if view == NULL:
        good = read_list(grid, rows, columns, codes)
    elif view.row_stride == columns * view.column_stride:
        good = read_any_codes(view, 0, 0, rows * columns, codes)
    else:
        for row in range(rows):
            good &= read_any_codes(view, row, 0, columns, codes + row * columns)
    if not good:
        PyByteArray_Resize(pile.cells, used)
    return good


def sort_grids(grids, list counts not None, intp room, count_alone, tuple arguments not None):
    """Take grids from an iterator until `room` cells are used up, and append a count or None for each.

    Each grid is counted or copied at once, as a generator may reuse its buffer. Return the piles, and a tuple: it has
    the grid that was too large or unusual for either, or is empty if there was no more room. At the end it is None.
    """
    cdef dict piles = {}
    cdef Watch watch = new_watch()
    cdef Py_buffer buffer
    cdef View view
    cdef Pile pile = None
    cdef intp rows, columns, shape, last_shape = 0
    cdef bint is_array
    for grid in grids:
        is_array, rows, columns, count = borrow(grid, 2, &buffer, &view), 0, 0, None
        try:
            if is_array:
                rows, columns = view.rows, view.columns
            elif type(grid) is list or type(grid) is tuple:
                rows, columns = len(grid), first_row_size(grid)
            if not 0 < <double>rows * columns <= LARGEST_GRID:
                return list(piles.values()), (grid,)
            shape = rows * (LARGEST_GRID + 1) + columns
            if shape != last_shape:
                pile, last_shape = piles.get(shape), shape
            if pile is None:
                pile = piles[shape] = Pile()
                pile.shape, pile.cells, pile.indices = (rows, columns), bytearray(), []
            pile.seen += 1
            if pile.seen <= COUNTED_ALONE:
                count = count_alone(grid, *arguments)
            if count is None:
                if not copy_grid(grid, &view if is_array else NULL, rows, columns, pile):
                    return list(piles.values()), (grid,)
                pile.indices.append(len(counts))
        finally:
            if is_array:
                PyBuffer_Release(&buffer)
        counts.append(count)
        spend(&watch, rows * columns + CELLS_PER_GRID)
        room -= rows * columns + CELLS_PER_GRID
        if room <= 0:
            return list(piles.values()), ()
    return list(piles.values()), None
