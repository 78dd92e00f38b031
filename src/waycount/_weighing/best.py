"""The route of the largest weight."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from waycount._base.arguments import BOTTOM_RIGHT, TOP_LEFT, End
from waycount._base.memory import require_memory
from waycount._base.progress import Progress, reporting
from waycount._base.threads import thread_count
from waycount._grids.base import GridLike
from waycount._rules.presets import CITY
from waycount._rules.rules import Rules
from waycount._weighing.many_grids import question_of_many
from waycount._weighing.move_weights import MoveWeights
from waycount._weighing.one_grid import question_of

BYTES_PER_ROUTE, BYTES_PER_STEP = 500, 24


class Best(NamedTuple):
    """The heaviest route: its `log_weight`, its `cells`, and for each of its `moves` the index in `rules.moves`.

    With no route they are -inf and empty.
    """

    log_weight: float
    cells: NDArray[np.int64]
    moves: NDArray[np.int64]


Best.__module__ = "waycount"


def best(
    grid: GridLike | None,
    rules: Rules = CITY,
    *,
    log_weights: GridLike | None = None,
    move_log_weights: MoveWeights = None,
    start: End = TOP_LEFT,
    goal: End = BOTTOM_RIGHT,
    heading: str | None = None,
    band: ArrayLike | None = None,
) -> Best:
    """Return the route of the largest weight. The arguments are those of `log_count`.

    Here a weight closes its cell or move only under -1e18, and may be as large as leaves a route's sum finite. Beside
    a weight over 1e18, a mask must be -inf.

    Among exact ties, the route that starts first wins; then at each cell, ending there, and then the earlier move.
    """
    question = question_of("best", grid, rules, log_weights, move_log_weights, (start, goal), heading, band, adds=False)
    log_weight, route = question.heaviest()
    return Best(log_weight, *route)


def best_many(
    log_weights: ArrayLike | None,
    rules: Rules = CITY,
    *,
    move_log_weights: MoveWeights = None,
    shapes: ArrayLike | None = None,
    start: End = TOP_LEFT,
    goal: End = BOTTOM_RIGHT,
    band: ArrayLike | None = None,
    threads: int = 1,
    progress: Progress = None,
) -> list[Best]:
    """Return `best` of each grid in a 3-D array of weights. The arguments are those of `log_count_many`."""
    question, sizes, _ = question_of_many(
        "best_many", log_weights, rules, move_log_weights, shapes, (start, goal), band, adds=False
    )
    size = BYTES_PER_ROUTE * len(sizes) + BYTES_PER_STEP * sizes.sum(dtype=float)
    require_memory(size, f"the routes of {len(sizes)} grids", "fewer grids at a time need less")
    with reporting(progress) as report:
        totals, routes = question.run_many("walks", [], sizes, thread_count(threads), report)
    return [Best(log_weight, *routes[index]) for index, log_weight in enumerate(totals.tolist())]
