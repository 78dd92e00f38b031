"""Checking the costs of cells and turns, and turning them into integers."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import real_number
from waycount._base.errors import GridError, RulesError, shown
from waycount._grids.base import Grid, refuse_cell
from waycount._navigation.frame import Frame
from waycount._navigation.units import COST_UNITS, LARGEST_COST
from waycount._rules.automaton import WALL
from waycount._rules.rules import Rules, listed_names

CHARGES = ("landing", "mean")
MOST_ROUNDING = 0.01  # of the largest cost
WHY_POSITIVE = "since routes could otherwise circle for free"

# In COST_UNITS: the same for every turn, or by the moves (arrived by, leaves by).
TurnCosts = int | tuple[tuple[tuple[str, str], int], ...]


class CellCosts(NamedTuple):
    """Each cell's cost is its value times `unit`, in COST_UNITS. Under a wall the value is 0."""

    values: NDArray[np.int64] | None = None  # None if all are 1
    unit: int = COST_UNITS
    least: int = 1
    most: int = 1


def checked_charge(charge: Any) -> str:
    if not isinstance(charge, str) or charge not in CHARGES:
        error = ValueError if isinstance(charge, str) else TypeError
        raise error(f"charge is {shown(charge)}; expected 'landing' or 'mean'")
    return charge


def checked_turn_costs(given: Any, rules: Rules, *, any_sign: bool) -> TurnCosts:
    if type(given) is int and given == 0:
        return 0
    named = {f"turn_cost[{shown(pair)}]": pair for pair in given} if isinstance(given, Mapping) else None
    for name, pair in (named or {}).items():
        if not (isinstance(pair, tuple) and len(pair) == 2 and all(isinstance(move, str) for move in pair)):
            raise TypeError(
                f"turn_cost has the key {shown(pair)}; expected pairs of move names (arrived by, leaves by)"
            )
        for move in set(pair) - rules.moves.keys():
            raise RulesError(
                f"{name} names the unknown move {shown(move)}; expected one of {listed_names(rules.moves)}"
            )
    entries = [("turn_cost", given)] if named is None else [(f"turn_cost[{shown(k)}]", v) for k, v in given.items()]
    costs = [real_number(value, name) for name, value in entries]
    for (name, _), cost in zip(entries, costs):
        if not abs(cost) <= LARGEST_COST:
            raise ValueError(f"{name} is {cost}, too large or no number; expected one within +-{LARGEST_COST:g}")
        if cost < 0 and not any_sign:
            raise ValueError(f"{name} is {cost}; expected 0 or more, {WHY_POSITIVE}")
    units = [math.floor(cost) * COST_UNITS + round(cost % 1 * COST_UNITS) for cost in costs]
    for (name, _), cost, rounded in zip(entries, costs, units):
        if abs(rounded / COST_UNITS - cost) > MOST_ROUNDING * max(map(abs, costs)):
            raise ValueError(f"{name} is {cost}, {_too_fine(rounded)}")
    return units[0] if named is None else tuple((pair, cost) for pair, cost in zip(given, units) if cost) or 0


def _too_fine(rounded: int) -> str:
    return f"which six decimals would make {rounded / COST_UNITS:.6f}; scale all the costs up, such as by 1e6"


def copy_costs(frame: Frame, given: Grid, cells: NDArray[np.uint8], *, any_sign: bool) -> CellCosts:
    """Make each inf or NaN a wall in `cells`."""
    values, unit, least, most = np.zeros(frame.size, np.int64), COST_UNITS, 2**63, -(2**63)
    largest, roughest, not_positive = 0.0, (0.0, (0, 0), 0.0), None
    for first, end in frame.bands():
        rows, codes = np.array(given.band(first, end), np.float64), frame.inside(cells)[first:end]
        walls = ~(rows < np.inf) | (codes == WALL)
        codes[walls], rows[walls] = WALL, 0
        sizes = abs(rows)
        largest = max(largest, sizes.max())
        if largest > LARGEST_COST:
            expected = f"a number, not too large: within +-{LARGEST_COST:g}, or inf for a wall"
            refuse_cell("cost", *_first_of(sizes > LARGEST_COST, rows, first), expected)
        # The whole part goes on its own, as its millionths may not fit a double.
        whole = np.floor(rows)
        fractions = (rows - whole) * COST_UNITS
        units = whole.astype(np.int64) * COST_UNITS + np.rint(fractions).astype(np.int64)
        if largest * MOST_ROUNDING < 1 / COST_UNITS:
            changes = abs(fractions - np.rint(fractions)) / COST_UNITS
            roughest = max(roughest, (changes.max(), *_first_of(changes == changes.max(), rows, first)))
        if not walls.all():
            least, most = min(least, int(units[~walls].min())), max(most, int(units[~walls].max()))
        if least <= 0 and not any_sign and not_positive is None:
            not_positive = _first_of((units <= 0) & ~walls, rows, first)
        while unit > 1 and (rest := int((units % unit).max())):
            unit = math.gcd(unit, rest)
        frame.inside(values)[first:end] = units
    if roughest[0] > MOST_ROUNDING * largest:
        _, (row, column), cost = roughest
        raise GridError(f"cost has {cost} at row {row}, column {column}, {_too_fine(round(cost * COST_UNITS))}")
    if not_positive:
        refuse_cell("cost", *not_positive, f"a positive cost, 1e-6 or more, {WHY_POSITIVE}")
    if unit > 1:
        values //= unit
    return CellCosts(values, unit, least // unit, most // unit) if least <= most else CellCosts(values, unit)


def _first_of(found: NDArray[np.bool_], rows: NDArray[np.float64], first: int) -> tuple[tuple[int, int], float]:
    row, column = divmod(int(found.argmax()), found.shape[1])
    return (first + row, column), float(rows[row, column])
