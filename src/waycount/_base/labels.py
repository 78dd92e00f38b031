"""The labels of pandas and xarray objects, and the names of fields. They are obeyed or refused, never dropped."""

import itertools
from typing import Any

from waycount._base.errors import GridError, shown

CELL_HEADINGS = {"row": ("row", "rows", "r"), "column": ("column", "columns", "col", "cols", "c")}
BY_POSITION = "pass .to_numpy() to go by position"


def axes_of(given: Any) -> list[Any]:
    """A pandas `Index` for each axis; none for an array without labels."""
    if hasattr(given, "iloc") and hasattr(given, "axes"):
        return list(given.axes)
    return [given.get_index(name) for name in given.dims] if hasattr(given, "get_index") else []


def is_numbering(labels: Any) -> bool:
    """Whether these are the labels that pandas gives by default."""
    return bool(labels.dtype.kind in "iu" and labels.tolist() == list(range(len(labels))))


def require_same_order(named: dict[str, Any], error: type[Exception] = ValueError) -> None:
    """Arrays that are paired by position must not have the same labels in other orders."""
    labelled = [(name, given, axes) for name, given in named.items() if (axes := axes_of(given))]
    for (name, given, axes), (other_name, other, other_axes) in itertools.combinations(labelled, 2):
        dimensions = [getattr(each, "dims", ()) for each in (given, other)]
        is_transposed = dimensions[0] != dimensions[1] and set(dimensions[0]) == set(dimensions[1])
        if is_transposed or any(map(is_reordering, axes[::-1], other_axes[::-1])):
            raise error(f"{name} and {other_name} have the same labels in other orders; align them, or {BY_POSITION}")


def is_reordering(labels: Any, others: Any) -> bool:
    return len(labels) == len(others) and not labels.equals(others) and set(labels) == set(others)


def require_edge_order(given: Any, name: str) -> None:
    """A column of a sorted table of edges may be meant by its labels, or by position."""
    for labels in axes_of(given)[:1]:
        if labels.dtype.kind in "iu" and not is_numbering(labels) and is_numbering(labels.sort_values()):
            raise ValueError(
                f"{name} is labelled with the edges' indices in another order; call .sort_index() to go by label,"
                f" or {BY_POSITION}"
            )


def by_headings(given: Any, name: str) -> Any:
    """Of a table of cells, or one record, the row and the column in that order. Without headings, `given` itself."""
    fields = getattr(given, "_fields", None) or getattr(getattr(given, "dtype", None), "names", None)
    is_pandas = hasattr(given, "iloc")
    headings = [str(each).strip().lower() for each in (given.axes[-1] if is_pandas else fields or ())]
    found = [[at for at, heading in enumerate(headings) if heading in names] for names in CELL_HEADINGS.values()]
    if not any(found) and headings != ["x", "y"]:
        return given
    if list(map(len, found)) != [1, 1]:
        raise GridError(f"{name} has the headings {shown(headings)}; expected one 'row' and one 'column'")
    order = [found[0][0], found[1][0]]
    if is_pandas:
        return given.iloc[:, order] if given.ndim == 2 else tuple(given.iloc[at] for at in order)
    if not getattr(given, "ndim", 0):
        return tuple(given[at] for at in order)
    import numpy as np

    return np.ma.stack([given[given.dtype.names[at]] for at in order], -1)
