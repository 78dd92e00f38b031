import numpy as np
from numpy.typing import NDArray

from waycount._roads.adjacency import Arcs

def dissection_order(neighbours: Arcs) -> NDArray[np.int32]: ...
