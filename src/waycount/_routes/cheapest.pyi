import numpy as np
from numpy.typing import NDArray

from waycount._routes.graph import Graph

def cheapest_places(graph: Graph, amounts: NDArray[np.float64]) -> NDArray[np.int64]: ...
