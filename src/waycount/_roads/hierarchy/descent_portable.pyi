from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._roads.adjacency import Arcs
from waycount._roads.hierarchy.preparing import RetimingPlan

def sweep(
    climbing: Arcs, descending: Arcs, near_ends: Arcs, seeds: NDArray[np.int64], times: NDArray[np.uint32]
) -> bool: ...
def sweep_wide(
    climbing: Arcs, descending: Arcs, near_ends: Arcs, seeds: NDArray[np.int64], times: NDArray[np.uint64]
) -> None: ...
def relax(plan: RetimingPlan, turn_costs: NDArray[np.int64]) -> NDArray[np.int64]: ...
def write_seconds(
    times: NDArray[np.unsignedinteger[Any]],
    far_ends: Arcs,
    seeds: NDArray[np.int64],
    sites: NDArray[np.int64],
    per_unit: float,
    rows: NDArray[np.float64],
) -> None: ...
def write_columns(
    times: NDArray[np.unsignedinteger[Any]], nodes: NDArray[np.int32], columns: NDArray[np.unsignedinteger[Any]]
) -> None: ...
def write_only_heads(
    times: NDArray[np.unsignedinteger[Any]],
    ranks: NDArray[np.int32],
    back: Arcs,
    far_ends: Arcs,
    seeds: NDArray[np.int64],
    tables: NDArray[np.int32],
) -> None: ...
