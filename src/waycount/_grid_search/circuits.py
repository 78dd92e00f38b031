"""A grid's cells as resistors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import GridError, RulesError, shown
from waycount._base.memory import require_memory
from waycount._base.progress import Progress
from waycount._grid_search.priced_grid import PricedGrid
from waycount._grid_search.router import GridRouter
from waycount._routes import trips
from waycount._routes.pairs import checked_pairs
from waycount._rules.automaton import WALL
from waycount._rules.presets import EIGHT_WAY, FOUR_WAY, QUEEN
from waycount._walks.circuit import Circuit, circuit_on
from waycount._walks.graph import WalkGraph
from waycount._walks.wires import conductances

MEANS = ("resistance", "conductance")
SQUARE = np.array([1.0, 1.0, 0.0])
MOST_SKEW_IGNORED = 0.02  # as much as a projection that counts as true may have


def circuit_of(
    router: GridRouter,
    tensors: NDArray[np.float64],
    places: Any,
    pairs: Any,
    mean: Any,
    threads: Any,
    progress: Progress,
) -> Circuit:
    """`tensors` say how each cell's ground conducts across, down and askew, in rows and columns; they broadcast."""
    priced = router.priced
    if not isinstance(mean, str) or mean not in MEANS:
        raise ValueError(f"mean is {shown(mean)}; expected 'resistance' or 'conductance'")
    has_diagonals = priced.given_rules != FOUR_WAY
    _require_links_to_fit(priced, tensors, has_diagonals)
    _, groups = trips.located(router, places)
    listed = None if pairs is None else checked_pairs(pairs, groups.places, groups.places)

    def of_arcs(graph: WalkGraph) -> NDArray[np.float64]:
        require_memory(graph.memory + graph.arcs.costs.nbytes, "this circuit's links", "a smaller map needs less")
        sites = graph.arcs.sites.astype(np.int64)
        units, exponent = priced.costs.values, priced.costs.exponent
        resistances = np.ones(len(sites))
        if units is not None:
            resistances *= units[sites] * 10.0**exponent
        cells = priced.padding.cells_at(sites).astype(np.int32)
        every = np.broadcast_to(tensors, (*priced.padding.shape, 3))
        return conductances(graph.arcs, cells, resistances, every, has_diagonals, mean == "conductance")

    return circuit_on(router, groups, listed, of_arcs, threads, progress)


def require_plain_ground(priced: PricedGrid) -> None:
    """A current has no heading."""
    if priced.given_rules not in (FOUR_WAY, EIGHT_WAY, QUEEN):
        raise RulesError("circuit() needs the rules FOUR_WAY, EIGHT_WAY or QUEEN, since a current has no heading")
    if priced.tariff.turns:
        raise ValueError("circuit() takes no turn_cost, since a current has no heading; use walks() for that")
    if priced.cells.max() > WALL:
        row, column = np.argwhere(priced.padding.inside(priced.cells) > WALL)[0].tolist()
        raise GridError(
            f"circuit() takes no cell that forbids turning, as at row {row}, column {column}, since a current has no"
            " heading; use walks() for that"
        )


def _require_links_to_fit(priced: PricedGrid, tensors: NDArray[np.float64], has_diagonals: bool) -> None:
    """On cells that are too skew, some link would have to conduct less than nothing."""
    most = np.minimum(tensors[..., 0], tensors[..., 1]) if has_diagonals else MOST_SKEW_IGNORED
    is_skew = abs(tensors[..., 2]) > most
    if is_skew.any():
        cells = np.argwhere(is_skew & (priced.padding.inside(priced.cells) != WALL))
        if len(cells):
            advice = "" if has_diagonals else "use QUEEN, or "
            raise GridError(
                f"the cell at row {cells[0, 0]}, column {cells[0, 1]} is too far from a rectangle on the ground to"
                f" conduct alike in every direction; {advice}reproject the raster to degrees or a conformal projection"
            )
