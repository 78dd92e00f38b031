"""JSON lists of rows. Python's lists and printed arrays are first spelt as JSON."""

import json
import re
from typing import Any

import numpy as np

from waycount._base.errors import GridError, shown
from waycount._base.memory import require_memory
from waycount._formats.document import Ambiguity, Document, Line
from waycount._formats.drawings import codes_of_characters
from waycount._formats.npy import as_codes

_OPENING = re.compile(
    rb"""(?ix) \s*+
    (?: \{ \s*+ "[^"\n]{0,200}" \s*+ : \s*+ | [a-z_][\w\[\]\ :]{0,200} = \s*+ )?    # {"grid":  or  grid =
    (?: (?:[a-z]++\.)? (?:array|matrix|tensor) \( \s*+ )?
    (?= [\[({] (?: \s | \#[^\n]*+\n )*+                                          # not a title such as (draft 2)
        (?: [\[({\]] | ["'][^"'\n]*+["'](?!\s*:)
          | (?:[-+\d.e]++|true|false|nan|inf|null) [\s,]*+ (?:[-\d.\])}]|true|false|nan|inf|null) ) )
    """
)
_BROKEN_OPENING = re.compile(rb"""\s*+\[[\s\[]*+(?:["']|\Z)""")
_CLOSING = re.compile(r"""(?:\s*+,\s*+(?:dtype=[\w."<>|]++|shape=\[[\d, ]*+\]))*+[\s\];,]*+""")
_NEXT_ROW = re.compile(r"[\s,]*+(?=\[)")
_OTHER_SPELLINGS = re.compile(
    r"""(?x) "[^"\n]*+" | '[^'\n]*+' | (?P<nothing> \#[^\n]*+\s*+ | ,(?=(?:\s|\#[^\n]*+)*+[\])}]) | \.(?<=\d\.)(?!\d) )
    | (?P<gap> \s(?<=[\w.\])"']\s)(?=\s*+[-\w.\[("']) ) | \.(?<!\d\.)(?=\d) | [(){}] | [A-Za-z]{3,}+"""
)
_AS_JSON = {"(": "[", "{": "[", ")": "]", "}": "]", ".": "0.", "true": "true", "false": "false", "inf": "Infinity"}
_AS_JSON |= dict.fromkeys(["nan", "none", "null"], "null")


def _as_json(found: re.Match[str]) -> str:
    text = found[0]
    if found.lastgroup == "nothing":
        return "\n" * text.count("\n")
    if found.lastgroup == "gap":
        return "," + text
    if text.startswith("'"):
        return json.dumps(text[1:-1])
    return _AS_JSON.get(text.lower(), text)


def read_lists(document: Document, line: Line) -> Any:
    """Read the lists that begin on this line, or return None if none does."""
    if any(map(document.legend_lists, "[({")):
        return None
    opening = _OPENING.match(document.text, line.start)
    if opening is None:
        if re.compile(rb'\s*+\{\s*+["}]').match(document.text, line.start):
            raise document.error(line.start, "found a JSON object; expected a list of rows, alone or under one key")
        if document.drawn_with is not None and _BROKEN_OPENING.match(document.text, line.start):
            advice = "mend it, or list '[' with --walls or --passable (in Python, walls= or passable=)"
            raise document.error(line.start, f"this may be a broken list or a drawing; {advice}", Ambiguity)
        return None
    require_memory(16 * len(document.text), f"reading {document.name}", "save it as CSV, or with numpy.save")
    rows = _parsed(document, opening.end())
    if all(row == [] for row in rows):
        raise document.error(line.start, "the list is empty; expected rows of cells")
    for index, row in enumerate(rows):
        if not isinstance(row, list | str) or len(row) != len(rows[0]):
            expected = f"{len(rows[0])} cells, as in row 0" if isinstance(row, list | str) else "a list of rows"
            raise GridError(f"{document.name}: row {index} is {shown(row)}; expected {expected}")
    if rows[0] and not document.floats and all(_is_drawn(row, document.drawn_with is not None) for row in rows):
        return codes_of_characters(document, [(line.start, "".join(map(str, row))) for row in rows])
    try:
        values = np.array([list(row) if isinstance(row, str) else row for row in rows], np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise document.error(line.start, f"the rows hold more than numbers: {shown(str(error))}") from None
    if values.ndim > 2 or document.drawn_with is not None:
        expected = "a list of rows, and no deeper lists" if values.ndim > 2 else "one character a cell"
        raise document.error(line.start, f"the first row is {shown(rows[0])}; expected {expected}")
    return values if document.floats else as_codes(values, document.name)


def _is_drawn(row: Any, or_digits: bool) -> bool:
    return isinstance(row, str) or (
        all(len(str(cell)) == 1 for cell in row) and (or_digits or any(isinstance(cell, str) for cell in row))
    )


def _parsed(document: Document, start: int) -> list[Any]:
    """One list of rows, or one list for each row."""
    lines_above = "\n" * document.text.count(b"\n", 0, start)
    text = lines_above + _OTHER_SPELLINGS.sub(_as_json, document.text[start:].decode("utf-8", "replace"))
    lists: list[Any] = []
    end = 0
    try:
        while following := _NEXT_ROW.match(text, end):
            found, end = json.JSONDecoder().raw_decode(text, following.end())
            lists.append(found)
        if not _CLOSING.fullmatch(text, end):
            at = len(text) - len(text[end:].lstrip(", \t\n"))
            raise json.JSONDecodeError("expected nothing after the grid", text, at)
    except json.JSONDecodeError as error:
        found = text[error.pos : error.pos + 20]
        if not found:
            problem = "a bracket is never closed"
        elif found.startswith("..."):
            problem = "found '...', so this array was printed cut short; save it with numpy.save or numpy.savetxt"
        else:
            problem = f"found {shown(found)}: {error.msg.lower()}"
        raise GridError(f"{document.name}, line {error.lineno}: {problem}") from None
    except (RecursionError, ValueError):
        raise document.error(start, "the lists are nested too deep, or a number is too long") from None
    return lists[0] if len(lists) == 1 else lists
