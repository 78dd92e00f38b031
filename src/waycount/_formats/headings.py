"""Telling titles, column names and row labels from cells. What may be a garbled row is never skipped."""

import re

from waycount._formats.dialect import UNSEPARATED, Dialect, dialect_of
from waycount._formats.document import Document, Line
from waycount._formats.text import is_cell

# Numbering is told from cells only once it passes the common cell codes.
LARGEST_COMMON_CODE = 2
INDEX_NAMES = {b"", b"#", b"i", b"id", b"idx", b"index", b"no", b"no.", b"r", b"row", b"rows", b"y", b"unnamed: 0"}

_WORD = re.compile(rb"(?=[OoIl]*[^OoIl\x00-@\[-`{-\x7f])[A-Za-z\x80-\xff]{2}")
_MISSING_VALUE = re.compile(rb"(?i)[-+]?(nan|inf|null|none|na|#?n/a|#[\w/]+[!?])")
_NUMBER = re.compile(rb"(?i)[-+]?(\d++[.,]?\d*+|[.,]\d++)(e[-+]?\d+)?")
_GROUPED_NUMBER = re.compile(rb"[-+]?[1-9]\d{0,2}([ ',.]\d{3})+([.,]\d*)?")
_NAMED_VALUE = re.compile(rb"[A-Za-z ]++: \S++\s*+")
_DATE = re.compile(rb"\s*(\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4})([ T]\d\d?:[\d:]+)?[\s,;]*")
_RULE = re.compile(rb"[\s|:,;]*[-=_~]{3}[-=_~\s|:,;]*")


def _is_cell_like(token: bytes) -> bool:
    """Whether it could stand in a row, if only as a bad cell. A long run of digits may be a year."""
    is_number = (_NUMBER.fullmatch(token) or _GROUPED_NUMBER.fullmatch(token)) and not token.isdigit()
    return is_cell(token) or bool(is_number or _MISSING_VALUE.fullmatch(token))


def _may_be_value(token: bytes) -> bool:
    return not token or token.isdigit() or _is_cell_like(token)


def _has_word(text: bytes) -> bool:
    # One letter of several bytes is no word.
    return bool(_WORD.search(text[:400])) and len(text[:400].decode("utf-8", "replace").strip()) > 1


def is_rule(line: Line) -> bool:
    return bool(_RULE.fullmatch(line.text))


def ruled_columns(rule: Line) -> int:
    """How many columns a Markdown rule such as `|---|---|` marks out."""
    return sum(b"-" in part for part in rule.text.split(b"|"))


def is_date(line: Line) -> bool:
    return bool(_DATE.fullmatch(line.text))


def is_prose(text: str) -> bool:
    """Whether it holds a word, as `Plan` is and `SXXX` is not."""
    return any(
        len(set(word)) > 1 and (not word.isascii() or (len(word) > 2 and re.search("(?i)[aeiouy]", word)))
        for word in re.findall(r"[^\W\d_]++", text[:400].replace("\ufffd", "\xff\xfe"))
        if not re.search(r"([A-Za-z])\1\1", word)
    )


def _is_row_but_for_one_character(line: Line) -> bool:
    """One character beyond ASCII, among nothing but cells, is a typo and no word."""
    text = line.text[:4096].decode("utf-8", "replace")
    plain = text.encode("ascii", "ignore")
    tokens = re.findall(rb"""[^\s,;|"'\[\]()]+""", plain)
    return len(text) == len(plain) + 1 and len(tokens) > 1 and all(map(_may_be_value, tokens))


def may_be_title(line: Line) -> bool:
    """Judge a line that is no good row, before the grid's width is known."""
    if _is_row_but_for_one_character(line):
        return False
    tokens = re.findall(rb"""[^\s,;|"']+""", line.text[:4096])
    if is_rule(line) or is_date(line) or line.text.startswith(b"# ") or (len(tokens) > 1 and are_names(tokens)):
        return True
    if not any(_has_word(token) and not _is_cell_like(token) for token in tokens):
        return False
    if len(tokens) == 1:
        return 2 * len(re.findall(rb"[\d.#*]", tokens[0])) < len(tokens[0]) or _has_word(tokens[0][:2])
    return 2 * sum(map(_is_cell_like, tokens)) < len(tokens) or (len(tokens) <= 4 and _has_word(tokens[0]))


def is_remark(line: Line) -> bool:
    """Whether it is mostly words, or one named value such as `Score: 12`."""
    head = line.text[:400]
    if not _WORD.search(head):
        return False
    tokens = re.findall(rb"""[^\s,;|"']+""", head)
    words = [token for token in tokens if _has_word(token) and not _is_cell_like(token)]
    has_prose = is_prose(b" ".join(words).decode("utf-8", "replace"))
    return has_prose and (2 * len(words) > len(tokens) or bool(_NAMED_VALUE.fullmatch(line.text)))


def is_garbled_row(line: Line, dialect: Dialect, columns: int) -> bool:
    """Judge a line that may be a title again, beside the rows below it."""
    if dialect.delimiter == UNSEPARATED:
        text = line.text.strip().decode("utf-8", "replace")
        cells = len(re.findall(r"[0-9.#*]", text))
        if " " in text:
            return len(text) == columns and cells >= columns - 1
        if len(text) == columns and not cells:
            return not (is_prose(text) or is_rule(line))
        return cells > 0 and (len(text) == columns or cells >= columns - 1 or 2 * cells >= max(columns, len(text)))
    fields = dialect.fields(line)
    if dialect.labelled:
        fields = fields[1:]
    cell_like = sum(map(_is_cell_like, fields))
    if fields[:1] == [b"#"] and _has_word(line.text):
        cell_like -= 1  # a comment's mark
    elif cell_like and cell_like >= max(2, columns - 1) and fields[0] != b"#":
        return True
    return len(fields) == columns and cell_like > 0 and (2 * cell_like >= columns or dialect.delimiter != b" ")


def names_other_columns(line: Line, dialect: Dialect, columns: int) -> bool:
    """Whether a line that was taken for a title names columns, but not as many as the rows have."""
    names = dialect.fields(line)
    if dialect.delimiter == UNSEPARATED or len(names) in (1, columns) or not are_names(names):
        return False
    if not any(map(_has_word, names)):
        return True
    return len(names) > columns > 1 and not any(b" " in name for name in names) and dialect.delimiter != b" "


def is_numbering(fields: list[bytes]) -> bool:
    return any(fields == [b"%d" % n for n in range(first, first + len(fields))] for first in (0, 1)) and bool(fields)


def _is_run(fields: list[bytes]) -> bool:
    """Whether they count up from any number, as in a slice of a data frame."""
    if not fields or not all(field.isdigit() and len(field) < 10 for field in fields):
        return False
    return [int(field) - int(fields[0]) for field in fields] == list(range(len(fields)))


def are_names(fields: list[bytes]) -> bool:
    names = [field for field in fields if re.search(rb"[^OoIl\x00-@\[-`{-\x7f]", field)]
    return (
        len(names) * 2 > len(fields)
        and not any(map(_is_cell_like, fields))
        and (len(set(fields)) == len(fields) or all(map(_has_word, fields)))
    )


def _without_zero_decimals(fields: list[bytes]) -> list[bytes]:
    return [re.sub(rb"[.,]0+(?i:e\+00)?$", b"", field) for field in fields]


def dialect_under_names(document: Document, line: Line, rows: list[Line], dialect: Dialect) -> Dialect | None:
    """If `line` names the columns of `rows`, which are written in `dialect`, say how to read them."""
    if document.floats and dialect.margin:
        dialect = dialect._replace(margin=min(dialect.margin, dialect_of([line], dialect.delimiter).margin))
    names, first_row = dialect.fields(line), dialect.fields(rows[0])
    if document.floats and dialect.delimiter.strip(b" "):
        written = rows[0].text.count(dialect.delimiter) + 1 - dialect.margin
        first_row += [b""] * (min(len(names), written) - len(first_row))
    labels = [b"".join(dialect.fields(row)[:1]) for row in rows]
    if dialect.delimiter == b" " and line.text.startswith(b" ") and len(names) + 1 == len(first_row) > 2:
        # A printed data frame: the names are indented past the row numbers.
        is_frame = len(labels) > 1 and is_numbering(labels) and (is_numbering(names) or are_names(names))
        return dialect._replace(labelled=True) if is_frame else None
    if dialect.delimiter != UNSEPARATED and len(names) + 1 == len(first_row) > 2 and are_names(names):
        # R leaves out the name above the labels.
        is_quoted = all(row.text.startswith(b'"') and not row.text.rstrip().endswith(b'"') for row in rows)
        is_numbered = len(labels) > 1 and is_numbering(labels) and not any(map(_has_word, names))
        is_table = (is_quoted and line.text.startswith(b'"')) or is_numbered
        if is_quoted and not is_table and not rows[0].text.rstrip(b" \t,;|").endswith(b'"'):
            if not document.leaves_out(line.start, "the first column is in quotes, so it may be labels or cells"):
                return dialect
            is_table = True
        return dialect._replace(labelled=True, named=len(names)) if is_table else None
    if dialect.delimiter == UNSEPARATED or len(names) != len(first_row) or len(names) < 2:
        return None
    if not names[0]:  # a data frame's labels may be floats
        names, labels = _without_zero_decimals(names), _without_zero_decimals(labels)
    distinct = len(set(labels)) == len(labels)
    index_name = names[0].lower() in INDEX_NAMES
    labelled = dialect._replace(labelled=True, named=len(names) - 1)
    if not names[0] and _is_run(names[1:]) and all(label.isdigit() for label in labels):
        if document.floats and names[1] != b"0":
            return None  # among numbers, the corner may be an empty cell
        if _is_run(labels) and int(names[-1]) > LARGEST_COMMON_CODE and len(labels) > 1:
            return labelled  # a slice of a data frame
    if is_numbering(names[1:]) and (index_name or not _is_cell_like(names[0])):
        # With few columns, the line might be a row whose first cell is missing or garbled.
        sure = int(names[-1]) > LARGEST_COMMON_CODE or (index_name and is_numbering(labels))
        return labelled if distinct and sure and (names[0] != b"#" or is_numbering(labels)) else None
    if not are_names(names[1:] if index_name else names):
        return None
    has_labels = not names[0] or (index_name and len(labels) > 1) or not any(map(_may_be_value, labels))
    is_sign = not re.search(r"[\w\ufffd]", names[0].decode("utf-8", "replace"))
    if is_sign and not has_labels and len(labels) > 1 and _is_run(labels):
        has_labels = document.leaves_out(line.start, "under a mere sign, the first column may be numbering or cells")
    return labelled if distinct and has_labels else dialect._replace(named=len(names))
