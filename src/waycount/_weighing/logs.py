"""The logs of weighted counts on one grid."""

import math
from typing import TYPE_CHECKING, Any

from waycount._base.arguments import BOTTOM_RIGHT, TOP_LEFT, End
from waycount._base.progress import Progress, reporting
from waycount._base.threads import thread_count
from waycount._counting.driver import log_count_problem
from waycount._counting.kernels import kernels
from waycount._grids.bands import LARGEST_WEIGHT, copying_edges
from waycount._grids.base import GridLike
from waycount._grids.problem import Problem, checked_problem
from waycount._rules.automaton import skew_of
from waycount._rules.presets import CITY
from waycount._rules.rules import Rules
from waycount._rules.turning import checked_turn, forward_rules, turned_rules
from waycount._weighing.move_weights import MoveWeights, grid_with_weights

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

# The counting sweep's exponents hold a route whose weights add up to this.
LARGEST_SUM = 1e15


def log_count(
    grid: GridLike | None,
    rules: Rules = CITY,
    *,
    log_weights: GridLike | None = None,
    move_log_weights: MoveWeights = None,
    start: End = TOP_LEFT,
    goal: End = BOTTOM_RIGHT,
    heading: str | None = None,
    band: "ArrayLike | None" = None,
    threads: int = 1,
    progress: Progress = None,
) -> float:
    """Return the natural log of the count, or of the sum of the routes' weights; -inf if there is no route.

    A route weighs the exponential of the sum of `log_weights` over its cells, both ends included, and of
    `move_log_weights[name]` for each move: a number, or an array that is read at the cell landed on. Weights lie
    within +-1e9; -inf, or anything under -1e9, closes the cell or the move. `grid` may be None for all open
    if another array gives the shape.

    `start` and `goal` are each a cell, or all the cells of "top", "bottom", "left", "right" or "any". `band` keeps
    the routes within a radius of the diagonal, or between each row's first and last column. The rest is as in `count`.
    """
    # The counting sweep reads lazy arrays in bands and has threads, so it takes what it can.
    is_plain = band is None and not isinstance(start, str) and not isinstance(goal, str)
    if is_plain and progress is None and move_log_weights is None:
        found = kernels.log_count_directly(grid, rules, log_weights, start, goal, heading, threads)
        if found is not None:
            return found
    cells, weights, moves = grid_with_weights(grid, log_weights, move_log_weights, forward_rules(rules, heading), True)
    with reporting(progress) as report:
        threads = thread_count(threads)
        if is_plain and not moves:
            problem = checked_problem(cells, weights, rules, heading, start, goal)
            if _is_in_range(problem):
                return log_count_problem(problem, threads, report)
        from waycount._weighing.one_grid import question_of

        question = question_of("log_count", grid, rules, log_weights, move_log_weights, (start, goal), heading, band)
        return question.total(report)


def _is_in_range(problem: Problem) -> bool:
    turn, weights = checked_turn(problem.rules, problem.heading), problem.weights
    rows, columns = turn.shape(problem.grid.shape)
    largest = LARGEST_SUM / (skew_of(turned_rules(problem.rules, turn)) * rows + columns)
    if weights is None or largest >= LARGEST_WEIGHT:
        return True
    bands = (abs(weights.band(*edges)) for edges in copying_edges(weights.shape))
    return all(sizes.max(initial=0, where=sizes <= LARGEST_WEIGHT) <= largest for sizes in bands)


def log_table(
    grid: GridLike | None,
    rules: Rules = CITY,
    *,
    log_weights: GridLike | None = None,
    move_log_weights: MoveWeights = None,
    start: End = TOP_LEFT,
    heading: str | None = None,
    band: "ArrayLike | None" = None,
) -> "NDArray[Any]":
    """Return `log_count(..., goal=cell)` for every cell, as float64."""
    from waycount._weighing.one_grid import question_of

    question = question_of("log_table", grid, rules, log_weights, move_log_weights, (start, "any"), heading, band)
    table = question.table(-math.inf, "log_count() needs less")
    question.run(question.sweep("totals", [table], "outward"))
    return table
