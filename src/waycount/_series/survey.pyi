import numpy as np
from numpy.typing import NDArray

def survey(points: NDArray[np.float64]) -> tuple[int, bool]: ...
def add_partners(
    cells: NDArray[np.int64],
    ends: NDArray[np.int64],
    points: NDArray[np.float64],
    firsts: NDArray[np.int64],
    weights: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> None: ...
