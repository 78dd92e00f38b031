"""The weighted sweep of one grid."""

import math
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._base.errors import BadCellError, GridError
from waycount._base.memory import require_memory
from waycount._base.progress import Report
from waycount._rules.automaton import cell_codes, goes_left, skew_of
from waycount._rules.rules import Rules
from waycount._rules.turning import Turn, checked_turn, turned_rules
from waycount._simd.dispatch import dispatched
from waycount._weighing.plan import plan_of

if TYPE_CHECKING:
    from waycount._weighing import weigh_portable as kernels
else:
    kernels = dispatched("waycount._weighing.weigh")

__all__ = ["GRID", "WeighedGrid", "kernels"]

Work = Literal["logs", "table", "shares", "walks"]
Floats = NDArray[np.float64]

# Cython holds this to the struct in job.pxd.
_FIELDS = "index all_rows all_columns top left rows columns far_column"
GRID = np.dtype([(name, np.int64) for name in _FIELDS.split()])
NO_WEIGHTS = np.broadcast_to(0.0, (1, 2, 2))  # with no strides, it stands for any shape
NO_WALLS = np.broadcast_to(np.uint8(0), (1, 2, 2))
SMALL_JOB = 1 << 16  # bytes; not worth looking up the limit for


class WeighedGrid(NamedTuple):
    """Checked arrays. Cells whose weight closes them are walls, and a move's weights may be a broadcast number."""

    cells: NDArray[np.uint8]
    highest_code: int
    weights: NDArray[Any] | None
    move_weights: dict[str, NDArray[Any]]
    rules: Rules
    heading: str | None
    start: Cell
    goal: Cell

    def log_count(self, report: Report) -> float:
        report(0, self.cells.size)
        log_count = self._run("logs", "log_count", [], report)
        report(self.cells.size, self.cells.size)
        return log_count

    def log_table(self) -> Floats:
        rows, columns = self.cells.shape
        require_memory(8 * rows * columns, f"log_table on {rows} x {columns} cells", "log_count() needs less")
        table = np.full((1, rows, columns), -np.inf)
        self._run("table", "log_table", [table])
        return table.reshape(rows, columns)

    def share(self, move: str | None) -> Floats:
        # A move has shares of its own only if it has weights.
        moves = self.move_weights if move is None else {move: NO_WEIGHTS[0], **self.move_weights}
        if 8 * self.cells.size > SMALL_JOB:
            require_memory(8 * self.cells.size, "share()", "count and log_count need less")
        shares = np.zeros((1, *self.cells.shape))
        self._replace(move_weights=moves)._run("shares", "share()", [None] * (move is not None) + [shares])
        return shares.reshape(self.cells.shape)

    def sample(self, count: int, generator: np.random.Generator) -> list[NDArray[np.int64]]:
        weighing, grids = self._prepare("walks", "sample()", [])
        steps = skew_of(turned_rules(self.rules, self._turn)) * int(grids["rows"][0]) + int(grids["columns"][0])
        require_memory(
            weighing.memory + min(count, 10**30) * (200 + 32 * steps), "that many routes", "draw fewer at a time"
        )
        with generator.bit_generator.lock:
            routes = weighing.walk(grids, count, generator, None) or []
        return [self._turn.cells_back(route, self._shape) for route in routes]

    def central(self, shares: Floats) -> NDArray[np.int64] | None:
        """None if it comes to a choice between shares too small for a double."""
        weighing, grids = self._prepare("walks", "central()", [])
        routes = weighing.walk(grids, 1, None, self._turn.array(shares[None]))
        return self._turn.cells_back(routes[0], self._shape) if routes else None

    @property
    def _turn(self) -> Turn:
        return checked_turn(self.rules, None)

    @property
    def _shape(self) -> Cell:
        return self.cells.shape[0], self.cells.shape[1]

    def _run(self, work: Work, call: str, outputs: list[Floats | None], report: Report | None = None) -> float:
        turn, size = self._turn, self.cells.size
        offset = (0, 0) if work == "table" else turn.step((self.goal[0] - self.start[0], self.goal[1] - self.start[1]))
        if offset < (0, 0) or (offset[1] < 0 and not goes_left(turned_rules(self.rules, turn))):
            return -math.inf
        (weighing, grids), log_counts = self._prepare(work, call, outputs), np.full(1, -np.inf)
        try:
            weighing.run(grids, log_counts, report and (lambda: report(int(weighing.done * size), size)))
        except BadCellError:
            raise GridError("the weights changed while they were being read") from None
        return float(log_counts[0])

    def _prepare(
        self, work: Work, call: str, outputs: list[Floats | None]
    ) -> tuple["kernels.Weighing", NDArray[np.void]]:
        codes = tuple(code for code in cell_codes(self.rules) if code <= self.highest_code)
        turn = self._turn
        plan = plan_of(turned_rules(self.rules, turn), self.heading, codes, tuple(self.move_weights), work == "table")
        shape, (top, start_column) = turn.shape(self._shape), turn.cell(self.start, self._shape)
        bottom, goal_column = (shape[0] - 1, shape[1] - 1) if plan.outward else turn.cell(self.goal, self._shape)
        left, right = (0, shape[1] - 1) if plan.goes_left else (start_column, goal_column)
        crossed = bottom - top + 1, right - left + 1
        if plan.outward:
            corner, seed_column, far_column = (top, left), start_column - left, right - left
        else:
            corner, seed_column, far_column = (bottom, right), right - goal_column, right - start_column
        weights = [
            NO_WEIGHTS if self.weights is None else self.weights[None],
            *(w[None] for w in self.move_weights.values()),
        ]
        cells = turn.array(self.cells[None]) if self.highest_code else NO_WALLS
        outputs = [None if each is None else turn.array(each) for each in outputs] + [None] * (
            len(weights) - len(outputs)
        )
        weighing = kernels.Weighing(plan, work, cells, list(map(turn.array, weights)), outputs, crossed, seed_column, 1)
        if (size := weighing.memory + sum(each.nbytes for each in outputs if each is not None)) > SMALL_JOB:
            require_memory(size, "{} on {} x {} cells".format(call, *self._shape), "rules with fewer states need less")
        return weighing, np.array([(0, *shape, *corner, *crossed, far_column)], GRID)
