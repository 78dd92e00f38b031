"""Tables of numbers with empty cells, which may be cells or only the blank space around them."""

import itertools
from typing import Any

import numpy as np

from waycount._formats.document import Document

_KEEP = "keep them as cells with --no-header (in Python, header=False)"


def read_numbers(
    document: Document, start: int, end: int | None, delimiter: bytes, margin: int, labelled: bool, named: int
) -> Any:
    """Read one line, or with no `end` the whole table. An empty cell is NaN."""
    if end is None:
        start = document.before_blank_lines(start)
    margin = margin if labelled or named else 0
    values, lengths, starts = document.read(
        start, end, lambda rows: rows.read_with_gaps(delimiter[0], margin, labelled)
    )
    if not values.size:
        return values.reshape(0, 0)
    table = _rectangle(document, values, lengths, starts)
    empty = np.isnan(table)
    if end is not None or not empty.any():
        return table
    starts = starts[: len(table)]
    blank_rows = empty.all(1)
    if labelled:
        blank_rows[blank_rows] = [document.is_blank(start) for start in starts[blank_rows]]
    rows, columns = np.flatnonzero(~blank_rows), np.flatnonzero(~empty.all(0))
    if not columns.size:
        return table[:0]
    top, bottom, left, right = rows[0], rows[-1] + 1, 0 if named else columns[0], max(named, columns[-1] + 1)
    if document.shape is not None:
        all_rows = (rows, slice(top, bottom), slice(None), slice(top, None), slice(bottom))
        all_columns = (slice(left, right), slice(None), slice(right), slice(left, None))
        for kept_rows, kept_columns in itertools.product(all_rows, all_columns):
            if (len(starts[kept_rows]), len(table[0, kept_columns])) == document.shape:
                return table[kept_rows, kept_columns]
    if document.legend is not None:
        is_bare = len(rows) == len(table) and not empty[:, :-1].any() and empty[:, -1].all()
        if not is_bare and (document.legend.lists(table, document.name) | empty).all():
            # Only one kind is filled in, so the empty cells are the other.
            return np.where(empty, document.legend.other_value(), table)
        holes = np.argwhere(empty[rows, left:right])
        if holes.size:
            raise document.error(starts[rows[holes[0, 0]]], f"cell {holes[0, 1] + 1} is empty; expected a number")
        if right - left < table.shape[1] and delimiter != b"|":
            document.doubt(starts[0], "empty columns at the table's edge are left out; fill them, if they are cells")
        return table[rows, left:right]
    if len(rows) < bottom - top:
        message = "this row of empty cells may be spacing or a barrier; remove it, or fill it with inf"
        raise document.error(starts[top + blank_rows[top:].argmax()], message)
    if document.header is False:
        return table
    cropped = table[top:bottom, left:right]
    if cropped.shape != table.shape and delimiter != b"|":
        document.doubt(starts[0], f"empty rows or columns at the table's edge are left out; {_KEEP}")
    return cropped


def _rectangle(document: Document, values: Any, lengths: Any, starts: Any) -> Any:
    """Rows may differ in length only by their trailing separators."""
    if (lengths == lengths[0]).all():
        return values.reshape(len(lengths), -1)
    offsets = np.cumsum(lengths) - lengths
    filled = np.flatnonzero(~np.isnan(values))
    if not filled.size:
        return np.empty((0, 0))
    row_of = np.searchsorted(offsets, filled, "right") - 1
    used = np.zeros(len(lengths), np.intp)
    used[row_of] = filled - offsets[row_of] + 1
    rows = np.flatnonzero((used > 0) | (lengths >= used.max()))
    width = lengths[rows].min()
    if used.max() > width:
        first = rows[0]
        odd = np.flatnonzero(
            (used > lengths[first]) | ((used > 0) & (lengths < used.max()) & (lengths != lengths[first]))
        )[0]
        message = f"the row has {lengths[odd]} cells; expected {lengths[first]}, as in the first row"
        raise document.error(starts[odd], message)
    starts[: len(rows)] = starts[rows]
    return values[offsets[rows, None] + np.arange(width)]
