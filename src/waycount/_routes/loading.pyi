import numpy as np
from numpy.typing import NDArray

from waycount._routes.dag import Dag
from waycount._routes.search import Search

def load_routes(
    dag: Dag,
    search: Search,
    sites: NDArray[np.int64],
    demand: NDArray[np.float64],
    theta: float,
    load: NDArray[np.float64],
) -> float: ...
def mean_sums(
    dag: Dag,
    search: Search,
    sites: NDArray[np.int64],
    values: NDArray[np.float64],
    sums: NDArray[np.float64],
    log_counts: NDArray[np.float64] | None,
) -> None: ...
