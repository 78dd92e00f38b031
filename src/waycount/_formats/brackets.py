"""JSON and Python lists, and printed arrays."""

import re
from typing import Any

from waycount._formats.document import Document, Line

_OPENING = re.compile(
    rb"""(?ix) \s*+
    (?: \{ \s*+ "[^"\n]{0,200}" \s*+ : \s*+ | [a-z_][\w\[\]\ :]{0,200} = \s*+ )?    # {"grid":  or  grid =
    (?: (?:[a-z]++\.)? (?:array|matrix|tensor) \( \s*+ )?
    (?= [\[({] (?: \s | \#[^\n]*+\n )*+                                          # not a title such as (draft 2)
        (?: [\[({\]] | ["'][^"'\n]*+["'](?!\s*:)
          | (?:[-+\d.e]++|true|false|nan|inf|null) [\s,]*+ (?:[-\d.\])}]|true|false|nan|inf|null) ) )
    """
)
_CLOSING = re.compile(rb"(?:\s*+,\s*+(?:dtype=[\w.'<>|]++|shape=\([\d, ]*+\)))*+[\s)};]*+")


def read_lists(document: Document, line: Line) -> Any:
    """Read the lists that begin on this line, or return None if none does."""
    if any(map(document.legend_lists, "[({")):
        return None
    opening = _OPENING.match(document.text, line.start)
    if opening is None:
        if re.compile(rb'\s*+\{\s*+["}]').match(document.text, line.start):
            raise document.error(line.start, "found a JSON object; expected a list of rows, alone or under one key")
        return None
    grid, end = document.read(opening.end(), None, lambda rows: rows.read_lists(document.characters))
    closing = _CLOSING.match(document.text, end)
    end = closing.end() if closing else end
    if end < len(document.text):
        raise document.error(end, f"found {document.quote(end, end + 20)} after the grid; expected nothing more")
    return grid
