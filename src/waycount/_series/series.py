"""Checking series, and laying them end to end."""

import itertools
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import shown
from waycount._base.masks import with_masks
from waycount._base.memory import require_memory
from waycount._series.survey import survey
from waycount._weighing.driver import Floats

SMALL_COPY = 1 << 13  # numbers; not worth looking up the memory limit for


class Series(NamedTuple):
    """A private copy of one series or of many."""

    name: str
    points: Floats  # (points, features)
    firsts: Sequence[int]  # where each series begins, and then where the last ends
    shape: tuple[int, ...] | None  # as it was given, if it is one series
    is_extreme: bool = False

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.firsts).astype(np.int64)

    def place_of(self, point: int) -> str:
        index = int(np.searchsorted(self.firsts, point, "right")) - 1
        return f"{self.name}{f'[{index}]' * (self.shape is None)} at time {point - self.firsts[index]}"

    def checked(self) -> "Series":
        point, is_extreme = survey(self.points)
        if point >= 0:
            feature = int(np.argmin(np.isfinite(self.points[point])))
            which = f", feature {feature}" * (self.points.shape[1] > 1)
            found = self.points[point, feature]
            value = "nan or missing" if np.isnan(found) else found
            raise ValueError(f"{self.place_of(point)}{which} is {value}; expected a finite number")
        return self._replace(is_extreme=True) if is_extreme else self


def one_series(given: Any, name: str) -> Series:
    values = _floats(given, name)
    points = _points(values, name).astype(np.float64, "C")
    point, is_extreme = survey(points)
    series = Series(name, points, (0, len(points)), values.shape, is_extreme)
    return series if point < 0 else series.checked()


def many_series(given: Any, name: str) -> Series:
    """An array of two or three dimensions, in which trailing NaN is padding; or a list of series of any lengths."""
    if isinstance(given, str | bytes | Mapping | Set) or not (
        isinstance(given, Iterable) or hasattr(given, "__array__")
    ):
        raise TypeError(f"{name} must be an array or a list of series, not {shown(given)}")
    if hasattr(given, "__array__") and not (getattr(given, "ndim", 0) == 1 and getattr(given, "dtype", None) == "O"):
        return padded_series(given, name)
    listed = [_points(_floats(each, f"{name}[{index}]"), f"{name}[{index}]") for index, each in enumerate(given)]
    for index, each in enumerate(listed):
        require_same_features(f"{name}[0]", listed[0].shape, f"{name}[{index}]", each.shape)
    require_memory(8 * sum(each.size for each in listed), f"a copy of {name}", "fewer series at a time need less")
    points = np.ascontiguousarray(np.concatenate(listed or [np.zeros((0, 1))], dtype=np.float64))
    return Series(name, points, list(itertools.accumulate(map(len, listed), initial=0)), None).checked()


def padded_series(given: Any, name: str, lengths: NDArray[np.int64] | None = None) -> Series:
    values = _floats(given, name)
    if values.ndim not in (2, 3):
        raise ValueError(f"{name} has the shape {values.shape}; expected (series, times) or (series, times, features)")
    values = values if values.ndim == 3 else values[:, :, None]
    if lengths is None:
        lengths = (~np.isnan(values).all(axis=2) * np.arange(1, values.shape[1] + 1)).max(axis=1, initial=0)
    for index in np.flatnonzero(lengths == 0)[:1]:
        raise ValueError(f"{name}[{index}] is empty, or all NaN; expected at least one time and one feature")
    points = np.ascontiguousarray(values[np.arange(values.shape[1]) < lengths[:, None]], np.float64)
    return Series(name, points, [0, *np.cumsum(lengths).tolist()], None).checked()


def require_same_features(name: str, shape: tuple[int, ...], other_name: str, other: tuple[int, ...]) -> None:
    """The shapes are (times, features)."""
    if shape[1] != other[1]:
        turned = [each for each, fits in ((name, shape[0] == other[1]), (other_name, other[0] == shape[1])) if fits]
        which = turned[0] if turned else "both" if shape[0] == other[0] else None
        raise ValueError(
            f"{name} has {shape[1]} feature{'s' * (shape[1] != 1)}, and {other_name} has {other[1]}; expected the same."
            f" A series has the shape (times, features){f': the transpose of {which} would fit' * bool(which)}"
        )


def _floats(given: Any, name: str) -> NDArray[Any]:
    """What is masked becomes NaN."""
    if type(given) is np.ndarray and given.dtype.kind == "f" and given.size <= SMALL_COPY:
        return given
    if hasattr(given, "shape"):
        require_memory(24 * int(np.prod(given.shape, dtype=object)), f"a copy of {name}", "shorter series need less")
    try:
        array = with_masks(given)
    except ValueError:
        raise ValueError(
            f"{name} is ragged: {shown(given)}; expected the same number of features at each time"
        ) from None
    if array.dtype.kind in "biufO" and given is not None:
        try:
            return np.asarray(np.ma.filled(array.astype(np.float64, copy=False), np.nan))
        except (TypeError, ValueError, OverflowError):
            pass
    raise TypeError(f"{name} must hold real numbers, not {shown(given)}")


def _points(values: NDArray[Any], name: str) -> NDArray[Any]:
    if values.ndim not in (1, 2):
        raise ValueError(f"{name} has the shape {values.shape}; expected a series: (times,) or (times, features)")
    if values.size == 0:
        raise ValueError(f"{name} is empty, shape {values.shape}; expected at least one time and one feature")
    return values if values.ndim == 2 else values[:, None]
