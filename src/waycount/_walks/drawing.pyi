import numpy as np
from numpy.typing import NDArray

def draw_walks(
    firsts: NDArray[np.int64],
    heads: NDArray[np.int32],
    log_weights: NDArray[np.float64],
    onward: NDArray[np.float64],
    is_end: NDArray[np.uint8],
    starts: NDArray[np.int64],
    generator: np.random.Generator,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
