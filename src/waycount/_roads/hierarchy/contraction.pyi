import numpy as np
from numpy.typing import NDArray

from waycount._roads.adjacency import Arcs

def link_up(higher: Arcs, most_links: int) -> tuple[NDArray[np.int64], NDArray[np.int32]] | None: ...
def add_shortcuts(firsts: NDArray[np.int64], heads: NDArray[np.int32], costs: NDArray[np.int64]) -> None: ...
def make_exact(firsts: NDArray[np.int64], heads: NDArray[np.int32], costs: NDArray[np.int64]) -> None: ...

_Arrays = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int64]]

def finite_arcs(
    firsts: NDArray[np.int64], heads: NDArray[np.int32], costs: NDArray[np.int64], direction: int
) -> _Arrays: ...
def mark_above(arcs: Arcs, nodes: NDArray[np.int32], marks: NDArray[np.uint8], bit: int) -> NDArray[np.int64]: ...
def restricted(
    arcs: Arcs, nodes: NDArray[np.int64], wanted: NDArray[np.uint8], numbers: NDArray[np.int32]
) -> _Arrays: ...
def list_triangles(
    firsts: NDArray[np.int64],
    heads: NDArray[np.int32],
    tails: NDArray[np.int64],
    first_into: NDArray[np.int64],
    into: NDArray[np.int64],
    shortest_fan: int,
    triangle_rows: NDArray[np.int32] | None = None,
    quad_rows: NDArray[np.int32] | None = None,
    fan_rows: NDArray[np.int32] | None = None,
) -> tuple[int, int, int]: ...
