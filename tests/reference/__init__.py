"""waycount in plain Python: slow, obvious, and with the same signatures and errors.

It shares the `Rules` class and the exceptions with the package, and none of its logic.
"""

from reference.counting import city_routes, count, count_many, count_sparse, count_table, log_count, pipe_routes
from reference.grid_map import GridMap
from reference.roads import RoadNetwork
from reference.route_sets import routes, shortest

__all__ = [
    "GridMap",
    "RoadNetwork",
    "city_routes",
    "count",
    "count_many",
    "count_sparse",
    "count_table",
    "log_count",
    "pipe_routes",
    "routes",
    "shortest",
]
