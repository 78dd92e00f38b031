"""Cheapest and efficient routes on a grid, under any rules: for one trip, or for many on one map."""

import math
import os
from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import BOTTOM_RIGHT, TOP_LEFT, Cell, cell_in
from waycount._base.errors import GridError, printable
from waycount._base.labels import require_same_order
from waycount._base.progress import Progress
from waycount._formats.reading import read_sheet
from waycount._grid_search.circuits import SQUARE, circuit_of, require_plain_ground
from waycount._grid_search.costs import CellCosts
from waycount._grid_search.lengths import ExactLengths, view_of
from waycount._grid_search.nearby import nearby_on_grid
from waycount._grid_search.packed import PackedLengths
from waycount._grid_search.priced_grid import PricedGrid
from waycount._grid_search.router import GridRouter, GridRoutes
from waycount._grids.base import GridLike
from waycount._grids.wrapping import as_grid, grid_with_floats
from waycount._places.door import is_cell
from waycount._places.patches import Patches, patches_in
from waycount._routes import trips
from waycount._routes.groups import located_singly
from waycount._routes.nearby import Nearby
from waycount._routes.results import Field, Flows
from waycount._rules.automaton import checked_rules
from waycount._rules.presets import FOUR_WAY
from waycount._rules.rules import Rules
from waycount._walks.circuit import Circuit
from waycount._walks.walks import Walks, walks_on

TurnCost = float | Mapping[tuple[str, str], float]


def shortest(
    grid: GridLike | None,
    rules: Rules = FOUR_WAY,
    *,
    cost: GridLike | None = None,
    turn_cost: TurnCost = 0,
    charge: str = "landing",
    start: Cell = TOP_LEFT,
    goal: Cell = BOTTOM_RIGHT,
    heading: str | None = None,
) -> GridRoutes:
    """Return all the cheapest routes from `start` to `goal`, with ties decided in integers.

    `cost`, `turn_cost` and `charge` are those of `GridMap`, but under forward rules costs may have any sign.
    The other arguments are those of `count`.
    """
    cells, costs = grid_with_floats(grid, cost, "cost", masked_as=math.nan)
    checked_rules(rules, heading)
    ends = cell_in(cells.shape, start, "start"), cell_in(cells.shape, goal, "goal")
    priced = PricedGrid(cells, costs, rules, turn_cost, charge, any_sign=True)
    found: GridRoutes = GridRouter(priced).trip(
        priced.padding.place(ends[0]), priced.padding.place(ends[1]), None, heading
    )
    return found


class GridMap:
    """A grid with its rules and costs, checked and copied once for many trips. Many threads may query one.

    A place is a cell or a patch. Several are a list, an array or a table of cells, a boolean mask of the grid's shape,
    or `Patches`.

    Args:
        grid: cell codes, as for `count`. With `cost` it may be None, for all open.
        rules: the moves allowed, in any direction.
        cost: each cell's cost, positive and in any unit; 1 by default. Inf, NaN or masked is a wall.
        turn_cost: added for each turn; or pairs of move names `(arrived by, leaves by)` -> their costs.
        charge: a move costs its length times the cost of the cell it lands on, or with "mean" the mean of both cells.
        lengths: a move's name -> what replaces its length: a positive number, or an array that broadcasts to the grid
            and is read at the cell landed on. Inf or masked closes the move there.
    """

    __module__ = "waycount"
    __slots__ = ("__weakref__", "_router", "_turn_cost")
    _router: GridRouter
    _turn_cost: TurnCost

    def __init__(
        self,
        grid: GridLike | None,
        rules: Rules = FOUR_WAY,
        *,
        cost: GridLike | None = None,
        turn_cost: TurnCost = 0,
        charge: str = "landing",
        lengths: Mapping[str, Any] | None = None,
    ) -> None:
        cells, costs = grid_with_floats(grid, cost, "cost", masked_as=math.nan)
        if isinstance(lengths, Mapping):
            arrays = {f"lengths[{name!r}]": each for name, each in lengths.items()}
            require_same_order({"grid": grid, "cost": cost, **arrays}, GridError)
        rules = checked_rules(rules, None)
        self._adopt(PricedGrid(cells, costs, rules, turn_cost, charge, lengths, any_sign=False), turn_cost)

    def _adopt(self, priced: PricedGrid, turn_cost: TurnCost) -> None:
        priced.cells.flags.writeable = False
        object.__setattr__(self, "_router", GridRouter(priced))
        object.__setattr__(self, "_turn_cost", dict(turn_cost) if isinstance(turn_cost, Mapping) else turn_cost)

    @property
    def shape(self) -> Cell:
        """The grid's `(rows, columns)`."""
        return self._router.priced.padding.shape

    def patches(self, labels: Any) -> Patches:
        """Return a place for each value above 0 in an integer raster, an array or a path, in rising order."""
        if not isinstance(labels, str | bytes | os.PathLike):
            return patches_in(labels, "labels", self.shape, None)
        values = read_sheet(labels, costs=True, shape=self.shape).values
        return patches_in(values, f"labels ({printable(os.fsdecode(labels))})", self.shape, None)

    def shortest(self, start: Any, goal: Any, *, heading: str | None = None) -> GridRoutes:
        """Return all the cheapest routes, as the function `shortest` does."""
        return self._trip(start, goal, heading, None)

    def efficient_routes(self, start: Any, goal: Any, *, heading: str | None = None, theta: float = 0) -> GridRoutes:
        """Return the routes whose every move lowers the least cost still needed; each weighs `exp(-theta * cost)`."""
        return self._trip(start, goal, heading, trips.checked_theta(theta))

    def field(self, places: Any, *, outward: bool = False, limit: float = math.inf) -> Field:
        """Return the least cost from every cell to any of `places`, or with `outward` from any, up to `limit`."""
        return trips.field(self._router, places, outward, limit)

    def matrix(
        self, origins: Any, destinations: Any = None, *, along: Any = None, threads: int = 1, progress: Progress = None
    ) -> NDArray[np.float64]:
        """Return the least cost from each origin to each destination, or inf. None means the origins again.

        With `along`, a value for each cell, return its mean sum over each trip's cheapest routes instead, or NaN.
        """
        return trips.matrix(self._router, origins, destinations, along, threads, progress)

    def flows(
        self,
        origins: Any,
        destinations: Any = None,
        demand: Any = None,
        *,
        nearest: bool = False,
        theta: float | None = None,
        threads: int = 1,
        progress: Progress = None,
    ) -> Flows:
        """Return the load on each cell when every trip is spread evenly over its cheapest routes.

        Args:
            origins, destinations: places; None for the destinations means the origins again.
            demand: trips for each pair: what broadcasts to `(origins, destinations)`, or a SciPy sparse array.
            nearest: each origin goes to whichever destination it reaches first, and `demand` is per origin.
            theta: spread trips over the efficient routes instead, weighted by `exp(-theta * cost)`.
            threads: how many threads may work; -1 is every core.
            progress: True for a bar on stderr, or a callable that takes `(searches done, searches in all)`.
        """
        return trips.flows(self._router, origins, destinations, demand, nearest, theta, threads, progress)

    def nearby(
        self,
        origins: Any,
        destinations: Any = None,
        *,
        limit: float = math.inf,
        k: int | None = None,
        threads: int = 1,
        progress: Progress = None,
    ) -> Nearby:
        """Return the entries of `matrix` up to `limit`, and of those the `k` cheapest for each origin.

        The matrix is never held: time and memory follow what is found.
        """
        return nearby_on_grid(self._router, origins, destinations, limit, k, threads, progress)

    def walks(self, theta: float, *, prior: str | None = "conductance", log_weights: Any = None) -> Walks:
        """Return all the walks, each weighing the product over its moves of `prior * exp(log_weight - theta * cost)`.

        Args:
            theta: how much cost matters. Times a typical move's cost, it may be from 1e-9 to 1e6.
            prior: among the moves allowed at a point, "conductance" shares 1 out in proportion to one over their
                costs, as in randomised shortest paths, and "uniform" evenly. None gives each 1, as in recursive logit.
            log_weights: a finite value for each open cell, read where a move lands.
        """
        return walks_on(self, self._router, theta, prior, log_weights, ("conductance", "uniform"))

    def circuit(
        self, places: Any, *, pairs: Any = None, mean: str = "resistance", threads: int = 1, progress: Progress = None
    ) -> Circuit:
        """Return the map as a network of resistors, in which a cell's cost is its resistance.

        Args:
            places: the cells of each are shorted into one node. They may not overlap.
            pairs: rows of two indices, whose currents are summed; by default every pair once.
            mean: neighbours are joined by one over the mean of their "resistance", or by the mean of their
                "conductance".
            threads, progress: as for `flows`. They count when a result is first asked for.
        """
        require_plain_ground(self._router.priced)
        return circuit_of(self._router, self._ground_tensors(), places, pairs, mean, threads, progress)

    def _ground_tensors(self) -> NDArray[np.float64]:
        if self._router.priced.rulers:
            raise ValueError("circuit() takes no lengths; for cells that are not square, use a Landscape")
        return SQUARE

    def _trip(self, start: Any, goal: Any, heading: str | None, theta: float | None) -> GridRoutes:
        router = self._router
        checked_rules(router.priced.rules, heading)
        if is_cell(start) and is_cell(goal):
            found: GridRoutes = router.trip(
                router.site_of(start, "start"), router.site_of(goal, "goal"), theta, heading
            )
            return found
        _, (starts, goals) = located_singly(router, start=start, goal=goal)
        return router.trip_between(starts.sites, goals.sites, theta, heading)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __repr__(self) -> str:
        return "<{}: {} x {} cells, {} moves>".format(
            type(self).__name__, *self.shape, len(self._router.priced.rules.moves)
        )

    def __getstate__(self) -> dict[str, Any]:
        priced = self._router.priced
        state = {"cells": priced.padding.inside(priced.cells), "rules": priced.given_rules, "charge": priced.charge}
        # As integers, since rounding them again need not give the same ones.
        values, *summary = priced.costs
        units = None if values is None else (priced.padding.inside(values), *summary)
        if priced.rulers:
            views = (view_of(priced.rulers, priced.padding, move) for move in range(len(priced.rules.moves)))
            key = "packed_lengths" if priced.rulers.table.dtype == np.uint32 else "lengths"
            state[key] = dict(zip(priced.rules.moves, views)), priced.lengths.exponent
        return {**state, "wraps": priced.padding.wraps, "turn_cost": self._turn_cost, "cost_units": units}

    def __setstate__(self, state: dict[str, Any]) -> None:
        costs = _stored_costs(state)
        cells, turn_cost = as_grid(state["cells"]), state["turn_cost"]
        lengths = _stored_lengths(state)
        rules, wraps = state["rules"], state.get("wraps", False)
        priced = PricedGrid(
            cells, costs, rules, turn_cost, state["charge"], lengths, any_sign=False, is_stored=True, wraps=wraps
        )
        self._adopt(priced, turn_cost)


def _stored_lengths(state: dict[str, Any]) -> PackedLengths | dict[str, ExactLengths] | None:
    if "packed_lengths" in state:
        codes, exponent = state["packed_lengths"]
        return PackedLengths(lambda name, rows: codes[name][rows], exponent)
    tables, exponent = state.get("lengths", ({}, 0))
    return {name: ExactLengths(units, exponent) for name, units in tables.items()} or None


def _stored_costs(state: dict[str, Any]) -> CellCosts | None:
    if "cost_units" in state:
        return CellCosts(*state["cost_units"]) if state["cost_units"] else None
    return _from_millionths(*state["costs"]) if state["costs"] else None


def _from_millionths(values: NDArray[np.int64], unit: int, least: int, most: int) -> CellCosts:
    """Release 329f29b pickled costs in a unit that is some divisor of a million millionths."""
    zeros = len(str(unit)) - len(str(unit).rstrip("0"))
    factor = unit // 10**zeros
    return CellCosts(values * factor, zeros - 6, least * factor, most * factor)
