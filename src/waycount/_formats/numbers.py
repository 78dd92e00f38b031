"""Tables of any numbers: which mark is the decimal one, and whether empty cells are cells or only space."""

import contextlib
import itertools
import re
from typing import Any

import numpy as np

from waycount._formats.document import Ambiguity, Document, LineError

_GAP = re.compile(rb" (?<=\d )\d{3}")
_SPACED_NUMBER = re.compile(rb"(?<![^\n\t,;|\x1f]) *+[-+]?[1-9]\d{0,2}(?:[ ']\d{3})++(?!\d)")


def without_empty_edges(document: Document, table: Any, starts: Any, named: int, is_framed: bool) -> Any:
    """`starts` holds where each row begins, and `named` how many columns have names."""
    if 0 < table.shape[1] < named:
        raise document.error(starts[-1], f"{named} columns are named, but a row has only {table.shape[1]} cells")
    empty = np.isnan(table)
    if not empty.any():
        return table
    blank_rows = empty.all(1)
    if is_framed:
        blank_rows[blank_rows] = [document.is_blank(start) for start in starts[blank_rows]]
    rows, columns = np.flatnonzero(~blank_rows), np.flatnonzero(~empty.all(0))
    if not columns.size:
        return table[:0]
    top, bottom = rows[0], rows[-1] + 1
    left = 0 if named else columns[0]
    right = max(named, columns[-1] + 1)
    all_rows = (rows, slice(top, bottom), slice(None), slice(top, None), slice(bottom))
    all_columns = (slice(left, right), slice(None), slice(right), slice(left, None))
    for kept_rows, kept_columns in itertools.product(all_rows, all_columns):
        if (len(starts[kept_rows]), len(table[0, kept_columns])) in document.shapes:
            return table[kept_rows, kept_columns]
    if document.legend is not None:
        is_bare = len(rows) == len(table) and not empty[:, :-1].any() and empty[:, -1].all()
        if not is_bare and (document.legend.lists(table, document.name) | empty).all():
            # Only one kind is filled in, so the empty cells are the other.
            return np.where(empty, document.legend.other_value(), table)
        holes = np.argwhere(empty[rows, left:right])
        if holes.size:
            raise document.error(starts[rows[holes[0, 0]]], f"cell {holes[0, 1] + 1} is empty; expected a number")
        return table[rows, left:right]
    if len(rows) < bottom - top:
        message = "this row of empty cells may be spacing or a barrier; remove it, or fill it with inf"
        raise document.error(starts[top + blank_rows[top:].argmax()], message, Ambiguity)
    if is_framed:
        return table[top:bottom, left:right]
    cropped = table[top:bottom, left:right]
    position = starts[0 if top or bottom == len(table) else bottom]
    question = "an empty row or column at the table's edge may be spacing, or cells with no data"
    if cropped.shape != table.shape and document.leaves_out(position, question):
        return cropped
    return table


def read_numbers(document: Document, start: int, body: Any, delimiter: bytes, *, groups_by_points: bool) -> Any:
    """The table, with NaN for an empty cell, and where its rows begin. Spaces may group thousands."""

    def read(text: Any, separator: bytes) -> Any:
        return _read_with_either_mark(document, start, text, separator, groups_by_points)

    def attempt(text: Any, separator: bytes) -> Any:
        with contextlib.suppress(LineError):
            return read(text, separator)
        return None

    if delimiter == b"\t" and document.text.find(b" ", start, start + len(body)) >= 0 and _GAP.search(body):
        # Among tabs, a space may separate cells too.
        apart = attempt(body, delimiter)
    else:
        try:
            return read(body, delimiter)
        except LineError:
            if delimiter in b" " or not _SPACED_NUMBER.search(body):
                raise
        apart = attempt(body, b" ") if delimiter == b"," else None  # the commas may be decimal marks
    joined = _SPACED_NUMBER.sub(_closed_up, body)
    if apart is None:
        return read(joined, delimiter)
    if joined == body or _GAP.search(joined):
        return read(body, delimiter)
    together = attempt(joined, delimiter)
    if together is None:
        return read(body, delimiter)
    if document.decimal is None:
        gap = next(_GAP.finditer(body))
        advice = "take it out, or for thousands name the decimal mark with --decimal (in Python, decimal=)"
        raise document.error(start + gap.start(), f"a space may group thousands or separate cells; {advice}", Ambiguity)
    return together


def _closed_up(number: re.Match[bytes]) -> bytes:
    """It keeps its length, so that messages name the right lines."""
    return number[0].translate(None, b" '").rjust(len(number[0]))


def _read_with_either_mark(document: Document, start: int, body: Any, delimiter: bytes, groups_by_points: bool) -> Any:
    """Only one decimal mark may give a result."""
    # Each choice is a decimal mark, and perhaps the mark that groups thousands.
    if document.decimal == ".":
        choices = [b".,"]
    elif document.decimal == ",":
        choices = [b",."]
    else:
        choices = [b".,", b",." if groups_by_points else b","]
    readings, errors = [], []
    for marks in choices:
        try:
            *numbers, at = document.read(start, body, delimiter, marks)
        except LineError as error:
            errors.append(error)
            continue
        readings.append(numbers)
        if at < 0:  # there is no mark
            break
    if len(readings) > 1:
        number = re.split(rb"[^-+\d.,]", bytes(body[at : at + 40]))[0].decode()
        advice = "name the decimal mark with --decimal (in Python, decimal=)" if document.costs else "leave it out"
        message = f"the mark in {number!r} may be for thousands or decimals; {advice}"
        raise document.error(start + at, message, Ambiguity)
    if not readings:
        raise max(errors, key=lambda error: error.position)
    values, lengths, starts = readings[0]
    return _rectangle(document, values, lengths, starts + start)


def _rectangle(document: Document, values: Any, lengths: Any, starts: Any) -> Any:
    """Rows may differ in length only by their trailing separators."""
    if values.size and (lengths == lengths[0]).all():
        return values.reshape(len(lengths), -1), starts
    offsets = np.cumsum(lengths) - lengths
    filled = np.flatnonzero(~np.isnan(values))
    if not filled.size:
        return np.empty((0, 0)), starts
    row_of = np.searchsorted(offsets, filled, "right") - 1
    used = np.zeros(len(lengths), np.intp)
    used[row_of] = filled - offsets[row_of] + 1
    rows = np.flatnonzero((used > 0) | (lengths >= used.max()))
    width = lengths[rows].min()
    if used.max() > width:
        first = lengths[rows[0]]
        odd = np.argmax((used > first) | ((used > 0) & (lengths < used.max()) & (lengths != first)))
        message = f"the row has {lengths[odd]} cells; expected {first}, as in the first row"
        raise document.error(starts[odd], message)
    last = rows[-1]
    is_unfinished = document.text.find(b"\n", starts[last]) < 0 and (lengths[rows[:-1]] > lengths[last]).all()
    # Tiled ends its layers so, but fills every cell.
    may_be_empty = document.costs or len(filled) < len(rows) * width
    if is_unfinished and len(rows) > 1 and may_be_empty and (len(rows), width) not in document.shapes:
        message = "the last row lacks the separator that ends the others, so the file may be cut short"
        raise document.error(starts[last], f"{message}; if it is whole, end it with a line break", Ambiguity)
    return values[offsets[rows, None] + np.arange(width)], starts[rows]
