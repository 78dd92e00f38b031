from collections.abc import Callable
from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

from waycount._roads.adjacency import Arcs
from waycount._roads.hierarchy.preparing import Hierarchy
from waycount._roads.turn_graph import TurnGraph
from waycount._routes.gathering import Doors, Gatherer
from waycount._routes.search import Search

class TimedSearch(Search):
    def settle(self, sites: NDArray[np.int64] | None, limit: float) -> None: ...

@final
class RoadSearch(TimedSearch):
    def __new__(cls, turns: TurnGraph, hierarchy: Hierarchy | None) -> Self: ...
    def begin(
        self, junctions: NDArray[np.int64], outward: bool, efficient: bool, on_poll: Callable[[], object] | None
    ) -> None: ...
    def state_times(self) -> NDArray[np.int64]: ...
    def climb(self) -> None: ...
    def adopt(self, times: NDArray[np.unsignedinteger[Any]]) -> None: ...
    @property
    def filled(self) -> int: ...
    @property
    def visited(self) -> int: ...
    def adopt_lane(self, times: NDArray[np.unsignedinteger[Any]], lane: int, only_heads: NDArray[np.int32]) -> None: ...

@final
class RoadGatherer(Gatherer):
    def __new__(
        cls,
        roads: RoadSearch,
        outward: bool,
        sites: NDArray[np.int64],
        edges: NDArray[np.int64],
        ends: Arcs,
        doors: Doors,
        direct: tuple[NDArray[Any], ...] | None,
    ) -> Self: ...
    @property
    def finished(self) -> int: ...
    def search_together(self, labels: NDArray[np.int32], costs: NDArray[np.float64]) -> None: ...
