import numpy as np
from numpy.typing import NDArray

from waycount._board import Moves
from waycount._kernels.graph import Graph

class Board:
    def __init__(self, cells: NDArray[np.uint8], moves: Moves, start: int, goal: int) -> None: ...

class GridGraph(Graph):
    def __init__(self, board: Board, codes: tuple[int, ...], stand_ins: NDArray[np.int64]) -> None: ...
