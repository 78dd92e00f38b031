from collections.abc import Callable
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from waycount._roads.road_search import RoadSearch, TimedSearch
from waycount._roads.stops.stops import Stops

@final
class StopSearch(TimedSearch):
    def __new__(cls, roads: RoadSearch, edge_times: NDArray[np.int64]) -> Self: ...
    def begin(
        self,
        stops: Stops,
        seeds: NDArray[np.int64],
        outward: bool,
        efficient: bool,
        on_poll: Callable[[], object] | None,
    ) -> None: ...
