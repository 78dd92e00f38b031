"""Running the weighted sweep on one grid, or on a batch in threads."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn, Protocol

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._base.errors import BadCellError
from waycount._base.memory import require_memory
from waycount._base.progress import Report
from waycount._base.threads import Tasks, share_out
from waycount._rules.automaton import for_distinct_ends
from waycount._rules.rules import Rules
from waycount._simd.dispatch import dispatched
from waycount._weighing.plan import Kind, plan_of
from waycount._weighing.region import Region, Sizes

if TYPE_CHECKING:
    from waycount._weighing import weigh_portable as kernels
else:
    kernels = dispatched("waycount._weighing.weigh")

__all__ = ["Floats", "Outputs", "Route", "Weighing", "Weights", "kernels"]

Work = Literal["totals", "shares", "walks", "log shares"]
Floats = NDArray[np.float64]
Route = tuple[NDArray[np.int64], NDArray[np.int64]]  # its cells and its moves
Outputs = list[Floats | None]  # for the cells, and then for each weighted move

LANES = 8
LARGEST_IN_LANES = 4096  # cells; the fronts of a larger grid fill the vectors by themselves, unless they are short
SHORT_FRONT = 16
LARGEST_IN_ROWS = 1 << 20  # cells; the register kernels do as well on a larger grid alone, in strips
CELLS_PER_TASK = 1 << 18
GRID_FIELDS = 5  # as Grid in sweep/bands.pxd
BYTES_PER_GRID = 112  # its row in the list, its total, and the copies of its shape


class Weights(Protocol):
    """Where the weights come from."""

    @property
    def codes(self) -> tuple[int, ...]:
        """Those that the cells may hold."""

    @property
    def moves(self) -> tuple[str, ...]:
        """Those that have weights of their own."""

    def give_to(self, sweep: "kernels.WeightedSweep", outputs: Outputs) -> None: ...

    def refuse(self, sizes: Sizes | Cell, band: Any, adds: bool) -> NoReturn:
        """Name the bad weight that a sweep has met."""

    def check_huge(self, sizes: Sizes | Cell, band: Any, totals: list[float]) -> None:
        """Refuse a heaviest route that a huge weight has made doubtful."""


class Weighing(NamedTuple):
    """All of it is checked, but for the weights' values. In a batch, `shape` is the largest."""

    call: str  # for messages
    rules: Rules
    heading: str | None
    shape: Cell
    region: Region
    weights: Weights
    adds: bool = True  # or else it takes the heaviest route
    tracing: Kind = "named"  # the plan for that route, which settles ties
    smallest: Cell | None = None  # in a batch whose rules have a `first`, the least rows and the least columns

    def sweep(
        self, work: Work, outputs: Outputs, kind: Kind = "onward", lanes: int = 1, threads: int = 1
    ) -> "kernels.WeightedSweep":
        def require(size: float) -> None:
            size = threads * size + sum(each.nbytes for each in outputs if each is not None)
            cheaper = "a band, or rules with fewer states, need less"
            require_memory(size, "{} on {} x {} cells", cheaper, self.call, *self.shape)

        rules = self.rules
        if rules.first is not None and self.region.has_distinct_ends(self.smallest or self.shape, self.shape):
            rules = for_distinct_ends(rules)
        plan = plan_of(rules, self.heading, self.shape, self.weights.codes, self.weights.moves, kind)
        sweep = kernels.WeightedSweep(plan, work, self.adds, self.region, lanes, require)
        self.weights.give_to(sweep, outputs)
        return sweep

    def run(self, sweep: "kernels.WeightedSweep", on_poll: Callable[[], object] | None = None) -> float:
        try:
            return sweep.run_one(self.shape, on_poll)
        except BadCellError:
            self.weights.refuse(self.shape, self.region.band, self.adds)

    def total(self, report: Report) -> float:
        sweep = self.sweep("totals", [])
        cells = self.shape[0] * self.shape[1]
        report(0, cells)
        total = self.run(sweep, lambda: report(int(sweep.done * cells), cells))
        report(cells, cells)
        return total

    def table(self, filling: float, cheaper: str) -> Floats:
        """An output for one grid."""
        rows, columns = self.shape
        require_memory(8 * rows * columns, "{} on {} x {} cells", cheaper, self.call, rows, columns)
        return np.full(self.shape, filling) if filling else np.zeros(self.shape)

    def heaviest(self) -> tuple[float, Route]:
        sweep = self.sweep("walks", [], self.tracing)
        total = self.run(sweep)
        if sweep.met_huge_weight:
            self.weights.check_huge(self.shape, self.region.band, [total])
        return total, sweep.take_routes()[0]

    def batching(self, count: int, threads: int, cells_per_task: int = CELLS_PER_TASK) -> tuple[int, int]:
        """How many grids go side by side in a front, and how many a thread takes at once."""
        rows, columns = self.shape
        width = min(columns, _band_width(self.region.band, self.shape))
        is_small = rows * columns <= LARGEST_IN_LANES or min(rows, width // (1 + (width < columns))) < SHORT_FRONT
        lanes = LANES if count > 1 and is_small else 1
        group = max(lanes, kernels.ROW_WIDTH) if not self.adds and rows * width <= LARGEST_IN_ROWS else lanes
        at_once = group * max(1, cells_per_task // (group * (rows * width + LARGEST_IN_LANES // 16)))
        return lanes, min(at_once, -(-max(count, 1) // threads))

    def run_many(
        self, work: Work, outputs: Outputs, sizes: Sizes, threads: int, report: Report, firsts: Sizes | None = None
    ) -> tuple[Floats, dict[int, Route]]:
        """Each grid's total; and for walks, its heaviest route. `firsts` says where each one's two series begin."""
        count = len(sizes)
        grids = np.zeros((count, GRID_FIELDS), np.int64)
        # Like shapes come together, so that a group's lanes waste little. The largest come first, and size the memory.
        is_ragged = bool(count and (sizes != sizes[0]).any())
        grids[:, 0] = np.lexsort((sizes[:, 1], sizes[:, 0] // 4))[::-1] if is_ragged else np.arange(count)
        grids[:, 1:3] = sizes[grids[:, 0]] if is_ragged else sizes
        if firsts is not None:
            grids[:, 3:] = firsts[grids[:, 0]]
        lanes, at_once = self.batching(count, threads)
        totals = np.empty(count)
        routes: dict[int, Route] = {}
        met_huge_weight = False

        def run(tasks: Tasks) -> None:
            nonlocal met_huge_weight
            sweep = self.sweep(work, outputs, self.tracing if work == "walks" else "onward", lanes, threads)
            for part in tasks:
                sweep.run(grids[part], totals, tasks.poll)
                if work == "walks":
                    routes.update(zip(grids[part, 0].tolist(), sweep.take_routes()))
            if sweep.met_huge_weight:
                met_huge_weight = True

        try:
            share_out(count, at_once, threads, report, run)
        except BadCellError:
            self.weights.refuse(sizes, self.region.band, self.adds)
        if met_huge_weight:
            self.weights.check_huge(sizes, self.region.band, totals.tolist())
        return totals, routes


def _band_width(band: Any, shape: Cell) -> int:
    """About how many cells a row has."""
    if band is None:
        return shape[1]
    if isinstance(band, int):
        return 2 * band + 1 + abs(shape[0] - shape[1])
    return max(1, int(np.ptp(band, axis=-1).mean())) if band.size else 1
