"""Exact, fast route counts on grids and roads, where the allowed move depends on your heading."""

import importlib as _importlib
import typing as _typing

from waycount._base.errors import GridError, RulesError, TooLargeError
from waycount._counting.entries import city_routes, count, pipe_routes
from waycount._counting.many_grids import count_many
from waycount._counting.one_grid import count_table
from waycount._counting.sparse import count_sparse
from waycount._rules.presets import CITY, DELANNOY, EIGHT_WAY, FOUR_WAY, PIPE, QUEEN, SIXTEEN_WAY
from waycount._rules.rules import Move, Rules
from waycount._simd.dispatch import backend, backends
from waycount._weighing.logs import log_count, log_table

__version__ = "0.3.0"

__all__ = [
    "CITY",
    "DELANNOY",
    "EIGHT_WAY",
    "FOUR_WAY",
    "PIPE",
    "QUEEN",
    "SIXTEEN_WAY",
    "Best",
    "Circuit",
    "Field",
    "Flows",
    "GridError",
    "GridMap",
    "Landscape",
    "Move",
    "Nearby",
    "Neighbours",
    "Patches",
    "RoadNetwork",
    "RoadRoute",
    "RoadRoutes",
    "Routes",
    "Rules",
    "RulesError",
    "Shares",
    "Spots",
    "TooLargeError",
    "Walks",
    "Warping",
    "backend",
    "backends",
    "best",
    "best_many",
    "city_routes",
    "count",
    "count_many",
    "count_sparse",
    "count_table",
    "dtw",
    "dtw_barycenter",
    "dtw_matrix",
    "dtw_nearest",
    "dtw_search",
    "log_count",
    "log_count_many",
    "log_table",
    "pipe_routes",
    "plot",
    "read_costs",
    "read_grid",
    "routes",
    "share_many",
    "shortest",
]

# These need NumPy, so they are imported at first use.
_MODULES = {
    "Best": "_weighing.best",
    "best": "_weighing.best",
    "best_many": "_weighing.best",
    "Warping": "_series.warping",
    "dtw": "_series.warping",
    "dtw_matrix": "_series.matrix",
    "Neighbours": "_series.neighbours",
    "dtw_nearest": "_series.nearest",
    "dtw_search": "_series.search",
    "dtw_barycenter": "_series.barycenter",
    "Shares": "_weighing.batches",
    "log_count_many": "_weighing.batches",
    "share_many": "_weighing.batches",
    "Field": "_routes.results",
    "Flows": "_routes.results",
    "Nearby": "_routes.nearby",
    "Patches": "_places.patches",
    "Circuit": "_walks.circuit",
    "Walks": "_walks.walks",
    "GridMap": "_grid_search.grid_map",
    "Landscape": "_landscapes.landscape",
    "RoadNetwork": "_roads.network",
    "RoadRoute": "_roads.routes",
    "RoadRoutes": "_roads.routes",
    "Spots": "_roads.snapping.spots",
    "Routes": "_routes.route_set",
    "plot": "_drawing.plot",
    "read_costs": "_formats.reading",
    "read_grid": "_formats.reading",
    "routes": "_weighing.all_routes",
    "shortest": "_grid_search.grid_map",
}

if _typing.TYPE_CHECKING:
    from waycount._drawing.plot import plot
    from waycount._formats.reading import read_costs, read_grid
    from waycount._grid_search.grid_map import GridMap, shortest
    from waycount._landscapes.landscape import Landscape
    from waycount._places.patches import Patches
    from waycount._roads.network import RoadNetwork
    from waycount._roads.routes import RoadRoute, RoadRoutes
    from waycount._roads.snapping.spots import Spots
    from waycount._routes.nearby import Nearby
    from waycount._routes.results import Field, Flows
    from waycount._routes.route_set import Routes
    from waycount._series.barycenter import dtw_barycenter
    from waycount._series.matrix import dtw_matrix
    from waycount._series.nearest import dtw_nearest
    from waycount._series.neighbours import Neighbours
    from waycount._series.search import dtw_search
    from waycount._series.warping import Warping, dtw
    from waycount._walks.circuit import Circuit
    from waycount._walks.walks import Walks
    from waycount._weighing.all_routes import routes
    from waycount._weighing.batches import Shares, log_count_many, share_many
    from waycount._weighing.best import Best, best, best_many
else:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'waycount' has no attribute {name!r}")
        globals()[name] = getattr(_importlib.import_module(f"waycount.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})
