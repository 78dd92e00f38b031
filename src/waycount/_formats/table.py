"""Grids written as lines of cells, with the titles, names or size that may stand above them."""

import itertools
import re
from typing import Any

from waycount._formats import drawings, footers, headings, margins
from waycount._formats.dialect import UNSEPARATED, Dialect, dialect_of
from waycount._formats.document import Ambiguity, Document, Line, LineError
from waycount._formats.legend import NAME_THE_WALLS

ROWS_TO_JUDGE_BY = 4
_SIZE = re.compile(rb'(?:# (?=\d++ \d))?[\s,;"]*+([1-9]\d{0,9})(?:(?:[\s,;"]++|\s*+[xX]\s*+)([1-9]\d{0,9}))?[\s,;"]*+')
_EMPTY_CELLS = re.compile(rb"(?m)^ *+[,;]|^\t[\t ]*+$|[,;\t] *+[,;\t]")
_SPACED_DECIMALS = re.compile(rb'[^"]*?\d,\d++ ++[-+\d]')


class Table:
    def __init__(self, document: Document, titles: list[Line], delimiter: bytes | None) -> None:
        self._document, self._titles, self._delimiter = document, titles, delimiter

    def read_from(self, line: Line) -> Any:
        """Read the grid that begins at this line, or return None if the line may be a title."""
        document = self._document
        size = _SIZE.fullmatch(line.text)
        below = list(itertools.islice(document.lines(line.end), ROWS_TO_JUDGE_BY + 1))
        ruled = 0
        if below and headings.is_rule(below[0]) and document.drawn_with is None:  # it underlines this line
            ruled = headings.ruled_columns(below.pop(0))
        below = below[:ROWS_TO_JUDGE_BY]
        rows = [line, *below][:ROWS_TO_JUDGE_BY]
        alone = self._dialect([line])
        if size is None and drawings.is_row(document, line, below):
            return self._read(rows, alone if line.text.isalpha() else None)
        if size is None and document.drawn_with is not None:
            return None
        if below and document.drawn_with is None:
            # A label may hold other separators.
            shared = alone.delimiter.strip() and all(alone.delimiter in row.text.rstrip(b" \t,;|") for row in below)
            dialect = dialect_of(below, alone.delimiter) if shared else self._dialect(below)
            named = headings.dialect_under_names(document, line, below, dialect)
            # Beside labels, a first row that doesn't read has a bad cell.
            is_labelled = shared and named and named.labelled and not headings.are_names(named.fields(below[0]))
            if named and (is_labelled or named.reads(document, below[0])):
                columns = named.named + 1 if named.labelled else named.named
                if 1 < ruled < columns:
                    raise document.error(line.start, f"{columns} columns are named, but the rule below has {ruled}")
                document.has_header = True
                return self._read(below, named, line)
        if size is None and not alone.reads(document, line) and headings.may_be_title(line):
            return None
        if document.header is False:
            return self._read(rows)
        if size is not None:
            return self._with_size(rows, below, (int(size[1]), int(size[2] or size[1])))
        numbers = alone.fields(line)
        if below and alone.delimiter in (b",", b";", b"\t") and headings.is_numbering(numbers):
            width = len(alone.fields(below[0]))
            fewest = 1 if document.header else 2
            if max(width, fewest) <= len(numbers) and (document.floats or width == len(numbers)):
                cells = None if document.floats else alone.read(document, below[0].start)
                if margins.only_numbers(document, line.start, int(numbers[0]), int(numbers[-1]), cells, "row"):
                    return self._read(below, alone._replace(named=len(numbers)), line)
        return self._read(rows)

    def _dialect(self, rows: list[Line]) -> Dialect:
        dialect = dialect_of(rows, self._delimiter)
        first = rows[0].text[:4096]
        is_decimal = (self._document.decimal == "," and b'"' not in first) or _SPACED_DECIMALS.match(first)
        has_undeclared_commas = dialect.delimiter == b"," and self._delimiter != b","
        is_spaced = self._document.costs and has_undeclared_commas and is_decimal
        if is_spaced and not re.search(rb"[A-Za-z],|,[A-Za-z\s,]", first):
            return Dialect(b" ")
        return dialect

    def _read(self, rows: list[Line], dialect: Dialect | None = None, names: Line | None = None) -> Any:
        document, titles = self._document, self._titles
        grid, dialect = self._cells(rows, dialect or self._dialect(rows), names)
        footers.check_footer(document, rows, dialect, grid.shape[1])
        if titles and dialect.delimiter == UNSEPARATED and document.header is not False:
            text = titles[-1].text.strip().decode("utf-8", "replace")
            may_be_cells = document.drawn_with or (text.isalpha() and drawings.may_be_drawn(document, rows[0].start))
            if may_be_cells and len(text) == grid.shape[1] and not headings.is_rule(titles[-1]):
                document.leaves_out(titles[-1].start, "this line is as wide as a row, and may be one or a title")
        if document.drawn_with is not None:
            return grid
        for title in titles:
            if headings.is_garbled_row(title, dialect, grid.shape[1]):
                dialect.read(document, title.start, title.end)
                found = document.quote(title.start, title.end)
                raise document.error(title.start, f"{found} may be a garbled row; expected a row, or a title in words")
        if titles and headings.names_other_columns(titles[-1], dialect, grid.shape[1]):
            message = f"{len(dialect.fields(titles[-1]))} columns are named, but the rows have {grid.shape[1]} cells"
            raise document.error(titles[-1].start, message)
        return grid

    def _cells(self, rows: list[Line], dialect: Dialect, names: Line | None) -> tuple[Any, Dialect]:
        """Read as a table, or else as a drawing; also return the dialect to judge titles by."""
        document, start = self._document, rows[0].start
        if document.drawn_with is None:
            try:
                # Where pandas numbers the columns and leaves no corner, it wrote no index.
                is_bare = names is not None and headings.is_numbering(dialect.fields(names))
                grid = dialect.read(document, start) if is_bare else margins.read_unnumbered(document, rows, dialect)
            except LineError as error:
                if names or isinstance(error, Ambiguity) or not drawings.may_be_drawn(document, start):
                    raise
            else:
                if not self._has_lost_cells(grid, start, dialect):
                    return margins.without_totals(document, grid, start, dialect, names), dialect
        return drawings.read_drawing(document, start), Dialect(UNSEPARATED)

    def _has_lost_cells(self, grid: Any, start: int, dialect: Dialect) -> bool:
        """Whether spaces or empty cells that were passed over are the open ground."""
        document, text = self._document, self._document.text
        if document.floats or not grid.size:
            return False
        is_solid = grid[0, 0] == 1 and grid.min() == grid.max()
        empty = _EMPTY_CELLS.search(text, document.before_blank_lines(start)) if is_solid else None
        if empty:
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

    def _attempt(self, rows: list[Line]) -> Any:
        try:
            return self._read(rows) if rows else None
        except LineError as error:
            return error

    def _with_size(self, rows: list[Line], below: list[Line], size: tuple[int, int]) -> Any:
        """Try the first line both as a row and as the size, which may give the width first."""
        document, line = self._document, rows[0]
        whole = self._attempt(rows)
        if document.header and not document.has_header:
            whole = None
        letters = document.letters
        is_row = hasattr(whole, "shape")
        may_be_turned = not is_row or (not document.floats and max(size) > headings.LARGEST_COMMON_CODE)
        document.shapes = [size, size[::-1]] if may_be_turned else [size]
        under = self._attempt(below)
        # A size stands where the rows begin; a lone number further along is a cell among empty ones.
        indents = (self._dialect([line]).margin, self._dialect(below or [line]).margin)
        is_size = indents[0] == indents[1] or not _EMPTY_CELLS.search(line.text) or (indents[0] == 0 and size[0] > 1)
        if getattr(under, "shape", None) in document.shapes and (is_size or whole is None):
            if is_row or isinstance(whole, Ambiguity):
                question = f"{document.quote(line.start, line.end)} may be the size or the first row"
                document.leaves_out(line.start, question)
            document.has_header = True
            return under
        if is_row:
            document.letters = letters
            return whole
        if whole is not None and (not is_size or isinstance(whole, Ambiguity)):
            raise whole
        if isinstance(under, LineError):
            if whole is not None and whole.position > under.position:
                raise whole
            raise under
        rest = "nothing follows" if under is None else "{} x {} cells follow".format(*under.shape)
        as_row = "" if whole is None else f". Read as a row instead: {whole}"
        raise document.error(line.start, f"the size is given as {size[0]} x {size[1]}, but {rest}{as_row}")
