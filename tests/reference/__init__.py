"""waycount in plain Python: slow, obvious, and with the same signatures and errors.

It shares the `Rules` class and the exceptions with the package, and none of its logic.
"""

from reference.best import best, best_many
from reference.counting import city_routes, count, count_many, count_sparse, count_table, pipe_routes
from reference.grid_map import GridMap
from reference.roads import RoadNetwork
from reference.route_sets import routes, shortest
from reference.series import Warping, dtw, dtw_matrix
from reference.weighing import log_count, log_count_many, log_table, share_many

__all__ = [
    "GridMap",
    "RoadNetwork",
    "Warping",
    "best",
    "best_many",
    "city_routes",
    "count",
    "count_many",
    "count_sparse",
    "count_table",
    "dtw",
    "dtw_matrix",
    "log_count",
    "log_count_many",
    "log_table",
    "pipe_routes",
    "routes",
    "share_many",
    "shortest",
]
