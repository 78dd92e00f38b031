"""Weighted counts and their gradients for many grids."""

from typing import NamedTuple

from numpy.typing import ArrayLike

from waycount._base.arguments import BOTTOM_RIGHT, TOP_LEFT, End
from waycount._base.progress import Progress, reporting
from waycount._base.threads import thread_count
from waycount._rules.presets import CITY
from waycount._rules.rules import Rules
from waycount._weighing.driver import Floats
from waycount._weighing.many_grids import question_of_many
from waycount._weighing.move_weights import MoveWeights


class Shares(NamedTuple):
    """Each grid's `log_counts`, and their derivatives: `shares` by each cell's weight, `move_shares` by each move's."""

    log_counts: Floats
    shares: Floats
    move_shares: dict[str, Floats]


Shares.__module__ = "waycount"


def log_count_many(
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
) -> Floats:
    """Return `log_count` of each grid in a 3-D array of weights.

    A move's weight is a number, or whatever broadcasts to the weights; those may be None if it gives their shape.
    `shapes` holds each grid's `(rows, columns)`, and what lies outside is never read. The ends and the band apply to
    each grid in its own shape. `progress` counts grids.
    """
    question, sizes, _ = question_of_many(
        "log_count_many", log_weights, rules, move_log_weights, shapes, (start, goal), band
    )
    with reporting(progress) as report:
        return question.run_many("totals", [], sizes, thread_count(threads), report)[0]


def share_many(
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
) -> Shares:
    """Return what `log_count_many` does, and its gradients. A grid with no route has -inf, and shares of 0."""
    question, sizes, shares = question_of_many(
        "share_many", log_weights, rules, move_log_weights, shapes, (start, goal), band, with_shares=True
    )
    with reporting(progress) as report:
        log_counts, _ = question.run_many("shares", [*shares], sizes, thread_count(threads), report)
    return Shares(log_counts, shares[0], dict(zip(question.weights.moves, shares[1:])))
