"""Telling titles, column names and row labels from cells. What may be a garbled row is never skipped."""

import re

from waycount._formats.dialect import UNSEPARATED, Dialect
from waycount._formats.document import Line
from waycount._formats.text import is_cell

# Numbering is told from cells only once it passes the common cell codes.
LARGEST_COMMON_CODE = 2
INDEX_NAMES = {b"", b"#", b"i", b"id", b"idx", b"index", b"no", b"no.", b"r", b"row", b"rows", b"y", b"unnamed: 0"}

_WORD = re.compile(rb"(?=[OoIl]*[^OoIl\x00-@\[-`{-\x7f])[A-Za-z\x80-\xff]{2}")
_MISSING_VALUE = re.compile(rb"(?i)[-+]?(nan|inf|null|none|na|#?n/a|#[\w/]+[!?])|[-+]?\d?[.,]\d+|-\d+")
_DATE = re.compile(rb"\s*(\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4})([ T]\d\d?:[\d:]+)?[\s,;]*")
_RULE = re.compile(rb"[\s|:,;]*[-=_~]{3}[-=_~\s|:,;]*")


def _is_cell_like(token: bytes) -> bool:
    return is_cell(token) or bool(_MISSING_VALUE.fullmatch(token))


def _has_word(text: bytes) -> bool:
    # One letter of several bytes is no word.
    return bool(_WORD.search(text[:400])) and len(text[:400].decode("utf-8", "replace").strip()) > 1


def _tokens(line: Line) -> list[bytes]:
    return re.findall(rb"""[^\s,;|"']+""", line.text[:4096])


def is_rule(line: Line) -> bool:
    return bool(_RULE.fullmatch(line.text))


def may_be_title(line: Line) -> bool:
    """Judge a line that is no good row, before the grid's width is known."""
    tokens = _tokens(line)
    if (
        is_rule(line)
        or _DATE.fullmatch(line.text)
        or line.text.startswith(b"# ")
        or (len(tokens) > 1 and _are_names(tokens))
    ):
        return True
    if not any(_has_word(token) and not _is_cell_like(token) for token in tokens):
        return False
    if len(tokens) == 1:
        return 2 * len(re.findall(rb"[\d.#*]", tokens[0])) < len(tokens[0]) or _has_word(tokens[0][:2])
    return 2 * sum(map(_is_cell_like, tokens)) < len(tokens) or (len(tokens) <= 4 and _has_word(tokens[0]))


def is_garbled_row(line: Line, dialect: Dialect, columns: int) -> bool:
    """Judge a line that may be a title again, beside the rows below it."""
    if dialect.delimiter == UNSEPARATED:
        text = line.text.strip().decode("utf-8", "replace")
        cells = len(re.findall(r"[0-9.#*]", text))
        if " " in text:
            return len(text) == columns and cells >= columns - 1
        return cells > 0 and (len(text) == columns or cells >= columns - 1 or 2 * cells >= max(columns, len(text)))
    fields = dialect.fields(line)[dialect.labelled :]
    cell_like = sum(map(_is_cell_like, fields))
    if fields[:1] == [b"#"] and _has_word(line.text):
        cell_like -= 1  # a comment's mark
    elif cell_like and cell_like >= max(2, columns - 1) and fields[0] != b"#":
        return True
    return len(fields) == columns and cell_like > 0 and (2 * cell_like >= columns or dialect.delimiter != b" ")


def names_other_columns(line: Line, dialect: Dialect, columns: int) -> bool:
    """Whether a line that was taken for a title names columns, but not as many as the rows have."""
    names = dialect.fields(line)
    if dialect.delimiter == UNSEPARATED or len(names) in (1, columns) or not _are_names(names):
        return False
    return not any(map(_has_word, names)) or (
        len(names) > columns > 1 and not any(b" " in name for name in names) and dialect.delimiter != b" "
    )


def is_numbering(fields: list[bytes]) -> bool:
    return any(fields == [b"%d" % n for n in range(first, first + len(fields))] for first in (0, 1)) and bool(fields)


def is_long_numbering(fields: list[bytes]) -> bool:
    return is_numbering(fields) and int(fields[-1]) > LARGEST_COMMON_CODE


def _are_names(fields: list[bytes]) -> bool:
    names = [field for field in fields if re.search(rb"[^OoIl\x00-@\[-`{-\x7f]", field)]
    return (
        len(names) * 2 > len(fields)
        and not any(map(_is_cell_like, fields))
        and (len(set(fields)) == len(fields) or all(map(_has_word, fields)))
    )


def dialect_under_names(line: Line, rows: list[Line], dialect: Dialect) -> Dialect | None:
    """If `line` names the columns of `rows`, which are written in `dialect`, say how to read them."""
    names, first_row = dialect.fields(line), dialect.fields(rows[0])
    labels = [b"".join(dialect.fields(row)[:1]) for row in rows]
    if dialect.delimiter == b" " and line.text.startswith(b" ") and len(names) + 1 == len(first_row) > 2:
        # A printed data frame: the names are indented past the row numbers.
        is_frame = len(labels) > 1 and is_numbering(labels) and (is_numbering(names) or _are_names(names))
        return dialect._replace(labelled=True) if is_frame else None
    if dialect.delimiter == UNSEPARATED or len(names) != len(first_row) or len(names) < 2:
        return None
    distinct, index_name = len(set(labels)) == len(labels), names[0].lower() in INDEX_NAMES
    labelled = dialect._replace(labelled=True)
    if is_numbering(names[1:]) and (index_name or not _is_cell_like(names[0])):
        # With few columns, the line might be a row whose first cell is missing or garbled.
        sure = is_long_numbering(names[1:]) or (index_name and is_numbering(labels))
        return labelled if distinct and sure and (names[0] != b"#" or is_numbering(labels)) else None
    if not _are_names(names[1:] if index_name else names):
        return None
    has_labels = not names[0] or (index_name and len(labels) > 1) or not any(map(_is_cell_like, labels))
    return labelled if distinct and has_labels else dialect
