"""All the routes under forward rules."""

import math

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import BOTTOM_RIGHT, TOP_LEFT, Cell
from waycount._base.cached import cached
from waycount._base.memory import require_memory
from waycount._base.progress import unreported
from waycount._counting.driver import Problem, checked_problem, count_problem, log_count_problem
from waycount._grids.base import ArrayGrid, GridLike
from waycount._grids.wrapping import grid_with_floats
from waycount._navigation.board import Board
from waycount._navigation.frame import Frame, copy_cells
from waycount._navigation.grid_graph import GridGraph
from waycount._navigation.moves import moves_across
from waycount._navigation.source import GridSource, Setting
from waycount._routes.route_set import Routes
from waycount._rules.automaton import WALL, automaton_of, cell_codes, forward_rules
from waycount._rules.presets import CITY
from waycount._rules.rules import Rules
from waycount._rules.sizes import cached_for_rules


@cached_for_rules
def _equivalents(rules: Rules, heading: str | None) -> NDArray[np.int64]:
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
        grid, weights, rules, heading, start, goal, _ = problem
        frame = Frame.around(grid.shape, rules)
        size = frame.size * (1 if weights is None else 9)
        require_memory(size, f"routes on {grid.shape[0]} x {grid.shape[1]} cells", "count() and log_count() need less")
        moves = moves_across(rules, frame, heading)
        cells, self.log_weights = copy_cells(frame, grid, weights, rules)
        ends = frame.place(start), frame.place(goal)
        graph = GridGraph(Board(cells, frame.pitch, moves), *ends, cell_codes(rules), _equivalents(rules, heading))
        super().__init__(graph, Setting(frame, cells, rules, *np.array([ends], np.int64).T))
        self._problem = problem._replace(grid=ArrayGrid("grid", self.cells, grid.shape), weights=None)

    def count(self) -> int:
        return count_problem(self._problem, None, 1, unreported)

    def has_a_route(self) -> bool:
        return self._log_of_count > -math.inf

    def rough_count(self) -> tuple[float, int | None]:
        return self._log_of_count, self.count() if self._log_of_count < math.log(2**53) else None

    @cached
    def _log_of_count(self) -> float:
        return log_count_problem(self._problem, 1, unreported)

    def log_count(self) -> float:
        weights = None
        if self.log_weights is not None:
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
    return Routes(_AllRoutes(checked_problem(cells, weights, forward_rules(rules, heading), heading, start, goal)))
