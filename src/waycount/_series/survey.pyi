import numpy as np
from numpy.typing import NDArray

def survey(points: NDArray[np.float64]) -> tuple[int, bool]: ...
