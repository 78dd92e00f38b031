from typing import Self, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

@disjoint_base
class Search:
    @property
    def nodes(self) -> int: ...
    @property
    def places(self) -> int: ...
    def write_costs(self, sites: NDArray[np.int64] | None, out: NDArray[np.float64]) -> None: ...
    def sites_of(self, nodes: list[int]) -> list[int]: ...

@final
class Overlay(Search):
    def __new__(cls, under: Search, over: Search, sites: NDArray[np.int64]) -> Self: ...

def tally_memory(search: Search) -> int: ...
def tally_routes(
    search: Search,
    seeds: NDArray[np.int64],
    ranks: NDArray[np.int64],
    log_counts: NDArray[np.float64],
    nearest: NDArray[np.int32],
) -> None: ...
