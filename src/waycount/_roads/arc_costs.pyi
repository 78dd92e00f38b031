import numpy as np
from numpy.typing import NDArray

from waycount._roads.adjacency import Arcs

def arc_costs(
    state_times: NDArray[np.int64], forward: Arcs, backward: Arcs
) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
