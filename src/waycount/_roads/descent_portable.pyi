import numpy as np
from numpy.typing import NDArray

from waycount._roads.adjacency import Arcs

def sweep(
    climbing: Arcs, descending: Arcs, near_ends: Arcs, seeds: NDArray[np.int64], times: NDArray[np.uint32]
) -> bool: ...
def write_seconds(
    times: NDArray[np.uint32],
    far_ends: Arcs,
    seeds: NDArray[np.int64],
    sites: NDArray[np.int64],
    per_unit: float,
    rows: NDArray[np.float64],
) -> None: ...
def write_columns(times: NDArray[np.uint32], nodes: NDArray[np.int32], columns: NDArray[np.uint32]) -> None: ...
def write_only_heads(
    times: NDArray[np.uint32],
    ranks: NDArray[np.int32],
    back: Arcs,
    far_ends: Arcs,
    seeds: NDArray[np.int64],
    tables: NDArray[np.int32],
) -> None: ...
