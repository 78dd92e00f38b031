"""Searches on a grid whose places may be shapes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._formats.position import Position
from waycount._grid_search.priced_grid import PricedGrid
from waycount._grid_search.router import GridRouter
from waycount._landscapes import data_arrays
from waycount._landscapes.crs import full_turn
from waycount._landscapes.shapes import Cells, are_shapes, cells_of
from waycount._routes.router import Groups, Sites


def _is_raster(given: Any) -> bool:
    return data_arrays.is_data_array(given) and given.ndim == 2


class LandscapeRouter(GridRouter):
    def __init__(self, priced: PricedGrid, position: Position) -> None:
        super().__init__(priced)
        self.position = position
        self.placement = position.transform, full_turn(position.crs)

    def sites_of(self, given: Any, name: str) -> Sites:
        self._require_in_position(given, name)
        return super().sites_of(given, name)

    def values_at_places(self, given: Any, name: str) -> NDArray[np.float64]:
        self._require_in_position(given, name)
        return super().values_at_places(data_arrays.decoded(given, name) if _is_raster(given) else given, name)

    def _require_in_position(self, given: Any, name: str) -> None:
        if _is_raster(given):
            data_arrays.require_coordinates(given, name, self.position.transform)

    def cells_of_shapes(self, given: Any, name: str) -> list[Cells]:
        return cells_of(given, name, self.position, self.priced.padding.inside(self.priced.cells))

    def groups_of(self, given: Any, name: str) -> Groups:
        if not are_shapes(given):
            return super().groups_of(given, name)
        padding = self.priced.padding
        shapes = self.cells_of_shapes(given, name)
        return Groups.joining([padding.first + cells @ np.array([padding.pitch, 1]) for cells in shapes])

    def group_of(self, given: Any, name: str) -> Sites:
        if not are_shapes(given):
            return super().group_of(given, name)
        groups = self.groups_of(given, name)
        if groups.places != 1:
            raise ValueError(f"{name} has {groups.places} shapes; expected one, such as their union")
        return groups.sites
