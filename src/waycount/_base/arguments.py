"""Checks of the small arguments that many functions share."""

import numbers
import operator
from collections.abc import Mapping, Set
from typing import Any, Literal

from waycount._base.errors import GridError, shown
from waycount._base.headings import by_headings

Cell = tuple[int, int]
End = Cell | Literal["top", "bottom", "left", "right", "any"]

TOP_LEFT = (0, 0)
BOTTOM_RIGHT = (-1, -1)


def _is_masked(value: Any) -> bool:
    return getattr(value, "ndim", None) == 0 and bool(getattr(value, "mask", False))


def _is_truth(value: Any) -> bool:
    """Python's or NumPy's, which older versions let pass for an integer."""
    return type(value).__name__ in ("bool", "bool_")


def whole_number(value: Any, name: str) -> int:
    if type(value) is int:
        return value
    if not (_is_truth(value) or _is_masked(value)):
        try:
            return operator.index(value)
        except TypeError:
            pass
    raise TypeError(f"{name} must be an integer, not {shown(value)} ({type(value).__name__})")


def truth(value: Any, name: str) -> bool:
    if not _is_truth(value):
        raise TypeError(f"{name} must be True or False, not {shown(value)}")
    return bool(value)


def real_number(value: Any, name: str) -> float:
    if isinstance(value, bool) or not (type(value) in (int, float) or isinstance(value, numbers.Real)):
        raise TypeError(f"{name} must be a number, not {shown(value)} ({type(value).__name__})")
    try:
        return float(value)
    except OverflowError:
        return float("-inf" if value < 0 else "inf")


def typed_number(value: Any, name: str) -> float:
    """A float32 is taken as the decimal that it prints as."""
    number = real_number(value, name)
    return float(str(value)) if type(value).__name__ in ("float32", "float16") else number


def integer_pair(value: Any, name: str) -> Cell:
    pair = value if type(value) is tuple else by_headings(value, name)
    try:
        if not isinstance(value, str | bytes | Set | Mapping):
            row, column = pair
            return whole_number(row, name), whole_number(column, name)
    except (TypeError, ValueError):
        pass
    raise TypeError(f"{name} must be a pair of integers (row, column), not {shown(value)}")


def cell_in(shape: Cell, value: Any, name: str, grid_name: str = "grid") -> Cell:
    """Resolve a cell, whose indices may count from the end."""
    row, column = integer_pair(value, name)
    rows, columns = shape
    if not (-rows <= row < rows and -columns <= column < columns):
        raise GridError(
            f"{name} ({shown(row)}, {shown(column)}) is outside {grid_name}, which has {rows} x {columns} cells;"
            f" expected a row from 0 to {rows - 1} and a column from 0 to {columns - 1}"
        )
    return row % rows, column % columns


def modulus_of(mod: Any) -> int | None:
    if mod is None:
        return None
    modulus = whole_number(mod, "mod")
    if modulus < 1:
        raise ValueError(f"mod must be at least 1, or None for the exact count, not {shown(modulus)}")
    return modulus
