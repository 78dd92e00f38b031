import numpy as np
from numpy.typing import NDArray

from waycount._navigation.board import Board
from waycount._navigation.moves import Moves
from waycount._routes.graph import ListedGraph

def cheapest_routes(
    board: Board,
    moves: Moves,
    costs: NDArray[np.int64] | None,
    turn_cost: int,
    pitch: int,
    keys: tuple[int, int, int] | None,
) -> tuple[ListedGraph, int | None]: ...
