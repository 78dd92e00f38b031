"""Lists of places in CSV files, as people and spreadsheets save them.

Results are joined to their places by position, so a line that may be a place is read or refused, and never skipped.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from waycount._base.errors import printable, shown
from waycount._formats.files import bytes_of, open_text, plain
from waycount._formats.place_rows import DELIMITERS, Kind, Row, is_bracketed, numbers_in, split_rows

Columns = dict[str, tuple[str, ...]]  # each column that a place needs, with the headings it may have

MOST_TITLES = 100
_AMOUNT = r"(?i)\+?(?=[.,]?\d)([1-9]\d{0,2}([%s ']\d{3}){1,9}|\d{0,99})([%s]\d*)?(e-\d+|e\+?\d\d?)?"
_AMOUNTS = {".": re.compile(_AMOUNT % (",", ".")), ",": re.compile(_AMOUNT % (".", ","))}  # by decimal mark
_WORDS = re.compile(r"(?s)(?!\d).*[^\W\d]{3}")
_NO_VALUE = re.compile(r"(?is)[-+]?(nan|inf|infinity|null|none)$|#")
_DOUBTFUL = re.compile(r"\d+ +[-+]?\d+|\(-?[\d.]+")
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum):?")
_NOT_OF_A_HEADING = re.compile(r"(?s)(?<=demand)s?\s*([(\[].*)?$|[\W_]|index$")
_OTHER_SEPARATOR = re.compile(r"[;\t|]|,(?! [^\W\d])")  # a comma before a word is punctuation
_NAME_OR_COMMENT = "'#' may begin a name or a comment; put the name in quotes, or remove the line"


class Record(NamedTuple):
    where: str
    fields: list[str]
    demand: float = 1.0
    label: str = ""  # its text in the column of ids


class _Headings(NamedTuple):
    row: Row
    delimiter: str
    columns: Columns


def read_places(
    path: str,
    layouts: Sequence[Columns],
    unheaded: Sequence[Columns],
    *,
    with_demand: bool = False,
    id_column: str | None = None,
) -> tuple[Columns, list[Record]]:
    """The first of `layouts` that the file fits, or with no headings of `unheaded`, and each place's fields in it."""
    name = printable(path)
    lines = open_text(bytes_of(path), name).readlines()
    headings = min(_possible_headings(lines, layouts), key=lambda found: found.row.line, default=None)
    if headings is None:
        places = _without_headings(lines, name, unheaded, layouts)
    else:
        places = _under_headings(lines, name, headings, with_demand, id_column)
    if not places:
        raise ValueError(f"{name} lists no places; expected a line for each")
    if headings is not None:
        return headings.columns, places
    if id_column is not None:
        raise ValueError(f"{name} has no headings; expected a first line with {shown(id_column)} among them")
    return next(columns for columns in unheaded if len(columns) == len(places[0].fields)), places


def position_of(column: str, headings: Sequence[str], where: str) -> int:
    """Case, spaces, hyphens and underscores count only between headings that differ in nothing else."""

    def loosely(text: str) -> str:
        return re.sub(r"[\s_-]", "", plain(text)).casefold()

    found = [at for at, heading in enumerate(headings) if heading == column]
    found = found or [at for at, heading in enumerate(headings) if loosely(heading) == loosely(column)]
    if len(found) != 1:
        raise ValueError(f"{where}: found the headings {shown(list(headings))}; expected one {shown(column)}")
    return found[0]


def bare_heading(text: str) -> str:
    return _NOT_OF_A_HEADING.sub("", text.lower())


def hint_on_coordinates(headings: Sequence[str]) -> str:
    """For a table that has none of the headings that a map takes."""
    found = set(map(bare_heading, headings))
    if found >= {"x", "y"} or found >= {"easting", "northing"}:
        return "; an x and a y can't be placed, as no CRS is known for them"
    return ""


def _where(name: str, row: Row) -> str:
    return f"{name}, line {row.line}"


def _first_rows(lines: list[str], delimiter: str, *kinds: Kind) -> Iterator[Row]:
    return islice((row for row in split_rows(lines, delimiter) if row.kind in kinds), MOST_TITLES)


def _refuse_total(row: Row, name: str) -> None:
    if _TOTAL.fullmatch(row.fields[0]) and numbers_in(row.fields):
        raise ValueError(f"{_where(name, row)}: {shown(row.fields[0])} looks like a sum; remove or rename it")


def _refuse_gaps(rows: list[Row], name: str, is_one_column: bool) -> None:
    """`rows` begin where places may. Spreadsheets leave empty rows after the last place, where they shift no other."""
    filled = [index for index, row in enumerate(rows) if row.kind is Kind.FILLED]
    if len(filled) == len(rows) or not filled:
        return
    # In one column, a missing value is saved as a blank line.
    is_double_spaced = len(filled) > 2 and all(rows[index + 1].kind is Kind.BLANK for index in filled[:-1])
    blanks_count = is_one_column and not is_double_spaced
    for index, row in enumerate(rows[: filled[-1]]):
        is_stray_rule = row.kind is Kind.RULE and index > filled[0]
        if row.kind is Kind.EMPTY or is_stray_rule or (row.kind is Kind.BLANK and blanks_count):
            raise ValueError(f"{_where(name, row)}: this may be spacing or a missing place; remove it, or fill it in")


def _possible_headings(lines: list[str], layouts: Sequence[Columns]) -> Iterator[_Headings]:
    for columns in layouts:
        for delimiter in DELIMITERS:
            for row in _first_rows(lines, delimiter, Kind.FILLED, Kind.COMMENT):
                found = set(map(bare_heading, row.fields))
                if all(found.intersection(names) for names in columns.values()) and _is_split(row, delimiter, lines):
                    yield _Headings(row, delimiter, columns)
                    break


def _is_split(row: Row, delimiter: str, lines: list[str]) -> bool:
    """Whether this delimiter is the one between the row's headings."""
    if len(row.fields) == 1 and set(row.fields[0]) & set(DELIMITERS.strip(" ")):  # as ",node" is at ";"
        return False
    if delimiter != " ":
        return True
    # Words with spaces between them are a title, unless the next row has as many.
    below = next(_first_rows(lines[row.line :], " ", Kind.FILLED), row)
    return len(below.filled()) == len(row.filled())


def _positions(headings: _Headings, name: str, with_demand: bool) -> dict[str, int]:
    """Where each column that is wanted stands. The demand, if there is any, comes last."""
    wanted = dict(headings.columns)
    if with_demand:
        wanted["demand"] = ("demand",)
    positions: dict[str, int] = {}
    for column, names in wanted.items():
        for position, heading in enumerate(headings.row.fields):
            if bare_heading(heading) in names:
                if column in positions:
                    raise ValueError(f"{_where(name, headings.row)}: two headings name the {column}; expected one")
                positions[column] = position
    return positions


def _picked(row: Row, positions: list[int]) -> list[str]:
    return [row.fields[position] if position < len(row.fields) else "" for position in positions]


def _under_headings(
    lines: list[str], name: str, headings: _Headings, with_demand: bool, id_column: str | None
) -> list[Record]:
    columns = _positions(headings, name, with_demand)
    positions = list(columns.values())
    titles = headings.row.fields
    id_at = None if id_column is None else position_of(id_column, headings.row.written, _where(name, headings.row))
    rows = list(split_rows(lines, headings.delimiter, name))
    above = [row for row in rows if row.line < headings.row.line]
    below = [row for row in rows if row.line > headings.row.line]
    _refuse_places_above(above, name, positions[: len(headings.columns)])
    _refuse_gaps(below, name, len(titles) == 1)
    fewest = min((len(row.fields) for row in below if row.kind is Kind.FILLED), default=0)
    width = len(titles)
    places = []
    for row in below:
        where = _where(name, row)
        picked = _picked(row, positions)
        if row.kind is Kind.COMMENT:
            if headings.delimiter != " " and 0 not in positions and numbers_in(picked) == picked:
                raise ValueError(f"{where}: {_NAME_OR_COMMENT}")
        elif row.kind is Kind.FILLED and row.fields != titles:  # they are repeated where files were joined
            _refuse_total(row, name)
            # A stray separator may push a number into a last column that is usually empty.
            is_long = len(row.fields) > max(width, fewest)
            is_pushed = is_long and width - 1 not in positions and numbers_in([row.fields[width - 1]])
            if is_pushed or any(row.fields[width:]):
                raise ValueError(f"{where}: found {len(row.fields)} fields; expected {width}, as in the headings")
            label = row.written[id_at].strip() if id_at is not None and id_at < len(row.written) else ""
            places.append(Record(where, picked, label=label))
    if "demand" in columns:
        return list(with_demand_read(places, headings.delimiter))
    return places


def _refuse_places_above(rows: list[Row], name: str, positions: list[int]) -> None:
    for row in rows:
        if row.kind is Kind.FILLED:
            numbers = numbers_in(row.fields)
            picked = _picked(row, positions)
            is_numbers_alone = len(positions) <= len(numbers) == len(row.filled())
            if is_numbers_alone or numbers_in(picked) == picked:
                raise ValueError(f"{_where(name, row)}: found a place above the headings; expected the headings first")


def with_demand_read(places: list[Record], delimiter: str) -> Iterator[Record]:
    """Take the last field for the demand."""
    marks = _decimal_marks([place.fields[-1] for place in places], delimiter)
    for place in places:
        yield place._replace(fields=place.fields[:-1], demand=_amount(place.fields[-1], marks, place.where))


def _decimal_marks(texts: list[str], delimiter: str) -> list[str]:
    """Those that a column may have. All its numbers, or commas between the fields, may settle it."""
    if delimiter == "," and not any("," in text for text in texts):
        return ["."]
    fitting = [mark for mark, amount in _AMOUNTS.items() if all(map(amount.fullmatch, texts))]
    return fitting or list(_AMOUNTS)


def _amount(text: str, marks: list[str], where: str) -> float:
    spellings = {re.sub(rf"[^-\w{mark}]", "", text) for mark in marks if _AMOUNTS[mark].fullmatch(text)}
    amounts = sorted(float(spelling.replace(",", ".")) for spelling in spellings)
    if not amounts:
        raise ValueError(f"{where}: the demand is {shown(text) if text else 'empty'}; expected a number from 0")
    if len(amounts) > 1:
        advice = f"write {amounts[1]:.0f} or {amounts[0]:.4f} to be clear"
        raise ValueError(f"{where}: the demand is {shown(text)}; {advice}")
    return amounts[0]


def _without_headings(
    lines: list[str], name: str, layouts: Sequence[Columns], headed: Sequence[Columns]
) -> list[Record]:
    """A place is then the only numbers on its line, and the first place settles how many."""
    delimiter, sample = _delimiter_and_sample(lines)
    rows = list(split_rows(lines, delimiter, name))
    places: list[Record] = []
    first = len(rows)
    for index, row in enumerate(rows):
        if row.kind is Kind.COMMENT:
            has_names = delimiter != " " and not numbers_in(sample[:1])
            if has_names and len(numbers_in(row.fields[1:])) == len(numbers_in(sample)):
                raise ValueError(f"{_where(name, row)}: {_NAME_OR_COMMENT}")
        elif row.kind is Kind.FILLED:
            numbers = _numbers_of_place(row, name)
            fitting = [columns for columns in layouts if len(columns) == len(numbers)]
            if fitting:
                layouts = fitting
                first = min(first, index)
                places.append(Record(_where(name, row), numbers))
            elif places or not _may_be_title(row, layouts):
                raise _no_place(row, name, delimiter, layouts, layouts if places else headed)
    if places:
        _check_titles(rows[:first], rows[first], name, layouts[0])
        has_title = any(row.kind is Kind.FILLED for row in rows[:first])
        # Empty rows below a title are spacing, as are blank lines at the top.
        top = [] if has_title else [row for row in rows[:first] if row.kind is Kind.EMPTY]
        _refuse_gaps(top + rows[first:], name, len(_parts(rows[first])) == 1)
    return places


def _delimiter_and_sample(lines: list[str]) -> tuple[str, list[str]]:
    """Judge by a row that lies past any titles, and return its fields too."""
    for delimiter in DELIMITERS:
        rows = list(_first_rows(lines, delimiter, Kind.FILLED))
        if rows and len(rows[-1].fields) > 1 and numbers_in(rows[-1].fields):
            return delimiter, rows[-1].fields
    return ",", ["0"]


def _parts(row: Row) -> list[str]:
    """The filled fields. A whole place may be in one."""
    filled = row.filled()
    return [part.strip() for part in filled[0].split(",")] if len(filled) == 1 else filled


def _numbers_of_place(row: Row, name: str) -> list[str]:
    _refuse_total(row, name)
    parts = _parts(row)
    numbers = numbers_in(parts)
    if len(numbers) < len(parts):
        for part in parts:
            if _DOUBTFUL.fullmatch(part) or is_bracketed(part):
                expected = "a signed number, with no brackets or spaces"
                raise ValueError(f"{_where(name, row)}: found {shown(part)}; expected {expected}")
    return numbers


def _may_be_title(row: Row, layouts: Sequence[Columns]) -> bool:
    """Not if it may be a spoilt place, or a place or headings with another separator than the rest."""
    text, *others = _parts(row)
    if text.lower() in ("id", "ids") and not others:
        return True
    if others or not _WORDS.match(text) or _NO_VALUE.match(text) or _OTHER_SEPARATOR.search(text):
        return False
    words = text.split()
    known = {heading for columns in layouts for names in columns.values() for heading in names}
    return len(numbers_in(words)) < 2 and sum(bare_heading(word) in known for word in words) < 2


def _check_titles(above: list[Row], first: Row, name: str, columns: Columns) -> None:
    """Words may be a place that has only its name, or in one column a spoilt place or the wrong heading."""
    has_names = len(_parts(first)) > len(columns)
    if not has_names and len(columns) > 1:
        return
    for index, row in enumerate(above):
        if row.kind is not Kind.FILLED or (not has_names and row.filled()[0].lower() in ("id", "ids")):
            continue
        is_set_off = any(later.kind in (Kind.BLANK, Kind.RULE) for later in above[index:])
        if not is_set_off or (has_names and len(row.fields) > 1):
            found = shown(row.filled()[0])
            headings = " and ".join(map(repr, columns))
            advice = f"mend or remove the line, or put the headings {headings} above the places"
            raise ValueError(f"{_where(name, row)}: found {found}, which may be a title or a spoilt place; {advice}")


def _no_place(row: Row, name: str, delimiter: str, layouts: Sequence[Columns], headed: Sequence[Columns]) -> ValueError:
    numbers = " or ".join(" and ".join(columns) for columns in layouts)
    headings = " or ".join(" and ".join(map(repr, columns)) for columns in headed)
    expected = f"the {numbers} as the line's only numbers, or a first line with the headings {headings}"
    expected += hint_on_coordinates(row.fields)
    return ValueError(f"{_where(name, row)}: found {shown(delimiter.join(row.fields))}; expected {expected}")
