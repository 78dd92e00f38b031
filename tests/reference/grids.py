"""Checked input, and what the rules allow, straight from their definition."""

import itertools
import math
import numbers
from collections.abc import Mapping

import numpy as np

from waycount import GridError, Rules, RulesError

CHARACTERS = {".": 0, "#": 1, "*": 1, **{str(digit): digit for digit in range(10)}}


def rectangle(values, name):
    rows = values.tolist() if hasattr(values, "tolist") else values
    if not isinstance(rows, list | tuple):
        raise TypeError(f"{name} must be a list of rows")
    if not rows or not all(hasattr(row, "__len__") and len(row) == len(rows[0]) > 0 for row in rows):
        raise GridError(f"{name} is empty or no rectangle")
    return [list(map(CHARACTERS.get, row)) if isinstance(row, str) else list(row) for row in rows]


def cells_of(grid, rules):
    cells = rectangle(grid, "grid")
    for r, row in enumerate(cells):
        for c, cell in enumerate(row):
            if cell not in (0, 1, 2, *rules.bans):
                raise GridError(f"grid has {cell!r} at row {r}, column {c}")
    return [[int(cell) for cell in row] for row in cells]


def weight_of(value, place, largest=1e9):
    """The log weight, or -inf if it closes. Only `best` takes weights past 1e9, and its masks begin at -1e18."""
    if value < -min(largest, 1e18):
        return -math.inf
    if not abs(value) <= largest:
        raise GridError(f"{value} {place}")
    return float(value)


def cells_and_weights(grid, rules, log_weights, move_log_weights, band=None, largest=1e9):
    """The cells, with walls where they are closed; their log weights; and a table of them for each move named.

    Outside the band nothing is read: the cells there weigh -inf, but do not become walls.
    """
    if not isinstance(move_log_weights, Mapping | None):
        raise TypeError("move_log_weights must be a mapping")
    given = {} if log_weights is None else {None: rectangle(log_weights, "log_weights")}
    for name, weights in (move_log_weights or {}).items():
        if name not in rules.moves:
            raise RulesError(f"unknown move {name!r}")
        given[name] = weights if isinstance(weights, numbers.Real) else rectangle(weights, name)
    tables = [each for each in given.values() if isinstance(each, list)]
    cells = [[0] * len(row) for row in tables[0]] if grid is None and tables else cells_of(grid, rules)
    if any((len(table), len(table[0])) != (len(cells), len(cells[0])) for table in tables):
        raise GridError("the shapes differ")
    spans = spans_of(band, (len(cells), len(cells[0])))
    logs = {}
    for name, each in {None: 0, **given}.items():
        table = each if isinstance(each, list) else [[each] * len(row) for row in cells]
        logs[name] = [[-math.inf] * len(row) for row in cells]
        for r, span in enumerate(spans):
            for c in span:
                logs[name][r][c] = weight_of(table[r][c], f"at row {r}, column {c}", largest)
                if name is None and logs[name][r][c] == -math.inf:
                    cells[r][c] = 1
    return cells, logs.pop(None), logs


class Spans(list):
    """A checked band: the range of columns in each row."""

    def cropped(self, rows, columns):
        return Spans(range(span.start, min(span.stop, columns)) for span in self[:rows])


def spans_of(band, shape):
    rows, columns = shape
    if band is None:
        return Spans([range(columns)] * rows)
    if isinstance(band, Spans):
        return band
    if not isinstance(band, list | tuple) and np.ndim(band) == 0:
        radius = whole(band, "band")
        if radius < 0:
            raise GridError("the radius is negative")
        lowest, highest = -radius - max(0, rows - columns), radius + max(0, columns - rows)
        return Spans(range(max(0, row + lowest), min(columns, row + highest + 1)) for row in range(rows))
    if np.array(band, object).shape != (rows, 2):
        raise GridError("band needs two columns for each row")
    pairs = [(whole(first, "band"), whole(last, "band")) for first, last in band]
    if not all(0 <= first <= last < columns for first, last in pairs):
        raise GridError("band is reversed or outside the grid")
    if not all(list(edge) == sorted(edge) for edge in zip(*pairs)):
        raise GridError("band falls")
    return Spans(range(first, last + 1) for first, last in pairs)


def whole(value, name):
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer")
    return int(value)


def cell_in(shape, cell):
    if not hasattr(cell, "__len__") or len(cell) != 2:
        raise TypeError("a cell is a pair")
    if not all(-size <= whole(index, "index") < size for index, size in zip(cell, shape)):
        raise GridError(f"{cell} is outside the grid")
    return cell[0] % shape[0], cell[1] % shape[1]


def cells_at(shape, end):
    """The cells that a start or a goal stands for."""
    if not isinstance(end, str):
        return [cell_in(shape, end)]
    rows, columns = map(range, shape)
    sides = {
        "top": (rows[:1], columns),
        "bottom": (rows[-1:], columns),
        "left": (rows, columns[:1]),
        "right": (rows, columns[-1:]),
        "any": (rows, columns),
    }
    if end not in sides:
        raise GridError(f"unknown side {end!r}")
    return list(itertools.product(*sides[end]))


def modulus_of(mod):
    if mod is not None and whole(mod, "mod") < 1:
        raise ValueError("mod must be at least 1")
    return mod


def check_rules(rules, heading, *, forward):
    if not isinstance(rules, Rules):
        raise TypeError("rules must be a Rules object")
    if heading is not None and heading not in rules.moves:
        raise RulesError(f"unknown heading {heading!r}")
    if forward and slope_of(rules) is None:
        raise RulesError("rules are not forward; use shortest")


def slope_of(rules):
    """A slope nearly along an axis that every move climbs, or None. No step is as long as 100."""
    slopes = [*itertools.product((100, -100), (1, -1)), *itertools.product((1, -1), (100, -100))]
    steps = [move.step for move in rules.moves.values()]
    return next(((a, b) for a, b in slopes if all(a * rows + b * columns > 0 for rows, columns in steps)), None)


def in_topological_order(shape, rules):
    """Every cell, each before all that a move leads to from it."""
    a, b = slope_of(rules)
    return sorted(itertools.product(*map(range, shape)), key=lambda cell: a * cell[0] + b * cell[1])


def is_free(cells, row, column):
    return 0 <= row < len(cells) and 0 <= column < len(cells[0]) and cells[row][column] != 1


def first_memory(rules, heading):
    """What a route remembers: its last move, its turns, and the moves since its last turn."""
    return heading, 0, rules.turn_gap


def allowed_moves(rules, code, memory):
    """Yield (step, steps to the cells that must be free, next memory, whether it turns), in the rules' order."""
    last, turns, since_turn = memory
    allowed = rules.first if last is None else rules.moves[last].then
    for name, move in rules.moves.items():
        turning = last is not None and move.step != rules.moves[last].step
        if allowed is not None and name not in allowed:
            continue
        if turning and (code == 2 or turns == rules.max_turns or since_turn < rules.turn_gap):
            continue
        if any(came in ("*", last) and leaves in ("*", name) for came, leaves in rules.bans.get(code, ())):
            continue
        counted = 0 if rules.max_turns is None else turns + turning
        since = 1 if turning else min(since_turn + 1, rules.turn_gap)
        yield move.step, (move.step, *move.clear, *move.crosses), (name, counted, since), turning


KNOWN_MOVES = {}  # each entry holds its rules, so that no others get their id


def moves_from(cells, rules, cell, memory):
    """Yield (next cell, next memory, whether the move turns) for each move allowed, in the rules' order."""
    row, column = cell
    code = cells[row][column]
    key = id(rules), code, memory
    if key not in KNOWN_MOVES:
        KNOWN_MOVES[key] = rules, list(allowed_moves(rules, code, memory))
    for step, needed, remembered, turning in KNOWN_MOVES[key][1]:
        for down, right in needed:
            if not is_free(cells, row + down, column + right):
                break
        else:
            yield (row + step[0], column + step[1]), remembered, turning


def may_end(rules, memory):
    return memory[0] is not None or rules.first is None
