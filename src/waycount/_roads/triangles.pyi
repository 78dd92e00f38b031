import numpy as np
from numpy.typing import NDArray

def list_triangles(
    firsts: NDArray[np.int64],
    heads: NDArray[np.int32],
    tails: NDArray[np.int64],
    first_into: NDArray[np.int64],
    into: NDArray[np.int64],
    shortest_fan: int,
    triangle_rows: NDArray[np.int32] | None,
    fan_rows: NDArray[np.int32] | None,
) -> tuple[int, int]: ...
