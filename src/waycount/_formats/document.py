"""A grid file's text: its lines, and messages that name them."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from waycount._base.arguments import Cell
from waycount._base.errors import GridError, shown
from waycount._formats.legend import NAME_THE_WALLS, Legend
from waycount._formats.text import Misfit, Rows
from waycount._grids.lists import CHARACTER_CODES

Result = TypeVar("Result")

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


class Document:
    """One attempt to read a text: what the caller asked for, and what the readers noted."""

    def __init__(
        self,
        text: bytearray,
        name: str,
        *,
        costs: bool = False,
        header: bool | None = None,
        legend: Legend | None = None,
        shape: tuple[int, int] | None = None,
    ) -> None:
        self.text, self.name, self.costs = text, name, costs
        self.header, self.legend, self.shape = header, legend, shape
        self.drawn_with = None if legend is None else legend.characters
        self.floats = costs or (legend is not None and self.drawn_with is None)
        self.characters = DIGITS if costs else CHARACTERS
        if legend is not None and not self.floats:
            self.characters = legend.character_table()
        self.doubts: list[str] = []
        self.letters: dict[str, list[Cell]] = {}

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

    def doubt(self, position: int, message: str) -> None:
        self.doubts.append(str(self.error(position, message)))

    def lines(self, start: int = 0) -> Iterator[Line]:
        """The lines that hold more than separators."""
        while found := _CONTENT.search(self.text, start):
            first, end = self.text.rfind(b"\n", 0, found.start()) + 1, self.text.find(b"\n", found.start())
            start = len(self.text) if end < 0 else end
            yield Line(first, start, bytes(self.text[first : min(start, first + LONGEST_PEEK)]))

    def line_number(self, position: int) -> int:
        return self.text.count(b"\n", 0, position) + 1

    def error(self, position: int, message: str) -> LineError:
        error = LineError(f"{self.name}, line {self.line_number(position)}: {message}")
        error.position = position
        return error

    def quote(self, start: int, end: int) -> str:
        return shown(self.text[start : min(end, start + 200)].decode("utf-8", "replace"))

    def read(self, start: int, end: int | None, how: Callable[[Rows], Result]) -> Result:
        try:
            return how(Rows(self.text, start, len(self.text) if end is None else end, self.floats))
        except Misfit as misfit:
            raise self.error(misfit.args[1], self._describe(*misfit.args)) from None

    def _describe(self, problem: str, start: int, end: int, cells: int, columns: int) -> Any:
        found, expected = self.quote(start, end), "a number" if self.floats else "a whole number from 0 to 255"
        character = shown(self.text[start : start + 4].decode("utf-8", "replace")[:1])
        advice = "" if self.costs or self.legend else f", or {NAME_THE_WALLS}"
        is_value = re.fullmatch(rb"[-+]?[\d.]+(e[-+]?\d+)?", self.text[start : min(end, start + 40)])
        drawn = "a digit" if self.costs else "a digit, '.', '#' or '*', or a map's terrain"
        return {
            "cell": f"cell {cells + 1} is {found}; expected {expected}{advice if is_value else ''}",
            "character": f"cell {cells + 1} is {character}; expected {drawn}{advice}",
            "empty": f"cell {cells + 1} is empty; expected {expected}",
            "ragged": f"the row has {cells} cells; expected {f'{columns}, as in the first row' if columns else 'some'}",
            "margin": f"found {found} in a column that is empty in the first row; expected a cell in both or neither",
            "nesting": "the lists are nested too deep; expected 2 levels, a list of rows",
            "flat": "found a cell outside any row; expected 2 levels, a list of rows",
            "bracket": f"found {found}, which doesn't match the bracket that it closes",
            "unclosed": "a bracket or a quote is never closed; the file may be cut short",
            "after": "found a second list after the grid; expected one grid in a file",
            "ellipsis": "found '...', so this array was printed cut short; save it with numpy.save or numpy.savetxt",
        }[problem]
