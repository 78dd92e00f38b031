"""waycount in plain Python: slow, obvious, and with the same signatures, types of result and errors.

It shares the `Rules` class and the exceptions with the package, and none of its logic.
tests/test_reference.py lists what it leaves out.
"""

from reference.all_walks import Walks
from reference.best import Best, best, best_many
from reference.circuits import Circuit
from reference.counting import city_routes, count, count_many, count_sparse, count_table, pipe_routes
from reference.grid_map import GridMap
from reference.landscape import Landscape
from reference.places import Patches
from reference.road_network import RoadNetwork
from reference.roads import RoadRoute, RoadRoutes
from reference.route_sets import Routes, routes, shortest
from reference.series import Neighbours, Warping, dtw, dtw_barycenter, dtw_matrix, dtw_nearest, dtw_search
from reference.spots import Spots
from reference.trips import Field, Flows, Nearby
from reference.weighing import Shares, log_count, log_count_many, log_table, share_many

__all__ = [
    "Best",
    "Circuit",
    "Field",
    "Flows",
    "GridMap",
    "Landscape",
    "Nearby",
    "Neighbours",
    "Patches",
    "RoadNetwork",
    "RoadRoute",
    "RoadRoutes",
    "Routes",
    "Shares",
    "Spots",
    "Walks",
    "Warping",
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
    "routes",
    "share_many",
    "shortest",
]
