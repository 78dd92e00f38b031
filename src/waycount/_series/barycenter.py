"""The mean of many series under warping."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from waycount._base.arguments import whole_number
from waycount._base.errors import shown
from waycount._base.labels import BY_POSITION, axes_of, is_labelled, is_reordering
from waycount._base.masks import unmasked
from waycount._base.memory import require_memory
from waycount._base.progress import Progress, Report, reporting, unreported
from waycount._base.threads import Tasks, share_out, thread_count
from waycount._rules.presets import DELANNOY
from waycount._rules.rules import Rules
from waycount._series.matrix import Indices
from waycount._series.options import Options, checked_options
from waycount._series.pairs import Pairs, is_too_steep
from waycount._series.series import Series, many_series, matched, one_series, require_same_features
from waycount._series.survey import add_partners
from waycount._weighing.driver import Floats
from waycount._weighing.region import checked_band

CELLS_PER_TASK = 1 << 21


class _Averaging:
    """Each round sums, for each time of the centre, its weighted partners and, in a last column, their weights."""

    def __init__(self, series: Series, weights: Floats, options: Options, band: Any, threads: int) -> None:
        self.series, self.weights, self.options, self.band, self.threads = series, weights, options, band, threads
        self.lengths, self.firsts = series.lengths, np.array(series.firsts, np.int64)
        by_length = np.argsort(-self.lengths, kind="stable")
        self.counted = by_length[weights[by_length] > 0]

    def moved(self, centre: Floats, report: Report) -> Floats:
        """A time that every warping steps over stays as it is."""
        pairs = Pairs(Series("the centre", centre, (0, len(centre)), None), self.series, self.options, self.band)
        sums, hard = np.zeros((len(centre), centre.shape[1] + 1)), self.counted
        if pairs.is_soft:
            sums, hard = self.soft_sums(centre, report)
        if len(hard):
            sums += self.hard_sums(pairs, hard, unreported if pairs.is_soft else report)
        return np.divide(sums[:, :-1], sums[:, -1:], out=centre.copy(), where=sums[:, -1:] > 0)

    def require_warpings(self, indices: Indices, totals: Floats, times: int) -> None:
        if (totals == -math.inf).any():
            index = indices[totals == -math.inf].min()
            raise ValueError(
                f"xs[{index}], of {self.lengths[index]} times, has no warping with a centre of {times} under these"
                " rules and this band; expected one for each series whose weight is not 0"
            )

    def hard_sums(self, pairs: Pairs, indices: Indices, report: Report) -> Floats:
        times, lengths = len(pairs.xs.points), self.lengths[indices]
        question = pairs.question("dtw_barycenter", (times, int(lengths.max())), soft=False)
        # The tasks don't depend on the threads, so nor does the order of the sums.
        lanes, at_once = question.batching(len(indices), 1, CELLS_PER_TASK)
        columns = np.arange(len(indices)), times, lengths, 0, self.firsts[indices]
        grids, totals = np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.int64), np.empty(len(indices))
        sums = np.zeros((-(-len(indices) // at_once), times, self.series.points.shape[1] + 1))

        def run(tasks: Tasks) -> None:
            sweep = question.sweep("walks", [], question.tracing, lanes, self.threads)
            for part in tasks:
                sweep.run(grids[part], totals, tasks.poll)
                own = indices[part]
                cells, ends = sweep.take_cells()
                add_partners(
                    cells, ends, self.series.points, self.firsts[own], self.weights[own], sums[part.start // at_once]
                )

        share_out(len(indices), at_once, self.threads, report, run)
        self.require_warpings(indices, totals, times)
        return np.asarray(sums.sum(axis=0))

    def soft_sums(self, centre: Floats, report: Report) -> tuple[Floats, Indices]:
        """Also the series that are too steep for a soft cost.

        A time's slope is twice the sum of its shares times its gaps. One more feature, whose gap is always the same and
        too small to change a weight, so gives the sum of the shares. No table of them is held.
        """
        indices, times, gap = self.counted, len(centre), math.sqrt(self.options.gamma) * 2.0**-40
        points = self.series.points
        size = (len(indices) * times + len(points)) * (points.shape[1] + 1)
        require_memory(24 * size, "dtw_barycenter", "fewer or shorter series need less")
        copies = np.tile(np.c_[centre, np.full(times, gap)], (len(indices), 1))
        centres = Series("the centre", copies, range(0, len(copies) + 1, times), None)
        series = Series("xs", np.c_[points, np.zeros(len(points))], self.series.firsts, None)
        pairs = Pairs(centres, series, self.options, self.band)
        slopes = pairs.no_slopes()
        sizes = np.stack([np.full(len(indices), times), self.lengths[indices]], axis=1)
        firsts = np.stack([times * np.arange(len(indices)), self.firsts[indices]], axis=1)
        question = pairs.question("dtw_barycenter", (times, int(sizes[:, 1].max())), soft=True, slopes=slopes)
        totals, _ = question.run_many("shares", [], sizes, self.threads, report, firsts)
        is_hard = is_too_steep(totals) | (totals == -math.inf)
        by_series = slopes[0].reshape(len(indices), times, -1)[~is_hard]
        halves = np.einsum("i,ijk->jk", self.weights[indices[~is_hard]], by_series) / 2
        shares = halves[:, -1:] / gap
        return np.c_[shares * centre - halves[:, :-1], shares], indices[is_hard]


def _checked_weights(weights: Any, xs: Any, count: int) -> Floats:
    """The largest is from 0.5 to 1."""
    if weights is None:
        return np.ones(count)
    numbers = unmasked(weights, "weights", "a number")
    if numbers.dtype.kind not in "biuf":
        raise TypeError(f"weights must hold real numbers, not {shown(weights)}")
    if numbers.shape != (count,):
        raise ValueError(f"weights has the shape {numbers.shape}; expected {(count,)}, a number for each series")
    labels, others = (next(iter(axes_of(each)), None) for each in (weights, xs))
    if labels is not None and is_labelled(labels):
        is_matched = others is not None and list(labels) == list(others)
    else:
        is_matched = labels is None or others is None or not is_reordering(labels, others)
    if not is_matched:
        raise ValueError(f"weights and xs don't have the same labels in the same order; align them, or {BY_POSITION}")
    numbers = numbers.astype(np.float64)
    is_bad = ~(np.isfinite(numbers) & (numbers >= 0))
    if is_bad.any():
        raise ValueError(f"weights[{is_bad.argmax()}] is {numbers[is_bad][0]}; expected a finite number, 0 or more")
    if not numbers.any():
        raise ValueError("weights are all 0; expected at least one above 0")
    return np.asarray(np.ldexp(numbers, -math.frexp(numbers.max())[1]))


def _resampled_mean(series: Series, weights: Floats) -> Floats:
    lengths, firsts = series.lengths, np.array(series.firsts[:-1])
    times = int(np.median(lengths))
    total = np.zeros((times, series.points.shape[1]))
    for length in np.unique(lengths).tolist():
        alike = np.flatnonzero(lengths == length)
        summed = np.einsum("i,ijk->kj", weights[alike], series.points[firsts[alike, None] + np.arange(length)])
        places = np.linspace(0, length - 1, times)
        total += np.transpose([np.interp(places, np.arange(length), feature) for feature in summed])
    return total / float(weights.sum())


def dtw_barycenter(
    xs: ArrayLike,
    rules: Rules = DELANNOY,
    *,
    start: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    gamma: float = 0,
    band: ArrayLike | None = None,
    rounds: int = 30,
    threads: int = 1,
    progress: Progress = None,
) -> Floats:
    """Return a series that is central to `xs`, which are as in `dtw_matrix`, and have a weight each.

    Each round moves every time of the centre to the mean of the points that `dtw(centre, x).share()` pairs with it,
    until nothing moves. `start` is by default the mean, after each series is resampled linearly to the median length.
    `progress` counts warpings.
    """
    options, threads = checked_options(rules, gamma, "sqeuclidean", None, None, False), thread_count(threads)
    rounds = whole_number(rounds, "rounds")
    if rounds < 0:
        raise ValueError(f"rounds is {shown(rounds)}; expected 0 or more")
    series = many_series(xs, "xs")
    if len(series.points) == 0:
        raise ValueError("xs is empty; expected at least one series")
    shares = _checked_weights(weights, xs, len(series.firsts) - 1)
    given = series
    if start is not None:
        given = one_series(start, "start")
        require_same_features("xs", (series.firsts[1], series.points.shape[1]), "start", given.points.shape)
    given = matched(series, given)

    exponent = 0
    if series.is_extreme or given.is_extreme:  # a power of two changes no digit, and keeps the squares in range
        exponent = math.frexp(max(abs(series.points).max(), abs(given.points).max()))[1]
        series = series._replace(points=np.ldexp(series.points, -exponent))
        with np.errstate(over="ignore"):
            options = options._replace(gamma=min(float(np.ldexp(options.gamma, -2 * exponent)), 1e100))
    centre = _resampled_mean(series, shares) if start is None else np.ldexp(given.points, -exponent)
    checked = checked_band(band, (len(centre), int(series.lengths.max())))
    averaging = _Averaging(series, shares, options, checked, threads)
    count = len(averaging.counted)
    with reporting(progress) as report:

        def report_round(done: int, _: int) -> None:
            report(past * count + done, rounds * count)

        for past in range(rounds):  # noqa: B007
            before, centre = centre, averaging.moved(centre, report_round)
            if np.array_equal(centre, before):
                break
        report(rounds * count, rounds * count)
    centre = np.ldexp(centre, exponent)
    return centre if series.has_feature_axis else centre[:, 0]
