import numpy as np
from numpy.typing import NDArray

from waycount._roads.adjacency import Arcs

def strong_components(forward_arcs: Arcs, backward_arcs: Arcs, nodes: int) -> NDArray[np.int64]: ...
