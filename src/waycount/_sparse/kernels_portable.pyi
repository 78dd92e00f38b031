from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from waycount._sparse.pattern import Pattern

_Floats = NDArray[np.float64]
_Poll = Callable[[], object] | None

def eliminate(
    pattern: Pattern,
    weights: _Floats,
    deficits: _Floats | None,
    scales: _Floats | None,
    stored: _Floats,
    inverses: _Floats,
    scratch: _Floats,
    done: NDArray[np.int64],
    on_poll: _Poll,
) -> int: ...
def solve(
    pattern: Pattern,
    weights: _Floats,
    stored: _Floats,
    inverses: _Floats,
    rows: _Floats,
    nodes: NDArray[np.int64] | None,
    given: _Floats | None,
    wanted: NDArray[np.int64] | None,
    is_transposed: bool,
    near: _Floats,
    on_poll: _Poll,
) -> None: ...
def step(pattern: Pattern, weights: _Floats, rows: _Floats, out: _Floats, on_poll: _Poll) -> None: ...
def multiply(rows: _Floats, by: _Floats) -> _Floats: ...
