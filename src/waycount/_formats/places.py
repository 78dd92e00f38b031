"""Lists of places in CSV files, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from waycount._base.errors import printable, shown
from waycount._formats.files import bytes_of, open_text, plain

Columns = dict[str, tuple[str, ...]]  # each column that a place needs, with the headings it may have

DELIMITERS = ";\t|,\N{FULLWIDTH COMMA} "  # a comma beside another separator is a decimal comma
MOST_TITLES = 100
_NUMBER = re.compile(r"(?i)[-+]?(\d[\d.,]*|\.\d+)(e[-+]?\d+)?")
_AMOUNT = r"(?i)\+?(?=[.,]?\d)([1-9]\d{0,2}([%s ']\d{3}){1,9}|\d{0,99})([%s]\d*)?(e-\d+|e\+?\d\d?)?"
_AMOUNTS = {mark: re.compile(_AMOUNT % (group, mark)) for mark, group in (".,", ",.")}
_NO_PLACE = re.compile(r"(?i)[\s,;|]*+(sep=\W{0,9}|```\w*+)?\s*+|[\s|:]*+---[-\s|:]*")
_TITLE = re.compile(r"(?is)(?!\d).*[^\W\d]{3}|ids?$")
_SPOILT = re.compile(r"(?is)[-+]?(nan|inf|infinity|null|none)$|#|.*\d")
_BRACKETED = re.compile(r"(?i)[(\[]*\(\s*[-+]?[\d.][\d.,]*+(e[-+]?\d+)?\s*°?\)[)\]]*")
_DOUBTFUL = re.compile(rf"(?i)\d+ +[-+]?\d+|\(-?[\d.]+|{_BRACKETED.pattern[4:]}")
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum):?")
_NOT_OF_A_HEADING = re.compile(r"(?s)(?<=demand)s?\s*([(\[].*)?$|[\W_]|index$")
_NAME_OR_COMMENT = "'#' may begin a name or a comment; put the name in quotes, or remove the line"


class Record(NamedTuple):
    where: str
    fields: list[str]
    demand: float = 1.0


def read_places(path: str, *layouts: Columns, with_demand: bool = False) -> list[Record]:
    """The fields of each place, in the order of the first of `layouts` that the file fits."""
    name = printable(path)
    lines = open_text(bytes_of(path), name).readlines()
    headed = (_under_headings(lines, name, columns, with_demand) for columns in layouts)
    places = next((found for found in headed if found is not None), None)
    if places := list(_without_headings(lines, name, layouts)) if places is None else places:
        return places
    raise ValueError(f"{name} lists no places; expected a line for each")


def _bare(field: str, is_alone: bool) -> str:
    """Brackets around a place go. Those around one number stay, since accountants write a negative so."""
    field = plain(field).strip(" \t'")
    return field if _BRACKETED.search(field) and not (is_alone and "," in field) else field.strip(" \t'()[]")


def _rows(lines: list[str], delimiter: str, name: str | None = None) -> Iterator[tuple[int, list[str], bool]]:
    """Each row's line, its fields, and whether it is a comment. With no `name` it is a trial, and refuses nothing."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        strict = not (is_comment := line.lstrip(" ")[:2].rstrip() == "#") and bool(name)
        text = [line.lstrip().removeprefix("# ")] if is_comment else chain([line], (more for _, more in numbered))
        try:
            row = next(csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=strict))
        except csv.Error as error:
            if not strict:
                continue
            raise ValueError(f"{name}, line {number}: {error}; expected CSV, with each quote closed") from None
        fields = [_bare(field, is_alone) for is_alone in [sum(map(bool, row)) == 1] for field in row]
        if any(fields) and not _NO_PLACE.fullmatch(line):
            if strict and _TOTAL.fullmatch(fields[0]) and _numbers(fields):
                raise ValueError(f"{name}, line {number}: {shown(fields[0])} looks like a sum; remove or rename it")
            yield number, fields, is_comment


def _numbers(fields: list[str]) -> list[str]:
    return list(filter(_NUMBER.fullmatch, fields))


def bare_heading(text: str) -> str:
    return _NOT_OF_A_HEADING.sub("", text.lower())


def _heading_rows(lines: list[str], columns: Columns) -> Iterator[tuple[int, str, list[str], list[str]]]:
    for delimiter in DELIMITERS:
        for number, fields, _ in islice(_rows(lines, delimiter), MOST_TITLES):
            headings = [bare_heading(field) for field in fields]
            is_split = len(fields) > 1 or not set(fields[0]) & set(DELIMITERS.strip(" "))  # unlike ",node" at ";"
            if is_split and all(set(names) & set(headings) for names in columns.values()):
                # Words with spaces between them are a title, unless the next row has as many.
                below = next((row for _, row, is_comment in _rows(lines[number:], " ") if not is_comment), fields)
                if delimiter != " " or sum(map(bool, below)) == sum(map(bool, fields)):
                    yield number, delimiter, fields, headings


def _under_headings(lines: list[str], name: str, columns: Columns, with_demand: bool) -> list[Record] | None:
    if not (found := min(_heading_rows(lines, columns), key=lambda row: row[0], default=None)):
        return None
    first, delimiter, titles, headings = found
    wanted = columns | ({"demand": ("demand",)} if with_demand and "demand" in headings else {})
    for column in (column for column, names in wanted.items() if sum(map(headings.count, names)) > 1):
        raise ValueError(f"{name}, line {first}: two headings name the {column}; expected one")
    positions = [at for names in wanted.values() for at, heading in enumerate(headings) if heading in names]
    rows, width, places = list(_rows(lines, delimiter, name)), len(titles), []
    fewest = min((len(fields) for number, fields, is_comment in rows if number > first and not is_comment), default=0)
    for number, fields, is_comment in rows:
        where, picked = f"{name}, line {number}", [fields[at] if at < len(fields) else "" for at in positions]
        if is_comment and number > first and delimiter != " " and 0 not in positions and _numbers(picked) == picked:
            raise ValueError(f"{where}: {_NAME_OR_COMMENT}")
        if number < first and not is_comment and len(columns) <= len(_numbers(fields)) == sum(map(bool, fields)):
            raise ValueError(f"{where}: found a place above the headings; expected the headings first")
        if number > first and not is_comment and fields != titles:  # they are repeated where files were joined
            # A stray separator may push a number into a last column that is usually empty.
            is_long = len(fields) > max(width, fewest)
            if any(fields[width:]) or (is_long and width - 1 not in positions and _numbers([fields[width - 1]])):
                raise ValueError(f"{where}: found {len(fields)} fields; expected {width}, as in the headings")
            places.append(Record(where, picked))
    return list(with_demand_read(places, delimiter)) if "demand" in wanted else places


def with_demand_read(places: list[Record], delimiter: str) -> Iterator[Record]:
    """Take the last field for the demand. The whole column, or commas between fields, may settle its decimal mark."""
    texts = [place.fields[-1] for place in places]
    marks = [mark for mark in ".," if all(map(_AMOUNTS[mark].fullmatch, texts))] or [".", ","]
    marks = ["."] if delimiter == "," and "," not in "".join(texts) else marks
    for where, (*fields, text), _ in places:
        spelt = {re.sub(rf"[^-\w{mark}]", "", text) for mark in marks if _AMOUNTS[mark].fullmatch(text)}
        if len(amounts := sorted(float(each.replace(",", ".")) for each in spelt)) != 1:
            advice = "write {1:.0f} or {0:.4f} to be clear".format(*amounts) if amounts else "expected a number from 0"
            raise ValueError(f"{where}: the demand is {shown(text) if text else 'empty'}; {advice}")
        yield Record(where, fields, amounts[0])


def _without_headings(lines: list[str], name: str, layouts: tuple[Columns, ...]) -> Iterator[Record]:
    """A place is then the only numbers on its line, and the first place settles how many."""
    trials = {
        each: [row for _, row, note in islice(_rows(lines, each), MOST_TITLES) if not note] for each in DELIMITERS
    }
    samples = ((each, row) for each, rows in trials.items() for row in rows[-1:] if len(row) > 1 and _numbers(row))
    (delimiter, sample), has_begun = next(samples, (",", ["0"])), False
    is_list = len(_numbers(sample)) == 1 and 1 in map(len, layouts)
    for number, fields, is_comment in _rows(lines, delimiter, name):
        where, filled = f"{name}, line {number}", list(filter(None, fields))
        filled = [part.strip() for part in filled[0].split(",")] if len(filled) == 1 else filled  # a place in one cell
        numbers = _numbers(filled)
        if is_comment:
            if delimiter != " " and not _numbers(sample[:1]) and len(_numbers(fields[1:])) == len(_numbers(sample)):
                raise ValueError(f"{where}: {_NAME_OR_COMMENT}")
        elif doubtful := next(filter(_DOUBTFUL.fullmatch, filled), None):
            raise ValueError(f"{where}: found {shown(doubtful)}; expected a signed number, with no brackets or spaces")
        elif fitting := tuple(columns for columns in layouts if len(columns) == len(numbers)):
            layouts, has_begun = fitting, True
            yield Record(where, numbers)
        # Above a single column of numbers, a spoilt first place would pass for a title.
        elif has_begun or filled[1:] or not _TITLE.match(filled[0]) or (is_list and _SPOILT.match(filled[0])):
            words, heads = (" or ".join(" and ".join(map(spell, each)) for each in layouts) for spell in (str, repr))
            expected = f"the {words} as the line's only numbers, or a first line with the headings {heads}"
            raise ValueError(f"{where}: found {shown(delimiter.join(fields))}; expected {expected}")
