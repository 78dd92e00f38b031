"""How many trips go between which places, kept as the caller gave it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import shown
from waycount._base.masks import unmasked

Indices = NDArray[np.intp]
Line = tuple[slice | Indices, NDArray[np.float64]]  # the places of the other list that have demand, and that demand


class DenseDemand:
    def __init__(self, given: Any, shape: tuple[int, ...]) -> None:
        values = unmasked(1.0 if given is None else given, "demand", "a number, as from .filled(0) or .fillna(0)")
        try:
            if values.dtype == object and values.ndim:
                values = values.astype(np.float64)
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
        least = distinct.min() if distinct.size else 0
        if distinct.size and not 0 <= least <= distinct.max() < np.inf:
            entry = np.argwhere(_is_bad(np.atleast_1d(distinct)))[0].tolist()[: values.ndim]
            _refuse(entry, distinct[tuple(entry)])
        if len(shape) == 2 and values.shape == shape[:1] == shape[1:] and distinct.size and least != distinct.max():
            raise ValueError(
                f"demand has {len(values)} numbers, which could be one for each origin or one for each destination;"
                " pass np.reshape(demand, (-1, 1)) for the first, or np.reshape(demand, (1, -1)) for the second"
            )
        self._distinct = np.atleast_2d(distinct)
        self._has_zeros = least == 0

    def busy(self, *, of_origins: bool) -> Indices:
        """The origins, or the destinations, that have some demand."""
        found = self._distinct.any(int(of_origins)) if self._has_zeros else self._values.size > 0
        return np.flatnonzero(np.broadcast_to(found, self._values.shape[not of_origins]))

    def line(self, indices: Indices, *, of_origin: bool) -> Line:
        """The sum of some rows, or columns; or all of a demand with one axis."""
        lines = np.atleast_2d(self._values) if of_origin or self._values.ndim == 1 else self._values.T
        values = np.require(lines[indices[0]], np.float64, "A")
        for index in indices[1:]:
            values = values + lines[index]
        places = np.flatnonzero(values) if self._has_zeros else slice(None)
        return places, values[places]


class SparseDemand:
    def __init__(self, given: Any, shape: tuple[int, ...]) -> None:
        if given.shape != shape:
            raise ValueError(f"demand has the shape {given.shape}; expected {shape}: (origins, destinations)")
        entries = given.tocoo()
        if entries.dtype.kind not in "biuf":
            raise TypeError(f"demand must be real numbers, not {entries.dtype}")
        is_bad = _is_bad(entries.data)
        if is_bad.any():
            index = int(is_bad.argmax())
            _refuse([int(entries.row[index]), int(entries.col[index])], entries.data[index])
        # Not by `astype`, which would add up repeated entries in their own dtype first.
        kept = entries.data != 0
        entries = type(entries)((entries.data[kept].astype(np.float64), (entries.row[kept], entries.col[kept])), shape)
        self._lines = entries.tocsc(), entries.tocsr()

    def busy(self, *, of_origins: bool) -> Indices:
        return np.flatnonzero(np.diff(self._lines[of_origins].indptr))

    def line(self, indices: Indices, *, of_origin: bool) -> Line:
        lines = self._lines[of_origin]
        parts = [slice(*lines.indptr[index : index + 2]) for index in indices]
        places = np.concatenate([lines.indices[part] for part in parts])
        return places, np.concatenate([lines.data[part] for part in parts])


def checked_demand(given: Any, shape: tuple[int, ...]) -> DenseDemand | SparseDemand:
    """The shape is (origins, destinations), or (origins,) where each goes to its nearest."""
    if not hasattr(given, "tocoo"):
        return DenseDemand(given, shape)
    if len(shape) == 2:
        return SparseDemand(given, shape)
    if given.shape != shape:
        raise ValueError(f"demand has the shape {given.shape}; expected {shape}: one number for each origin")
    return DenseDemand(given, shape)


def _is_bad(values: Any) -> Any:
    return ~((values >= 0) & (values < np.inf))


def _refuse(entry: list[int], value: object) -> None:
    raise ValueError(f"demand{entry or ''} is {shown(value)}; expected a finite number, 0 or more")
