import numpy as np
from numpy.typing import NDArray

def find_nearest(
    boxes: NDArray[np.float64],
    segments: NDArray[np.float64],
    labels: NDArray[np.int64],
    allowed: NDArray[np.uint8],
    targets: NDArray[np.float64],
    radius: float,
    reach: float,
) -> tuple[NDArray[np.int64], NDArray[np.float64]]: ...
