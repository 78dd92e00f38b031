import numpy as np
from numpy.typing import NDArray

from waycount._board import Moves
from waycount._kernels.board import Board
from waycount._kernels.graph import ListedGraph

def cheapest_routes(
    board: Board,
    moves: Moves,
    costs: NDArray[np.int64] | None,
    turn_cost: int,
    pitch: int,
    keys: tuple[int, int, int] | None,
) -> tuple[ListedGraph, int | None]: ...
