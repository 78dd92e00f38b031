"""Checking `pairs`, the rows of two indices that choose some trips."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import whole_number
from waycount._base.errors import shown
from waycount._base.headings import headings_of
from waycount._base.labels import BY_POSITION, axes_of, picked
from waycount._base.masks import with_masks

HEADINGS = ("origin", "destination")


def checked_pairs(pairs: Any, origins: int, destinations: int) -> NDArray[np.int64]:
    """An array of the shape (trips, 2), for so many origins and destinations."""
    rows = _in_order(pairs, "pairs")
    if isinstance(rows, list | tuple):
        _require_one_reading(rows)
        rows = [_in_order(row, "a row of pairs") if hasattr(row, "_fields") else row for row in rows]
        table = np.array(rows, object)
    else:
        table = np.ma.asarray(with_masks(rows))
    if table.shape == (0,):
        return np.zeros((0, 2), np.int64)
    if table.ndim != 2 or table.shape[1] != 2:
        found = f"has the shape {table.shape}" if table.ndim else f"is {shown(pairs)}"
        raise ValueError(f"pairs {found}; expected rows of two indices, such as [(0, 1)]")
    if table.dtype.kind not in "iu" or np.ma.is_masked(table):
        for index, row in enumerate(table.tolist()):
            for heading, value in zip(HEADINGS, row):
                whole_number(value, f"the {heading} of pairs[{index}]")
    table = np.asarray(table)
    counts = np.array([origins, destinations])
    outside = np.argwhere((table < 0) | (table >= counts))
    if len(outside):
        index, end = outside[0].tolist()
        others = len(np.unique(outside[:, 0])) - 1
        more = f" (and {others:,} more)" if others else ""
        raise ValueError(
            f"the {HEADINGS[end]} of pairs[{index}] is {shown(int(table[index, end]))}{more};"
            f" expected an index from 0 and under {counts[end]}, the number of places"
        )
    return table.astype(np.int64)


def _in_order(given: Any, name: str) -> Any:
    """Of a table or a record with headings, the origins and then the destinations. Otherwise `given` itself."""
    headings = headings_of(given)
    if headings is None:
        return given
    if [headings.count(heading) for heading in HEADINGS] != [1, 1]:
        advice = f", or else {BY_POSITION}" if hasattr(given, "to_numpy") else ""
        raise ValueError(
            f"{name} has the headings {shown(headings)}; expected one 'origin' and one 'destination'{advice}"
        )
    order = [headings.index(heading) for heading in HEADINGS]
    axes = axes_of(given)
    if axes:
        return picked(given, [slice(None)] * (len(axes) - 1) + [order])
    keys = order if isinstance(given, tuple) else [given.dtype.names[at] for at in order]
    return np.ma.stack([given[key] for key in keys], -1)


def _require_one_reading(rows: Any) -> None:
    if type(rows) is not tuple or len(rows) != 2 or any(getattr(row, "shape", None) != (2,) for row in rows):
        return
    if rows[0][1] != rows[1][0]:
        raise ValueError(
            "pairs is a tuple of two arrays, which could be two pairs, or the origins and the destinations as"
            " np.where gives them; pass a list for the first, or np.transpose() of it"
        )
