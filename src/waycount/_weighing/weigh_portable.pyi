from collections.abc import Callable
from typing import Any, Literal, Self, final

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._weighing.region import Region

ROW_WIDTH: int
CLOSING_IN_BEST: float
NEGLIGIBLE: int

def first_bad_weight(
    weights: NDArray[Any], index: int, shape: Cell, band: int | NDArray[np.int64] | None, adds: bool
) -> Cell | None: ...
def first_weight_between(
    weights: NDArray[Any], index: int, shape: Cell, band: int | NDArray[np.int64] | None, low: float, high: float
) -> Cell | None: ...

@final
class WeightedSweep:
    def __new__(
        cls,
        plan: bytes,
        work: Literal["totals", "shares", "walks", "log shares"],
        adds: bool,
        region: Region,
        lanes: int,
        require: Callable[[float], None],
    ) -> Self: ...
    def read_arrays(
        self, cells: NDArray[np.uint8] | None, weights: list[NDArray[Any]], outputs: list[NDArray[np.float64] | None]
    ) -> None: ...
    def read_series(
        self,
        x: NDArray[np.float64],
        y: NDArray[np.float64],
        metric: int,
        scale: float,
        factors: NDArray[np.float64],
        offsets: NDArray[np.float64],
        outputs: list[NDArray[np.float64] | None],
        x_slopes: NDArray[np.float64] | None,
        y_slopes: NDArray[np.float64] | None,
    ) -> None: ...
    def follow(
        self, count: int, generator: np.random.Generator | None, shares: NDArray[np.float64] | None, are_logs: bool
    ) -> None: ...
    def run_one(self, shape: Cell, on_poll: Callable[[], object] | None) -> float: ...
    def run(
        self, grids: NDArray[np.int64], totals: NDArray[np.float64], on_poll: Callable[[], object] | None
    ) -> None: ...
    def take_routes(self) -> list[tuple[NDArray[np.int64], NDArray[np.int64]]]: ...
    def take_cells(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
    @property
    def met_huge_weight(self) -> bool: ...
    @property
    def done(self) -> float: ...
