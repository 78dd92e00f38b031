from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from waycount._navigation.moves import Moves
from waycount._routes.graph import Graph

@final
class Board:
    def __new__(cls, cells: NDArray[np.uint8], moves: Moves, start: int, goal: int) -> Self: ...

@final
class GridGraph(Graph):
    def __new__(cls, board: Board, codes: tuple[int, ...], equivalents: NDArray[np.int64]) -> Self: ...
