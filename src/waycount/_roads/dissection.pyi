import numpy as np
from numpy.typing import NDArray

from waycount._roads.adjacency import Arcs

def dissection_order(neighbours: Arcs, most_work: int = ...) -> NDArray[np.int32] | None: ...
