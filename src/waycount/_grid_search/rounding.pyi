import numpy as np
from numpy.typing import NDArray

def typed(size: float, is_single: bool) -> tuple[int, int]: ...
def survey(
    values: NDArray[np.float64], cells: NDArray[np.uint8], is_single: bool
) -> tuple[float, float, float, int]: ...
def to_units(
    values: NDArray[np.float64], cells: NDArray[np.uint8], is_single: bool, exponent: int, largest: float
) -> tuple[int, int, tuple[int, float] | None]: ...
