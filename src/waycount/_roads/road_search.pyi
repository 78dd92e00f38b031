from collections.abc import Callable
from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

from waycount._roads.hierarchy.preparing import Hierarchy
from waycount._roads.stops import Stops
from waycount._roads.turn_graph import TurnGraph
from waycount._routes.search import Search

@final
class RoadSearch(Search):
    def __new__(cls, turns: TurnGraph, hierarchy: Hierarchy | None) -> Self: ...
    def begin(
        self,
        seeds: NDArray[np.int64],
        outward: bool,
        efficient: bool,
        on_poll: Callable[[], object] | None,
        stops: Stops | None,
    ) -> None: ...
    def settle(self, seeds: NDArray[np.int64], sites: NDArray[np.int64] | None, limit: float) -> None: ...
    def state_times(self) -> NDArray[np.int64]: ...
    def climb(self, seeds: NDArray[np.int64]) -> None: ...
    def adopt(self, times: NDArray[np.unsignedinteger[Any]]) -> None: ...
    @property
    def filled(self) -> int: ...
    @property
    def visited(self) -> int: ...
    def adopt_lane(self, times: NDArray[np.unsignedinteger[Any]], lane: int, only_heads: NDArray[np.int32]) -> None: ...
