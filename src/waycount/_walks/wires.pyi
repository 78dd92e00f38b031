from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from waycount._routes.arc_list import ArcList

_Floats = NDArray[np.float64]

def has_only_links(arcs: ArcList) -> bool: ...
def conductances(
    arcs: ArcList,
    cells: NDArray[np.int32],
    resistances: _Floats,
    tensors: _Floats,
    has_diagonals: bool,
    averages_conductance: bool,
) -> _Floats: ...
def take_outflow(arcs: ArcList, weights: _Floats, volts: _Floats, left: _Floats) -> None: ...
def add_currents(
    arcs: ArcList,
    weights: _Floats,
    volts: list[list[_Floats]],
    pairs: NDArray[np.int64],
    first: int,
    end: int,
    currents: _Floats,
    on_poll: Callable[[], object],
) -> None: ...
