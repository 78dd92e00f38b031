from collections.abc import Callable
from typing import Any, Literal, Self, final

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._weighing.plan import Plan

@final
class Weighing:
    def __new__(
        cls,
        plan: Plan,
        work: Literal["logs", "table", "shares", "walks"],
        cells: NDArray[np.uint8],
        weights: list[NDArray[Any]],
        outputs: list[NDArray[np.float64] | None],
        shape: Cell,
        seed_column: int,
        lanes: int,
    ) -> Self: ...
    @property
    def memory(self) -> float: ...
    @property
    def done(self) -> float: ...
    def run(
        self, grids: NDArray[np.void], log_counts: NDArray[np.float64], on_poll: Callable[[], object] | None
    ) -> None: ...
    def walk(
        self,
        grids: NDArray[np.void],
        count: int,
        generator: np.random.Generator | None,
        shares: NDArray[np.float64] | None,
    ) -> list[NDArray[np.int64]] | None: ...
