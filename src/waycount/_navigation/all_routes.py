"""All the routes under forward rules."""

import math

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import BOTTOM_RIGHT, TOP_LEFT, Cell
from waycount._base.cached import cached
from waycount._base.memory import require_memory
from waycount._base.progress import unreported
from waycount._counting.driver import count_problem, log_count_problem
from waycount._counting.problem import Problem, checked_problem
from waycount._grids.bands import CLOSING_WEIGHT
from waycount._grids.base import ArrayGrid, Grid, GridLike
from waycount._navigation.board import Board
from waycount._navigation.frame import Frame, copy_cells
from waycount._navigation.grid_graph import GridGraph
from waycount._navigation.moves import moves_across
from waycount._navigation.source import GridSource, Setting
from waycount._routes.route_set import Routes
from waycount._routes.source import SMALL_TABLE
from waycount._rules.automaton import WALL, automaton_of, cell_codes
from waycount._rules.presets import CITY
from waycount._rules.rules import Rules
from waycount._rules.sizes import cached_for_rules
from waycount._rules.turning import checked_turn, forward_rules
from waycount._weighing.driver import WeighedGrid
from waycount._weighing.logs import log_count_of_cells
from waycount._weighing.weights import MoveWeights, checked_array, copied_bytes, grid_with_weights

# The fronts of a long grid this thin are too short for vectors, and the table is faster.
THIN_SIDE, LONG_SIDE = 4, 1000
MOST_KEPT_SHARES = 1 << 20  # cells; more are found again each time, and take no memory meanwhile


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
    """The two sweeps give most parts in little memory. The rest need the graph's table."""

    def __init__(self, problem: Problem, move_weights: dict[str, float | Grid]) -> None:
        grid, weights, rules, heading, start, goal, _ = problem
        frame = Frame.around(grid.shape, rules, checked_turn(rules, heading))
        if (size := frame.size * (1 + copied_bytes([weights, *move_weights.values()], copy=True))) > SMALL_TABLE:
            require_memory(size, "routes on {} x {} cells".format(*grid.shape), "count() and log_count() need less")
        cells, self.log_weights = copy_cells(frame, grid, weights, rules)
        flat = {name: _copy_move_weights(frame, each) for name, each in move_weights.items()}
        board, ends = (
            Board(cells, frame.pitch, moves_across(rules, frame, heading)),
            (frame.place(start), frame.place(goal)),
        )
        graph = GridGraph(
            board, *ends, cell_codes(rules), _equivalents(rules, heading), list(map(flat.get, rules.moves))
        )
        super().__init__(graph, Setting(frame, cells, rules, *np.array([ends], np.int64).T), theta=1.0 * bool(flat))
        logs = None if self.log_weights is None else frame.inside(self.log_weights)
        by_move = {
            name: frame.inside(each) if len(each) > 1 else np.broadcast_to(each[0], grid.shape)
            for name, each in flat.items()
        }
        self._problem = problem._replace(grid=ArrayGrid("grid", self.cells, grid.shape), weights=None)
        self._weighed = WeighedGrid(self.cells, int(self.cells.max()), logs, by_move, rules, heading, start, goal)
        # The counting sweep can't close a move into one cell.
        self._closes_moves = any(each.min() < CLOSING_WEIGHT for each in flat.values())
        self._is_thin = min(grid.shape) < THIN_SIDE and max(grid.shape) > LONG_SIDE

    def count(self) -> int:
        if self._closes_moves:
            return super().count() if self.has_a_route() else 0
        return count_problem(self._problem, None, 1, unreported)

    def has_a_route(self) -> bool:
        return self._log_of_count > -math.inf

    def rough_count(self) -> tuple[float, int | None]:
        if self._closes_moves:
            return super().rough_count()
        return self._log_of_count, self.count() if self._log_of_count < math.log(2**53) else None

    @cached
    def _log_of_count(self) -> float:
        return super().rough_count()[0] if self._closes_moves else log_count_problem(self._problem, 1, unreported)

    def log_count(self) -> float:
        if self._weighed.move_weights:
            return self._weighed.log_count(unreported)
        if self._weighed.weights is None:
            return self._log_of_count
        weights = ArrayGrid("log_weights", self._weighed.weights, self.frame.shape)
        return log_count_of_cells(self._problem._replace(weights=weights), 1, unreported)

    def share(self, move: object) -> NDArray[np.float64]:
        if self._is_thin:
            return super().share(move)
        if move is not None:
            return self._weighed.share(list(self._weighed.rules.moves)[self.move_number(move)])
        return self._kept_shares.copy() if self.frame.size <= MOST_KEPT_SHARES else self._weighed.share(None)

    @cached
    def _kept_shares(self) -> NDArray[np.float64]:
        return self._weighed.share(None)

    def sample(self, count: int, generator: np.random.Generator) -> list[NDArray[np.int64]]:
        return super().sample(count, generator) if self._is_thin else self._weighed.sample(count, generator)

    def central(self) -> NDArray[np.int64]:
        route = None if self._is_thin else self._weighed.central(self.share(None))
        return super().central() if route is None else route


def _copy_move_weights(frame: Frame, weights: float | Grid) -> NDArray[np.float64]:
    if not isinstance(weights, Grid):
        return np.array([weights])
    flat = np.zeros(frame.size)
    checked_array(weights, frame.shape, frame.inside(flat))
    return flat


def routes(
    grid: GridLike | None,
    rules: Rules = CITY,
    *,
    log_weights: GridLike | None = None,
    move_log_weights: MoveWeights = None,
    start: Cell = TOP_LEFT,
    goal: Cell = BOTTOM_RIGHT,
    heading: str | None = None,
) -> Routes[NDArray[np.int64]]:
    """Return the set of all routes under forward rules. The arguments are those of `log_count`."""
    cells, weights, moves = grid_with_weights(grid, log_weights, move_log_weights, forward_rules(rules, heading))
    return Routes(_AllRoutes(checked_problem(cells, weights, rules, heading, start, goal), moves))
