"""Weights from the caller's arrays, as the sweep takes them."""

import math
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._base.errors import GridError, shown
from waycount._weighing.driver import Outputs, kernels
from waycount._weighing.move_weights import CLOSING_IN_BEST, expected_weight, label_of
from waycount._weighing.region import Sizes

NO_WEIGHT = np.zeros(())


class Arrays(NamedTuple):
    """Of one grid or of a batch. Weights are float32 or float64, and a number has no dimensions."""

    cells: NDArray[np.uint8] | None
    codes: tuple[int, ...]  # none if all cells are open
    layers: list[NDArray[Any]]  # the cells' weights, and then each move's
    moves: tuple[str, ...]

    def give_to(self, sweep: "kernels.WeightedSweep", outputs: Outputs) -> None:
        sweep.read_arrays(self.cells if self.codes else None, self.layers, outputs)

    def check(self, sizes: Sizes | Cell, band: Any, adds: bool) -> None:
        for index, shape in enumerate(_shapes(sizes)):
            for layer, weights in enumerate(self.layers):
                if cell := kernels.first_bad_weight(weights, index, shape, band, adds):
                    raise GridError(f"{self._named(layer, index, cell)}; expected {expected_weight(adds)}") from None

    def check_huge(self, sizes: Sizes | Cell, band: Any, totals: list[float]) -> None:
        for index, (shape, total) in enumerate(zip(_shapes(sizes), totals)):
            huge = self._first_between(index, shape, band, -CLOSING_IN_BEST, math.inf)
            if not huge:
                continue
            if total == math.inf:
                raise GridError(f"{huge}, and a route's sum is too large for a float; scale the weights down")
            if mask := self._first_between(index, shape, band, -math.inf, CLOSING_IN_BEST):
                raise GridError(
                    f"{mask}, which may be a mask or a weight, since {huge}; use -inf for a mask, or scale the weights"
                    " to within +-1e18"
                )

    def _first_between(self, index: int, shape: Cell, band: Any, low: float, high: float) -> str | None:
        for layer, weights in enumerate(self.layers):
            if cell := kernels.first_weight_between(weights, index, shape, band, low, high):
                return self._named(layer, index, cell)
        return None

    def _named(self, layer: int, index: int, cell: Cell) -> str:
        name, weights = label_of(self.moves[layer - 1]) if layer else "log_weights", self.layers[layer]
        if weights.ndim == 0:
            return f"{name} is {shown(weights[()])}"
        found = f"{shown(weights[(index, *cell)])} in grid {index}" if weights.ndim == 3 else shown(weights[cell])
        return f"{name} has {found} at row {cell[0]}, column {cell[1]}"

    def refuse(self, sizes: Sizes | Cell, band: Any, adds: bool) -> NoReturn:
        self.check(sizes, band, adds)
        raise GridError("the weights changed while they were being read") from None


def _shapes(sizes: Sizes | Cell) -> list[Cell]:
    return [sizes] if isinstance(sizes, tuple) else list(map(tuple, sizes.tolist()))


def without_repeats(array: Any) -> Any:
    """A broadcast array with each repeated axis cut to one, so that converting it costs only what it holds."""
    if type(array) is np.ndarray and 0 in array.strides:
        return array[tuple(slice(None if stride else 1) for stride in array.strides)]
    return array
