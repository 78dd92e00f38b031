"""What one count is asked, turned so that its rules are forward."""

from typing import Any, NamedTuple, NoReturn

from waycount._base.arguments import Cell, cell_in
from waycount._base.errors import TooLargeError
from waycount._base.memory import require_memory
from waycount._grids.bands import Band, copying_edges
from waycount._grids.base import ArrayGrid, Grid, as_ndarray
from waycount._rules.automaton import cell_codes, fitted, goes_left
from waycount._rules.rules import Rules
from waycount._rules.turning import UNTURNED, Turn, checked_turn, turned_rules

# Past this, a side would overflow the kernels' indices or the exponents of log_count.
LONGEST_SIDE = 10**9


class Problem(NamedTuple):
    grid: Grid
    weights: Grid | None
    rules: Rules
    heading: str | None
    start: Cell
    goal: Cell
    as_given: "Problem | None" = None  # where this is a turned view of it

    @property
    def offset(self) -> Cell:
        return self.goal[0] - self.start[0], self.goal[1] - self.start[1]

    @property
    def goal_is_ahead(self) -> bool:
        return self.offset >= (0, 0) and (self.offset[1] >= 0 or goes_left(self.rules))

    def require_memory(self, size: float, call: str, cheaper: str) -> None:
        rows, columns = (self.as_given or self).grid.shape
        require_memory(size, "{} on {} x {} cells", cheaper, call, rows, columns)

    def explain(self, band: Band) -> NoReturn:
        """Name the bad cell as the caller knows it. A turned grid is in memory, so one band can hold all of it."""
        given = self.as_given
        if given is not None:
            band = Band(given.grid, given.weights, cell_codes(given.rules), 0, given.grid.shape[0])
        band.explain()

    def turned(self, turn: Turn) -> "Problem":
        if turn == UNTURNED:
            return self
        held = self._in_memory()
        grid, weights, rules, heading, start, goal, as_given = held
        shape = grid.shape

        def view(each: Grid) -> Grid:
            if not isinstance(each, ArrayGrid):
                return Grid(each.name, turn.shape(shape))
            return ArrayGrid(each.name, turn.array(as_ndarray(each.array, each.name)), turn.shape(shape))

        ends = turn.cell(start, shape), turn.cell(goal, shape)
        turned_weights = None if weights is None else view(weights)
        return Problem(view(grid), turned_weights, turned_rules(rules, turn), heading, *ends, as_given or held)

    def forward(self) -> "Problem":
        turned = self.turned(checked_turn(self.rules, self.heading))
        return turned._replace(rules=fitted(turned.rules, turned.grid.shape))

    def _in_memory(self) -> "Problem":
        """Lists and lazy arrays give rows from the top down, so only a copy of them can be turned."""
        import numpy as np

        grid, weights, shape = self.grid, self.weights, self.grid.shape
        if grid.in_memory and (weights is None or weights.in_memory):
            return self
        size = shape[0] * shape[1] * (1 if weights is None else 9)
        self.require_memory(size, "turning the grid", "rules that go down and right read it in bands")
        cells = np.empty(shape, np.uint8)
        logs = None if weights is None else np.empty(shape)
        for first, end in copying_edges(shape):
            band = Band(grid, weights, cell_codes(self.rules), first, end)
            band.copy_into(cells[first:end], None if logs is None else logs[first:end])
        copied_weights = None if weights is None else ArrayGrid(weights.name, logs, shape)
        return self._replace(grid=ArrayGrid(grid.name, cells, shape), weights=copied_weights)


def checked_problem(
    grid: Grid, weights: Grid | None, rules: Rules, heading: str | None, start: Any, goal: Any
) -> Problem:
    """It is as the caller gave it; the sweep needs it `forward`."""
    require_short_sides(grid)
    ends = cell_in(grid.shape, start, "start", grid.name), cell_in(grid.shape, goal, "goal", grid.name)
    return Problem(grid, weights, fitted(rules, grid.shape), heading, *ends)


def require_short_sides(grid: Grid) -> None:
    if max(grid.shape) > LONGEST_SIDE:
        raise TooLargeError(
            f"{grid.name} has the shape {grid.shape}, over the limit of {LONGEST_SIDE} cells a side;"
            " count_sparse() takes a shape and a list of walls"
        )
