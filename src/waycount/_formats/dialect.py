"""How the cells of a row are separated."""

import csv
import re
from typing import Any, NamedTuple

from waycount._formats.document import Ambiguity, Document, Line, LineError
from waycount._formats.numbers import read_numbers, without_empty_edges
from waycount._formats.text import is_cell, plain_copy

UNSEPARATED = b""
_PLAIN_DELIMITER = b"\x1f"
_IN_QUOTES = re.compile(r"""^\s*(["'])(.*)\1\s*$""")
# With a cell after its word, it may be a garbled row that begins with a wall.
_COMMENT = re.compile(rb'(?m)^[ \t"]*+# [A-Za-z\x80-\xff]{3}(?!.*[ \t,;|][#.*012](?:[ \t,;|]|$)).*')
_DECIMAL = re.compile(rb"(?i)[-+]?\d+\.\d*(e[-+]?\d+)?|\d+e[-+]?\d+|true|false|inf|nan")


class Dialect(NamedTuple):
    delimiter: bytes
    margin: int = 0  # empty columns on the left
    labelled: bool = False  # whether a label comes before each row's cells
    named: int = 0  # how many columns have names

    def read(self, document: Document, start: int, end: int | None = None) -> Any:
        """Read one line, or with no `end` the whole table."""
        if end is None and document.floats:
            above = document.before_blank_lines(start)
            if self.named or not above:  # below a title, empty rows are spacing
                start = above
        dialect = self._replace(margin=0) if document.floats and not self.named else self  # they may be cells
        body, delimiter = dialect._plain_body(document, start, len(document.text) if end is None else end)
        if not document.floats:
            return document.read(start, body, delimiter, b"")
        table, starts = read_numbers(document, start, body, delimiter, groups_by_points=self.delimiter not in b", ")
        return table if end else without_empty_edges(document, table, starts, self.named, self.is_framed)

    @property
    def is_framed(self) -> bool:
        """Whether labels, or Markdown's bars, show which rows belong to the table."""
        return self.labelled or self.delimiter == b"|"

    def _plain_body(self, document: Document, start: int, end: int) -> tuple[Any, bytes]:
        """Without comments, quotes, the margin and labels, and with its delimiter. Each line stays in its place."""
        body: Any = memoryview(document.text)[start:end]
        if self.delimiter and document.text.find(b"# ", start, end) >= 0:
            body = _COMMENT.sub(lambda comment: b" " * len(comment[0]), body)
        if not (self.margin or self.labelled or any(document.text.find(quote, start, end) >= 0 for quote in b"\"'")):
            return body, self.delimiter
        first = self.margin + self.labelled

        def cells_of(begins: int, ends: int) -> bytes:
            line = bytes(body[begins:ends])
            fields = self._split(line)
            if "".join(fields[: self.margin]).strip():
                message = "found a cell in a column that is empty in the first row; expected one in both or neither"
                raise document.error(start + begins, message)
            cells = "\x1f".join(fields[first:]).encode("latin-1").strip(b" ")
            may_be_empty = document.floats and fields[first:]
            if "".join(fields).strip() and not cells.strip(_PLAIN_DELIMITER) and not may_be_empty:
                raise document.error(start + begins, "found a label alone; expected a row of cells after it")
            is_one_empty_cell = document.floats and not cells and (any(fields) or line.strip() == b'""')
            return b"NA" if is_one_empty_cell else cells

        plain = plain_copy(body, ord(self.delimiter or b"\0"), self.margin, first, cells_of)
        return plain, _PLAIN_DELIMITER if self.delimiter else UNSEPARATED

    def reads(self, document: Document, line: Line) -> bool:
        try:
            return bool(self.read(document, line.start, line.end).size)
        except LineError as error:
            return isinstance(error, Ambiguity)

    def _split(self, line: bytes) -> list[str]:
        text, delimiter = _unquoted(line).decode("latin-1"), self.delimiter.decode()
        text = text.rstrip(" \t,;|".replace(delimiter.strip(" ") or "\n", ""))
        if delimiter == " ":
            text = text.replace("\t", " ").lstrip()
        try:
            fields = next(csv.reader([text], delimiter=delimiter or "\x1f", skipinitialspace=True, strict=True), [])
        except csv.Error:  # a space after a quote, or a stray one, which is then named as a bad cell
            return [_IN_QUOTES.sub(r"\2", field) for field in text.split(delimiter.strip(" ") or None)]
        return [_IN_QUOTES.sub(r"\2", field) for field in fields] if "'" in text else fields

    def fields(self, line: Line) -> list[bytes]:
        """The fields after the margin, without quotes and trailing empty ones."""
        words = self._split(line.text) if self.delimiter else _unquoted(line.text).decode("latin-1").split(" ")
        fields = [word.strip(" \t").encode("latin-1") for word in words if word or self.delimiter]
        while fields and not fields[-1]:
            fields.pop()
        return fields if any(fields[: self.margin]) else fields[self.margin :]


def _unquoted(line: bytes) -> bytes:
    """A spreadsheet puts quotes around a whole row that was pasted into one cell."""
    text = line.rstrip(b" \t,;|").lstrip(b" ")
    return text[1:-1] if text[:1] == text[-1:] == b'"' and text.count(b'"') == 2 else line


def dialect_of(lines: list[Line], delimiter: bytes | None) -> Dialect:
    """Judge by the first rows. A `delimiter` comes from a line such as `sep=;`."""
    texts = [_unquoted(line.text)[:4096].rstrip(b" \t,;|").strip(b" ") for line in lines]
    if delimiter is None:
        delimiter = _delimiter_of(texts[0])
        if delimiter == b" " and b" " not in texts[0]:
            # The first row may be one cell and empty ones.
            delimiter = next((found for found in map(_delimiter_of, texts) if found != b" "), delimiter)
    if not any(re.search(rb"[\s,;|]", text.strip()) for text in texts):
        tokens = [text.strip(b"\t\"'") for text in texts]
        numbers = any(map(_DECIMAL.fullmatch, tokens)) and all(_DECIMAL.fullmatch(t) or is_cell(t) for t in tokens)
        if not numbers and max(map(len, tokens)) > 1:
            return Dialect(UNSEPARATED)
    if delimiter == b" ":
        return Dialect(delimiter)
    leading = re.compile(rb'^(?: *+(?:"")?' + re.escape(delimiter) + rb")*")
    return Dialect(delimiter, min(leading.findall(text)[0].count(delimiter) for text in texts))


def _delimiter_of(row: bytes) -> bytes:
    # A comma beside another separator is a decimal comma.
    for delimiter in (b";", b"|"):
        if delimiter in row:
            return delimiter
    if b"\t" in row.strip() and not re.search(rb",\s|\s,", row):
        return b"\t"
    return b"," if b"," in row else b" "
