"""Drawing a set of routes on a grid in text."""

import math
from typing import Any

import numpy as np

from waycount._drawing.blocks import block_majorities, block_maxima
from waycount._routes.on_grid import RoutesOnGrid
from waycount._routes.route_set import Routes, store_of
from waycount._rules.automaton import WALL

# Each level of share: its upper bound, its character, and its background among the 256 colours.
LEVELS = [(0.01, ".", 230), (0.1, ":", 222), (0.25, "-", 214), (0.5, "=", 208), (math.inf, "%", 196)]
WALL_BACKGROUND = 240


def _painted(text: str, background: int | None) -> str:
    return text if background is None else f"\x1b[38;5;16;48;5;{background}m{text}\x1b[0m"


def draw_text(routes: Routes[Any], width: int, colour: bool) -> str:
    """No line is wider than `width`; a wide grid is drawn in blocks of cells."""
    store = store_of(routes)
    assert isinstance(store, RoutesOnGrid)
    rows, columns = store.cells.shape
    # A character is about twice as tall as it is wide.
    repeat = 2 if 2 * columns <= width else 1
    across = math.ceil(columns / max(width, 1))
    down = 1 if across == 1 else min(2 * across, rows)
    shares = block_maxima(routes.share(), down, across)
    levels = np.where(shares > 0, np.searchsorted([bound for bound, _, _ in LEVELS], shares), -1)
    marks = np.array([" " if colour else character for _, character, _ in LEVELS] + [" "])[levels]
    walls = block_majorities(store.cells == WALL, down, across) & (shares == 0)
    marks[walls] = "#"
    marks[block_majorities(store.cells == 2, down, across)] = "+"
    if routes:
        marks[tuple((routes.central() // (down, across)).T)] = "o"
    for (row, column), mark in zip(store.ends, "SG"):
        marks[row // down, column // across] = mark
    backgrounds = np.where(walls, WALL_BACKGROUND, np.array([shade for _, _, shade in LEVELS] + [None])[levels])
    lines = []
    for row_marks, row_shades in zip(marks.tolist(), backgrounds.tolist()):
        painted = []
        for mark, shade in zip(row_marks, row_shades):
            text = mark.ljust(repeat) if mark in "SGo+" else mark * repeat
            painted.append(_painted(text, shade if colour else None))
        lines.append("".join(painted).rstrip(" "))
    return "\n".join([*lines, *_legend(width, colour, (down, across))])


def _legend(width: int, colour: bool, block: tuple[int, int]) -> list[str]:
    keys: list[tuple[str, int | None]] = [
        (key, None) for key in ("S start", "G goal", "o central", "# wall", "+ no turn")
    ]
    for bound, character, shade in LEVELS:
        share = f"to {bound:.0%}" if bound < math.inf else "over 50%"
        keys.append((f" {share} ", shade) if colour else (f"{character} {share}", None))
    if block != (1, 1):
        keys.append(("{} x {} cells a character".format(*block), None))
    lines = []
    room = 0  # that is left on the last line
    for text, background in keys:
        text = text[:width]
        if len(text) + 2 > room:
            lines.append(_painted(text, background))
            room = width - len(text)
        else:
            lines[-1] += "  " + _painted(text, background)
            room -= len(text) + 2
    return lines
