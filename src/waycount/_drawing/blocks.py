"""Shrinking a grid to fit a picture."""

from typing import Any

import numpy as np


def _by_block(reduce: np.ufunc, values: Any, rows: int, columns: int, dtype: Any = None) -> Any:
    across = reduce.reduceat(values, np.arange(0, values.shape[1], columns), 1, dtype)
    return reduce.reduceat(across, np.arange(0, values.shape[0], rows), 0)


def block_maxima(values: Any, rows: int, columns: int) -> Any:
    """The maximum, so that a route one cell wide doesn't vanish."""
    return _by_block(np.maximum, values, rows, columns)


def thickened(values: Any, rows: int, columns: int) -> Any:
    """Each value spreads over so many rows and columns, wherever it is the largest."""
    for axis, width in enumerate((rows, columns)):
        source, last = values, values.shape[axis] - 1
        for shift in range(-(width // 2), (width + 1) // 2):
            if shift:
                values = np.maximum(values, source.take(np.clip(np.arange(last + 1) + shift, 0, last), axis))
    return values


def block_majorities(flags: Any, rows: int, columns: int) -> Any:
    return _by_block(np.add, np.where(flags, np.int8(1), np.int8(-1)), rows, columns, np.int64) > 0
