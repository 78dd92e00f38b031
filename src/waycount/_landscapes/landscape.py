"""`Landscape`: a `GridMap` that is measured on the ground."""

import math
import os
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._base.errors import GridError
from waycount._base.labels import require_same_order
from waycount._base.memory import require_memory
from waycount._base.progress import Progress
from waycount._formats.position import Position
from waycount._formats.raster_output import save_raster
from waycount._grid_search.grid_map import GridMap, TurnCost
from waycount._grid_search.packed import BYTES_PER_LENGTH, CELLS_PER_BAND
from waycount._grid_search.priced_grid import PricedGrid, own_bytes_per_cell
from waycount._grids.base import GridLike
from waycount._grids.wrapping import as_floats, as_grid, grid_with_floats
from waycount._landscapes.areas import land_areas
from waycount._landscapes.crs import parsed
from waycount._landscapes.data_arrays import decoded, is_data_array, require_coordinates
from waycount._landscapes.distances import Distances
from waycount._landscapes.heights import metres_in_height, require_known_run
from waycount._landscapes.layers import checked_transform, floats_of, layer_of, shared_position
from waycount._landscapes.paths import land_paths
from waycount._landscapes.router import LandscapeRouter
from waycount._landscapes.speeds import Speed, require_usable
from waycount._landscapes.steps import Relief, lengths_of, require_no_jumps, require_no_slopes, varies_by_cell
from waycount._places.patches import Patches, patches_in
from waycount._routes.results import Field, Flows
from waycount._rules.automaton import WALL, checked_rules
from waycount._rules.presets import QUEEN
from waycount._rules.rules import Rules
from waycount._walks.circuit import Circuit

BYTES_PER_BAND_CELL = 100  # while its lengths are computed


class Landscape(GridMap):
    """A `GridMap` that knows where it lies, and gives a GIS's cost distance. Lengths are metres on the ground.

    Places may also be Shapely geometries in the raster's coordinates, or a `GeoSeries` or `GeoDataFrame` in any CRS,
    a table of coordinates, or the path of either. Each shape is one place, left and reached wherever is cheapest.
    A raster in degrees that goes right round the world has its east and west edges joined.

    Args:
        cost: the cost of a metre in each cell, as a raster's path, a `DataArray` or an array; 1 by default.
            No-data is a wall.
        rules: the moves allowed: to neighbouring cells, or over those that they cross, as in `SIXTEEN_WAY`.
            The ground's lengths replace their own.
        elevation: heights, given likewise, in metres unless the raster or `crs` names another unit. A length is then
            the seconds that walking it takes.
        speed: a function from an array of slopes (rise over run, uphill positive) to km/h, where 0 closes the step.
            The default is Tobler's. It is called on many blocks of slopes, and is not kept.
        transform: where plain arrays lie: an `Affine`, or its six numbers. It must agree with any raster's own.
        crs: anything that pyproj takes. It must agree with any raster's. With none, the transform's units are kept.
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
        speed: Speed | None = None,
        transform: Any = None,
        crs: Any = None,
        turn_cost: TurnCost = 0,
        charge: str = "mean",
    ) -> None:
        given = {name: each for name, each in (("cost", cost), ("elevation", elevation)) if each is not None}
        if not given:
            raise TypeError("a Landscape needs cost or elevation, each a raster's path or an array")
        require_usable(speed, elevation is not None)
        require_same_order(given, GridError)
        layers = {}
        for name, each in given.items():
            layers[name] = layer_of(each, name)
            if elevation is not None:  # before a second raster is read
                _require_room(layers[name].shape, checked_rules(rules, None), len(given), cost is not None)
        position = shared_position(list(layers.values()), transform, crs)
        values = {name: layer.values for name, layer in layers.items()}
        self._survey(None, values.get("cost"), values.get("elevation"), position, rules, turn_cost, charge, speed)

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
        self,
        grid: Any,
        cost: Any,
        elevation: Any,
        position: Position,
        rules: Rules,
        turn_cost: TurnCost,
        charge: str,
        speed: Speed | None = None,
    ) -> None:
        require_no_jumps(checked_rules(rules, None))
        if grid is not None:
            shape = as_grid(grid).shape
        else:
            shape = as_floats(elevation if cost is None else cost, "cost").shape
        distances = Distances(position, shape)
        if elevation is None:
            if varies_by_cell(rules, distances):  # or else a search's own check covers it
                _require_room(shape, rules, 1, cost is not None)
            relief = None
        else:
            require_known_run(position, shape)
            _require_room(shape, rules, 1 if cost is None else 2, cost is not None)
            heights = floats_of(elevation, "elevation")
            relief = Relief(heights, metres_in_height(position), speed)
            if heights.shape != shape:
                raise GridError(f"elevation has the shape {heights.shape}; expected the grid's shape, {shape}")
            grid = _Gaps(heights) if grid is None else np.where(np.isfinite(heights), grid, WALL)
        cells, costs = grid_with_floats(grid, cost, "cost", masked_as=math.nan)
        lengths = lengths_of(rules, distances, shape, relief)
        priced = PricedGrid(cells, costs, rules, turn_cost, charge, lengths, any_sign=False, wraps=distances.wraps)
        self._adopt(priced, turn_cost)
        self._place(Position(position.transform, position.crs))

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
        text = self._router.position.crs
        return parsed(text) if text else None

    def patches(self, labels: Any) -> Patches:
        """As for a `GridMap`. A file or a `DataArray` that says where it lies must lie where the landscape does."""
        name = "labels"
        if isinstance(labels, str | bytes | os.PathLike) or is_data_array(labels):
            layer = layer_of(labels, name)
            self._router.require_fit(layer)
            labels, name = layer.values, layer.name
        return patches_in(labels, name, self.shape, self._router.position)

    def paths(
        self,
        origins: Any,
        destinations: Any = None,
        *,
        pairs: Any = None,
        nearest: bool = False,
        threads: int = 1,
        progress: Progress = None,
    ) -> Any:
        """Return a GeoDataFrame with a row for each trip: `origin`, `destination`, `cost`, `length` and its line.

        The trips are `pairs`, rows of two indices; or with `nearest`, each origin's to its nearest destination; or
        else all, row by row. The line is the `central()` one of the cheapest routes, and its length is in metres.
        """
        return land_paths(self._router, origins, destinations, pairs, nearest, threads, progress)

    def service_areas(self, places: Any, limits: Any, *, outward: bool = True, each: bool = False) -> Any:
        """Return a GeoDataFrame with the cells within each `limit` as a polygon; with `each`, one for each `place`."""
        return land_areas(self._router, places, limits, outward, each)

    def _ground_tensors(self) -> NDArray[np.float64]:
        distances = Distances(self._router.position, self.shape)
        require_no_slopes(self._router.priced, distances)
        return distances.tensors()

    def save(self, path: str | os.PathLike[str], values: GridLike | Field | Flows | Circuit) -> None:
        """Write an array, a `Field`, `Flows` or a `Circuit` as `.tif` or `.asc`, in this position.

        Inf, NaN or masked is no-data.
        """
        position = self._router.position
        if isinstance(values, Field | Flows | Circuit):
            values = np.asarray(values)
        elif is_data_array(values):
            values = decoded(values, "values")
        shape = as_floats(values, "values", math.nan).shape
        if shape != self.shape:
            raise GridError(f"values has the shape {shape}; expected the landscape's, {self.shape}")
        if is_data_array(values):
            require_coordinates(values, "values", position.transform)
        save_raster(os.fsdecode(path), values, position)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "position": self._router.position[:2]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._place(Position(*state["position"]))


class _Gaps:
    """The cells with no height, as a lazy grid. A whole array of them would leave a hole in the process's heap."""

    dtype = np.dtype(bool)
    ndim = 2

    def __init__(self, heights: NDArray[Any]) -> None:
        self._heights, self.shape = heights, heights.shape

    def __getitem__(self, part: Any) -> Any:
        return ~np.isfinite(self._heights[part])


def _require_room(shape: Cell, rules: Rules, rasters: int, has_costs: bool) -> None:
    """For building a map whose moves have a length for each cell."""
    per_cell = 8 * rasters + own_bytes_per_cell(rules, has_costs=has_costs) + BYTES_PER_LENGTH * len(rules.moves)
    cells = (shape[0] + 4) * (shape[1] + 4)
    size = per_cell * cells + BYTES_PER_BAND_CELL * min(cells, max(CELLS_PER_BAND, shape[1]))
    require_memory(size, "a landscape of {} x {} cells", "crop it or make it coarser", *shape)
