"""Checking `move_log_weights`, and wrapping a grid with its weights. None of it needs NumPy."""

import numbers
import sys
from collections.abc import Mapping
from typing import Any

from waycount._base.arguments import real_number
from waycount._base.errors import GridError, shown
from waycount._base.labels import require_same_order
from waycount._grids.bands import CLOSING_WEIGHT, EXPECTED_WEIGHT, LARGEST_WEIGHT
from waycount._grids.base import Grid, GridLike
from waycount._grids.wrapping import as_floats, grid_with_floats
from waycount._rules.rules import Rules, require_known

MoveWeights = Mapping[str, Any] | None
CLOSING_IN_BEST = -1e18  # a maximum has room for larger weights than a sum, so its masks begin further down


def label_of(name: str) -> str:
    return f"move_log_weights[{shown(name)}]"


def expected_weight(adds: bool) -> str:
    return EXPECTED_WEIGHT if adds else "a finite number, or -inf (or under -1e18) to close it"


def named_weights(given: Any, rules: Rules, adds: bool) -> dict[str, Any]:
    """Numbers become checked floats; arrays stay as they are."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise TypeError(f"move_log_weights must map the names of moves to numbers or arrays, not {shown(given)}")
    named = dict(given)
    require_known(named, rules.moves, "move_log_weights")
    for name, weight in named.items():
        if getattr(weight, "ndim", None) == 0 and hasattr(weight, "tolist"):
            weight = weight.tolist()  # None if it is masked
        if weight is None:
            raise TypeError(f"{label_of(name)} must be a number or an array, not None or masked")
        if isinstance(weight, numbers.Number):
            named[name] = weight = real_number(weight, label_of(name))
            largest, closing = (LARGEST_WEIGHT, CLOSING_WEIGHT) if adds else (sys.float_info.max, CLOSING_IN_BEST)
            if not (abs(weight) <= largest or weight < closing):
                raise GridError(f"{label_of(name)} is {weight}; expected {expected_weight(adds)}")
    return named


def require_weights_in_order(grid: Any, log_weights: Any, moves: dict[str, Any]) -> None:
    arrays = {label_of(name): weight for name, weight in moves.items() if not isinstance(weight, float)}
    require_same_order({"grid": grid, "log_weights": log_weights, **arrays}, GridError)


def grid_with_weights(
    grid: GridLike | None, log_weights: GridLike | None, move_log_weights: MoveWeights, rules: Rules, adds: bool
) -> tuple[Grid, Grid | None, dict[str, float | Grid]]:
    """Wrap them without reading a cell. Any one of the arrays may give the shape."""
    named = named_weights(move_log_weights, rules, adds)
    if named:
        require_weights_in_order(grid, log_weights, named)
    moves = {
        name: weight if isinstance(weight, float) else as_floats(weight, label_of(name))
        for name, weight in named.items()
    }
    arrays = [each for each in moves.values() if isinstance(each, Grid)]
    if grid is None and log_weights is None and arrays:
        cells, weights = Grid("grid", arrays[0].shape), None
    else:
        cells, weights = grid_with_floats(grid, log_weights, "log_weights")
    for each in arrays:
        if each.shape != cells.shape:
            raise GridError(f"{each.name} has the shape {each.shape}; expected the grid's shape, {cells.shape}")
    return cells, weights, moves
