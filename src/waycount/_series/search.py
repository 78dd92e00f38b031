"""The windows of a long series that are nearest to a query."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from waycount._base.arguments import truth
from waycount._base.memory import require_memory
from waycount._base.progress import Progress, reporting
from waycount._base.threads import Tasks, Turns, share_out, thread_count
from waycount._rules.presets import DELANNOY
from waycount._series.matrix import Indices
from waycount._series.neighbours import Neighbours, checked_k, no_neighbours, radius_around, sieves
from waycount._series.options import checked_options
from waycount._series.pairs import Pairs
from waycount._series.series import Recording, Series, one_series
from waycount._weighing.driver import GRID_FIELDS, Floats, kernels
from waycount._weighing.region import checked_band

WINDOWS_PER_TASK = 1 << 16
NUMBERS_PER_BATCH = 1 << 16  # in the windows that are warped before the limit is looked at again
BYTES_PER_NUMBER = 1000  # of the query, in each thread's sieve and windows


def _taken_apart(starts: Indices, distance: int, count: int) -> list[int]:
    """The places of the first `count` starts that are at least that far from each one taken before."""
    order = np.argsort(starts)
    in_order, is_passed = starts[order], np.zeros(len(starts), bool)
    taken: list[int] = []
    place = 0
    while len(taken) < count and place < len(starts):
        if is_passed[place]:
            place += int(is_passed[place : place + 4096].argmin()) or len(is_passed[place : place + 4096])
            continue
        taken.append(place)
        first, end = in_order.searchsorted([starts[place] - distance + 1, starts[place] + distance])
        is_passed[order[first:end]] = True
    return taken


class _Matches:
    """The windows that may yet be among the best `k`, whatever comes later.

    Take `k` that lie so far apart that no window overlaps two. Each match can displace only one of those, so no window
    dearer than them all is needed. At most `4 * k` query lengths of windows are cheaper.
    """

    def __init__(self, k: int, times: int) -> None:
        self.k, self.times, self.limit = k, times, math.inf
        self.starts, self.costs = [np.zeros(0, np.int64)], [np.zeros(0)]
        self.unsorted = 0
        self.turns = Turns()

    def add(self, starts: Indices, costs: Floats) -> None:
        wanted = (costs <= self.limit) & (costs < math.inf)
        if not wanted.any():
            return
        self.starts.append(starts[wanted])
        self.costs.append(costs[wanted])
        self.unsorted += len(self.costs[-1])
        if 4 * self.unsorted > len(self.costs[0]):
            starts, costs = self.sorted()
            apart = _taken_apart(starts, 2 * self.times - 1, self.k)
            if len(apart) == self.k:
                starts, costs, self.limit = starts[: apart[-1] + 1], costs[: apart[-1] + 1], costs[apart[-1]]
            self.starts, self.costs, self.unsorted = [starts], [costs], 0

    def sorted(self) -> tuple[Indices, Floats]:
        require_memory(64 * (len(self.costs[0]) + self.unsorted), "dtw_search", "a lower k needs less")
        starts, costs = np.concatenate(self.starts), np.concatenate(self.costs)
        order = np.lexsort((starts, costs))
        return starts[order], costs[order]


def _costs(query: Floats, windows: Floats, band: Any, threads: int, tasks: Tasks) -> Floats:
    """Of windows that lie end to end."""
    times, count = len(query), len(windows) // len(query)
    both = Series("query", query, (0, times), None), Series("series", windows, range(0, len(windows) + 1, times), None)
    pairs = Pairs(*both, checked_options(DELANNOY, 0, "sqeuclidean", None, None, False), band)
    question = pairs.question("dtw_search", (times, times), soft=False)
    grids, totals = np.zeros((count, GRID_FIELDS), np.int64), np.empty(count)
    grids[:, 0], grids[:, 1:3] = np.arange(count), times
    grids[:, 4] = times * grids[:, 0]
    question.sweep("totals", [], "onward", question.batching(count, 1)[0], threads).run(grids, totals, tasks.poll)
    return 0.0 - totals


def dtw_search(
    query: ArrayLike,
    series: ArrayLike,
    *,
    k: int = 1,
    band: ArrayLike | None = None,
    normalize: bool = True,
    threads: int = 1,
    progress: Progress = None,
) -> Neighbours:
    """Return the starts and costs of the `k` windows of `series`, each as long as `query`, that it warps to best.

    A window that overlaps a better match, or holds a NaN, is passed over. `normalize` gives each feature of the query
    and of each window mean 0 and standard deviation 1; a constant one becomes 0. An array, such as a `memmap`, is read
    in blocks. `progress` counts windows.
    """
    k, normalize, threads = checked_k(k), truth(normalize, "normalize"), thread_count(threads)
    pattern, recording = one_series(query, "query"), Recording(series, "series")
    points = recording.matched(pattern).points
    times, features = points.shape
    checked = checked_band(band, (times, times))
    found, matches = no_neighbours(1, k), _Matches(k, times)
    require_memory(BYTES_PER_NUMBER * threads * points.size, "dtw_search", "a shorter query needs less")
    most = kernels.ROW_WIDTH * max(1, NUMBERS_PER_BATCH // (kernels.ROW_WIDTH * points.size))

    def run(tasks: Tasks) -> None:
        sieve = sieves.WindowSieve(points, radius_around(checked), normalize, tasks.poll)
        starts, windows, batch = np.empty(most, np.int64), np.empty((most * times, features)), kernels.ROW_WIDTH
        for part in tasks:
            block, first = recording.read(part.start, part.stop + times - 1), 0
            while first < part.stop - part.start:
                tasks.poll()  # a batch may end before its own first poll
                count, first = sieve.sift(block, first, matches.limit, starts[:batch], windows)
                if count:
                    costs = _costs(sieve.query, windows[: count * times], checked, threads, tasks)
                    matches.turns.take(matches.add, part.start + starts[:count], costs)
                batch = min(2 * batch, most)  # the limit falls fastest at first

    with reporting(progress) as report:
        at_once = max(WINDOWS_PER_TASK // features, 4 * times)
        share_out(max(0, recording.times - times + 1), at_once, threads, report, run)
    starts, costs = matches.sorted()
    taken = _taken_apart(starts, times, k)
    found.index[0, : len(taken)], found.cost[0, : len(taken)] = starts[taken], costs[taken]
    return Neighbours(found.index[0], found.cost[0])
