"""The costs of a batch of pairs with their gradients, for training."""

from typing import Any

import numpy as np

from waycount._base.progress import unreported
from waycount._series.options import Options
from waycount._series.pairs import Pairs, Slopes, is_too_steep
from waycount._series.series import padded_series
from waycount._weighing.driver import Floats
from waycount._weighing.many_grids import checked_sizes
from waycount._weighing.region import checked_band


def paired_costs(
    x: Any, y: Any, shapes: Any, options: Options, band: Any, threads: int, *, with_gradient: bool
) -> tuple[Floats, Slopes | None]:
    """`x` and `y` are arrays of shape (pairs, times, features), and `shapes` holds each pair's two lengths."""
    if x.ndim not in (2, 3) or y.ndim not in (2, 3) or len(x) != len(y) or 0 in x.shape[1:] + y.shape[1:]:
        raise ValueError(
            f"x and y have the shapes {x.shape} and {y.shape}; expected (pairs, times, features), with the same number"
            " of pairs, and at least one time and one feature"
        )
    shape = x.shape[1], y.shape[1]
    sizes = checked_sizes(shapes, (len(x), *shape))
    if len(x) == 0:
        return np.zeros(0), (np.zeros(x.shape), np.zeros(y.shape)) if with_gradient else None
    xs, ys = padded_series(x, "x", sizes[:, 0]), padded_series(y, "y", sizes[:, 1])
    pairs = Pairs(xs, ys, options, checked_band(band, shape, sizes))
    firsts = np.transpose([xs.firsts, ys.firsts])[:-1]
    slopes = pairs.no_slopes() if with_gradient else None
    costs = np.zeros(len(x))
    is_hard = np.ones(len(x), bool)
    if pairs.is_soft:
        question = pairs.question("soft_dtw", shape, soft=True, slopes=slopes)
        totals, _ = question.run_many("shares" if slopes else "totals", [], sizes, threads, unreported, firsts)
        costs, is_hard = 0.0 - options.gamma * totals, is_too_steep(totals)
    if is_hard.any():
        question = pairs.question("soft_dtw", shape, soft=False)
        totals, routes = question.run_many("walks" if slopes else "totals", [], sizes, threads, unreported, firsts)
        costs[is_hard] = 0.0 - totals[is_hard]
        for index in np.flatnonzero(is_hard).tolist():
            if slopes:
                for each, first, length in zip(slopes, firsts[index], sizes[index]):
                    each[first : first + length] = 0
                pairs.add_slopes_along(routes[index], tuple(firsts[index]), slopes)
    if slopes is None:
        return costs, None
    by_x, by_y = pairs.gradient_of(slopes)
    return costs, (_padded(by_x, x.shape, sizes[:, 0]), _padded(by_y, y.shape, sizes[:, 1]))


def _padded(slopes: Floats, shape: tuple[int, ...], lengths: Any) -> Floats:
    padded = np.zeros((*shape[:2], slopes.shape[1]))
    padded[np.arange(shape[1]) < lengths[:, None]] = slopes
    return padded.reshape(shape)
