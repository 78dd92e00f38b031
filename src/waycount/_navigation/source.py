"""What a grid's routes mean."""

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._navigation.frame import Frame
from waycount._routes.graph import Graph
from waycount._routes.source import Places, RouteSource


class GridSource(RouteSource[NDArray[np.int64]]):
    """Routes whose places are cells."""

    def __init__(self, graph: Graph, frame: Frame, cells: NDArray[np.uint8], start: Cell, goal: Cell) -> None:
        super().__init__(graph, frame.size)
        self.frame, self.cells, self.start, self.goal = frame, frame.inside(cells), start, goal

    def route_of(self, places: Places) -> NDArray[np.int64]:
        route = np.empty((len(places), 2), np.int64)
        np.divmod(places - self.frame.place((0, 0)), self.frame.pitch, out=(route[:, 0], route[:, 1]))
        return route

    def laid_out(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.frame.inside(shares).copy()
