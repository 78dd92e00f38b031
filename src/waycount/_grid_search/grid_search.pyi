from collections.abc import Callable
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from waycount._grid_search.state_graph import StateGraph
from waycount._routes.gathering import Doors, Gatherer
from waycount._routes.search import Search

@final
class GridSearch(Search):
    def __new__(cls, for_costs: bool = False) -> Self: ...
    @property
    def for_costs(self) -> bool: ...
    def take_costs(self) -> NDArray[np.float64]: ...
    def begin(self, graph: StateGraph, outward: bool, efficient: bool, limit: float) -> None: ...
    def settle_by_key(
        self,
        seeds: NDArray[np.int64],
        sites: NDArray[np.int64] | None,
        shift: int,
        rates: list[int] | None,
        last_key: int,
        on_poll: Callable[[], object] | None,
    ) -> int: ...
    def settle_by_cell(self, seeds: NDArray[np.int64], first: int, last: int) -> None: ...

@final
class GridGatherer(Gatherer):
    def __new__(
        cls,
        searcher: GridSearch,
        graph: StateGraph,
        outward: bool,
        shift: int,
        last_key: int,
        safe_key: int,
        sites: NDArray[np.int64],
        edges: NDArray[np.int64],
        doors: Doors,
    ) -> Self: ...
