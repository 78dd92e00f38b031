"""First and last rows and columns that may be no cells: numbering, as pandas writes it, and totals."""

import contextlib
import itertools
import re
from typing import Any

import numpy as np

from waycount._formats.dialect import UNSEPARATED, Dialect
from waycount._formats.document import Document, Line, LineError
from waycount._formats.headings import LARGEST_COMMON_CODE, is_numbering

_TOTAL = rb'(?i:(?:grand |sub-?)?totals?|sums?|all|mean|average)[ ":]*+'
_TOTALS_ROW = re.compile(rb'\n[ \t",;|]*+' + _TOTAL + rb"(?=[\t,;|\d-])")
_TOTALS_COLUMN = re.compile(rb'[\s",;|]' + _TOTAL + rb"[\s,;|]*+\Z")


def only_numbers(document: Document, position: int, first: int, last: int, cells: Any, what: str) -> bool:
    """Whether a first row or column that counts up only numbers the `cells` beside it."""
    if document.header is None and not document.floats and last > LARGEST_COMMON_CODE:
        if last > 255 or cells.max(initial=0) <= LARGEST_COMMON_CODE:
            return True
    elif document.header is None and first:
        return False
    return document.leaves_out(position, f"the first {what} counts up, so it may be numbering or cells")


def read_unnumbered(document: Document, rows: list[Line], dialect: Dialect) -> Any:
    """Read from the first of `rows` on, without a first column that numbers them."""
    start = rows[0].start
    fields = [dialect.fields(row) for row in rows]
    if document.header is False or dialect.labelled or dialect.delimiter == UNSEPARATED or max(map(len, fields)) < 2:
        return dialect.read(document, start)
    is_spelt_so = dialect.delimiter != b" " and is_numbering([b"".join(row[:1]) for row in fields])
    if document.floats:
        return _numbers_unnumbered(document, start, dialect.read(document, start), is_spelt_so and not dialect.named)
    if not is_spelt_so or len(rows) < 3:
        return dialect.read(document, start)
    cells = dialect._replace(labelled=True).read(document, start)
    first = int(fields[0][0])
    with contextlib.suppress(LineError):  # as cells, the numbers end at 255
        whole = dialect.read(document, start)
        if whole.shape in document.shapes or not _counts_up(whole[:, 0]):
            return whole
    if only_numbers(document, start, first, first + len(cells) - 1, cells, "column"):
        return cells
    return dialect.read(document, start)


def _counts_up(numbers: Any) -> bool:
    return len(numbers) > 1 and bool(np.isfinite(numbers).all() and (np.diff(numbers) == 1).all())


def _numbers_unnumbered(document: Document, start: int, table: Any, is_spelt_so: bool) -> Any:
    if table.shape in document.shapes or min(table.shape) < 2:
        return table
    labels, names = table[:, 0], table[0, 1:]
    if np.isnan(labels[0]) and _counts_up(labels[1:]) and (labels[1] == 0 or _counts_up(names)):
        question = "beside an empty corner, the first row and column may be labels or cells"
        return table[1:, 1:] if document.leaves_out(start, question) else table
    if _counts_up(labels) and (is_spelt_so or (labels[0] == 0 and len(table) > 2)):
        return table[:, 1:] if only_numbers(document, start, labels[0], labels[-1], table, "column") else table
    return table


def _ends_in_sums(costs: Any, fewest: int) -> bool:
    """Small or even tables do so by chance."""
    if min(costs.shape) < 2 or len(costs) <= fewest or not np.isfinite(costs[-1]).all() or not np.ptp(costs[-1]):
        return False
    with np.errstate(all="ignore"):
        return bool(np.allclose(costs[:-1].sum(0, where=np.isfinite(costs[:-1])), costs[-1], 1e-3, 0))


def without_totals(document: Document, grid: Any, start: int, dialect: Dialect, names: Line | None) -> Any:
    """Totals are known by their label, or among costs by adding up."""
    if document.header is False or grid.shape in document.shapes:
        return grid
    label = _TOTALS_ROW.search(document.text, start - 1) if dialect.labelled else None
    if label and len(list(itertools.islice(document.lines(label.end()), 2))) > 1:  # it is not the last row
        message = "this row may hold totals; remove it, or keep it with --no-header (in Python, header=False)"
        raise document.error(label.end(), message)
    fewest = 2 if dialect.labelled else 3
    if label or (document.costs and _ends_in_sums(grid, fewest)):
        last = len(document.text.rstrip(b' \t\n,;|"'))
        if document.leaves_out(last, "the last row may hold totals"):
            grid = grid[:-1]
    if (names and _TOTALS_COLUMN.search(names.text)) or (document.costs and _ends_in_sums(grid.T, 3)):
        position = names.start if names else start
        if document.leaves_out(position, "the last column may hold totals"):
            grid = grid[:, :-1]
    return grid
