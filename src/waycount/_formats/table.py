"""Grids written as lines of cells, with what may stand above and beside them."""

import contextlib
import itertools
import re
from typing import Any

from waycount._base.errors import GridError
from waycount._formats import headings
from waycount._formats.dialect import UNSEPARATED, Dialect, dialect_of
from waycount._formats.document import Document, Line, LineError

ROWS_TO_JUDGE_BY = 4
_SIZE = re.compile(rb'[\s,;"]*+([1-9]\d{0,9})(?:(?:[\s,;"]++|\s*+[xX]\s*+)([1-9]\d{0,9}))?[\s,;"]*+')
_SETTLE = "say which with --header or --no-header (in Python, header=True or False)"


class Table:
    def __init__(self, document: Document, header: bool | None, delimiter: bytes | None) -> None:
        self._document, self._header, self._delimiter = document, header, delimiter

    def read_from(self, line: Line, titles: list[Line]) -> Any:
        """Read the grid that begins at this line, or return None if the line may be a title."""
        below = self._rows_after(line.end)
        if below:
            dialect = headings.dialect_under_names(line, below, self._dialect(below))
            if dialect is not None and dialect.reads(self._document, below[0]):
                return self._read(below, titles, dialect)
        size = _SIZE.fullmatch(line.text)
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
        if self._header:
            found = self._document.quote(line.start, line.end)
            raise self._document.error(line.start, f"found {found}; with a header, expected the size, N or M N")
        return self._read(rows, titles)

    def _rows_after(self, position: int) -> list[Line]:
        lines = list(itertools.islice(self._document.lines(position), ROWS_TO_JUDGE_BY + 1))
        return lines[bool(lines) and headings.is_rule(lines[0]) :][:ROWS_TO_JUDGE_BY]

    def _dialect(self, rows: list[Line]) -> Dialect:
        return dialect_of(rows, self._delimiter)

    def _read(self, rows: list[Line], titles: list[Line], dialect: Dialect | None = None) -> Any:
        document, dialect = self._document, dialect or self._dialect(rows)
        grid = self._without_row_numbers(rows, dialect)
        if grid is None:
            grid = dialect.read(document, rows[0].start)
        for title in titles:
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

    def _is_plainly_cells(self, grid: Any) -> bool:
        return not self._document.floats and grid.size > 0 and grid.max() <= headings.LARGEST_COMMON_CODE

    def _without_row_numbers(self, rows: list[Line], dialect: Dialect) -> Any:
        """Read past a first column that numbers the rows, if there plainly is one."""
        if dialect.labelled or dialect.delimiter in (UNSEPARATED, b" ") or self._header is False:
            return None
        labels = [b"".join(dialect.fields(row)[:1]) for row in rows]
        if not headings.is_long_numbering(labels) or len(dialect.fields(rows[0])) < 2:
            return None
        grid = dialect._replace(labelled=True).read(self._document, rows[0].start)
        with contextlib.suppress(LineError):
            whole = dialect.read(self._document, rows[0].start)
            if self._document.floats or (whole[1:, 0] - whole[:-1, 0] != 1).any():
                return whole
            if not self._is_plainly_cells(grid):
                raise GridError(
                    f"{self._document.name}: the first column may number the rows or hold cells;"
                    " remove it, or keep it as cells with --no-header (in Python, header=False)"
                )
        return grid

    def _under_numbers(self, line: Line, below: list[Line], titles: list[Line], dialect: Dialect, is_size: bool) -> Any:
        """Read past a first line that numbers the columns, as pandas writes it, if it plainly does."""
        numbers, first_row = dialect.fields(line), dialect.fields(below[0])
        if is_size or len(numbers) != len(first_row):
            return None
        # Above cells spelt like True or 1.0, even a short run of plain digits stands out.
        stands_out = headings.is_long_numbering(numbers) or not any(
            cell.isdigit() or len(cell) < 2 for cell in first_row
        )
        if not self._header and (self._document.floats or not stands_out):
            return None
        grid = self._read(below, titles, dialect)
        if self._header or self._is_plainly_cells(grid) or int(numbers[-1]) > 255:
            return grid
        raise self._document.error(line.start, f"this may number the columns or be a row of cells; {_SETTLE}")

    def _with_size(self, line: Line, size: tuple[int, int], below: list[Line], titles: list[Line]) -> Any:
        """Try the first line both as the size and as a row."""
        readings: list[Any] = []
        for rows in (below, [line, *below[: ROWS_TO_JUDGE_BY - 1]])[: 1 if self._header else 2]:
            try:
                readings.append(self._read(rows, titles) if rows else None)
            except LineError as error:
                readings.append(error)
        under, whole = (*readings, None)[:2]
        is_row = hasattr(whole, "shape")
        if getattr(under, "shape", None) == size:
            if is_row:
                found = self._document.quote(line.start, line.end)
                raise self._document.error(line.start, f"{found} may be the size or the first row; {_SETTLE}")
            return under
        if is_row:
            return whole
        if isinstance(under, LineError):
            raise whole if whole is not None and whole.position > under.position else under
        rest = "nothing follows" if under is None else "{} x {} cells follow".format(*under.shape)
        as_row = "" if whole is None else f". Read as a row instead: {whole}"
        raise self._document.error(line.start, f"the size is given as {size[0]} x {size[1]}, but {rest}{as_row}")
