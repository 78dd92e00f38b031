"""Checking and copying the cells of arrays and lists."""

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer

from waycount._base.types cimport intp, u8
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._grids.sequences cimport read_row
from waycount._grids.stacks cimport ByteStack, copy_across_grids, copy_along_rows
from waycount._grids.views cimport (
    ALL_OPEN, View, all_defined, describe, first_bad_row, is_wide, read_any_codes, read_weights,
)

from waycount._base.errors import GridError


@cython.final
cdef class Matrix:
    """Keeps a 2-D buffer alive while its view is in use. Without an array, it is all open."""

    def __cinit__(self, array, intp first_row, intp rows, intp columns):
        if array is None:
            self.view = View(NULL, 0, rows, columns, 0, 0, ALL_OPEN)
        else:
            PyObject_GetBuffer(array, &self.buffer, PyBUF_RECORDS_RO)
            if self.buffer.ndim != 2 or not describe(&self.buffer, &self.view):
                raise TypeError("expected a 2-D buffer of native numbers")
            if self.view.rows != rows or self.view.columns != columns:
                raise GridError("an array changed shape while it was being read")
        self.view.first_row = first_row

    @property
    def is_wide(self):
        return is_wide(&self.view)

    def __dealloc__(self):
        PyBuffer_Release(&self.buffer)


def find_bad_row(Matrix cells not None, Matrix weights, bytes defined not None):
    """Return the first row with a bad weight or a code for which `defined[code]` is 0, or -1."""
    cdef Watch watch = new_watch()
    cdef View* weight_view = &weights.view if weights is not None else NULL
    cdef const u8* known = defined
    cdef intp row
    assert len(defined) == 256
    with nogil:
        row = first_bad_row(&cells.view, weight_view, known, &watch)
    return row


def copy_rows(
    Matrix cells not None, Matrix weights, bytes defined not None, u8[:, :] codes not None, double[:, :] logs
):
    """Copy to arrays whose rows are contiguous; false if a cell or a weight is bad."""
    cdef View* view = &cells.view
    cdef const u8* known = defined
    cdef Watch watch = new_watch()
    cdef intp row, column, count
    cdef bint good = True, weighted = weights is not None
    assert len(defined) == 256 and codes.shape[0] == view.rows and codes.shape[1] == view.columns
    assert weighted == (logs is not None)
    with nogil:
        for row in range(view.rows):
            for column in range(0, view.columns, 2048):
                count = min(2048, view.columns - column)
                good &= read_any_codes(view, view.first_row + row, column, count, &codes[row, column])
                good &= all_defined(&codes[row, column], count, known)
                if weighted:
                    good &= read_weights(
                        &weights.view, view.first_row + row, column, count, &logs[row, column], &codes[row, column]
                    )
                spend(&watch, count)
    return good


def copy_stack(const u8[:, :, :] grids not None, u8[:, :, ::1] out not None):
    """False, with nothing copied, for a layout that NumPy copies as quickly."""
    cdef intp count = grids.shape[0], rows = grids.shape[1], columns = grids.shape[2]
    assert out.shape[0] == count and out.shape[1] == rows and out.shape[2] == columns
    if count < 8 or rows == 0 or columns < 8:
        return False
    cdef ByteStack stack = ByteStack(
        &grids[0, 0, 0], count, rows, columns, grids.strides[0], grids.strides[1], grids.strides[2]
    )
    cdef bint is_along_rows = stack.column_stride == -1 or (stack.column_stride == 1 and columns <= 64)
    with nogil:
        if is_along_rows:
            copy_along_rows(stack, &out[0, 0, 0])
        elif stack.grid_stride == 1:
            copy_across_grids(stack, &out[0, 0, 0])
    return is_along_rows or stack.grid_stride == 1


def read_rows(list rows not None, intp first, intp columns, bytearray out not None):
    """Write `rows[first:]` to their places in `out`; return the index of the first one left unread."""
    cdef u8* codes = out
    cdef intp index
    assert len(out) == len(rows) * columns
    for index in range(first, len(rows)):
        if not read_row(rows[index], columns, codes + index * columns):
            return index
    return len(rows)
