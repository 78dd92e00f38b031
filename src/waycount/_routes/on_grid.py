"""What all routes on a grid have, whether they were weighed or searched for."""

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._base.errors import RulesError, shown
from waycount._routes.backdrop import Placement
from waycount._routes.store import RouteStore
from waycount._rules.automaton import WALL
from waycount._rules.rules import Rules, listed_names


class RoutesOnGrid(RouteStore[NDArray[np.int64]]):
    rules: Rules
    placement: Placement | None = None

    @property
    def cells(self) -> NDArray[np.uint8]:
        """With a wall wherever a weight or a cost makes one."""
        raise NotImplementedError

    @property
    def ends(self) -> tuple[Cell, Cell]:
        """The start and the goal."""
        raise NotImplementedError

    def move_number(self, move: object) -> int:
        if not isinstance(move, str):
            raise TypeError(f"move must be the name of a move, or None, not {shown(move)}")
        if move not in self.rules.moves:
            raise RulesError(f"move is {shown(move)}; expected one of {listed_names(self.rules.moves)}")
        return list(self.rules.moves).index(move)

    def why_no_route(self) -> str:
        for name, cell in zip(("start", "goal"), self.ends):
            if self.cells[cell] == WALL:
                return f"there is no route: the {name} {cell} is on a wall"
        return super().why_no_route()
