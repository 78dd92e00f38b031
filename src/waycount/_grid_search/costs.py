"""Checking the costs of cells and turns, and turning them into integers."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import typed_number
from waycount._base.errors import GridError, shown
from waycount._grid_search.padding import Padding
from waycount._grid_search.rounding import survey, to_units
from waycount._grid_search.units import LARGEST, SMALLEST, Lengths, Pair, TurnCosts, cost_exponent, turn_exponent
from waycount._grids.base import Grid, refuse_cell
from waycount._rules.automaton import WALL
from waycount._rules.rules import Rules, require_known

CHARGES = ("landing", "mean")
WHY_POSITIVE = "since routes could otherwise circle for free"


class CellCosts(NamedTuple):
    """Each cell's cost is its value times `10**exponent`. Under a wall the value is 0."""

    values: NDArray[np.int64] | None = None  # None if all are 1
    exponent: int = 0
    least: int = 1
    most: int = 1


def checked_charge(charge: Any) -> str:
    if not isinstance(charge, str) or charge not in CHARGES:
        error = ValueError if isinstance(charge, str) else TypeError
        raise error(f"charge is {shown(charge)}; expected 'landing' or 'mean'")
    return charge


def checked_turn_costs(given: Any, rules: Rules, *, any_sign: bool) -> TurnCosts:
    if type(given) is int and given == 0:
        return ()
    entries: Iterable[tuple[Pair, Any]] = [(None, given)]
    if isinstance(given, Mapping):
        for key in given:
            if not (isinstance(key, tuple) and len(key) == 2 and all(isinstance(move, str) for move in key)):
                raise TypeError(
                    f"turn_cost has the key {shown(key)}; expected pairs of move names (arrived by, leaves by)"
                )
            require_known(key, rules.moves, f"turn_cost[{shown(key)}]")
        entries = given.items()
    costs: list[tuple[Pair, float]] = []
    for pair, value in entries:
        name = "turn_cost" if pair is None else f"turn_cost[{shown(pair)}]"
        cost = typed_number(value, name)
        if not abs(cost) <= LARGEST:
            raise ValueError(f"{name} is {cost}, too large or no number; expected one within +-{LARGEST:g}")
        if cost < 0 and not any_sign:
            raise ValueError(f"{name} is {cost}; expected 0 or more, {WHY_POSITIVE}")
        if cost:
            costs.append((pair, cost))
    return tuple(costs)


class Surveyed(NamedTuple):
    floats: NDArray[np.float64]  # with the padding
    is_single: bool
    largest: float
    total: float
    finest: int  # exponent


def copy_costs(padding: Padding, given: Grid, cells: NDArray[np.uint8], *, any_sign: bool) -> Surveyed:
    """Make each inf or NaN a wall in `cells`."""
    floats = np.zeros(padding.size)
    is_single = True
    for first, end in padding.bands():
        band = given.band(first, end)
        padding.inside(floats)[first:end] = band
        is_single &= band.dtype == np.float32
    least, largest, total, finest = survey(floats, cells, is_single)

    def refuse(found: NDArray[np.bool_], expected: str) -> NoReturn:
        cell = np.argwhere(padding.inside(found & (cells != WALL)))[0].tolist()
        refuse_cell("cost", cell, padding.inside(floats)[tuple(cell)], expected)

    if largest > LARGEST:
        refuse(abs(floats) > LARGEST, f"a number, not too large: within +-{LARGEST:g}, or inf for a wall")
    if least <= 0 and not any_sign:
        refuse(floats <= 0, f"a positive cost, {WHY_POSITIVE}")
    if 0 < largest < SMALLEST:
        refuse(abs(floats) == largest, f"the largest cost to be {SMALLEST:g} or more")
    return Surveyed(floats, is_single, largest, total, finest)


def in_units(
    padding: Padding, costs: Surveyed, cells: NDArray[np.uint8], lengths: Lengths, turns: TurnCosts
) -> CellCosts:
    """The floats are used up."""
    floats, is_single, largest, total, finest = costs
    by_cells = max(finest, cost_exponent(largest, total, lengths)) if largest else 0
    exponent = max(by_cells, turn_exponent(turns, lengths, padding.size))
    lowest, highest, coarse = to_units(floats, cells, is_single, exponent, largest)
    values = floats.view(np.int64)
    if coarse:
        small, dear = padding.cells_at(np.array([coarse[0], abs(values).argmax()])).tolist()
        beside = "{:g} at row {}, column {}".format(largest, *dear)
        if exponent > by_cells:
            beside = f"a turn_cost of {max(abs(cost) for _, cost in turns):g}"
        raise GridError(
            f"cost has {coarse[1]:g} at row {small[0]}, column {small[1]} beside {beside}, too far apart for"
            " both to keep six digits; use inf for a wall"
        )
    return CellCosts(values, exponent, lowest, highest) if lowest <= highest else CellCosts(values, exponent)
