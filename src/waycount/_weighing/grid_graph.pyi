from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._routes.graph import Graph

@final
class GridGraph(Graph):
    def __new__(
        cls, plan: bytes, cells: NDArray[np.uint8], closed: list[NDArray[np.bool_] | None], start: Cell, goal: Cell
    ) -> Self: ...
