"""A grid file's text: its lines, and messages that name them."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from waycount._base.arguments import Cell
from waycount._base.errors import GridError, shown
from waycount._formats.legend import NAME_THE_WALLS
from waycount._formats.request import Request
from waycount._formats.text import Misfit, read_body
from waycount._grids.lists import CHARACTER_CODES

LONGEST_PEEK = 1 << 20
_CONTENT = re.compile(rb'[^\s,;|"]')


def character_table(codes: dict[str, int]) -> bytes:
    return bytes(codes.get(chr(byte), 255) for byte in range(256))


CHARACTERS = character_table(CHARACTER_CODES)
DIGITS = character_table({str(digit): digit for digit in range(10)})


class Line(NamedTuple):
    start: int
    end: int
    text: bytes  # cut short if it is very long


class LineError(GridError):
    """Carries its position, so that of two readings the one that got further can be reported."""

    position = 0


class Ambiguity(LineError):
    """There are two sensible readings, so no third is tried."""


class Document:
    """One attempt to read a text: what the caller asked for, and what the readers noted."""

    def __init__(self, text: bytearray, request: Request) -> None:
        self.text, self.name, self.costs = text, request.name, request.costs
        self.header, self.legend, self.decimal = request.header, request.legend, request.decimal
        self.shapes = [request.shape] if request.shape else []  # any of these settles what is a cell
        self.drawn_with = None if self.legend is None else self.legend.characters
        self.floats = request.by_value and self.drawn_with is None
        self.characters = DIGITS if self.floats else CHARACTERS
        if self.legend is not None and not self.floats:
            self.characters = self.legend.character_table()
        self.letters: dict[str, list[Cell]] = {}
        self.footer: list[Line] = []  # what was cut from the end of the text
        self.has_header = False  # whether anything that `header` speaks of was left out

    def legend_lists(self, character: str) -> bool:
        return character in (self.drawn_with or "")

    def unlisted(self, text: str) -> str:
        return text.translate(dict.fromkeys(map(ord, self.drawn_with or ""), " "))

    def is_blank(self, start: int) -> bool:
        found = _CONTENT.search(self.text, start)
        return found is None or self.text.find(b"\n", start, found.start()) >= 0

    def before_blank_lines(self, start: int) -> int:
        """Go back from a line's start over the lines that hold only separators."""
        content = len(self.text[:start].rstrip(b' \t\n,;|"'))
        return self.text.find(b"\n", content) + 1 if content else 0

    def leaves_out(self, position: int, question: str) -> bool:
        """Whether something that may be cells, or only stand around them, is left out. Only `header` can say."""
        if self.header is None:
            advice = "leave it out with --header, or keep it with --no-header (in Python, header=True or False)"
            raise self.error(position, f"{question}; {advice}", Ambiguity)
        self.has_header |= self.header
        return self.header

    def lines(self, start: int = 0) -> Iterator[Line]:
        """The lines that hold more than separators."""
        while found := _CONTENT.search(self.text, start):
            first = self.text.rfind(b"\n", 0, found.start()) + 1
            end = self.text.find(b"\n", found.start())
            if end < 0:
                end = len(self.text)
            yield Line(first, end, bytes(self.text[first : min(end, first + LONGEST_PEEK)]))
            start = end

    def error(self, position: int, message: str, kind: type[LineError] = LineError) -> LineError:
        line = self.text.count(b"\n", 0, position) + 1
        error = kind(f"{self.name}, line {line}: {message}")
        error.position = position
        return error

    def quote(self, start: int, end: int) -> str:
        return shown(self.text[start : min(end, start + 200)].decode("utf-8", "replace"))

    def read(self, start: int, body: bytearray | memoryview, delimiter: bytes, marks: bytes, table: bytes = b"") -> Any:
        """As `read_body` does. The body is the text from `start` on, or a plainer copy with its lines in place."""
        try:
            return read_body(body, ord(delimiter or b"\0"), marks, table or self.characters)
        except Misfit as misfit:
            problem, first, end, cells, columns = misfit.args
        found = bytes(body[first : first + 200]).split(delimiter or b"\n")[0]
        if delimiter:
            word = found[: end - first].decode("utf-8", "replace").rstrip(" ")
        else:  # one character may have four bytes
            word = found[: max(end - first, 4)].decode("utf-8", "replace")
        raise self.error(start + first, self._describe(problem, word, marks, cells, columns))

    def _describe(self, problem: str, word: str, marks: bytes, cells: int, columns: int) -> str:
        found = shown(word)
        if not self.floats:
            expected = "a whole number from 0 to 255"
        elif "." in found or "," in found:
            expected = f"a number with the decimal mark {chr(marks[0])!r}"
        else:
            expected = "a number"
        advice = "" if self.costs or self.legend else f", or {NAME_THE_WALLS}"
        drawn = "a digit" if self.floats else "a digit, '.', '#' or '*', or a map's terrain"
        return {
            "cell": f"cell {cells + 1} is {found}; expected {expected}{advice}",
            "character": f"cell {cells + 1} is {shown(word[:1])}; expected {drawn}{advice}",
            "empty": f"cell {cells + 1} is empty; expected {expected}",
            "ragged": f"the row has {cells} cells; expected {columns}, as in the first row",
        }[problem]
