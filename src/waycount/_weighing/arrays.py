"""Weights from the caller's arrays, as the sweep takes them."""

from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._base.errors import GridError, shown
from waycount._weighing.driver import Outputs, kernels
from waycount._weighing.move_weights import expected_weight, label_of
from waycount._weighing.region import Sizes

NO_WEIGHT = np.zeros(())


class Arrays(NamedTuple):
    """Of one grid or of a batch. Weights are float32 or float64, and a number has no dimensions."""

    cells: NDArray[np.uint8] | None
    codes: tuple[int, ...]  # none if all cells are open
    layers: list[NDArray[Any]]  # the cells' weights, and then each move's
    moves: tuple[str, ...]

    def give_to(self, sweep: "kernels.Sweep", outputs: Outputs) -> None:
        sweep.read_arrays(self.cells if self.codes else None, self.layers, outputs)

    def check(self, sizes: Sizes | Cell, band: Any, adds: bool) -> None:
        is_one = isinstance(sizes, tuple)
        for index, shape in enumerate([sizes] if isinstance(sizes, tuple) else map(tuple, sizes.tolist())):
            for layer, weights in enumerate(self.layers):
                if cell := kernels.first_bad_weight(weights, index, shape, band, adds):
                    raise GridError(
                        f"{label_of(self.moves[layer - 1]) if layer else 'log_weights'} has"
                        f" {shown(weights[cell if is_one else (index, *cell)])}{f' in grid {index}' * (not is_one)}"
                        f" at row {cell[0]}, column {cell[1]}; expected {expected_weight(adds)}"
                    ) from None

    def refuse(self, sizes: Sizes | Cell, band: Any, adds: bool) -> NoReturn:
        self.check(sizes, band, adds)
        raise GridError("the weights changed while they were being read") from None


def without_repeats(array: Any) -> Any:
    """A broadcast array with each repeated axis cut to one, so that converting it costs only what it holds."""
    if type(array) is np.ndarray and 0 in array.strides:
        return array[tuple(slice(None if stride else 1) for stride in array.strides)]
    return array
