"""The lines of a file of places, split into fields."""

import csv
import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple

from waycount._formats.files import plain

DELIMITERS = ";\t|,\N{FULLWIDTH COMMA} "  # a comma beside another separator is a decimal comma
_NUMBER = re.compile(r"(?i)[-+]?(\d[\d.,]*|\.\d+)(e[-+]?\d+)?")
_BRACKETED = re.compile(r"(?i)[(\[]*\(\s*[-+]?[\d.][\d.,]*+(e[-+]?\d+)?\s*°?\)[)\]]*")
_WRAPPING = re.compile(r"(?i)[\s,;|]*+(sep=\W{0,9}|```\w*+|[\[\]],?)\s*+")
_RULE = re.compile(r"[\s|:]*+---[-\s|:]*")
_SEPARATORS = re.compile(r"[\s,;|]*+")


class Kind(Enum):
    FILLED = auto()
    COMMENT = auto()
    BLANK = auto()  # not even a separator
    EMPTY = auto()  # fields with nothing in them
    RULE = auto()


class Row(NamedTuple):
    line: int
    fields: list[str]
    kind: Kind
    written: list[str]  # the fields with their brackets and apostrophes

    def filled(self) -> list[str]:
        return list(filter(None, self.fields))


def numbers_in(fields: list[str]) -> list[str]:
    return list(filter(_NUMBER.fullmatch, fields))


def is_bracketed(field: str) -> bool:
    """Accountants write a negative number so."""
    return bool(_BRACKETED.fullmatch(field))


def split_rows(lines: list[str], delimiter: str, name: str | None = None) -> Iterator[Row]:
    """With no `name` for its messages this is a trial of the delimiter, and refuses nothing."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        is_comment = line.lstrip(" ")[:2].rstrip() == "#"
        strict = name is not None and not is_comment
        # A field in quotes may go on over the next lines.
        text = [line.lstrip().removeprefix("# ")] if is_comment else chain([line], (more for _, more in numbered))
        try:
            written = next(csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=strict))
        except csv.Error as error:
            if strict:
                raise ValueError(f"{name}, line {number}: {error}; expected CSV, with each quote closed") from None
            continue
        is_alone = len(written) - written.count("") == 1
        fields = [_bare(field, is_alone) for field in written]
        if is_comment:
            if any(fields):
                yield Row(number, fields, Kind.COMMENT, written)
        elif line[0].isdigit():  # as most rows begin
            yield Row(number, fields, Kind.FILLED, written)
        elif not _WRAPPING.fullmatch(line):
            yield Row(number, fields, _kind_of(line, fields), written)


def _bare(field: str, is_alone: bool) -> str:
    """Brackets around a place go, and those around one number stay."""
    if field.isascii() and field.isalnum():
        return field
    field = plain(field).strip(" \t'")
    is_whole_place = is_alone and "," in field
    if "(" in field and not is_whole_place and _BRACKETED.search(field):
        return field
    return field.strip(" \t'()[]")


def _kind_of(line: str, fields: list[str]) -> Kind:
    if any(fields) and not _SEPARATORS.fullmatch(line):
        return Kind.RULE if "---" in line and _RULE.fullmatch(line) else Kind.FILLED
    has_tabs = "\t" in line and len(fields) > 1
    return Kind.EMPTY if has_tabs or plain(line).strip() else Kind.BLANK
