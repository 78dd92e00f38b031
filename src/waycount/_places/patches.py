"""Places that a raster of labels marks out."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import GridError, shown
from waycount._base.masks import unmasked, with_masks
from waycount._base.ranges import ranges
from waycount._formats.position import Position
from waycount._places.lists import more_like_it

Integers = NDArray[np.int64]


class Patches:
    """The places that `GridMap.patches` finds in a raster. Each is left and reached wherever is cheapest.

    It has a length, and an index, a slice or a mask gives `Patches` again.
    """

    __module__ = "waycount"

    def __init__(
        self, ids: Integers, sizes: Integers, cells: Integers, shape: tuple[int, int], position: Position | None, /
    ) -> None:
        if getattr(cells, "dtype", None) != np.int64:
            raise TypeError("Patches come from GridMap.patches()")
        self._ids, self._sizes = ids, sizes
        self._cells = cells  # patch by patch, as indices into the flattened grid
        self._firsts = sizes.cumsum() - sizes
        self._shape, self._position = shape, position

    @property
    def ids(self) -> Integers:
        """The value that each has in the raster."""
        ids = self._ids.copy()
        ids.flags.writeable = False
        return ids

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, index: Any) -> "Patches":
        if not isinstance(index, slice):
            index = unmasked(index, "the index")
            if index.ndim > 1 or (index.size and index.dtype.kind not in "biu"):
                raise TypeError(f"Patches take an integer, a slice, a list of integers or a mask, not {shown(index)}")
            index = index.reshape(-1) if index.size else slice(0)
        sizes = self._sizes[index]
        cells = self._cells[ranges(self._firsts[index], sizes)]
        return Patches(self._ids[index], sizes, cells, self._shape, self._position)

    def __iter__(self) -> Iterator["Patches"]:
        return (self[index : index + 1] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<Patches: {len(self):,}, of {len(self._cells):,} cells in all>"

    def __getstate__(self) -> dict[str, Any]:
        position = self._position and self._position[:2]
        return {"ids": self._ids, "sizes": self._sizes, "cells": self._cells, "shape": self._shape, "at": position}

    def __setstate__(self, state: dict[str, Any]) -> None:
        position = state["at"] and Position(*state["at"])
        Patches.__init__(self, state["ids"], state["sizes"], state["cells"], state["shape"], position)


def patches_in(labels: Any, name: str, shape: tuple[int, int], position: Position | None) -> Patches:
    """What is masked or not finite is no-data, and belongs to no patch."""
    try:
        array = with_masks(labels)
    except ValueError:
        raise GridError(f"{name} is {shown(labels)}; expected integers in rows of equal length") from None
    if array.dtype == object and set(map(type, np.ma.compressed(array))) <= {int, float}:  # a nullable frame
        array = array.astype(np.float64)
    if array.dtype.kind not in "iuf":
        advice = "; for one patch pass mask.astype(int)" if array.dtype == np.bool_ else ""
        raise TypeError(f"{name} must be a raster of integers or its path, not {shown(labels)}{advice}")
    if array.shape != shape:
        raise GridError(f"{name} has the shape {array.shape}; expected the grid's, {shape}")
    flat = np.asarray(np.ma.filled(array, 0)).ravel()
    cells = np.flatnonzero((flat > 0) & (flat < np.inf)).astype(np.int64, copy=False)
    values = flat[cells]
    if values.dtype.kind == "f":
        bad = cells[(values % 1 != 0) | (values.astype(np.float64) >= 2**53)]
    else:
        bad = cells[values > np.iinfo(np.int64).max]
    if len(bad):
        row, column = divmod(int(bad[0]), shape[1])
        raise GridError(
            f"{name} has {shown(flat[bad[0]])} at row {row}, column {column}; expected a patch's whole number,"
            f" or 0 for none{more_like_it(bad)}"
        )
    ids, sizes = np.unique(values, return_counts=True)
    return Patches(ids.astype(np.int64), sizes.astype(np.int64), cells[values.argsort(kind="stable")], shape, position)
