"""Arithmetic on rows of numbers: arrays `[row, plane, lane]`.

One plane holds plain floats. Two hold wide ones, `value * 2**exponent`, which neither underflow nor overflow.
"""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

EXPONENT_OF_ZERO = -1e300  # as in numbers.pxd


def is_wide(rows: Floats) -> bool:
    return bool(rows.shape[1] == 2)


def rows_of(values: Floats, planes: int, exponents: Floats | float = 0) -> Floats:
    if planes == 1:
        return np.ascontiguousarray(values[:, None])
    return np.stack([values, np.where(values == 0, EXPONENT_OF_ZERO, exponents)], 1)


def exponents_of(rows: Floats) -> Floats | float:
    return rows[:, 1] if is_wide(rows) else 0


def _times_power(values: Floats, exponents: Floats) -> Floats:
    with np.errstate(over="ignore", under="ignore"):
        return np.ldexp(values, exponents.clip(-4000, 4000).astype(np.int32))


def as_plain(rows: Floats) -> Floats:
    return _times_power(rows[:, 0], rows[:, 1]) if is_wide(rows) else rows[:, 0]


def logs(rows: Floats) -> Floats:
    """Rounding can leave a number that should be 0 just under it."""
    with np.errstate(divide="ignore"):
        found: Floats = np.log(rows[:, 0].clip(0)) + math.log(2) * exponents_of(rows)
    return found


def ratios(rows: Floats, others: Floats) -> Floats:
    """As plain floats; NaN where the other is 0."""
    with np.errstate(over="ignore", under="ignore"):
        values = rows[:, 0] / np.where(others[:, 0] == 0, np.nan, others[:, 0])
    return _times_power(values, rows[:, 1] - others[:, 1]) if is_wide(rows) else values


def times(rows: Floats, factors: Floats) -> Floats:
    return rows_of(rows[:, 0] * factors, rows.shape[1], exponents_of(rows))


def quotients(amounts: Floats, rows: Floats) -> Floats:
    """Plain amounts over rows, as rows; 0 where the amount is."""
    values = np.divide(amounts, rows[:, 0], out=np.zeros(amounts.shape), where=amounts != 0)
    return rows_of(values, rows.shape[1], -exponents_of(rows))


def sums(rows: Floats, firsts: NDArray[np.int64]) -> Floats:
    """Of the runs of rows that begin at `firsts`. None is empty."""
    if not is_wide(rows):
        return np.add.reduceat(rows, firsts)
    tops = np.maximum.reduceat(rows[:, 1], firsts)
    aligned = _times_power(rows[:, 0], rows[:, 1] - tops.repeat(np.diff(firsts, append=len(rows)), 0))
    return rows_of(np.add.reduceat(aligned, firsts), 2, tops)
