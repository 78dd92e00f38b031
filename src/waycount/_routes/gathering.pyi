from collections.abc import Callable
from typing import Self, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

class TooManyMovesError(Exception): ...

@final
class Doors:
    def __new__(
        cls, size: int, owners: NDArray[np.int64], places: NDArray[np.int64], prices: NDArray[np.int64] | None = None
    ) -> Self: ...

@disjoint_base
class Gatherer:
    most_visits: int
    @property
    def visits(self) -> int: ...
    @property
    def highest_key(self) -> int: ...
    @property
    def found(self) -> int: ...
    def ask(
        self,
        far_places: int,
        limit: float,
        keep: int,
        on_poll: Callable[[], object] | None,
        on_growth: Callable[[], object] | None,
    ) -> None: ...
    def prune(self, nodes: int, rival_count: int, margin: int) -> None: ...
    def search(self, first: int, runs: NDArray[np.int64]) -> None: ...
    def take_rows(self, rows: NDArray[np.float64], runs: NDArray[np.int64]) -> None: ...

def count_hits(gatherers: list[Gatherer], runs: NDArray[np.int64], counts: NDArray[np.int64]) -> None: ...
def lay_out(
    gatherers: list[Gatherer],
    runs: NDArray[np.int64],
    outward: bool,
    nexts: NDArray[np.int64],
    destinations: NDArray[np.int64],
    costs: NDArray[np.float64],
) -> None: ...
def sort_each(
    counts: NDArray[np.int64], keep: int, destinations: NDArray[np.int64], costs: NDArray[np.float64]
) -> int: ...
