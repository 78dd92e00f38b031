"""Searches on a grid whose places may be shapes or coordinates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import GridError
from waycount._formats.position import Position
from waycount._grid_search.grid_search import GridSearch
from waycount._grid_search.places import require_open_cells
from waycount._grid_search.priced_grid import PricedGrid
from waycount._grid_search.router import GridRouter
from waycount._landscapes import data_arrays
from waycount._landscapes.crs import full_turn
from waycount._landscapes.layers import Layer, shared_position
from waycount._landscapes.shapes import cells_of
from waycount._places.lists import Accepted, Form, PlaceList
from waycount._routes.results import CostsFirst
from waycount._routes.router import Groups, Question, Sites, Workspace


def _is_raster(given: Any) -> bool:
    return data_arrays.is_data_array(given) and given.ndim == 2


class LandscapeRouter(GridRouter, CostsFirst):
    def __init__(self, priced: PricedGrid, position: Position) -> None:
        super().__init__(priced)
        self.position = position
        self.placement = position.transform, full_turn(position.crs)
        # Degrees say more than an x and a y, but need a CRS.
        points = (Form.DEGREES, Form.COORDINATES) if position.crs else (Form.COORDINATES, Form.DEGREES)
        self.accepted = Accepted((Form.CELLS, *points), (Form.CELLS,), True, GridError, priced.padding.shape)

    def costs_everywhere(self, seeds: Sites, outward: bool, limit: float) -> NDArray[np.float64]:
        if self.priced.only_loops_need_states:
            costs = np.empty(self.site_count)
            self.search_everywhere(seeds, outward, limit).write_costs(None, costs)
            return costs
        search = GridSearch(for_costs=True)
        self.search(Workspace(search), seeds, Question(np.zeros(0, np.int64), outward), limit)
        return search.take_costs()

    def sites_of(self, given: Any, name: str) -> Sites:
        self._require_in_position(given, name)
        return super().sites_of(given, name)

    def values_at_places(self, given: Any, name: str) -> NDArray[np.float64]:
        self._require_in_position(given, name)
        return super().values_at_places(data_arrays.decoded(given, name) if _is_raster(given) else given, name)

    def _require_in_position(self, given: Any, name: str) -> None:
        if _is_raster(given):
            data_arrays.require_coordinates(given, name, self.position.transform)

    def require_fit(self, layer: Layer) -> None:
        """Another raster must have this one's shape, and lie where it does if it says."""
        shared_position([Layer("the landscape", None, self.priced.padding.shape, self.position), layer], None, None)

    def groups_of(self, listed: PlaceList) -> Groups:
        if listed.form is Form.PATCHES and listed.values._position not in (None, self.position):
            self.require_fit(Layer(listed.name, None, listed.values._shape, listed.values._position))
        if listed.form not in (Form.SHAPES, Form.DEGREES, Form.COORDINATES):
            return super().groups_of(listed)
        padding = self.priced.padding
        cells, sizes = cells_of(listed, self.position, padding.shape)
        groups = Groups.of_sizes(padding.first + cells @ np.array([padding.pitch, 1]), sizes)
        require_open_cells(padding, self.priced.cells, groups, listed.where)
        return groups
