"""The logs of weighted counts on one grid."""

from typing import TYPE_CHECKING, Any

from waycount._base.arguments import BOTTOM_RIGHT, TOP_LEFT, Cell
from waycount._base.memory import require_memory
from waycount._base.progress import Progress, Report, reporting
from waycount._base.threads import thread_count
from waycount._counting.driver import log_count_problem
from waycount._counting.kernels import kernels
from waycount._counting.problem import Problem, checked_problem
from waycount._grids.bands import Band, copying_edges
from waycount._grids.base import ArrayGrid, Grid, GridLike
from waycount._rules.automaton import cell_codes, skew_of
from waycount._rules.presets import CITY
from waycount._rules.rules import Rules
from waycount._rules.turning import checked_turn, forward_rules, turned_rules
from waycount._weighing.weights import MoveWeights, checked_array, copied_bytes, grid_with_weights

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from waycount._weighing.driver import WeighedGrid

# The counting sweep's exponents hold a route whose weights add up to this.
LARGEST_SUM = 1e15


def log_count(
    grid: GridLike | None,
    rules: Rules = CITY,
    *,
    log_weights: GridLike | None = None,
    move_log_weights: MoveWeights = None,
    start: Cell = TOP_LEFT,
    goal: Cell = BOTTOM_RIGHT,
    heading: str | None = None,
    threads: int = 1,
    progress: Progress = None,
) -> float:
    """Return the natural log of the count, or of the sum of the routes' weights; -inf if there is no route.

    A route weighs the exponential of the sum of `log_weights` over its cells, both ends included, and of
    `move_log_weights[name]` for each move: a number, or an array that is read at the cell landed on. Weights lie
    within +-1e9; -inf, or anything under -1e18, closes the cell or the move. `grid` may be None for all open
    if another array gives the shape. The other arguments are those of `count`.
    """
    if progress is None and move_log_weights is None:
        found = kernels.log_count_directly(grid, rules, log_weights, start, goal, heading, threads)
        if found is not None:
            return found
    cells, weights, moves = grid_with_weights(grid, log_weights, move_log_weights, forward_rules(rules, heading))
    problem, threads = checked_problem(cells, weights, rules, heading, start, goal), thread_count(threads)
    with reporting(progress) as report:
        return _weighed(problem, moves).log_count(report) if moves else log_count_of_cells(problem, threads, report)


def log_count_of_cells(problem: Problem, threads: int, report: Report) -> float:
    """Without weights on moves. The counting sweep reads bands and shares out strips, so it is preferred."""
    weights = problem.weights
    if weights is not None and (longest := _most_moves(problem)) * 1e9 > LARGEST_SUM:
        for edges in copying_edges(weights.shape):
            sizes = abs(weights.band(*edges))
            if sizes.max(initial=0, where=sizes <= 1e9) > LARGEST_SUM / longest:
                return _weighed(problem, {}).log_count(report)
    return log_count_problem(problem, threads, report)


def _most_moves(problem: Problem) -> int:
    turn = checked_turn(problem.rules, problem.heading)
    rows, columns = turn.shape(problem.grid.shape)
    return skew_of(turned_rules(problem.rules, turn)) * rows + columns


def log_table(
    grid: GridLike | None,
    rules: Rules = CITY,
    *,
    log_weights: GridLike | None = None,
    move_log_weights: MoveWeights = None,
    start: Cell = TOP_LEFT,
    heading: str | None = None,
) -> "NDArray[Any]":
    """Return `log_count(..., goal=cell)` for every cell, as float64."""
    cells, weights, moves = grid_with_weights(grid, log_weights, move_log_weights, forward_rules(rules, heading))
    problem = checked_problem(cells, weights, rules, heading, start, BOTTOM_RIGHT)
    return _weighed(problem, moves, "log_table", 8).log_table()


def _weighed(
    problem: Problem, moves: dict[str, float | Grid], call: str = "log_count", result_bytes: int = 0
) -> "WeighedGrid":
    import numpy as np

    from waycount._weighing.driver import WeighedGrid

    grid, weights, rules, heading, start, goal, _ = problem
    shape, cell_bytes = grid.shape, 1 + result_bytes + copied_bytes([weights, *moves.values()], copy=False)
    cheaper = "log_count() without move_log_weights needs less"
    require_memory(shape[0] * shape[1] * cell_bytes, "{} on {} x {} cells".format(call, *shape), cheaper)
    cells, copy = (
        np.empty(shape, np.uint8),
        None if weights is None or isinstance(weights, ArrayGrid) else np.empty(shape),
    )
    for first, end in copying_edges(shape):
        band = Band(grid, weights, cell_codes(rules), first, end)
        band.copy_into(cells[first:end], None if copy is None else copy[first:end])
    logs = weights.array if isinstance(weights, ArrayGrid) else copy
    arrays = {name: checked_array(each, shape) for name, each in moves.items()}
    return WeighedGrid(cells, int(cells.max()), logs, arrays, rules, heading, start, goal)
