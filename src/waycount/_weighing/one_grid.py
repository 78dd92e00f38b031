"""The question that a weighted call asks of one grid."""

from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from waycount._base.memory import NEGLIGIBLE, require_memory
from waycount._grids.bands import Band, copying_edges
from waycount._grids.base import ArrayGrid, Grid, GridLike
from waycount._grids.problem import require_short_sides
from waycount._grids.wrapping import as_floats, as_grid
from waycount._rules.automaton import STRAIGHT_ONLY, WALL, cell_codes
from waycount._rules.rules import Rules
from waycount._rules.turning import forward_rules
from waycount._weighing.arrays import Arrays, without_repeats
from waycount._weighing.driver import Weighing
from waycount._weighing.move_weights import MoveWeights, grid_with_weights
from waycount._weighing.region import region_of_one

_NATIVE_FLOATS = np.dtype(np.float64), np.dtype(np.float32)


def question_of(
    call: str,
    grid: GridLike | None,
    rules: Rules,
    log_weights: GridLike | None,
    move_log_weights: MoveWeights,
    ends: tuple[Any, Any],
    heading: str | None,
    band: Any = None,
    *,
    adds: bool = True,
    copy: bool = False,
) -> Weighing:
    """Arrays of floats stay where they are, unless it must `copy` them."""
    forward_rules(rules, heading)
    if grid is None and move_log_weights is None and _is_small_table(log_weights):
        shape = log_weights.shape
        arrays = Arrays(None, (), [log_weights.copy() if copy else log_weights], ())
        return Weighing(call, rules, heading, shape, region_of_one(shape, *ends, band), arrays, adds)
    cells, weights, moves = grid_with_weights(grid, log_weights, move_log_weights, rules, adds)
    require_short_sides(cells)
    shape = cells.shape
    region = region_of_one(shape, *ends, band)
    layers = [
        each if copy or not isinstance(each, Grid) else as_floats(_in_place(given), each.name)
        for each, given in zip((weights, *moves.values()), (log_weights, *(move_log_weights or {}).values()))
    ]
    if band is not None and type(grid) is np.ndarray:
        cells = as_grid(without_repeats(grid))
    copied = [each for each in layers if isinstance(each, Grid) and (copy or not isinstance(each, ArrayGrid))]
    size = sum(_size(each) * _float_type(each).itemsize for each in copied)
    if type(cells) is not Grid or copy:  # a set of routes makes its cells even if it is given none
        size += _size(cells)
    cheaper = "log_count() without move_log_weights, or with a band, needs less"
    require_memory(size, "{} on {} x {} cells", cheaper, call, *shape)
    codes, highest = (None if copy else _codes_in_place(grid, cells)) or _codes_of(cells, rules)
    arrays = Arrays(
        None if codes is None else _stretched(codes, shape),
        tuple(code for code in cell_codes(rules) if code <= highest) if highest else (),
        [
            _stretched(_floats_of(each, copy), shape) if isinstance(each, Grid) else np.array(each or 0.0)
            for each in layers
        ],
        tuple(moves),
    )
    return Weighing(call, rules, heading, shape, region, arrays, adds)


def _is_small_table(weights: Any) -> TypeGuard[NDArray[Any]]:
    return (
        type(weights) is np.ndarray
        and weights.ndim == 2
        and 0 < 8 * weights.size <= NEGLIGIBLE
        and weights.dtype in _NATIVE_FLOATS
    )


def _in_place(weights: Any) -> Any:
    return without_repeats(np.asarray(weights) if isinstance(weights, np.memmap) else weights)


def _size(grid: Grid) -> int:
    return grid.shape[0] * grid.shape[1]


def _stretched(array: NDArray[Any], shape: tuple[int, int]) -> NDArray[Any]:
    return array if array.shape == shape else np.broadcast_to(array, shape)


def _codes_in_place(given: Any, grid: Grid) -> tuple[NDArray[np.uint8], int] | None:
    """With the highest code, if the array's own bytes are already what a checked copy would hold."""
    if type(given) is not np.ndarray or given.dtype.char not in "B?" or not given.flags.c_contiguous:
        return None
    codes = given.view(np.uint8)
    highest = max(int(codes[first:end].max()) for first, end in copying_edges(grid.shape))
    return (codes, highest) if highest <= (WALL if given.dtype == bool else STRAIGHT_ONLY) else None


def _codes_of(grid: Grid, rules: Rules) -> tuple[NDArray[np.uint8] | None, int]:
    """A checked copy, or None if no grid was given; and the highest code."""
    if type(grid) is Grid:
        return None, 0
    codes, highest = np.empty(grid.shape, np.uint8), 0
    for first, end in copying_edges(grid.shape):
        Band(grid, None, cell_codes(rules), first, end).copy_into(codes[first:end], None)
        highest = max(highest, int(codes[first:end].max()))
    return codes, highest


def _float_type(weights: Grid) -> np.dtype[Any]:
    return np.dtype(weights.array.dtype if isinstance(weights, ArrayGrid) else np.float64)


def _floats_of(weights: Grid, copy: bool) -> NDArray[Any]:
    if isinstance(weights, ArrayGrid) and not copy:
        return np.asarray(weights.array)
    floats = np.empty(weights.shape, _float_type(weights))
    for first, end in copying_edges(weights.shape):
        floats[first:end] = weights.band(first, end)
    return floats
