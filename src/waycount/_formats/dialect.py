"""How the cells of a row are separated."""

import contextlib
import csv
import re
from typing import Any, NamedTuple

from waycount._formats.document import Ambiguity, Document, Line, LineError
from waycount._formats.numbers import read_numbers
from waycount._formats.text import is_cell

UNSEPARATED = b""
_DECIMAL = re.compile(rb"(?i)[-+]?\d+\.\d*(e[-+]?\d+)?|\d+e[-+]?\d+|true|false|inf|nan")


class Dialect(NamedTuple):
    delimiter: bytes
    margin: int = 0  # empty columns on the left
    labelled: bool = False  # whether a label comes before each row's cells
    named: int = 0  # how many columns have names

    def read(self, document: Document, start: int, end: int | None = None) -> Any:
        if self.delimiter == UNSEPARATED:
            return document.read(start, end, lambda rows: rows.read_characters(document.characters))[0]
        if document.floats:
            return read_numbers(document, start, end, *self)
        return document.read(start, end, lambda rows: rows.read_fields(self.delimiter[0], *self[1:3]))[0]

    def reads(self, document: Document, line: Line) -> bool:
        try:
            return bool(self.read(document, line.start, line.end).size)
        except LineError as error:
            return isinstance(error, Ambiguity)

    def fields(self, line: Line) -> list[bytes]:
        """The fields after the margin, without quotes and trailing empty ones."""
        fields = _unquoted(line).split()
        if self.delimiter.strip(b" "):
            with contextlib.suppress(csv.Error):
                reader = csv.reader([_unquoted(line).decode("latin-1")], delimiter=self.delimiter.decode())
                fields = [field.encode("latin-1") for field in next(reader)]
        fields = [field.strip(b" \t\"'") for field in fields]
        while fields and not fields[-1]:
            fields.pop()
        return fields if any(fields[: self.margin]) else fields[self.margin :]


def _unquoted(line: Line) -> bytes:
    text = line.text.rstrip(b" \t,;|")
    return text[1:-1] if text[:1] == text[-1:] == b'"' and text.count(b'"') == 2 else text


def dialect_of(lines: list[Line], delimiter: bytes | None) -> Dialect:
    """Judge by the first rows. A `delimiter` comes from a line such as `sep=;`."""
    texts = [_unquoted(line)[:4096].strip(b" ") for line in lines]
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
