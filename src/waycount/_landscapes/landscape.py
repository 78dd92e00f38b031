"""`Landscape`: a `GridMap` that is measured on the ground."""

import os
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import GridError
from waycount._base.labels import require_same_order
from waycount._formats.position import Position
from waycount._formats.raster_output import save_raster
from waycount._grid_search.grid_map import GridMap, TurnCost
from waycount._grids.base import GridLike
from waycount._grids.wrapping import as_grid
from waycount._landscapes.crs import metres_up, parsed
from waycount._landscapes.distances import Distances
from waycount._landscapes.layers import checked_transform, floats_of, layer_of, require_coordinates, shared_position
from waycount._landscapes.router import LandscapeRouter
from waycount._landscapes.shapes import cells_of
from waycount._landscapes.steps import lengths_of, require_neighbours
from waycount._routes.results import Field, Flows
from waycount._rules.automaton import WALL, checked_rules
from waycount._rules.presets import QUEEN
from waycount._rules.rules import Rules


class Landscape(GridMap):
    """A `GridMap` that knows where it lies, and gives a GIS's cost distance. Lengths are metres on the ground.

    Places may also be Shapely geometries in the raster's coordinates, or a `GeoSeries` or `GeoDataFrame` in any CRS.
    Each shape is one place, left and reached wherever is cheapest.

    Args:
        cost: the cost of a metre in each cell, as a raster's path or an array; 1 by default. No-data is a wall.
        rules: the moves allowed, to neighbouring cells only. The priced's lengths replace their own.
        elevation: heights in metres, as a path or an array. A length is then the seconds that walking it takes.
        transform: where arrays lie: an `Affine`, or its six numbers. It must agree with any file's.
        crs: anything that pyproj takes. It must agree with any file's. With none, the transform's units are kept.
        turn_cost, charge: as for `GridMap`.
    """

    __module__ = "waycount"
    __slots__ = ()
    _router: LandscapeRouter

    def __init__(
        self,
        cost: GridLike | None = None,
        rules: Rules = QUEEN,
        *,
        elevation: GridLike | None = None,
        transform: Any = None,
        crs: Any = None,
        turn_cost: TurnCost = 0,
        charge: str = "mean",
    ) -> None:
        given = {name: each for name, each in (("cost", cost), ("elevation", elevation)) if each is not None}
        if not given:
            raise TypeError("a Landscape needs cost or elevation, each a raster's path or an array")
        require_same_order(given, GridError)
        layers = {name: layer_of(each, name) for name, each in given.items()}
        position = shared_position(list(layers.values()), transform, crs)
        cost, elevation = (layers[name].values if name in layers else None for name in ("cost", "elevation"))
        self._survey(None, cost, elevation, position, rules, turn_cost, charge)

    @classmethod
    def _of_sheets(
        cls,
        grid: NDArray[Any] | None,
        cost: NDArray[Any] | None,
        elevation: NDArray[Any] | None,
        position: Position,
        rules: Rules,
        turn_cost: TurnCost,
        charge: str,
    ) -> Self:
        """With cell codes too. The caller has checked that the arrays lie alike."""
        land = cls.__new__(cls)
        position = position._replace(transform=checked_transform(position.transform, "the raster's transform"))
        land._survey(grid, cost, elevation, position, rules, turn_cost, charge)
        return land

    def _survey(
        self, grid: Any, cost: Any, elevation: Any, position: Position, rules: Rules, turn_cost: TurnCost, charge: str
    ) -> None:
        require_neighbours(checked_rules(rules, None))
        heights = None if elevation is None else floats_of(elevation, "elevation")
        shape = as_grid(next(each for each in (grid, cost, heights) if each is not None)).shape
        if heights is not None:
            if heights.shape != shape:
                raise GridError(f"elevation has the shape {heights.shape}; expected the grid's shape, {shape}")
            grid = ~np.isfinite(heights) if grid is None else np.where(np.isfinite(heights), grid, WALL)
        lengths = lengths_of(rules, Distances(position, shape), shape, heights, metres_up(position.crs) or 1)
        super().__init__(grid, rules, cost=cost, turn_cost=turn_cost, charge=charge, lengths=lengths)
        self._place(position)

    def _place(self, position: Position) -> None:
        object.__setattr__(self, "_router", LandscapeRouter(self._router.priced, position))

    @property
    def transform(self) -> Any:
        """The `Affine` from (column, row) to (x, y); its six numbers where rasterio's `affine` is not installed."""
        try:
            from affine import Affine
        except ImportError:
            return self._router.position.transform
        return Affine(*self._router.position.transform)

    @property
    def crs(self) -> Any:
        """The `pyproj.CRS`, or None."""
        return parsed(text) if (text := self._router.position.crs) else None

    def save(self, path: str | os.PathLike[str], values: GridLike | Field | Flows) -> None:
        """Write an array, a `Field` or `Flows` as `.tif` or `.asc`, in this position. Inf, NaN or masked is no-data."""
        position = self._router.position
        floats = floats_of(np.asarray(values) if isinstance(values, Field | Flows) else values, "values")
        if floats.shape != self.shape:
            raise GridError(f"values has the shape {floats.shape}; expected the landscape's, {self.shape}")
        require_coordinates(values, "values", position.transform)
        save_raster(os.fsdecode(path), floats, position)

    def _cells_of(self, geometries: Any, name: str) -> list[NDArray[np.int64]]:
        """For each shape, an array of `(row, column)`."""
        return cells_of(geometries, name, self._router.position, self.shape)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "position": tuple(self._router.position)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._place(Position(*state["position"]))
