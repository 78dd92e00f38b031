"""What a grid's routes mean."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._base.errors import RulesError, shown
from waycount._navigation.frame import Frame
from waycount._routes.graph import Graph, ListedGraph
from waycount._routes.source import Places, RouteSource
from waycount._routes.terrain import Placement
from waycount._rules.automaton import WALL
from waycount._rules.rules import Rules, listed_names


class Setting(NamedTuple):
    frame: Frame
    cells: NDArray[np.uint8]  # with the frame's padding
    rules: Rules
    starts: Places  # in the frame
    goals: Places
    placement: Placement | None = None


class GridSource(RouteSource[NDArray[np.int64]]):
    """Routes whose places are cells."""

    def __init__(self, graph: Graph, setting: Setting, cost: float | None = None, theta: float = 0) -> None:
        self._listed = graph.places if isinstance(graph, ListedGraph) else None
        super().__init__(graph, setting.frame.size if self._listed is None else len(self._listed), cost, theta)
        self._setting, self.frame, self.placement = setting, setting.frame, setting.placement

    @property
    def cells(self) -> NDArray[np.uint8]:
        return self.frame.inside(self._setting.cells)

    @property
    def start(self) -> Cell:
        return self._end(self._setting.starts, 0)

    @property
    def goal(self) -> Cell:
        return self._end(self._setting.goals, -1)

    def _end(self, places: Places, index: int) -> Cell:
        """Of a field's several places, the one that the central route takes; or else any."""
        if len(places) > 1 and self.has_a_route():
            row, column = self.central()[index].tolist()
        else:
            row, column = self.frame.cells_at(places if len(places) else np.append(*self._setting[3:5]))[0].tolist()
        return row, column

    def route_of(self, places: Places) -> NDArray[np.int64]:
        return self.frame.cells_at(places if self._listed is None else self._listed[places])

    def laid_out(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        if self._listed is None:
            return self.frame.inside(shares).copy()
        laid_out, cells = np.zeros(self.frame.shape), self.frame.cells_at(self._listed)
        laid_out.ravel()[cells[:, 0] * self.frame.shape[1] + cells[:, 1]] = shares
        return laid_out

    def move_number(self, move: object) -> int:
        moves = self._setting.rules.moves
        if not isinstance(move, str):
            raise TypeError(f"move must be the name of a move, or None, not {shown(move)}")
        if move not in moves:
            raise RulesError(f"move is {shown(move)}; expected one of {listed_names(moves)}")
        return list(moves).index(move)

    def why_no_route(self) -> str:
        for name, places in zip(("start", "goal"), self._setting[3:5]):
            if len(places) == 1 and self._setting.cells[places[0]] == WALL:
                return f"there is no route: the {name} {getattr(self, name)} is on a wall"
        return super().why_no_route()
