from typing import Self, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from waycount._routes.dag import Dag

@disjoint_base
class Graph:
    @property
    def size(self) -> int: ...
    @property
    def reach(self) -> int: ...

@final
class ListedGraph(Graph):
    def __new__(cls, dag: Dag | None, with_excesses: bool) -> Self: ...
    @property
    def places(self) -> NDArray[np.int64]: ...
    def least_sum(self, amounts: NDArray[np.float64]) -> float: ...

def cheapest_places(graph: ListedGraph, amounts: NDArray[np.float64]) -> NDArray[np.int64]: ...
