"""Grids written as lines of cells, with what may stand above and beside them."""

import contextlib
import itertools
import re
from typing import Any

import numpy as np

from waycount._base.errors import GridError
from waycount._formats import drawings, headings
from waycount._formats.dialect import UNSEPARATED, Dialect, dialect_of
from waycount._formats.document import Document, Line, LineError
from waycount._formats.legend import NAME_THE_WALLS

ROWS_TO_JUDGE_BY = 4
_SIZE = re.compile(rb'(?:# (?=\d++ \d))?[\s,;"]*+([1-9]\d{0,9})(?:(?:[\s,;"]++|\s*+[xX]\s*+)([1-9]\d{0,9}))?[\s,;"]*+')
_EMPTY_CELLS = re.compile(rb"(?m)^ *+[,;]|^\t[\t ]*+$|[,;\t] *+[,;\t]")
_CONFIRM = "remove it, or confirm with --no-header (in Python, header=False)"
_SETTLE = "say which with --header or --no-header (in Python, header=True or False)"


def _may_be_numbered(costs: Any, dialect: Dialect) -> bool:
    """Whether the first column counts up from 0, perhaps under an empty corner."""
    if dialect.labelled or dialect.delimiter == UNSEPARATED or len(costs) < 3:
        return False
    labels = costs[int(np.isnan(costs[0, 0])) :, 0]
    return bool(labels[0] == 0 and (labels == np.arange(len(labels))).all())


class Table:
    def __init__(self, document: Document, delimiter: bytes | None) -> None:
        self._document, self._header, self._delimiter = document, document.header, delimiter

    def read_from(self, line: Line, titles: list[Line]) -> Any:
        """Read the grid that begins at this line, or return None if the line may be a title."""
        below = self._rows_after(line.end)
        size = _SIZE.fullmatch(line.text)
        if size is None and drawings.is_row(self._document, line, below):
            if self._header:
                raise self._no_size(line)
            rows = [line, *below[: ROWS_TO_JUDGE_BY - 1]]
            return self._read(rows, titles, self._dialect([line]) if line.text.isalpha() else None)
        if self._document.drawn_with is not None and size is None:
            return None
        if below and self._document.drawn_with is None:
            dialect = headings.dialect_under_names(self._document, line, below, self._dialect(below))
            if dialect is not None and dialect.reads(self._document, below[0]):
                return self._read(below, titles, dialect)
        alone = self._dialect([line])
        if size is None and not alone.reads(self._document, line) and headings.may_be_title(line):
            return None
        rows = [line, *below[: ROWS_TO_JUDGE_BY - 1]]
        if self._header is False:
            return self._read(rows, titles)
        if below and alone.delimiter in (b",", b";", b"\t") and headings.is_numbering(alone.fields(line)):
            grid = self._under_numbers(line, below, titles, alone, is_size=size is not None)
            if grid is not None:
                return grid
        if size is not None:
            return self._with_size(line, (int(size[1]), int(size[2] or size[1])), below, titles)
        if self._header and not self._numbers_rows(rows, self._dialect(rows)):
            raise self._no_size(line)
        return self._read(rows, titles)

    def _no_size(self, line: Line) -> LineError:
        found = self._document.quote(line.start, line.end)
        return self._document.error(line.start, f"found {found}; with a header, expected the size, N or M N")

    def _rows_after(self, position: int) -> list[Line]:
        lines = list(itertools.islice(self._document.lines(position), ROWS_TO_JUDGE_BY + 1))
        is_underline = bool(lines) and headings.is_rule(lines[0]) and self._document.drawn_with is None
        return lines[is_underline:][:ROWS_TO_JUDGE_BY]

    def _dialect(self, rows: list[Line]) -> Dialect:
        return dialect_of(rows, self._delimiter)

    def _read(self, rows: list[Line], titles: list[Line], dialect: Dialect | None = None) -> Any:
        document, dialect = self._document, dialect or self._dialect(rows)
        grid, dialect = self._cells(rows, dialect)
        may_be_row = titles and headings.is_as_wide(titles[-1], grid.shape[1]) and not headings.is_rule(titles[-1])
        if may_be_row and dialect.delimiter == UNSEPARATED and self._header is None:
            advice = "if it is a row of a drawing, use --no-header (in Python, header=False)"
            document.doubt(titles[-1].start, f"this line is as wide as a row, but is taken for a title; {advice}")
        for title in titles if document.drawn_with is None else ():
            if headings.is_garbled_row(title, dialect, grid.shape[1]):
                dialect.read(document, title.start, title.end)
                found = document.quote(title.start, title.end)
                raise document.error(title.start, f"{found} may be a garbled row; expected a row, or a title in words")
        if titles and headings.names_other_columns(titles[-1], dialect, grid.shape[1]):
            names = len(dialect.fields(titles[-1]))
            raise document.error(
                titles[-1].start, f"{names} columns are named, but the rows have {grid.shape[1]} cells"
            )
        return grid

    def _cells(self, rows: list[Line], dialect: Dialect) -> tuple[Any, Dialect]:
        """Read as a table, or else as a drawing; also return the dialect to judge titles by."""
        document, start = self._document, rows[0].start
        if document.drawn_with is None:
            try:
                grid = self._without_row_numbers(rows, dialect)
                grid = dialect.read(document, start) if grid is None else grid
            except LineError:
                if dialect.labelled or dialect.named or not drawings.may_be_drawn(document, start):
                    raise
            else:
                if document.costs and self._header is None and not document.doubts and _may_be_numbered(grid, dialect):
                    document.doubt(start, f"the first column may number the rows, but is kept as cells; {_CONFIRM}")
                if not self._has_lost_cells(grid, start, dialect):
                    return grid, dialect
        return drawings.read_drawing(document, start), Dialect(UNSEPARATED)

    def _has_lost_cells(self, grid: Any, start: int, dialect: Dialect) -> bool:
        """Whether spaces or empty cells that were passed over are the open ground."""
        document, text = self._document, self._document.text
        if document.floats or not grid.size:
            return False
        is_solid = grid[0, 0] == 1 and grid.min() == grid.max()
        if is_solid and (empty := _EMPTY_CELLS.search(text, document.before_blank_lines(start))):
            message = f"only walls are filled in, and other cells are empty; fill them with 0, or {NAME_THE_WALLS}"
            raise document.error(empty.start(), message)
        if dialect.delimiter not in (UNSEPARATED, b" ") or text.find(b" ", start) < 0 or b'"' in text:
            return False
        if not is_solid and dialect.delimiter == UNSEPARATED:
            head = text[start : start + 4096]
            other_indent = rb"\n(?! {%d}[^ ]| *+(?:\n|\Z))" % (len(head) - len(head.lstrip(b" ")))
            has_dots = b"." in head or b"0" in head
            return drawings.may_be_drawn(document, start) and (
                not has_dots or bool(re.compile(other_indent).search(text, start))
            )
        return bool(is_solid) and drawings.may_be_drawn(document, start)

    def _is_plainly_cells(self, grid: Any) -> bool:
        return not self._document.floats and grid.size > 0 and grid.max() <= headings.LARGEST_COMMON_CODE

    def _without_row_numbers(self, rows: list[Line], dialect: Dialect) -> Any:
        """Read past a first column that numbers the rows, if there plainly is one."""
        if self._header is False or not self._numbers_rows(rows, dialect):
            return None
        document, start = self._document, rows[0].start
        if document.floats:
            return self._numbers_without_row_numbers(rows, dialect)
        if not headings.is_long_numbering([dialect.fields(row)[0] for row in rows]):
            if len(rows) == 3 and self._header is None:
                document.doubt(start, f"the first column may number the rows, but is kept as cells; {_CONFIRM}")
            return None
        grid = dialect._replace(labelled=True).read(document, start)
        with contextlib.suppress(LineError):
            whole = dialect.read(document, start)
            if (whole[1:, 0] - whole[:-1, 0] != 1).any():
                return whole
            if self._header is None:
                document.doubt(start, f"the first column is taken to number the rows; {headings.KEEP}")
            if not self._is_plainly_cells(grid):
                raise GridError(
                    f"{self._document.name}: the first column may number the rows or hold cells;"
                    " remove it, or keep it as cells with --no-header (in Python, header=False)"
                )
        return grid

    def _numbers_rows(self, rows: list[Line], dialect: Dialect) -> bool:
        if dialect.labelled or dialect.delimiter in (UNSEPARATED, b" ") or len(rows) < 2:
            return False
        fields = [dialect.fields(row) for row in rows]
        return max(map(len, fields)) > 1 and headings.is_numbering([b"".join(row[:1]) for row in fields])

    def _numbers_without_row_numbers(self, rows: list[Line], dialect: Dialect) -> Any:
        """Any number may be a cost, so numbering is told by the grid's shape, or by standing out in its spelling."""
        document, start = self._document, rows[0].start
        whole = dialect.read(document, start)
        if dialect.named or whole.shape == document.shape or (whole[1:, 0] - whole[:-1, 0] != 1).any():
            return whole
        if whole[:, 1:].shape == document.shape or (self._header and start == document.before_blank_lines(start) == 0):
            return whole[:, 1:]
        if whole[0, 0] != 0 or self._header:
            return whole
        if any(cell.lstrip(b"-").isdigit() for row in rows for cell in dialect.fields(row)[1:]):
            document.doubt(start, f"the first column may number the rows, but is kept as cells; {_SETTLE}")
            return whole
        document.doubt(start, f"the first column is taken to number the rows; {headings.KEEP}")
        return whole[:, 1:]

    def _under_numbers(self, line: Line, below: list[Line], titles: list[Line], dialect: Dialect, is_size: bool) -> Any:
        """Read past a first line that numbers the columns, as pandas writes it, if it plainly does."""
        numbers, first_row = dialect.fields(line), dialect.fields(below[0])
        document = self._document
        if is_size or len(numbers) < max(2 - bool(self._header), len(first_row)):
            return None
        if len(numbers) > len(first_row) and not document.floats:
            return None
        # Above cells spelt like True or 1.0, even a short run of plain digits stands out.
        stands_out = not any(cell.lstrip(b"-").isdigit() or len(cell) == 1 for cell in first_row)
        is_names = (
            stands_out and numbers[0] == b"0" if document.floats else stands_out or headings.is_long_numbering(numbers)
        )
        if not self._header and not is_names:
            if numbers[0] == b"0":
                document.doubt(line.start, f"this row may number the columns, but is kept as cells; {_SETTLE}")
            return None
        grid = self._read(below, titles, dialect._replace(named=len(numbers)))
        if self._header or (int(numbers[-1]) > 255 and not document.floats):
            return grid
        if document.floats or self._is_plainly_cells(grid):
            document.doubt(line.start, f"this row is taken to number the columns; {headings.KEEP}")
            return grid
        raise self._document.error(line.start, f"this may number the columns or be a row of cells; {_SETTLE}")

    def _with_size(self, line: Line, size: tuple[int, int], below: list[Line], titles: list[Line]) -> Any:
        """Try the first line both as the size and as a row."""
        document = self._document
        readings: list[Any] = []
        notes, known = [], document.doubts
        for rows in (below, [line, *below[: ROWS_TO_JUDGE_BY - 1]])[: 1 if self._header else 2]:
            document.doubts, document.letters = list(known), {}
            try:
                readings.append(self._read(rows, titles) if rows else None)
            except LineError as error:
                readings.append(error)
            notes.append((document.doubts, document.letters))
        under, whole = (*readings, None)[:2]
        is_row = hasattr(whole, "shape")
        # A size stands where the rows begin; a lone number further along is a cell among empty ones.
        margins = (self._dialect([line]).margin, self._dialect(below or [line]).margin)
        is_size = margins[0] == margins[1] or not _EMPTY_CELLS.search(line.text) or (margins[0] == 0 and size[0] > 1)
        if getattr(under, "shape", None) == size and (is_size or whole is None):
            document.doubts, document.letters = notes[0]
            if is_row:
                found = self._document.quote(line.start, line.end)
                raise self._document.error(line.start, f"{found} may be the size or the first row; {_SETTLE}")
            return under
        if is_row:
            return whole
        if not is_size and whole is not None:
            raise whole
        if isinstance(under, LineError):
            raise whole if whole is not None and whole.position > under.position else under
        rest = "nothing follows" if under is None else "{} x {} cells follow".format(*under.shape)
        as_row = "" if whole is None else f". Read as a row instead: {whole}"
        raise self._document.error(line.start, f"the size is given as {size[0]} x {size[1]}, but {rest}{as_row}")
