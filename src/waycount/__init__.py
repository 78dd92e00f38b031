"""Exact, fast route counts on grids and roads, where the allowed move depends on your heading."""

import importlib as _importlib
import typing as _typing

from waycount._backend import backend, backends
from waycount._batch import count_many
from waycount._counting import city_routes, count, count_table, log_count, pipe_routes
from waycount._errors import GridError, RulesError, TooLargeError
from waycount._presets import CITY, DELANNOY, EIGHT_WAY, FOUR_WAY, PIPE
from waycount._rules import Move, Rules
from waycount._sparse import count_sparse

__version__ = "0.1.0"

__all__ = [
    "CITY",
    "DELANNOY",
    "EIGHT_WAY",
    "FOUR_WAY",
    "PIPE",
    "GridError",
    "Move",
    "RoadNetwork",
    "RoadRoutes",
    "Routes",
    "Rules",
    "RulesError",
    "TooLargeError",
    "backend",
    "backends",
    "city_routes",
    "count",
    "count_many",
    "count_sparse",
    "count_table",
    "log_count",
    "pipe_routes",
    "plot",
    "read_grid",
    "routes",
    "shortest",
]

# These need NumPy, so they are imported at first use.
_MODULES = {
    "RoadNetwork": "_roads.network",
    "RoadRoutes": "_roads.routes",
    "Routes": "_routes",
    "plot": "_drawing.plot",
    "read_grid": "_formats.reading",
    "routes": "_all_routes",
    "shortest": "_shortest",
}

if _typing.TYPE_CHECKING:
    from waycount._all_routes import routes
    from waycount._drawing.plot import plot
    from waycount._formats.reading import read_grid
    from waycount._roads.network import RoadNetwork
    from waycount._roads.routes import RoadRoutes
    from waycount._routes import Routes
    from waycount._shortest import shortest
else:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'waycount' has no attribute {name!r}")
        globals()[name] = getattr(_importlib.import_module(f"waycount.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})
