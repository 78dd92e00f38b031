"""Damage after which a text's content is still known. A changed digit makes another good file, so it is not here."""

import re

import waycount as wc

LAST_CELL = re.compile(r'(?m)(?<=[,;\t ])"?[\w.+-]+"?(?: \|)?$|(?<=;)[\w,]+$')


def with_stray_character(text):
    return [text[:place] + "\u00a7" + text[place:] for place in range(len(text) + 1)]


def with_zeroed_character(text):
    return [text[:place] + "\0" + text[place + 1 :] for place in range(len(text))]


def cut_short(text):
    """In the last two lines, and not inside a line's last cell, as that would only be another value."""
    first = len(text) - len("".join(text.splitlines(True)[-2:]))
    last_cells = [range(*cell.span()) for cell in LAST_CELL.finditer(text)]
    return [text[:place] for place in range(first, len(text)) if not any(place in cell for cell in last_cells)]


DAMAGES = [with_stray_character, with_zeroed_character, cut_short]


def assert_refused_or_right(read, text, damage, rows):
    """Nothing shows that whole rows are missing from most texts, so a cut may give the rows before it."""
    for damaged in damage(text):
        try:
            found = read(damaged)
        except wc.GridError:
            continue
        assert found == (rows[: max(1, len(found))] if damage is cut_short else rows), damaged
