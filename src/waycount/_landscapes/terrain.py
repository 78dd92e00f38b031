"""Searches on a grid whose places may be shapes."""

from typing import Any

import numpy as np

from waycount._formats.position import Position
from waycount._grid_search.ground import Ground
from waycount._grid_search.terrain import GridTerrain
from waycount._landscapes.crs import full_turn
from waycount._landscapes.shapes import are_shapes, cells_of
from waycount._routes.terrain import Groups, Sites


class LandTerrain(GridTerrain):
    def __init__(self, ground: Ground, position: Position) -> None:
        super().__init__(ground)
        self.position, self.placement = position, (position.transform, full_turn(position.crs))

    def groups_of(self, given: Any, name: str) -> Groups:
        if not are_shapes(given):
            return super().groups_of(given, name)
        frame = self.ground.frame
        shapes = cells_of(given, name, self.position, frame.shape)
        return Groups.joining([frame.first + cells @ np.array([frame.pitch, 1]) for cells in shapes])

    def group_of(self, given: Any, name: str) -> Sites:
        if not are_shapes(given):
            return super().group_of(given, name)
        if (groups := self.groups_of(given, name)).places != 1:
            raise ValueError(f"{name} has {groups.places} shapes; expected one, such as their union")
        return groups.sites
