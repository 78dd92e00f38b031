"""The cost of warping each of many series to each of many others."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from waycount._base.memory import require_memory
from waycount._base.progress import Progress, Report, reporting
from waycount._base.threads import Tasks, share_out, thread_count
from waycount._rules.presets import DELANNOY
from waycount._rules.rules import Rules
from waycount._series.options import ByMove, Metric, Options, checked_options
from waycount._series.pairs import Pairs, is_too_steep
from waycount._series.series import Series, many_series
from waycount._weighing.driver import Floats, kernels
from waycount._weighing.region import checked_band

CELLS_PER_TASK = 1 << 24

Indices = NDArray[np.int64]


class _Order:
    """A numbering of the pairs in which one x meets a vector of ys, and the next x meets the same ones.

    Series go by falling length, so lanes waste little. With `halves`, an x meets only its own group and later ones.
    """

    def __init__(self, x_lengths: Indices, y_lengths: Indices, *, halves: bool) -> None:
        self._xs, self._ys = np.argsort(-x_lengths, kind="stable"), np.argsort(-y_lengths, kind="stable")
        self._halves, self._first_ys = halves, np.arange(0, len(y_lengths), kernels.ROW_WIDTH)
        self._widths = np.minimum(len(y_lengths) - self._first_ys, kernels.ROW_WIDTH)
        sizes = self._widths * (self._first_ys + self._widths if halves else len(x_lengths))
        self._firsts, self.total = np.cumsum(sizes) - sizes, int(sizes.sum())

    def pairs(self, part: slice) -> tuple[Indices, Indices]:
        numbers = np.arange(part.start, part.stop)
        groups = np.searchsorted(self._firsts, numbers, "right") - 1
        x, y = np.divmod(numbers - self._firsts[groups], self._widths[groups])
        y += self._first_ys[groups]
        wanted = x <= y if self._halves else slice(None)
        return self._xs[x[wanted]], self._ys[y[wanted]]


class Table:
    """The pairs of some xs and some ys, of which there is at least one each. It holds no costs."""

    def __init__(self, call: str, xs: Series, ys: Series, options: Options, band: ArrayLike | None) -> None:
        self.firsts = np.array(xs.firsts, np.int64), np.array(ys.firsts, np.int64)
        self.lengths = np.diff(self.firsts[0]), np.diff(self.firsts[1])
        self.shape = int(self.lengths[0].max()), int(self.lengths[1].max())
        self.pairs = Pairs(xs, ys, options, checked_band(band, self.shape))
        self.is_square = xs is ys
        self.is_symmetric = xs is ys and options.is_symmetric and not isinstance(self.pairs.region.band, np.ndarray)
        self._question = self.pairs.question(call, self.shape, soft=self.pairs.is_soft)

    def _batching(self, count: int, threads: int) -> tuple[int, int]:
        typical = self._question._replace(shape=(int(self.lengths[0].mean()), int(self.lengths[1].mean())))
        return typical.batching(count, threads, CELLS_PER_TASK // (1 + 15 * self.pairs.is_soft))

    def warper(self, threads: int, on_poll: Callable[[], object] | None) -> Callable[[Indices, Indices], Floats]:
        """One thread's function for the costs of some pairs."""
        pairs, lengths, firsts = self.pairs, self.lengths, self.firsts
        lanes, _ = self._batching(len(lengths[0]) * len(lengths[1]), threads)
        sweep = self._question.sweep("totals", [], "onward", lanes, threads)

        def warp(x: Indices, y: Indices) -> Floats:
            grids = np.stack([np.arange(len(x)), lengths[0][x], lengths[1][y], firsts[0][x], firsts[1][y]], axis=1)
            totals = np.empty(len(x))
            sweep.run(grids, totals, on_poll)
            found = 0.0 - totals * (pairs.options.gamma if pairs.is_soft else 1)
            if pairs.is_soft and (steep := is_too_steep(totals)).any():
                hard = pairs.question(self._question.call, self.shape, soft=False)
                hard.sweep("totals", [], "onward", lanes, threads).run(grids[steep], totals, on_poll)
                found[steep] = 0.0 - totals[steep]
            return found

        return warp

    def warp_all(self, keep: Callable[[Indices, Indices, Floats], None], threads: int, report: Report) -> None:
        """Hand every pair and its cost to `keep` once, some at a time, from any thread."""
        order = _Order(*self.lengths, halves=self.is_symmetric)
        size = len(self.lengths[0]) * len(self.lengths[1])

        def run(tasks: Tasks) -> None:
            warp = self.warper(threads, tasks.poll)
            for part in tasks:
                x, y = order.pairs(part)
                found = warp(x, y)
                keep(x, y, found)
                if self.is_symmetric:
                    differ = x != y
                    keep(y[differ], x[differ], found[differ])

        _, at_once = self._batching(order.total, threads)
        share_out(order.total, at_once, threads, lambda done, total: report(done * size // total, size), run)


def dtw_matrix(
    xs: ArrayLike,
    ys: ArrayLike | None = None,
    rules: Rules = DELANNOY,
    *,
    gamma: float = 0,
    band: ArrayLike | None = None,
    metric: Metric = "sqeuclidean",
    factors: ByMove = None,
    penalties: ByMove = None,
    subsequence: bool = False,
    threads: int = 1,
    progress: Progress = None,
) -> Floats:
    """Return `dtw(xs[i], ys[j]).cost` for each pair. `ys=None` means `xs`, and `progress` counts pairs.

    Each is a list of series of any lengths, or an array of shape (series, times) or (series, times, features), in which
    trailing times that are all NaN are padding.
    """
    options = checked_options(rules, gamma, metric, factors, penalties, subsequence)
    threads = thread_count(threads)
    down = many_series(xs, "xs")
    across = down if ys is None else many_series(ys, "ys")
    rows, columns = len(down.firsts) - 1, len(across.firsts) - 1
    require_memory(8 * rows * columns, f"dtw_matrix of {rows} x {columns} series", "fewer series at a time need less")
    costs = np.empty((rows, columns))
    with reporting(progress) as report:
        if costs.size == 0:
            report(0, 0)
            return costs

        def keep(x: Indices, y: Indices, found: Floats) -> None:
            costs[x, y] = found

        Table("dtw_matrix", down, across, options, band).warp_all(keep, threads, report)
    return costs
