from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from waycount._navigation.board import Board
from waycount._routes.graph import Graph

@final
class GridGraph(Graph):
    def __new__(
        cls,
        board: Board,
        start: int,
        goal: int,
        codes: tuple[int, ...],
        equivalents: NDArray[np.int64],
        weights: list[NDArray[np.float64] | None],
    ) -> Self: ...
