"""Dynamic time warping of two series."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from waycount._base.cached import cached
from waycount._rules.presets import DELANNOY
from waycount._rules.rules import Rules
from waycount._series.options import ByMove, Metric, checked_options
from waycount._series.pairs import Pairs, is_too_steep
from waycount._series.series import one_series
from waycount._weighing.driver import Floats, Route
from waycount._weighing.region import checked_band

SHRINKING = 2.0**-600  # no sum of squares of what this leaves can overflow
TINY = 1e-100  # the squared gaps of smaller points may underflow, and make all warpings tie


class Warping:
    """The warping of two series, from `dtw`. All but its `cost` is computed when it is asked for."""

    __module__ = "waycount"

    def __init__(self, pairs: Pairs, /) -> None:
        if not isinstance(pairs, Pairs):
            raise TypeError("a Warping comes from dtw()")
        self._pairs, self._shape, self._is_soft = pairs, (pairs.xs.firsts[1], pairs.ys.firsts[1]), pairs.is_soft
        if self._is_soft:
            total = self._total()
            self._cost, self._is_soft = -pairs.options.gamma * total + 0.0, not is_too_steep(total)
        if not self._is_soft:
            self._cost = 0.0 - self._total()

    def _total(self) -> float:
        question = self._pairs.question("dtw", self._shape, soft=self._is_soft)
        return question.run(question.sweep("totals", []))

    @property
    def cost(self) -> float:
        """The least cost, with no square root taken, or with `gamma` the soft minimum; inf with no warping."""
        return self._cost

    @property
    def path(self) -> NDArray[np.int64]:
        """The cheapest warping, whatever `gamma`, as rows of (time in x, time in y); empty with none.

        Among exact ties, the diagonal move wins.
        """
        return self._route[0].copy()

    @cached
    def _route(self) -> Route:
        pairs = self._pairs
        total, route = pairs.question("path", self._shape, soft=False).heaviest()
        if (pairs.xs.is_extreme or pairs.ys.is_extreme) and pairs.options.metric != "cosine":
            tolls = pairs.options.tolls
            if total == -math.inf:  # perhaps every cost has overflowed
                return self._scaled_route(SHRINKING, {name: (factor, 0.0) for name, (factor, _) in tolls.items()})
            is_tiny = max(abs(each).max() for each in pairs.points) < TINY
            if is_tiny and not any(penalty for _, penalty in tolls.values()):
                return self._scaled_route(1 / SHRINKING, tolls)
        return route

    def _scaled_route(self, scale: float, tolls: dict[str, tuple[float, float]]) -> Route:
        pairs = self._pairs
        xs, ys = (each._replace(points=each.points * scale) for each in (pairs.xs, pairs.ys))
        scaled = Pairs(xs, ys, pairs.options._replace(tolls=tolls), pairs.region.band)
        return scaled.question("path", self._shape, soft=False).heaviest()[1]

    def share(self) -> Floats:
        """The fraction of the weight that passes each cell, of shape (len(x), len(y)). With `gamma=0`, 1 on `path`."""
        question = self._pairs.question("share()", self._shape, soft=self._is_soft)
        shares = question.table(0, "path and gradient() need less")
        if self._is_soft:
            question.run(question.sweep("shares", [shares]))
        else:
            shares[tuple(self._route[0].T)] = 1
        return shares

    def gradient(self) -> tuple[Floats, Floats]:
        """The derivatives of `cost` by x and by y, in their shapes. With `gamma=0` they are those along `path`."""
        pairs = self._pairs
        slopes = pairs.no_slopes()
        if self._is_soft:
            question = pairs.question("gradient()", self._shape, soft=True, slopes=slopes)
            question.run(question.sweep("shares", []))
        else:
            pairs.add_slopes_along(self._route, (0, 0), slopes)
        by_x, by_y = pairs.gradient_of(slopes)
        return by_x.reshape(pairs.xs.shape or ()), by_y.reshape(pairs.ys.shape or ())

    def __repr__(self) -> str:
        return "<Warping: {} x {} times, cost {:.10g}>".format(*self._shape, self._cost)


def pairs_of(warping: Warping) -> Pairs:
    """For the pictures."""
    return warping._pairs


def dtw(
    x: ArrayLike,
    y: ArrayLike,
    rules: Rules = DELANNOY,
    *,
    gamma: float = 0,
    band: ArrayLike | None = None,
    metric: Metric = "sqeuclidean",
    factors: ByMove = None,
    penalties: ByMove = None,
    subsequence: bool = False,
) -> Warping:
    """Warp two series, each of shape (times,) or (times, features), without holding their table of distances.

    A warping is a route over that table from corner to corner; or with `subsequence`, x may match any stretch of y.
    It pays for its first cell, and each move then pays `factors[name]` times the cell landed on, plus
    `penalties[name]`. `gamma` above 0 gives soft-DTW. `band` is as in `log_count`.
    """
    options, xs, ys = (
        checked_options(rules, gamma, metric, factors, penalties, subsequence),
        one_series(x, "x"),
        one_series(y, "y"),
    )
    return Warping(Pairs(xs, ys, options, checked_band(band, (xs.firsts[1], ys.firsts[1]))))
