"""The routes that a search of a grid has found."""

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._grid_search.priced_grid import PricedGrid
from waycount._routes.backdrop import Placement
from waycount._routes.graph import ListedGraph
from waycount._routes.on_grid import RoutesOnGrid
from waycount._routes.store import FoundRoutes, Places


class FoundOnGrid(RoutesOnGrid, FoundRoutes[NDArray[np.int64]]):
    """It keeps the map's cells, but not its costs."""

    def __init__(
        self,
        graph: ListedGraph,
        cost: float,
        theta: float,
        priced: PricedGrid,
        starts_and_goals: tuple[Places, Places],
        placement: Placement | None,
    ) -> None:
        super().__init__(graph, cost, theta)
        self.rules, self.placement = priced.rules, placement
        self._padding, self._cells, self._starts_and_goals = priced.padding, priced.cells, starts_and_goals

    @property
    def cells(self) -> NDArray[np.uint8]:
        return self._padding.inside(self._cells)

    @property
    def ends(self) -> tuple[Cell, Cell]:
        starts, goals = self._starts_and_goals
        return self._end(starts, 0), self._end(goals, -1)

    def _end(self, places: Places, index: int) -> Cell:
        """Of a field's several places, the one that the central route takes; or else any."""
        if len(places) > 1 and self.has_a_route():
            row, column = self.central()[index].tolist()
        else:
            row, column = self._padding.cells_at(np.concatenate([places, *self._starts_and_goals])[:1])[0].tolist()
        return row, column

    def route_of(self, places: Places) -> NDArray[np.int64]:
        return self._padding.cells_at(self.graph.places[places])

    def laid_out(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        laid_out = np.zeros(self._padding.shape)
        cells = self._padding.cells_at(self.graph.places)
        laid_out.ravel()[cells[:, 0] * self._padding.shape[1] + cells[:, 1]] = shares
        return laid_out
