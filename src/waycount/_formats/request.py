"""What a caller asks of a file, and what comes back."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._base.memory import require_memory
from waycount._formats.legend import Legend
from waycount._formats.position import Position


class Sheet(NamedTuple):
    values: NDArray[Any]
    position: Position | None = None
    letters: Mapping[str, list[Cell]] = {}  # where each letter stands in a drawing
    single: bool = False  # whether the file held the values as float32, so that only 7 digits count
    unit: str | None = None  # of a raster's band

    @property
    def claim(self) -> Position | None:
        """What it says of itself. A raster that another places may still give the unit of its heights."""
        if self.position is None and self.unit:
            return Position((), None, self.unit)
        return self.position


class Request(NamedTuple):
    name: str  # of the file, for messages
    costs: bool
    header: bool | None = None
    legend: Legend | None = None
    shape: tuple[int, int] | None = None  # which settles what has several readings
    decimal: str | None = None

    @property
    def by_value(self) -> bool:
        """Whether any number may stand in a cell, and not only a cell code."""
        return self.costs or self.legend is not None

    def of_values(self, values: Any) -> Any:
        """Turn numbers, with NaN for no-data, into costs, or into the codes that the legend gives them."""
        if self.legend is not None:
            require_memory(4 * values.size, f"reading {self.name}", "cut out the part that is needed")
            return self.legend.codes_of_values(np.asarray(values), self.name)
        if values.dtype != np.float64 or not values.flags.writeable or not values.flags.c_contiguous:
            require_memory(9 * values.size, f"reading {self.name}", "cut out the part that is needed")
            values = np.array(values, np.float64, order="C")
        values[np.isnan(values)] = np.inf
        return values
