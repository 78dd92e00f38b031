"""Mazes and plans drawn with one character a cell, among them spaces and letters."""

import itertools
import re
from typing import Any

import numpy as np

from waycount._base.errors import shown
from waycount._base.memory import require_memory
from waycount._formats import headings
from waycount._formats.document import CHARACTERS, Ambiguity, Document, Line
from waycount._formats.legend import NAME_THE_WALLS

NO_CELL = 255
MOST_LETTERS = 10_000  # a letter that is more common is terrain, not a place
# Column names such as `a b c` or `A,B,C`, and a version.
_NAMES = re.compile(
    r"[\s,;]*+(?:[a-z](?:[\s,;]++[a-z])*+|(?:A[\s,;]++B|X[\s,;]++Y)(?:[\s,;]++[A-Z])*+|[A-Za-z]2)[\s,;]*+"
)
Row = tuple[int, str]  # where it begins in the text, and its characters


def is_row(document: Document, line: Line, below: list[Line]) -> bool:
    """Whether this line, which might pass for a title or for names, is a row of a drawing."""
    text = line.text[:4096].decode("utf-8", "replace").rstrip()
    widths = [len(row.text[:4096].decode("utf-8", "replace").rstrip()) for row in below]
    fits = len(text) in widths or not below
    if document.drawn_with is not None:
        if headings.is_rule(line) or headings.is_date(line):
            return headings.is_rule(line) and (document.legend_lists(text[-1]) or fits)
        unlisted = document.unlisted(text)
        if not headings.is_prose(unlisted):
            return True
        return fits and (document.header is False or 2 * sum(map(str.isalpha, unlisted)) <= len(text))
    if re.fullmatch("[A-Za-z.]+", text) and below and len(text) == widths[0] and not headings.is_prose(text):
        return not document.floats and not re.search(rb"\d[,;\s]", below[0].text.strip())
    if document.floats or not any(b"#" in row.text for row in (line, *below)):
        return False
    if not re.fullmatch(r"[#.* \t,;A-Za-z2]+", text) or any(re.search(rb"[013-9]", row.text) for row in below):
        return False
    if not headings.is_prose(text):
        is_comment = re.fullmatch("# [A-Za-z]+", text) and not any(b"  " in row.text.strip() for row in below)
        if is_comment or _NAMES.fullmatch(text):
            return False
        is_trimmed = not any(re.search(rb"[^#A-Za-z ]", row.text) for row in below)
        return fits or (is_trimmed and not re.search("[A-Za-z]{2}|2", text))
    return fits and (document.header is False or (text[0] == text[-1] == "#" and " " not in text))


def may_be_drawn(document: Document, start: int) -> bool:
    """Whether the walls are `#`, and too many to be the marks of comments among numbers."""
    if document.floats or document.text.find(b"#", start) < 0:
        return False
    head = document.text[start : start + (1 << 20)]
    return 2 * sum(map(head.count, b"0123456789")) < sum(map(head.count, b"#.")) + 1


def read_drawing(document: Document, start: int) -> Any:
    require_memory(12 * (len(document.text) - start), f"reading {document.name}", "draw it with '.' and '#' alone")
    start = document.before_blank_lines(start)
    lines = document.text[start:].split(b"\n")
    starts = itertools.accumulate((len(line) + 1 for line in lines), initial=start)
    rows = [(at, line.decode("utf-8", "replace")) for at, line in zip(starts, lines)]
    first, text = next((row for row in rows if row[1].strip()), rows[0])
    if document.legend is None and re.fullmatch(r"\s*+[1-9][\s\d,;]*+", text):
        raise document.error(first, f"found {shown(text)}; expected the drawing's size, or a row of it")
    rows, is_separated = _without_separators(document, rows)
    return codes_of_characters(document, rows if is_separated else _laid_out(document, rows))


def codes_of_characters(document: Document, rows: list[Row]) -> Any:
    width = len(rows[0][1])
    for start, text in rows:
        if len(text) != width:
            raise document.error(start, f"the row has {len(text)} cells; expected {width}, as in the first row")
        if "\ufffd" in text and not (document.drawn_with or "").isascii():
            raise document.error(start, "this is not UTF-8, so the listed characters can't be told; save it as UTF-8")
    joined = "".join(text for _, text in rows)
    points = np.frombuffer(joined.encode("utf-32-le", "replace"), "<u4").reshape(-1, width)
    counts = np.bincount(points.ravel())
    present = [chr(point) for point in np.flatnonzero(counts)]
    letters = [letter for letter in present if letter.isalpha() and counts[ord(letter)] <= MOST_LETTERS]
    table = np.full(len(counts), NO_CELL, np.uint8)
    for character in present:
        if document.legend is not None:
            table[ord(character)] = document.legend_lists(character) == (document.legend.argument == "walls")
        elif "#" in present and (character == " " or (character in letters and counts[ord(character)] == 1)):
            table[ord(character)] = 0
        elif character.isascii():
            table[ord(character)] = CHARACTERS[ord(character)]
    grid = table[points]
    if grid.max() == NO_CELL:
        row, column = divmod(int(grid.argmax()), grid.shape[1])
        found = chr(points[row, column])
        message = f"cell {column + 1} is {shown(found)}; expected '#', '.', a space or a letter that occurs once"
        raise document.error(rows[row][0], f"{message}, or {NAME_THE_WALLS}")
    document.letters = {letter: [] for letter in letters}
    for row, column in np.argwhere(np.isin(points, list(map(ord, letters)))).tolist():
        document.letters[chr(points[row, column])].append((row, column))
    return grid


def _without_separators(document: Document, rows: list[Row]) -> tuple[list[Row], bool]:
    listed = document.drawn_with or ""
    filled = [(start, text) for start, text in rows if text.strip()]
    for delimiter in ";\t,|":
        if delimiter in listed or not all(delimiter in text for _, text in filled):
            continue
        split = [(start, [field.strip(' "') for field in text.split(delimiter)]) for start, text in filled]
        if all(len(field) <= 1 for _, fields in split for field in fields):
            return _of_fields(document, split), True
        if delimiter != "|" and len({len(fields) for _, fields in split}) == 1:
            start, field = next((start, field) for start, fields in split for field in fields if len(field) > 1)
            message = f"found the cell {shown(field)}; expected one character, or numbers for walls= or passable="
            raise document.error(start, message)
    if " " in listed or not any(" " in text.strip() for _, text in filled):
        return rows, False
    _refuse_one_missing_space(document, filled)
    joined = [(start, text.replace(" ", "")) for start, text in filled]
    # Even rows of walls alone, with nothing between them, would be no maze.
    is_solid = len({text for _, text in joined}) == 1 and len(set(joined[0][1])) == 1
    if (is_solid and not _has_floor(document, joined)) or any(re.search(r"\S\S", text) for _, text in filled):
        return rows, False
    if len({re.sub(r"\S", "x", text.rstrip()) for _, text in filled}) == 1 or _has_floor(document, filled):
        return joined, True
    indent = min(len(text) - len(text.lstrip()) for _, text in filled)
    if any(text[indent + 1 :: 2].strip() for _, text in filled) or max(len(text) for _, text in joined) < 3:
        return rows, False
    # As cells, these spaces would riddle the outer wall.
    columns = (max(len(text.rstrip()) for _, text in filled) - indent + 1) // 2
    if len(filled) < 3 or 3 * min(len(joined[0][1]), len(joined[-1][1])) <= 2 * columns:
        message = "the spaces in every second column may separate cells, or be cells; draw open cells as '.', or list"
        raise document.error(filled[0][0], f"{message} ' ' with --passable (in Python, passable=)", Ambiguity)
    return [(start, text[indent::2]) for start, text in rows], False


def _refuse_one_missing_space(document: Document, rows: list[Row]) -> None:
    """One typo must not turn all the separators into cells."""
    odd = [(start, text) for start, text in rows if not re.fullmatch(r"\s*+\S(?: \S)++\s*+", text)]
    if len(rows) <= 2 or len(odd) != 1:
        return
    start, text = odd[0]
    if len(text.split()) > 1 and len(re.findall(r"\S(?=\S)", text)) == 1:
        message = "two characters touch only here, so the spaces may separate cells, or be cells; mend the row, or list"
        raise document.error(start, f"{message} ' ' with --passable (in Python, passable=)", Ambiguity)


def _of_fields(document: Document, split: list[tuple[int, list[str]]]) -> list[Row]:
    """An empty field is a space, where nothing else stands for the floor."""
    rows = [(start, "".join(field or " " for field in fields)) for start, fields in split]
    if len(rows[0][1].split()) == 1 and len(rows[0][1]) > 2 and document.header is not False:
        first = list(map(ord, rows[0][1].strip()))
        if first == list(range(first[0], first[0] + len(first))) and chr(first[0]) in "01aA":
            message = "this may name the columns; remove it, or keep it with --no-header (in Python, header=False)"
            raise document.error(rows[0][0], message)
    if not _has_floor(document, rows):
        return rows
    rows = [(start, text.rstrip()) for start, text in rows if text.strip()]
    indent = min(len(text) - len(text.lstrip()) for _, text in rows)
    for start, text in rows:
        if " " in text[indent:]:
            raise document.error(start, f"cell {text[indent:].index(' ') + 1} is empty; expected a character")
    return [(start, text[indent:]) for start, text in rows]


def _has_floor(document: Document, rows: list[Row]) -> bool:
    return not document.legend_lists(" ") and any("." in text or "0" in text for _, text in rows)


def _has_only_spaces_for_floor(document: Document, rows: list[Row]) -> bool:
    """Whether all else is walls, or marks that occur once."""
    drawn = "".join(text for _, text in rows)
    if document.legend is not None and document.legend.argument == "passable":
        return document.legend_lists(" ")
    others = drawn.translate(dict.fromkeys(map(ord, (document.drawn_with or "#") + " ")))
    return len(set(others)) == len(others) and not _has_floor(document, rows)


def _laid_out(document: Document, rows: list[Row]) -> list[Row]:
    """Tell the spaces that are cells from indents and line ends."""
    filled = [(start, text.rstrip()) for start, text in rows if text.strip()]
    if not filled:
        raise document.error(rows[0][0], "found only spaces; expected rows of cells")
    for start, text in filled:
        if "\t" in text.lstrip() and not document.legend_lists("\t"):
            raise document.error(start, "found a tab, whose width is unknown; expected spaces in a drawing")
    indents = {len(text) - len(text.lstrip()) for _, text in filled}
    left, right = min(indents), max(len(text) for _, text in filled)
    has_floor = _has_floor(document, filled)
    has_spaces = any(" " in text.lstrip() for _, text in filled)
    lengths = {len(text) for _, text in rows if text.strip()}
    if has_floor and not has_spaces:
        stripped = [(start, text.lstrip()) for start, text in filled]
        if len(indents) == 1 or (len(lengths) > 1 and len({len(text) for _, text in stripped}) == 1):
            return stripped
    if has_floor and has_spaces and (document.drawn_with or "").isdigit():
        raise document.error(filled[0][0], "expected one digit or letter a cell, with spaces between all or none")
    sides = [sum(text[side : side + 1].strip() != "" for _, text in filled) for side in (left, right - 1)]
    is_framed = right - left > 2 and len(filled) > 2 and 2 * min(sides) > len(filled)
    if has_floor or is_framed:
        rows = [(start, text) for start, text in rows if text.strip() or len(text) >= right]
        while not rows[0][1].strip():
            del rows[0]
        while not rows[-1][1].strip():
            del rows[-1]
    else:
        for start, text in rows:
            if not text and filled[0][0] < start < filled[-1][0]:
                raise document.error(start, "this empty line may be spacing or an open row; remove it, or draw dots")
        left = 0
        if len(lengths) == 1:
            right = min(lengths)
        rows = [(start, text) for start, text in rows if text]
    require_memory(12 * len(rows) * right, f"reading {document.name}", "draw it with '.' and '#' alone")
    short = [(start, text) for start, text in rows if len(text) < right]
    # Editors strip the spaces at a line's end.
    if has_floor:  # spaces in the first line alone may be those of a title
        has_spaces = any(" " in text.lstrip() for _, text in filled[1:])
    may_be_stripped = short and (has_spaces or len(indents) > 1 or _has_only_spaces_for_floor(document, filled))
    for start, text in short:
        is_remark = re.search(r"\w\w|^[\s#]*+\d[\s\dxX,;]*+$", document.unlisted(text))  # words, or a size
        if is_remark or not may_be_stripped or document.text.find(b"\n", start) < 0:  # or the file is cut short
            raise document.error(start, f"the row has {len(text) - left} cells; expected {right - left}")
    return [(start, text[left:right].ljust(right - left)) for start, text in rows]
