"""The set of all routes under forward rules."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import BOTTOM_RIGHT, TOP_LEFT, Cell
from waycount._base.cached import cached
from waycount._base.errors import shown
from waycount._base.memory import require_memory
from waycount._counting.entries import count
from waycount._grids.bands import CLOSING_WEIGHT, copying_edges
from waycount._grids.base import GridLike
from waycount._routes.on_grid import RoutesOnGrid
from waycount._routes.route_set import Routes
from waycount._routes.store import Places
from waycount._rules.automaton import WALL, skew_of
from waycount._rules.presets import CITY
from waycount._rules.rules import Rules
from waycount._rules.turning import checked_turn, turned_rules
from waycount._weighing.arrays import NO_WEIGHT, Arrays
from waycount._weighing.driver import Floats, Weighing
from waycount._weighing.grid_graph import GridGraph
from waycount._weighing.logs import log_count
from waycount._weighing.move_weights import MoveWeights
from waycount._weighing.one_grid import question_of
from waycount._weighing.plan import plan_of

MOST_KEPT_SHARES = 1 << 20  # cells; more are found again each time, and take no memory meanwhile


def _shares(question: Weighing, layer: int) -> Floats:
    shares = question.table(0, "count and log_count need less")
    question.run(question.sweep("shares", [*[None] * layer, shares]))
    return shares


class _AllRoutes(RoutesOnGrid):
    """The weighted sweep gives all that depends on the weights. Only the routes' order needs the graph."""

    def __init__(self, question: Weighing, arrays: Arrays) -> None:
        self._question, self._arrays, self.rules = question, arrays, question.rules

    @property
    def ends(self) -> tuple[Cell, Cell]:
        (rows, columns), (start, goal, _) = self._question.shape, self._question.region
        return (start[0] % rows, start[1] % columns), (goal[0] % rows, goal[1] % columns)

    @property
    def cells(self) -> NDArray[np.uint8]:
        return self._cells

    @cached
    def _cells(self) -> NDArray[np.uint8]:
        given, weights = self._arrays.cells, self._arrays.layers[0]
        if given is not None and not weights.ndim:
            return given
        cells = np.zeros(self._question.shape, np.uint8) if given is None else given.copy()
        if weights.ndim:
            for first, end in copying_edges(self._question.shape):
                np.putmask(cells[first:end], weights[first:end] < CLOSING_WEIGHT, WALL)
        return cells

    @cached
    def _move_weights(self) -> dict[str, NDArray[Any]]:
        return dict(zip(self._arrays.moves, self._arrays.layers[1:]))

    @cached
    def _closing_moves(self) -> dict[str, NDArray[Any]]:
        """The counting sweep can't close a move into one cell."""
        return {name: weights for name, weights in self._move_weights.items() if weights.min() < CLOSING_WEIGHT}

    @cached
    def _ends_and_heading(self) -> dict[str, Any]:
        return {"start": self.ends[0], "goal": self.ends[1], "heading": self._question.heading}

    @cached
    def graph(self) -> GridGraph:  # type: ignore[override]
        _, rules, heading, shape, *_ = self._question
        turn = checked_turn(rules, heading)
        plan = plan_of(rules, heading, shape, self._arrays.codes, (), "named")
        closing = (self._closing_moves.get(name) for name in rules.moves)
        closed = [
            None if each is None else turn.array(np.broadcast_to(each < CLOSING_WEIGHT, shape)) for each in closing
        ]
        return GridGraph(plan, turn.array(self.cells), closed, *(turn.cell(end, shape) for end in self.ends))

    def route_of(self, places: Places) -> NDArray[np.int64]:
        turn, shape = checked_turn(self.rules, None), self._question.shape
        route: NDArray[np.int64] = turn.cells_back(np.stack(np.divmod(places, turn.shape(shape)[1]), axis=1), shape)
        return route

    def count(self) -> int:
        return super().count() if self._closing_moves else count(self.cells, self.rules, **self._ends_and_heading)

    def rough_count(self) -> tuple[float, int | None]:
        if self._closing_moves:
            return super().rough_count()
        unweighted = log_count(self.cells, self.rules, **self._ends_and_heading)
        return unweighted, self.count() if unweighted < math.log(2**53) else None

    def has_a_route(self) -> bool:
        return self._log_count > -math.inf

    def log_count(self) -> float:
        return self._log_count

    @cached
    def _log_count(self) -> float:
        cells, _, (weights, *_), moves = self._arrays
        if moves:
            return self._question.run(self._question.sweep("totals", []))
        if not weights.ndim:
            return log_count(self.cells, self.rules, **self._ends_and_heading)
        return log_count(cells, self.rules, log_weights=weights, **self._ends_and_heading)

    def share(self, move: object) -> Floats:
        question = self._question
        if move is None:
            return self._kept_shares.copy() if math.prod(question.shape) <= MOST_KEPT_SHARES else _shares(question, 0)
        # A move has shares of its own only if it has weights.
        moves = {list(self.rules.moves)[self.move_number(move)]: NO_WEIGHT, **self._move_weights}
        arrays = self._arrays._replace(layers=[self._arrays.layers[0], *moves.values()], moves=tuple(moves))
        return _shares(question._replace(weights=arrays), 1)

    @cached
    def _kept_shares(self) -> Floats:
        return _shares(self._question, 0)

    def sample(self, count: int, generator: np.random.Generator) -> list[NDArray[np.int64]]:
        turn = checked_turn(self.rules, None)
        rows, columns = turn.shape(self._question.shape)
        size = min(count, 10**30) * (400 + 52 * (skew_of(turned_rules(self.rules, turn)) * rows + columns))
        require_memory(size, f"a sample of {shown(count)} routes", "draw fewer at a time")
        with generator.bit_generator.lock:
            return self._walk(count, generator, None, are_logs=False)

    def central(self) -> NDArray[np.int64]:
        (route,) = self._walk(1, None, self.share(None), are_logs=False)
        if len(route) == 0:  # it came to a choice between shares too small for a double
            logs = self._question.table(-math.inf, "sample() needs less")
            self._question.run(self._question.sweep("log shares", [logs]))
            (route,) = self._walk(1, None, logs, are_logs=True)
        return route

    def _walk(
        self, count: int, generator: np.random.Generator | None, shares: Floats | None, *, are_logs: bool
    ) -> list[NDArray[np.int64]]:
        sweep = self._question.sweep("walks", [])
        sweep.follow(count, generator, shares, are_logs)
        self._question.run(sweep)
        return [cells for cells, _ in sweep.take_routes()]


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
    """Return the set of all routes from one cell to another, under forward rules. See `log_count` for the arguments."""
    if isinstance(start, str) or isinstance(goal, str):
        raise TypeError("start and goal must each be a cell (row, column); share_many() takes a side")
    question = question_of("routes", grid, rules, log_weights, move_log_weights, (start, goal), heading, copy=True)
    arrays = question.weights
    assert isinstance(arrays, Arrays)
    arrays.check(question.shape, None, adds=True)
    return Routes(_AllRoutes(question, arrays))
