"""Grids in text: finding where the cells begin, and which reader they are for."""

import re
from typing import Any

from waycount._base.errors import GridError
from waycount._base.memory import memory_limit, require_memory
from waycount._formats.document import Ambiguity, Document, Line
from waycount._formats.footers import footer_of
from waycount._formats.legend import NAME_THE_WALLS
from waycount._formats.lists import read_lists
from waycount._formats.moving_ai import read_map
from waycount._formats.request import Request, Sheet
from waycount._formats.table import Table

MOST_TITLE_LINES = 1000
MOST_TITLE_BYTES = 100_000
_SEPARATOR_LINE = re.compile(rb'(?i)"?sep=([,;|\t ])"?[\s,;]*')
_LONE_LETTER = re.compile(rb"[A-Za-z](?<![A-Za-z].)(?![A-Za-z]|[-+]\d)")
_OPENING_FENCE = re.compile(rb"\s*+(```\w*+)")
_CLOSING_FENCE = re.compile(rb"\n```++\s*+\Z")


def _readings(text: bytearray, request: Request) -> list[Request]:
    """The ways to read a text, the likeliest first."""
    legend = request.legend
    if legend is not None and legend.values is not None:
        # Digits stand for values in a table, and for characters in a drawing, where a start may be a letter.
        as_digits = legend.characters
        if not as_digits:
            as_digits = legend.digits() if _LONE_LETTER.search(text) else None
        return [request._replace(legend=legend._replace(characters=each)) for each in dict.fromkeys([None, as_digits])]
    if request.shape is not None and request.header is None:
        return [request._replace(header=header) for header in (None, False, True)]
    return [request]


def _remove_fences(text: bytearray) -> None:
    """Markdown has them around a grid."""
    opening = _OPENING_FENCE.match(text)
    if opening is None:
        return
    closing = _CLOSING_FENCE.search(text, opening.end())
    if closing:
        del text[closing.start() + 1 :]
        del text[opening.start(1) : opening.end()]


def read_text_grid(text: bytearray, request: Request) -> Sheet:
    """The first reading that has the shape asked for. If none has, the outcome of the likeliest."""
    _remove_fences(text)
    outcomes: list[Sheet | GridError] = []
    for reading in _readings(text, request):
        document = Document(text, reading)
        if document.floats and 10 * len(text) > memory_limit():
            numbers = sum(map(text.count, b" \t\n,;|"))
            require_memory(len(text) + 9 * numbers, f"reading {request.name}", "save it with numpy.save")
        try:
            document, values = _read_above_footer(document, reading)
        except GridError as error:
            outcomes.append(GridError(*error.args))
            if isinstance(error, Ambiguity) and request.shape is None:
                break
            continue
        sheet = Sheet(request.of_values(values) if document.floats else values, None, document.letters)
        if request.shape in (None, values.shape):
            return sheet
        outcomes.append(sheet)
    if isinstance(outcomes[0], GridError):
        raise outcomes[0]
    return outcomes[0]


def _read_above_footer(whole: Document, request: Request) -> tuple[Document, Any]:
    """Also return the document that was read, which has the readers' notes."""
    footer = footer_of(whole.text)
    if not footer or next(whole.lines()).start == footer[0].start:
        return whole, _read_document(whole)
    above = Document(whole.text[: footer[0].start], request)
    above.footer = footer
    try:
        return above, _read_document(above)
    except GridError as error:
        try:  # the words may be the labels of rows
            return whole, _read_document(whole)
        except GridError:
            raise error from None


def _read_document(document: Document) -> Any:
    titles: list[Line] = []
    delimiter = None
    for line in document.lines():
        declared = _SEPARATOR_LINE.fullmatch(line.text)
        if delimiter is None and declared:
            delimiter = declared[1]
            continue
        for read in (read_map, read_lists):
            grid = read(document, line)
            if grid is not None:
                return grid
        grid = Table(document, titles, delimiter).read_from(line)
        if grid is not None:
            found = document.quote(line.start, line.end)
            if not grid.size:
                raise document.error(line.start, f"found {found}, and no cell with a value; expected rows of cells")
            if document.header and not document.has_header:
                raise document.error(line.start, f"found {found}; with a header, expected the size, N or M N")
            return grid
        titles.append(line)
        if len(titles) > MOST_TITLE_LINES or sum(len(title.text) for title in titles) > MOST_TITLE_BYTES:
            limits = f"{MOST_TITLE_LINES} lines or {MOST_TITLE_BYTES // 1000} kB"
            raise document.error(line.start, f"still no row of cells; expected one within {limits} of text")
    if not titles:
        raise GridError(f"{document.name} is empty; expected rows of cells")
    found = document.quote(titles[0].start, titles[0].end)
    advice = "with a line of names if they have labels" if document.floats else f"or {NAME_THE_WALLS}"
    raise document.error(titles[0].start, f"found {found}, and no row of cells; expected numbers, {advice}")
