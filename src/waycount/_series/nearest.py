"""The nearest of many series to each of many others.

Each x is first warped against the ys that look likeliest, which sets a limit. Of the other ys, only those whose lower
bounds are within it are warped. Where no bound holds, or a trial finds that most ys pass, all pairs are warped.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from waycount._base.memory import require_memory
from waycount._base.progress import Progress, Report, reporting
from waycount._base.threads import Tasks, Turns, share_out, thread_count
from waycount._rules.presets import DELANNOY
from waycount._rules.rules import Rules
from waycount._series.matrix import Indices, Table
from waycount._series.neighbours import Neighbours, checked_k, no_neighbours, radius_around, sieves
from waycount._series.options import ByMove, Metric, checked_options
from waycount._series.pairs import ABSOLUTES, SQUARES, Pairs
from waycount._series.series import many_series
from waycount._weighing.driver import Floats, kernels

PAIRS_PER_TASK = 1 << 18
TRIED_XS, TRIED_YS = 8, 64
MOST_SURVIVING = 0.5  # of the pairs that the whole table would warp
# For a few xs, sketching every y is itself dear, so the first ys are tried before that.
FEW_XS, NEARLY_ALL = 32, 0.9
MOST_PADDING = 32  # the longest series over the mean y; sketches are all as long as the longest


def _least_factor(pairs: Pairs) -> float:
    """A warping costs at least this times its bound; 0 where that is not proved."""
    rules, tolls = pairs.options.rules, pairs.options.tolls.values()
    passes_every_time = all(move.step in ((0, 1), (1, 0), (1, 1)) for move in rules.moves.values())
    if not passes_every_time or pairs.metric not in (SQUARES, ABSOLUTES) or any(penalty < 0 for _, penalty in tolls):
        return 0
    return min([1.0, *(factor for factor, _ in tolls)])


class _Nearest:
    """Each x has a heap of its cheapest ys so far, with the dearest first."""

    def __init__(self, table: Table, heaps: Neighbours, threads: int) -> None:
        self.table, self.heaps, self.threads = table, heaps, threads
        self.factor = _least_factor(table.pairs)
        self.first_tries = kernels.ROW_WIDTH * -(-heaps.cost.shape[1] // kernels.ROW_WIDTH)
        self.turns = Turns()

    def keep(self, x: Indices, y: Indices, costs: Floats) -> None:
        self.turns.take(sieves.keep_cheapest, self.heaps.cost, self.heaps.index, x, y, costs, self.table.is_square)

    def limits(self, dearest: Floats) -> Floats:
        """For the bounds, which know of no factors."""
        with np.errstate(over="ignore"):
            return (dearest + 1e-300) / self.factor  # a cost may have underflowed

    def fill(self, report: Report) -> None:
        table = self.table
        if self.may_prune():
            columns = len(table.lengths[1])
            sketches = self.sketches(columns)
            if self.surviving(sketches, columns) < MOST_SURVIVING / (1 + table.is_symmetric):
                self.prune(sketches, report)
                return
        table.warp_all(self.keep, self.threads, report)

    def may_prune(self) -> bool:
        x_lengths, y_lengths = self.table.lengths
        if not self.factor or len(y_lengths) <= 2 * self.first_tries:
            return False
        if max(self.table.shape) > MOST_PADDING * y_lengths.mean():
            return False
        some = 8 * self.first_tries
        if len(x_lengths) < FEW_XS and len(y_lengths) > 8 * some:
            return self.surviving(self.sketches(some), some) < NEARLY_ALL
        return True

    def sketches(self, count: int) -> "sieves.Sketches":
        """Of the first ys."""
        table, points = self.table, self.table.pairs.points[1]
        size = (6 * count + 256 * self.threads) * (max(table.shape) + 64) * points.shape[1]
        require_memory(size + 64 * self.threads * count, "dtw_nearest", "fewer ys at a time need less")
        radius, shortest = radius_around(table.pairs.region.band), int(table.lengths[0].min())
        return sieves.Sketches(points, table.firsts[1][: count + 1], radius, shortest, table.shape[0])

    def sieve(
        self, sketches: "sieves.Sketches", rows: int, on_poll: Callable[[], object] | None
    ) -> "sieves.SeriesSieve":
        table, pairs = self.table, self.table.pairs
        absolute = pairs.metric == ABSOLUTES
        return sieves.SeriesSieve(pairs.points[0], table.firsts[0], sketches, absolute, table.is_square, rows, on_poll)

    def surviving(self, sketches: "sieves.Sketches", columns: int) -> float:
        """About what part of the pairs would be warped in spite of the bounds."""
        rows = len(self.table.lengths[0])
        count = max(1, min(TRIED_XS, rows // 16))
        xs = (2 * np.arange(count, dtype=np.int64) + 1) * rows // (2 * count)
        sieve = self.sieve(sketches, count, None)
        ys = sieve.likeliest(xs, self.first_tries)
        if (ys < 0).any():
            return 1
        costs = self.table.warper(self.threads, None)(xs.repeat(self.first_tries), ys.ravel()).reshape(ys.shape)
        dearest = np.sort(costs)[:, self.heaps.cost.shape[1] - 1]
        step = max(1, columns // TRIED_YS)
        survivors = len(sieve.survivors(xs, self.limits(dearest), step)[0])
        return float((self.first_tries + survivors * step / count) / columns)

    def prune(self, sketches: "sieves.Sketches", report: Report) -> None:
        table, dearest = self.table, self.heaps.cost[:, 0]
        rows, columns = map(len, table.lengths)
        at_once = max(1, min(PAIRS_PER_TASK // columns, -(-rows // self.threads)))
        terms = sum(table.shape) * table.pairs.points[0].shape[1]

        def run(tasks: Tasks) -> None:
            sieve, warp = self.sieve(sketches, at_once, tasks.poll), table.warper(self.threads, tasks.poll)
            for part in tasks:
                xs = np.arange(part.start, part.stop, dtype=np.int64)
                x, y = xs.repeat(self.first_tries), sieve.likeliest(xs, self.first_tries).ravel()
                x, y = x[y >= 0], y[y >= 0]
                self.keep(x, y, warp(x, y))
                x, y, bounds = sieve.survivors(xs, self.limits(dearest[part]), 1)
                order = np.lexsort((bounds, x))
                x, y, bounds, wave = x[order], y[order], bounds[order], kernels.ROW_WIDTH
                while len(x):  # the lowest bounds go first, and may lower the limit for the rest
                    now = np.arange(len(x)) - x.searchsorted(x) < wave
                    self.keep(x[now], y[now], warp(x[now], y[now]))
                    later = ~now & (bounds <= sieves.widened(self.limits(dearest[x]), terms))
                    x, y, bounds, wave = x[later], y[later], bounds[later], 2 * wave

        share_out(rows, at_once, self.threads, lambda done, total: report(done * columns, total * columns), run)


def dtw_nearest(
    xs: ArrayLike,
    ys: ArrayLike | None = None,
    rules: Rules = DELANNOY,
    *,
    k: int = 1,
    band: ArrayLike | None = None,
    metric: Metric = "sqeuclidean",
    factors: ByMove = None,
    penalties: ByMove = None,
    threads: int = 1,
    progress: Progress = None,
) -> Neighbours:
    """Return the `k` cheapest entries in each row of `dtw_matrix`, in the shape (len(xs), k), without holding it.

    With `ys=None`, the neighbours are among `xs`, and no series is its own. `progress` counts pairs.
    """
    options = checked_options(rules, 0, metric, factors, penalties, False)
    k, threads = checked_k(k), thread_count(threads)
    down = many_series(xs, "xs")
    across = down if ys is None else many_series(ys, "ys")
    found = no_neighbours(len(down.firsts) - 1, k)
    with reporting(progress) as report:
        if len(down.points) == 0 or len(across.points) == 0:
            report(0, 0)
            return found
        _Nearest(Table("dtw_nearest", down, across, options, band), found, threads).fill(report)
    order = np.lexsort((found.index, found.cost))
    return Neighbours(np.take_along_axis(found.index, order, 1), np.take_along_axis(found.cost, order, 1))
