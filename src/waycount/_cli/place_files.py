"""Lists of places in CSV files, as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import NamedTuple

from waycount._base.errors import printable, shown
from waycount._formats.files import open_text, read_bytes

Columns = dict[str, tuple[str, ...]]  # each column that a place needs, with the headings it may have

DELIMITERS = ";\t|, "  # a comma beside another separator is a decimal comma
MOST_TITLE_LINES = 100
_NUMBER = re.compile(r"(?i)[-+]?(\d[\d.,]*|\.\d+)(e[-+]?\d+)?")
_NO_PLACE = re.compile(r'(?i)[\s,;|"]*+(sep=.{0,9}|#(\s.*)?|```\w*+)?\s*+|[\s|:]*+---[-\s|:]*')
_TITLE = re.compile(r"(?is)(?!\d).*[^\W\d]{3}|ids?$")
_SPOILT_NUMBER = re.compile(r"(?is)[-+]?(nan|inf|infinity|null|none)$|#|.*\d")
_BRACKETED = re.compile(r"(?i)[(\[]*\(\s*[-+]?[\d.][\d.,]*+(e[-+]?\d+)?\s*°?\)[)\]]*")
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum):?")


class Record(NamedTuple):
    where: str
    fields: list[str]


def whole_number_in(text: str) -> int | None:
    """3, or 3.0 and 3,00 as a spreadsheet shows it, but not 3.000, which may be three thousand."""
    if plain := re.fullmatch(r"([-+]?\d{1,19})(?:[.,](?!000$)0*)?", text):
        return int(plain[1])
    if re.fullmatch(r"(?i)[-+]?\d(\.\d{1,30})?e\+?\d{1,2}", text):
        number = Decimal(text)
        # A spreadsheet drops the last digits of a long number, and a float those past 2**53.
        if int(number.as_tuple().exponent) <= 0 and number == int(number) and abs(number) < 2**53:
            return int(number)
    return None


def file_named_by(place: str) -> str | None:
    if place == "@":
        raise ValueError("found '@' alone; expected @FILE, with no space")
    return place[1:] if place.startswith("@") else None


def read_places(path: str, *layouts: Columns) -> list[Record]:
    """The fields of each place, in the order of the first of `layouts` that the file fits."""
    name = printable(path)
    with open(path, "rb") as file:
        lines = open_text(read_bytes(file, name), name).read().split("\n")
    for columns in layouts:
        if (places := _under_headings(lines, name, columns)) is not None:
            break
    else:
        places = _without_headings(lines, name, layouts)
    if not places:
        raise ValueError(f"{name} lists no places; expected a line for each, with its {_listed(layouts)}")
    return places


def _listed(layouts: tuple[Columns, ...], spell: Callable[[str], str] = str) -> str:
    return " or ".join(" and ".join(map(spell, columns)) for columns in layouts)


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line.strip(" ()[]")], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []


def _bare(field: str, is_alone: bool) -> str:
    """Brackets around a place go. Those around one number stay, since accountants write a negative so."""
    is_place = is_alone and "," in field and _BRACKETED.fullmatch(field)
    return field if _BRACKETED.search(field) and not is_place else field.strip(" \t'()[]")


def _records(lines: list[str], first: int, delimiter: str, name: str) -> Iterator[Record]:
    """Blank lines and comments are left out. A quoted field may span lines."""
    text = "\n".join("" if _NO_PLACE.fullmatch(line) else line for line in lines[first:])
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first + 1
    try:
        for fields in reader:
            is_alone = sum(map(bool, fields)) == 1
            fields = [_bare(field.strip(" \t'"), is_alone) for field in fields]
            while fields and not fields[-1]:
                fields.pop()
            if fields and _TOTAL.fullmatch(fields[0]) and any(map(_NUMBER.fullmatch, fields)):
                raise ValueError(f"{name}, line {number}: {shown(fields[0])} looks like a sum; remove or rename it")
            if fields:
                yield Record(f"{name}, line {number}", fields)
            number = first + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{name}, line {number}: {error}; expected CSV, with each quote closed") from None


def _under_headings(lines: list[str], name: str, columns: Columns) -> list[Record] | None:
    for index, line in enumerate(lines[:MOST_TITLE_LINES]):
        for delimiter in DELIMITERS:
            fields = _split(line.removeprefix("# "), delimiter)
            headings = [re.sub(r"[\W_]|index$", "", field.lower()) for field in fields]
            found = [[at for at, heading in enumerate(headings) if heading in names] for names in columns.values()]
            if not all(found) or (delimiter == " " and not _fits_below(lines, index, len(fields))):
                continue
            if len(fields) == 1 and any(other in line for other in DELIMITERS.strip(" ")):
                continue  # a lone heading beside an empty one, under another delimiter
            for column, positions in zip(columns, found):
                if len(positions) > 1:
                    raise ValueError(f"{name}, line {index + 1}: two headings name the {column}; expected one")
            for where, above in _records(lines[:index], 0, delimiter, name):
                if len(above) >= len(columns) and all(map(_NUMBER.fullmatch, above)):
                    raise ValueError(f"{where}: found a place above the headings; expected the headings first")
            return [
                _picked(record, [at for (at,) in found], len(fields))
                for record in _records(lines, index + 1, delimiter, name)
                if record.fields != [field.strip() for field in fields]  # repeated where files were joined
            ]
    return None


def _fits_below(lines: list[str], index: int, width: int) -> bool:
    """Tell headings that spaces separate from a title with the same words in it."""
    return next((len(line.split()) == width for line in lines[index + 1 :] if line.strip()), True)


def _picked(record: Record, positions: list[int], width: int) -> Record:
    if len(record.fields) > width:
        raise ValueError(f"{record.where}: found {len(record.fields)} fields; expected {width}, as in the headings")
    return Record(record.where, [record.fields[at] if at < len(record.fields) else "" for at in positions])


def _without_headings(lines: list[str], name: str, layouts: tuple[Columns, ...]) -> list[Record]:
    """A place is then the only numbers on its line, and the first place settles how many."""
    last = next((line.strip() for line in reversed(lines) if not _NO_PLACE.fullmatch(line)), "")
    delimiter = next((each for each in DELIMITERS if each in last), ",")
    places: list[Record] = []
    titles: list[Record] = []
    for where, fields in _records(lines, 0, delimiter, name):
        if len(fields) == 1 and "," in fields[0]:  # a whole place in one cell of a spreadsheet
            fields = [field.strip() for field in fields[0].split(",")]
        for field in filter(_BRACKETED.fullmatch, fields):
            raise ValueError(f"{where}: found {shown(field)}; expected no brackets, and a minus sign if it is negative")
        numbers = list(filter(_NUMBER.fullmatch, fields))
        if fitting := tuple(columns for columns in layouts if len(columns) == len(numbers)):
            layouts = fitting
            places.append(Record(where, numbers))
        elif places or len(fields) > 1 or not _TITLE.match(fields[0]):
            raise ValueError(
                f"{where}: found {shown(delimiter.join(fields))}; expected the {_listed(layouts)} as the line's"
                f" only numbers, or a first line with the headings {_listed(layouts, repr)}"
            )
        else:
            titles.append(Record(where, fields))
    # Above a single column, a spoilt first place would pass for a title.
    for where, (title,) in titles if places and len(places[0].fields) == 1 else ():
        if _SPOILT_NUMBER.match(title):
            raise ValueError(
                f"{where}: found {shown(title)}; expected the {_listed(layouts)}, or below a title"
                f" the heading {_listed(layouts, repr)}"
            )
    return places
