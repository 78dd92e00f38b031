"""The cost of warping each of many series to each of many others."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from waycount._base.memory import require_memory
from waycount._base.progress import Progress, reporting
from waycount._base.threads import Tasks, share_out, thread_count
from waycount._rules.presets import DELANNOY
from waycount._rules.rules import Rules
from waycount._series.options import ByMove, Metric, checked_options
from waycount._series.pairs import Pairs, is_too_steep
from waycount._series.series import many_series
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
    lengths, firsts = (down.lengths, across.lengths), (np.array(down.firsts), np.array(across.firsts))
    rows, columns = map(len, lengths)
    require_memory(8 * rows * columns, f"dtw_matrix of {rows} x {columns} series", "fewer series at a time need less")
    costs = np.empty((rows, columns))
    with reporting(progress) as report:
        if costs.size == 0:
            report(0, 0)
            return costs
        shape = int(lengths[0].max()), int(lengths[1].max())
        pairs = Pairs(down, across, options, checked_band(band, shape))
        halves = ys is None and options.is_symmetric and not isinstance(pairs.region.band, np.ndarray)
        order = _Order(*lengths, halves=halves)
        question = pairs.question("dtw_matrix", shape, soft=pairs.is_soft)
        typical = question._replace(shape=(int(lengths[0].mean()), int(lengths[1].mean())))
        lanes, at_once = typical.batching(order.total, threads, CELLS_PER_TASK // (1 + 15 * pairs.is_soft))

        def run(tasks: Tasks) -> None:
            sweep = question.sweep("totals", [], "onward", lanes, threads)
            for part in tasks:
                x, y = order.pairs(part)
                grids = np.stack([np.arange(len(x)), lengths[0][x], lengths[1][y], firsts[0][x], firsts[1][y]], axis=1)
                totals = np.empty(len(x))
                sweep.run(grids, totals, tasks.poll)
                found = 0.0 - totals * (options.gamma if pairs.is_soft else 1)
                if pairs.is_soft and (steep := is_too_steep(totals)).any():
                    hard = pairs.question("dtw_matrix", shape, soft=False).sweep("totals", [], "onward", lanes, threads)
                    hard.run(grids[steep], totals, tasks.poll)
                    found[steep] = 0.0 - totals[steep]
                costs[x, y] = found
                if halves:
                    costs[y, x] = found

        share_out(
            order.total, at_once, threads, lambda done, total: report(done * costs.size // total, costs.size), run
        )
    return costs
