"""All the routes under forward rules."""

import functools

import numpy as np
from numpy.typing import NDArray

from waycount._arguments import BOTTOM_RIGHT, TOP_LEFT, Cell
from waycount._automaton import WALL, automaton_of, cell_codes, forward_rules
from waycount._board import Frame, GridSource, copy_cells, moves_across
from waycount._grids.base import ArrayGrid, GridLike
from waycount._grids.wrapping import grid_with_floats
from waycount._kernels.board import Board, GridGraph
from waycount._memory import require_memory
from waycount._presets import CITY
from waycount._progress import unreported
from waycount._routes import Routes
from waycount._rules import Rules
from waycount._sweep import Problem, count_problem, log_count_problem, pose


@functools.lru_cache(maxsize=16)
def _stand_ins(rules: Rules, heading: str | None) -> NDArray[np.int64]:
    """For each cell code and state, the first state that may leave such a cell in the same ways; -1 on walls."""
    leaving, table = automaton_of(rules, heading).leaving[1:] or [[]], []
    for code in cell_codes(rules):
        first: dict[tuple[int, ...], int] = {}
        for state, transitions in enumerate(leaving):
            targets = tuple(each.target for each in transitions if code not in each.closed)
            table.append(-1 if code == WALL else first.setdefault(targets, state))
    return np.array(table, np.int64)


class _AllRoutes(GridSource):
    """The sweep gives the counts, without the table that the other parts need."""

    def __init__(self, problem: Problem) -> None:
        grid, weights, rules, heading, start, goal = problem
        frame = Frame.around(grid.shape, rules)
        size = frame.size * (1 if weights is None else 9)
        require_memory(size, f"routes on {grid.shape[0]} x {grid.shape[1]} cells", "count() and log_count() need less")
        moves = moves_across(frame, rules, heading)
        cells, self.log_weights = copy_cells(frame, grid, weights, rules)
        board = Board(cells, moves, frame.place(start), frame.place(goal))
        super().__init__(GridGraph(board, cell_codes(rules), _stand_ins(rules, heading)), frame, cells, start, goal)
        self._problem = problem._replace(grid=ArrayGrid("grid", self.cells, grid.shape), weights=None)

    def count(self) -> int:
        return count_problem(self._problem, None, 1, unreported)

    def log_count(self, *, weighted: bool) -> float:
        weights = None
        if weighted and self.log_weights is not None:
            weights = ArrayGrid("log_weights", self.frame.inside(self.log_weights), self.frame.shape)
        return log_count_problem(self._problem._replace(weights=weights), 1, unreported)


def routes(
    grid: GridLike | None,
    rules: Rules = CITY,
    *,
    log_weights: GridLike | None = None,
    start: Cell = TOP_LEFT,
    goal: Cell = BOTTOM_RIGHT,
    heading: str | None = None,
) -> Routes[NDArray[np.int64]]:
    """Return the set of all routes under forward rules. The arguments are those of `log_count`."""
    cells, weights = grid_with_floats(grid, log_weights, "log_weights")
    return Routes(_AllRoutes(pose(cells, weights, forward_rules(rules, heading), heading, start, goal)))
