import numpy as np
from numpy.typing import NDArray

def grouped(tails: NDArray[np.int64], nodes: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
