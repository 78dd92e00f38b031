import numpy as np
from numpy.typing import NDArray

from waycount._roads.adjacency import Arcs

def flooded(given_arcs: Arcs, seeds: NDArray[np.bool_]) -> NDArray[np.bool_]: ...
