import numpy as np
from numpy.typing import NDArray

from waycount._routes.search import Search

def tally_memory(search: Search) -> int: ...
def tally_routes(
    search: Search,
    seeds: NDArray[np.int64],
    ranks: NDArray[np.int64],
    log_counts: NDArray[np.float64],
    nearest: NDArray[np.int32],
) -> None: ...
