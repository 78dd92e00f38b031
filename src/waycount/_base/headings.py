"""Pairs of a row and a column, in tables and records that may say which is which."""

from collections.abc import Iterable
from typing import Any

from waycount._base.errors import GridError, shown
from waycount._base.labels import BY_POSITION, axes_of, is_labelled, picked
from waycount._base.masks import with_masks

CELL_HEADINGS = {"row": ("row", "rows", "r"), "column": ("column", "columns", "col", "cols", "c")}


def headings_of(given: Any) -> list[str] | None:
    """Those of a table or of one record, in lower case. A column of places has labels, which are no headings."""
    axes = axes_of(given)
    if axes:
        is_column = len(axes) == 1 and all(map(_has_parts, with_masks(given)))
        names = axes[-1] if is_labelled(axes[-1]) and not is_column else None
    else:
        names = getattr(given, "_fields", None) or getattr(getattr(given, "dtype", None), "names", None)
        if names == ("_0", "_1"):  # pandas' default numbering, from `itertuples`
            names = None
    return None if names is None else [str(name).strip().lower() for name in names]


def _has_parts(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def by_headings(given: Any, name: str) -> Any:
    """Of a table of cells, or one record, the row and the column in that order. Without headings, `given` itself."""
    if type(given) is tuple:
        _require_one_reading(given, name)
        return given
    headings = headings_of(given)
    if headings is None:
        return given
    found = [[at for at, heading in enumerate(headings) if heading in names] for names in CELL_HEADINGS.values()]
    if list(map(len, found)) != [1, 1]:
        advice = f", or else {BY_POSITION}" if hasattr(given, "to_numpy") else ""
        raise GridError(f"{name} has the headings {shown(headings)}; expected one 'row' and one 'column'{advice}")
    order = [found[0][0], found[1][0]]
    axes = axes_of(given)
    if axes:
        pairs = picked(given, [slice(None)] * (len(axes) - 1) + [order])
        return with_masks(pairs) if len(axes) > 1 else tuple(with_masks(pairs))
    if not getattr(given, "ndim", 0):
        return tuple(given[at] for at in order)
    import numpy as np

    return np.ma.stack([given[given.dtype.names[at]] for at in order], -1)


def _require_one_reading(given: tuple[Any, ...], name: str) -> None:
    """Two arrays of two numbers are either two pairs, or the rows and the columns that `np.where` gives."""
    if len(given) != 2 or any(getattr(each, "shape", None) != (2,) for each in given):
        return
    if any(CELL_HEADINGS["row"][0] in (headings_of(each) or ()) for each in given):
        return
    first, second = (tuple(with_masks(each).tolist()) for each in given)
    if first[1] != second[0]:
        raise GridError(
            f"{name} is a tuple of two arrays, which could be the pairs {[first, second]}, or rows and columns as"
            f" np.where gives them, {list(zip(first, second))}; pass a list for the first, or np.transpose() of it"
        )
