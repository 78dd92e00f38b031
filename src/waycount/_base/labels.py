"""The labels of pandas and xarray objects, and the headings of any data frame. They are obeyed or refused."""

import itertools
from collections.abc import Collection, Sequence
from typing import Any

from waycount._base.errors import shown

BY_POSITION = "pass .to_numpy() to go by position"

# Those of one axis: a pandas `Index` or a list; a `range` for pandas' default numbering; or None.
Labels = Any


def axes_of(given: Any) -> list[Labels]:
    """The labels of each axis; no axes for an array that can't have any."""
    if hasattr(given, "iloc") and hasattr(given, "axes"):
        return [range(len(index)) if _is_default(index) else index for index in given.axes]
    if hasattr(given, "get_index"):
        return [given.get_index(name) if name in given.indexes else None for name in given.dims]
    if hasattr(given, "column_names"):  # Arrow
        return [None, list(given.column_names)]
    if hasattr(given, "get_column"):  # Polars
        return [None, list(given.columns)]
    return []


def _is_default(index: Any) -> bool:
    import numpy as np

    if index.name is not None or index.dtype.kind not in "iu" or index.hasnans:
        return not len(index)
    return np.array_equal(index, np.arange(len(index)))


def is_labelled(labels: Labels) -> bool:
    return labels is not None and not isinstance(labels, range)


def picked(given: Any, picks: Sequence[slice | list[int]]) -> Any:
    """Index the axes of what has labels, by position."""
    if hasattr(given, "iloc"):
        return given.iloc[tuple(picks)] if len(picks) > 1 else given.iloc[picks[0]]
    if hasattr(given, "get_index"):
        return given[tuple(picks)]
    import numpy as np

    headings = np.array(axes_of(given)[1], object)[picks[1]]
    return np.stack([np.asarray(given[heading]) for heading in headings], -1)[picks[0]]


def require_same_order(named: dict[str, Any], error: type[Exception] = ValueError) -> None:
    """Arrays that are paired entry by entry must have the same labels, where both have some."""
    labelled = [(name, given, axes) for name, given in named.items() if (axes := axes_of(given))]
    for (name, given, axes), (other_name, other, other_axes) in itertools.combinations(labelled, 2):
        dimensions, other_dimensions = getattr(given, "dims", ()), getattr(other, "dims", ())
        is_transposed = dimensions != other_dimensions and set(dimensions) == set(other_dimensions)
        pairs = [pair for pair in zip(axes[::-1], other_axes[::-1]) if _differ(*pair)]
        if is_transposed or any(is_reordering(*pair) for pair in pairs):
            raise error(f"{name} and {other_name} have the same labels in other orders; align them, or {BY_POSITION}")
        for labels, others in pairs:
            if is_labelled(labels) and is_labelled(others):
                label, other_label = next(pair for pair in zip(labels, others) if str(pair[0]) != str(pair[1]))
                raise error(
                    f"{name} has the label {shown(label)} where {other_name} has {shown(other_label)};"
                    f" align them, or {BY_POSITION}"
                )


def _differ(labels: Labels, others: Labels) -> bool:
    """Axes of unequal lengths are left to the check of shapes."""
    if labels is None or others is None or len(labels) != len(others):
        return False
    if isinstance(labels, range) and isinstance(others, range):
        return False
    are_indexes = hasattr(labels, "equals") and hasattr(others, "equals")
    if are_indexes and (labels.equals(others) or _are_near(labels, others)):
        return False
    return list(map(str, labels)) != list(map(str, others))  # `read_csv` leaves numbers that head columns as text


def _are_near(labels: Any, others: Any) -> bool:
    """Coordinates that were computed in two ways differ in their last digits."""
    import numpy as np

    if labels.dtype.kind != "f" or others.dtype.kind != "f":
        return False
    ours, theirs = np.asarray(labels, float), np.asarray(others, float)
    tolerance = abs(np.diff(ours)).min() / 10 if len(ours) > 1 else abs(ours) * 1e-7
    return bool((abs(ours - theirs) <= tolerance).all())


def is_reordering(labels: Collection[Any], others: Collection[Any]) -> bool:
    return len(labels) == len(others) and list(labels) != list(others) and set(labels) == set(others)


def require_labels(given: Any, name: str, ids: Any, meaning: str) -> None:
    """A column that has a value for each of some ids, which are sorted, must be labelled with them or not at all."""
    import numpy as np

    axes = axes_of(given)
    if not axes or not is_labelled(axes[0]) or len(axes[0]) != len(ids) or np.array_equal(axes[0], ids):
        return
    labels = axes[0].tolist()
    if is_reordering(labels, ids.tolist()):
        # The column of a sorted table may be meant by its labels, or by position.
        raise ValueError(
            f"{name} is labelled with {meaning} in another order; call .sort_index() to go by label, or {BY_POSITION}"
        )
    label = next(label for label, wanted in zip(labels, ids.tolist()) if label != wanted)
    raise ValueError(f"{name} has the label {shown(label)}; expected {meaning} in order, or else {BY_POSITION}")
