"""How many trips go between which places, kept as the caller gave it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import shown

Line = tuple[slice | NDArray[np.int64], NDArray[np.float64]]  # which places of the other list, and their demand


class DenseDemand:
    def __init__(self, given: Any, shape: tuple[int, ...]) -> None:
        if np.ma.is_masked(given) or (isinstance(given, list | tuple) and any(map(np.ma.is_masked, given))):
            raise ValueError("demand has masked entries; expected numbers, as from .filled(0)")
        try:
            values = np.asarray(1.0 if given is None else given)
            values = values.astype(np.float64) if values.dtype == object and values.ndim else values
        except (TypeError, ValueError, OverflowError):
            raise ValueError(f"demand is {shown(given)}; expected numbers in rows of equal length") from None
        if values.dtype.kind not in "biuf":
            raise TypeError(f"demand must be numbers, not {shown(given)}")
        try:
            self._values = np.broadcast_to(values, shape)
        except ValueError:
            meaning = "(origins, destinations)" if len(shape) == 2 else "one number for each origin, with nearest=True"
            raise ValueError(
                f"demand has the shape {values.shape}; expected one that broadcasts to {shape}: {meaning}"
            ) from None
        distinct = values[tuple(slice(None if stride else 1) for stride in values.strides)]
        if distinct.size and not 0 <= distinct.min() <= distinct.max() < np.inf:
            entry = np.argwhere(_is_bad(np.atleast_1d(distinct)))[0].tolist()[: values.ndim]
            _refuse(entry, distinct[tuple(entry)])

    def line(self, index: int, *, of_origin: bool) -> Line:
        values = (
            self._values if self._values.ndim == 1 else self._values[index] if of_origin else self._values[:, index]
        )
        return slice(None), np.require(values, np.float64, "A")


class SparseDemand:
    def __init__(self, given: Any, shape: tuple[int, ...]) -> None:
        if given.shape != shape:
            raise ValueError(f"demand has the shape {given.shape}; expected {shape}: (origins, destinations)")
        entries = given.tocoo()
        if entries.dtype.kind not in "biuf":
            raise TypeError(f"demand must be real numbers, not {entries.dtype}")
        for index in np.flatnonzero(_is_bad(entries.data))[:1]:
            _refuse([int(entries.row[index]), int(entries.col[index])], entries.data[index])
        entries = entries.astype(np.float64)
        self._by_origin, self._by_destination = entries.tocsr(), entries.tocsc()

    def line(self, index: int, *, of_origin: bool) -> Line:
        lines = self._by_origin if of_origin else self._by_destination
        part = slice(*lines.indptr[index : index + 2])
        return lines.indices[part], lines.data[part]


def checked_demand(given: Any, shape: tuple[int, ...]) -> DenseDemand | SparseDemand:
    """The shape is (origins, destinations), or (origins,) where each goes to its nearest."""
    if not hasattr(given, "tocoo"):
        return DenseDemand(given, shape)
    if len(shape) == 2:
        return SparseDemand(given, shape)
    if given.shape != shape:
        raise ValueError(f"demand has the shape {given.shape}; expected {shape}: one number for each origin")
    return DenseDemand(given.toarray(), shape)


def _is_bad(values: Any) -> Any:
    return ~((values >= 0) & (values < np.inf))


def _refuse(entry: list[int], value: object) -> None:
    raise ValueError(f"demand{entry or ''} is {shown(value)}; expected a finite number, 0 or more")
