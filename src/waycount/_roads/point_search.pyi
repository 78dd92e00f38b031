import numpy as np
from numpy.typing import NDArray

def find_nearest(
    points: NDArray[np.float64],
    labels: NDArray[np.int64],
    axes: NDArray[np.uint8],
    leaf_size: int,
    targets: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.int64]]: ...
