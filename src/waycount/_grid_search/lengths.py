"""Lengths that replace those of the moves, and may vary from row to row or from cell to cell."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import GridError, shown
from waycount._base.masks import with_masks
from waycount._grid_search.padding import Padding
from waycount._grid_search.rounding import survey, to_units
from waycount._grid_search.units import FEWEST_UNITS, LARGEST, ONE_WORD, SMALLEST, Lengths, exponent_for, lengths_of
from waycount._grids.base import native_floats, refuse_cell
from waycount._rules.automaton import WALL
from waycount._rules.rules import Rules, require_known


class ExactLengths(NamedTuple):
    """Lengths of `units * 10**exponent`, in a shape that broadcasts to the grid. 0 closes the move."""

    units: NDArray[np.int64]
    exponent: int


class Rulers(NamedTuple):
    """The length of move m is `table[first + cell * per_cell + row * per_row]`, with those three from `steps[m]`."""

    table: NDArray[Any]  # int64, or the uint32 codes of packed.py
    steps: NDArray[np.int64]


class GivenLengths:
    """The shapes are checked at once. The values are read later, one array at a time, so they may be lazy."""

    def __init__(self, given: Any, rules: Rules, padding: Padding) -> None:
        if not isinstance(given, Mapping):
            raise TypeError(f"lengths must map the names of moves to numbers or arrays, not {shown(given)}")
        require_known(given, rules.moves, "lengths")
        own = lengths_of(rules)
        self._padding, self._headroom = padding, own.headroom
        self._values = {
            name: self._shaped(given[name], name) if name in given else ExactLengths(np.array([[length]]), own.exponent)
            for name, length in zip(rules.moves, own.values)
        }
        arrays = (value.units if isinstance(value, ExactLengths) else value for value in self._values.values())
        shapes = [(1, 1, *array.shape)[-2:] for array in arrays]
        self._kinds = [_varies_by(rows, columns) for rows, columns in shapes]
        self.bytes_per_cell = 8 * self._kinds.count("cell")

    def _shaped(self, value: Any, name: str) -> Any:
        if isinstance(value, ExactLengths):
            return value
        try:
            if not hasattr(value, "shape"):
                value = with_masks(value)
            fits = np.broadcast_shapes(value.shape, self._padding.shape) == self._padding.shape
        except ValueError:
            fits = False
        if not fits:
            found = f"has the shape {value.shape}" if hasattr(value, "shape") else f"is {shown(value)}"
            expected = f"a number, or an array that broadcasts to {self._padding.shape}"
            raise GridError(f"lengths[{shown(name)}] {found}; expected {expected}")
        is_spread = type(value) is np.ndarray and 0 in value.strides  # as np.broadcast_to makes it
        return value[tuple(slice(None if stride else 1) for stride in value.strides)] if is_spread else value

    def measure(self, cells: NDArray[np.uint8]) -> tuple[Lengths, Rulers]:
        """A length under a wall is never read."""
        padding, kinds = self._padding, self._kinds
        counts = {"cell": padding.size, "row": padding.size // padding.pitch + 1, "move": 1}
        table = np.zeros(sum(counts[kind] for kind in kinds), np.int64)
        steps = np.zeros((len(kinds), 3), np.int64)
        parts = {}
        first = 0
        for kind, count in counts.items():  # a cell's lengths lie together, since a search reads them together
            moves = [move for move, each in enumerate(kinds) if each == kind]
            parts[kind] = moves, table[first : first + count * len(moves)].reshape(count, len(moves))
            steps[moves] = 0, len(moves) * (kind == "cell"), len(moves) * (kind == "row")
            steps[moves, 0] = first + np.arange(len(moves))
            first += count * len(moves)
        rulers = Rulers(table, steps)
        ranges = []
        for move, (name, value) in enumerate(self._values.items()):
            units, exponent = value if isinstance(value, ExactLengths) else self._exact(value, name, cells)
            view_of(rulers, padding, move)[:] = units
            ranges.append((int(units.min(where=units > 0, initial=units.max())), int(units.max()), exponent))
            del units  # before the next are made
        unit = self._common_unit(ranges)
        for moves, part in parts.values():
            shifts = [ranges[move][2] - unit if ranges[move][1] else 0 for move in moves]
            if any(shifts):
                _rescale(part, np.array(shifts))
        least, most = zip(*([_rescale(end, exponent - unit) for end in ends] for *ends, exponent in ranges))
        return summary_of(least, most, unit, self._headroom), rulers

    def _exact(self, value: Any, name: str, cells: NDArray[np.uint8]) -> ExactLengths:
        label = f"lengths[{shown(name)}]"
        given = native_floats(with_masks(value), label)
        floats = np.array(np.ma.filled(given, math.inf), np.float64, order="C", ndmin=2)
        if floats.shape[1] > 1:
            if floats.shape != self._padding.shape:
                floats = np.tile(floats, (self._padding.shape[0], 1))
            floats[self._padding.inside(cells) == WALL] = math.inf
        is_bad = ~(floats >= SMALLEST) | ((floats > LARGEST) & (floats < math.inf))
        if is_bad.any():
            expected = f"a positive length, from {SMALLEST:g} to {LARGEST:g}, or inf to close the move"
            if floats.size == 1:
                raise GridError(f"{label} is {floats[0, 0]}; expected {expected}")
            cell = divmod(int(is_bad.argmax()), floats.shape[1])
            refuse_cell(label, cell, floats[cell], expected)
        closed = is_bad.view(np.uint8).ravel()
        is_single = given.dtype == np.float32
        least, largest, _, finest = survey(floats.ravel(), closed, is_single)
        exponent = max(finest, exponent_for(largest, ONE_WORD)) if largest else 0
        if exponent > finest and least < FEWEST_UNITS * 10.0**exponent:
            raise _too_far_apart(label, least, largest)
        to_units(floats.ravel(), closed, is_single, exponent, largest)
        return ExactLengths(floats.view(np.int64), exponent)

    def _common_unit(self, ranges: list[tuple[int, int, int]]) -> int:
        used = [(least * 10.0**exponent, most * 10.0**exponent, exponent) for least, most, exponent in ranges if most]
        longest = max((most for _, most, _ in used), default=1)
        unit = max(
            min((exponent for *_, exponent in used), default=0), exponent_for(longest, ONE_WORD // self._headroom)
        )
        for least, _, exponent in used:
            if exponent < unit and least < FEWEST_UNITS * 10.0**unit:
                raise _too_far_apart("lengths", least, longest)
        return unit


def summary_of(least: Sequence[int], most: Sequence[int], exponent: int, headroom: int) -> Lengths:
    longest = max(*most, 1)  # a move that is closed everywhere must bound nothing
    return Lengths(tuple(it or longest for it in most), exponent, tuple(it or longest for it in least), headroom)


def _varies_by(rows: int, columns: int) -> str:
    if columns > 1:
        return "cell"
    return "row" if rows > 1 else "move"


def _too_far_apart(label: str, least: float, most: float) -> GridError:
    problem = "too far apart for both to keep six digits; use inf for a move that is never to be made"
    return GridError(f"{label} has {least:g} beside {most:g}, {problem}")


def _rescale(units: Any, shifts: Any) -> Any:
    """Times `10**shifts`, rounded. An array is changed in place."""
    if isinstance(units, int):
        return units * 10**shifts if shifts >= 0 else (units + 10**-shifts // 2) // 10**-shifts
    units *= 10 ** shifts.clip(0)
    if (shifts < 0).any():
        units += 10 ** (-shifts).clip(0) // 2
        units //= 10 ** (-shifts).clip(0)
    return units


def view_of(rulers: Rulers, padding: Padding, move: int) -> NDArray[Any]:
    """One move's lengths, in a shape that broadcasts to the grid."""
    first, per_cell, per_row = rulers.steps[move].tolist()
    if per_cell:
        return padding.inside(rulers.table[first::per_cell][: padding.size])
    rows = rulers.table[first + padding.margin[0] * per_row :: per_row or 1]
    return rows[: padding.shape[0] if per_row else 1, None]
