from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from waycount._grid_search.lengths import Rulers
from waycount._grid_search.moves import Moves
from waycount._routes.dag import Dag
from waycount._routes.search import Search

@final
class StateGraph:
    def __new__(
        cls,
        cells: NDArray[np.uint8],
        pitch: int,
        moves: Moves,
        extra_cells: NDArray[np.int64] | None = None,
        costs: NDArray[np.int64] | None = None,
        mean: bool = False,
        is_wide: bool = False,
        may_mask: bool = True,
        rulers: Rulers | None = None,
    ) -> Self: ...
    @property
    def moves(self) -> Moves: ...
    @property
    def nodes(self) -> int: ...
    @property
    def is_wide(self) -> bool: ...

@final
class Sieve(Search):
    def __new__(cls, dag: Dag, strict: StateGraph) -> Self: ...
