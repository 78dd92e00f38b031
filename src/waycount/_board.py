"""A private copy of a grid, padded with walls so that kernels need no bounds checks, and the moves across it."""

import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._arguments import Cell
from waycount._automaton import WALL, Automaton, automaton_of, cell_codes
from waycount._grids.bands import Band, band_edges
from waycount._grids.base import Grid
from waycount._kernels.graph import Graph
from waycount._routes import Places, RouteSource
from waycount._rules import Move, Rules

LENGTH_UNITS = 10**12
LONGEST_LENGTH = 10**6
CELLS_PER_COPY = 1 << 20  # few enough for Ctrl-C to be seen between copies


class Frame(NamedTuple):
    """Where a grid's cells lie in a flat array. One gap between rows pads both of their ends."""

    shape: Cell
    margin: Cell

    @classmethod
    def around(cls, shape: Cell, rules: Rules) -> "Frame":
        rows, columns = _reach(rules)
        return cls(shape, (min(rows, shape[0]), min(columns, shape[1])))

    @property
    def pitch(self) -> int:
        return self.shape[1] + self.margin[1]

    @property
    def size(self) -> int:
        return (self.shape[0] + 2 * self.margin[0]) * self.pitch + 2 * self.margin[1]

    def place(self, cell: Cell) -> int:
        return (cell[0] + self.margin[0]) * self.pitch + cell[1] + self.margin[1]

    def offset(self, step: Cell) -> int:
        """A step longer than the grid is cut to one that still ends in the padding."""
        rows, columns = (max(-most, min(most, size)) for size, most in zip(step, self.margin))
        return rows * self.pitch + columns

    def inside(self, flat: NDArray[Any]) -> NDArray[Any]:
        first, (rows, columns) = self.place((0, 0)), self.shape
        return flat[first : first + rows * self.pitch].reshape(rows, -1)[:, :columns]

    def bands(self) -> Iterator[tuple[int, int]]:
        return band_edges(self.shape[0], max(1, CELLS_PER_COPY // self.shape[1]))


@functools.lru_cache(maxsize=32)
def _reach(rules: Rules) -> Cell:
    offsets = [offset for move in rules.moves.values() for offset in (move.step, *move.clear)]
    return max(abs(rows) for rows, _ in offsets), max(abs(columns) for _, columns in offsets)


def copy_cells(frame: Frame, grid: Grid, weights: Grid | None, rules: Rules) -> tuple[NDArray[np.uint8], Any]:
    """Check and copy the cells, and the log weights if any, whose -inf become walls."""
    cells = np.empty(frame.size, np.uint8)
    flat_weights = None if weights is None else np.zeros(frame.size)
    for first in range(0, frame.size, 16 * CELLS_PER_COPY):
        cells[first : first + 16 * CELLS_PER_COPY] = WALL
    for first, end in frame.bands():
        band = Band(grid, weights, cell_codes(rules), first, end)
        band.check()
        rows = frame.inside(cells)[first:end]
        rows[:] = 0 if band.cell_rows is None else band.cell_rows
        if flat_weights is not None:
            frame.inside(flat_weights)[first:end] = band.weight_rows
            rows[band.weight_rows == -np.inf] = WALL
    return cells, flat_weights


def length_of(move: Move) -> int:
    """In units of 1e-12. Of a Euclidean length k * sqrt(s), only sqrt(s) is rounded."""
    if move.length is not None:
        return round(min(move.length, LONGEST_LENGTH) * 10**6) * (LENGTH_UNITS // 10**6)
    square = move.step[0] ** 2 + move.step[1] ** 2
    whole = max(k for k in range(1, math.isqrt(square) + 1) if square % k**2 == 0)
    return whole * ((math.isqrt(4 * square // whole**2 * LENGTH_UNITS**2) + 1) // 2)


class Moves(NamedTuple):
    """An automaton in arrays; board.pxd describes them."""

    transitions: NDArray[np.int64]
    firsts: NDArray[np.int64]
    clears: NDArray[np.int64]
    closed: NDArray[np.uint8]
    arrivals: NDArray[np.int64]
    arrival_firsts: NDArray[np.int64]
    accepts_no_moves: bool

    @property
    def states(self) -> int:
        return len(self.firsts) - 2


@functools.lru_cache(maxsize=16)
def moves_across(frame: Frame, rules: Rules, heading: str | None, *, forgetful: bool = False) -> Moves:
    """With `forgetful`, one state stands for all: any move that may come first may come at any time."""
    automaton = automaton_of(rules, heading)
    if forgetful:
        automaton = Automaton([[each._replace(target=1) for each in automaton.leaving[0]]] * 2, True)
    clears, by_move, closed_sets = [0], {}, dict[frozenset[int], int]()
    for move in rules.moves.values():
        by_move[move] = (frame.offset(move.step), len(clears), len(clears) + len(move.clear), length_of(move))
        clears += map(frame.offset, move.clear)
    # A last, empty state and a last, unused row keep every array from being empty.
    leaving = automaton.leaving + [[]] * (len(automaton.leaving) == 1)
    rows = []
    for source, transitions in enumerate(leaving, -1):
        for target, move, turns, codes in transitions:
            offset, first_clear, end_clear, length = by_move[move]
            flags = 256 * closed_sets.setdefault(codes, len(closed_sets))
            rows.append((source, target - 1, offset, first_clear, end_clear, flags, length, turns, *move.step))
    table = np.array([*rows, (0, len(leaving), *[0] * 8)], np.int64)
    closed = np.zeros((len(closed_sets) + 1, 256), np.uint8)
    for codes, index in closed_sets.items():
        closed[index, list(codes)] = True
    arrivals = np.argsort(table[:, 1], kind="stable")
    return Moves(
        table,
        np.cumsum([0, *map(len, leaving)], dtype=np.int64),
        np.array(clears, np.int64),
        closed.ravel(),
        arrivals,
        np.searchsorted(table[arrivals, 1], np.arange(len(leaving))),
        automaton.accepts_no_moves,
    )


class GridSource(RouteSource[NDArray[np.int64]]):
    """Routes whose places are cells."""

    def __init__(self, graph: Graph, frame: Frame, cells: NDArray[np.uint8], start: Cell, goal: Cell) -> None:
        super().__init__(graph, frame.size)
        self.frame, self.cells, self.start, self.goal = frame, frame.inside(cells), start, goal

    def route_of(self, places: Places) -> NDArray[np.int64]:
        route = np.empty((len(places), 2), np.int64)
        np.divmod(places - self.frame.place((0, 0)), self.frame.pitch, out=(route[:, 0], route[:, 1]))
        return route

    def laid_out(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.frame.inside(shares).copy()
