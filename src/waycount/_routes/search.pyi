import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

@disjoint_base
class Search:
    @property
    def nodes(self) -> int: ...
    @property
    def places(self) -> int: ...
    def write_costs(self, sites: NDArray[np.int64] | None, out: NDArray[np.float64]) -> None: ...
