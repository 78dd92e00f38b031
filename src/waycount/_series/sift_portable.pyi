from collections.abc import Callable
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Indices = NDArray[np.int64]

def keep_cheapest(
    kept_costs: _Floats, kept_indices: _Indices, rows: _Indices, indices: _Indices, costs: _Floats, skips_own: bool
) -> None: ...
def widened(limits: _Floats, terms: int) -> _Floats: ...

@final
class Sketches:
    def __new__(cls, points: _Floats, firsts: _Indices, radius: int, shortest_x: int, longest_x: int) -> Self: ...

@final
class SeriesSieve:
    def __new__(
        cls,
        points: _Floats,
        firsts: _Indices,
        ys: Sketches,
        absolute: bool,
        skips_own: bool,
        rows: int,
        on_poll: Callable[[], object] | None,
    ) -> Self: ...
    def likeliest(self, xs: _Indices, count: int) -> _Indices: ...
    def survivors(self, xs: _Indices, limits: _Floats, step: int) -> tuple[_Indices, _Indices, _Floats]: ...

@final
class WindowSieve:
    def __new__(cls, query: _Floats, radius: int, normalizes: bool, on_poll: Callable[[], object] | None) -> Self: ...
    @property
    def query(self) -> _Floats: ...
    def sift(
        self, series: _Floats, first: int, limit: float, starts: _Indices, windows: _Floats
    ) -> tuple[int, int]: ...
