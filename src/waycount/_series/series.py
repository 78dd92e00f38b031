"""Checking series, and laying them end to end."""

import itertools
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import shown
from waycount._base.labels import BY_POSITION, axes_of, is_labelled
from waycount._base.masks import with_masks
from waycount._base.memory import require_memory
from waycount._series.survey import survey
from waycount._weighing.driver import Floats


class Series(NamedTuple):
    """A private copy of one series or of many."""

    name: str
    points: Floats  # (points, features)
    firsts: Sequence[int]  # where each series begins, and then where the last ends
    shape: tuple[int, ...] | None  # as it was given, if it is one series
    is_extreme: bool = False
    headings: tuple[str, ...] | None = None  # of the features, where there are several
    is_one_row: bool = False  # whether each series was given in the shape (1, several)
    has_feature_axis: bool = False  # whether any of many series was given with one

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.firsts).astype(np.int64)

    def place_of(self, point: int) -> str:
        index = int(np.searchsorted(self.firsts, point, "right")) - 1
        name = f"{self.name}[{index}]" if self.shape is None else self.name
        return f"{name} at time {point - self.firsts[index]}"

    def checked(self) -> "Series":
        point, is_extreme = survey(self.points)
        if point >= 0:
            feature = int(np.argmin(np.isfinite(self.points[point])))
            which = f", feature {feature}" if self.points.shape[1] > 1 else ""
            found = self.points[point, feature]
            value = "nan or missing" if np.isnan(found) else found
            raise ValueError(f"{self.place_of(point)}{which} is {value}; expected a finite number")
        return self._replace(is_extreme=True) if is_extreme else self


def one_series(given: Any, name: str) -> Series:
    values = _floats(given, name)
    points = _points(values, name).astype(np.float64, "C")
    point, is_extreme = survey(points)
    series = Series(name, points, (0, len(points)), values.shape, is_extreme)
    if points.shape[1] > 1:
        series = series._replace(headings=_headings(given), is_one_row=len(points) == 1)
    return series if point < 0 else series.checked()


def many_series(given: Any, name: str) -> Series:
    """An array of two or three dimensions, in which trailing NaN is padding; or a list of series of any lengths."""
    if isinstance(given, str | bytes | Mapping | Set) or not (
        isinstance(given, Iterable) or hasattr(given, "__array__")
    ):
        raise TypeError(f"{name} must be an array or a list of series, not {shown(given)}")
    if hasattr(given, "__array__") and not (getattr(given, "ndim", 0) == 1 and getattr(given, "dtype", None) == "O"):
        return padded_series(given, name)
    listed, headings, headed, has_feature_axis = [], None, "", False
    for index, each in enumerate(given):
        place = f"{name}[{index}]"
        values = _floats(each, place)
        has_feature_axis |= values.ndim == 2
        listed.append(_points(values, place))
        require_same_features(f"{name}[0]", listed[0].shape, place, listed[-1].shape)
        if listed[-1].shape[1] > 1 and (own := _headings(each)):
            if headings is None:
                headings, headed = own, place
            listed[-1] = listed[-1][:, feature_order(headed, headings, place, own)]
    require_memory(8 * sum(each.size for each in listed), f"a copy of {name}", "fewer series at a time need less")
    points = np.ascontiguousarray(np.concatenate(listed or [np.zeros((0, 1))], dtype=np.float64))
    firsts = list(itertools.accumulate(map(len, listed), initial=0))
    is_one_row = len(points) == len(listed) and points.shape[1] > 1
    return Series(name, points, firsts, None, False, headings, is_one_row, has_feature_axis).checked()


def padded_series(given: Any, name: str, lengths: NDArray[np.int64] | None = None) -> Series:
    values = _floats(given, name)
    if values.ndim not in (2, 3):
        raise ValueError(f"{name} has the shape {values.shape}; expected (series, times) or (series, times, features)")
    has_feature_axis = values.ndim == 3
    values = values if has_feature_axis else values[:, :, None]
    if lengths is None and values.size and not np.isnan(values[:, -1]).any():
        lengths = np.full(len(values), values.shape[1], np.int64)
    elif lengths is None:
        lengths = (~np.isnan(values).all(axis=2) * np.arange(1, values.shape[1] + 1)).max(axis=1, initial=0)
    if not lengths.all():
        index = int(lengths.argmin())
        raise ValueError(f"{name}[{index}] is empty, or all NaN; expected at least one time and one feature")
    if values.size and (lengths == values.shape[1]).all():
        points = values.astype(np.float64, "C").reshape(-1, values.shape[2])
    else:
        points = np.ascontiguousarray(values[np.arange(values.shape[1]) < lengths[:, None]], np.float64)
    series = Series(name, points, [0, *np.cumsum(lengths).tolist()], None, has_feature_axis=has_feature_axis)
    if points.shape[1] > 1:
        series = series._replace(headings=_headings(given), is_one_row=values.shape[1] == 1)
    return series.checked()


class Recording:
    """A long series, in which NaN is a missing value. An array, or what slices like one, is read a block at a time."""

    def __init__(self, given: Any, name: str) -> None:
        is_sliced = all(hasattr(given, each) for each in ("shape", "dtype", "__getitem__")) and not axes_of(given)
        if not (is_sliced and len(given.shape) in (1, 2) and all(given.shape)):
            self._values = _points(_floats(given, name), name)
        else:
            self._values = given
        self._name, self.times = name, int(self._values.shape[0])
        first = self.read(0, 1)
        headings = _headings(given) if first.shape[1] > 1 else None
        self._first = Series(name, first, (0, 1), None, False, headings, self.times == 1 < first.shape[1])

    def matched(self, other: Series) -> Series:
        """`other`, with its features in this one's order."""
        require_same_features(other.name, other.points.shape, self._name, (self.times, self._first.points.shape[1]))
        return matched(self._first, other)

    def read(self, first: int, end: int) -> Floats:
        points = np.ascontiguousarray(_points(_floats(self._values[first:end], self._name), self._name), np.float64)
        if np.isinf(points).any():
            time, feature = np.argwhere(np.isinf(points))[0].tolist()
            which = f", feature {feature}" if points.shape[1] > 1 else ""
            raise ValueError(
                f"{self._name} at time {first + time}{which} is {points[time, feature]}; expected a finite number,"
                " or NaN for a missing one"
            )
        return points


def _headings(given: Any) -> tuple[str, ...] | None:
    axes = [] if type(given) is np.ndarray else axes_of(given)
    return tuple(map(str, axes[-1])) if axes and is_labelled(axes[-1]) else None


def feature_order(name: str, headings: Sequence[str], other_name: str, others: Sequence[str]) -> list[int]:
    """Where each of `headings` is among the `others`."""
    if headings == others:
        return list(range(len(headings)))
    if set(headings) != set(others) or len(set(headings)) < len(headings):
        raise ValueError(
            f"{name} has the features {shown(list(headings))}, and {other_name} has {shown(list(others))};"
            f" expected the same headings, each once, or else {BY_POSITION}"
        )
    return [others.index(heading) for heading in headings]


def matched(xs: Series, ys: Series) -> Series:
    """`ys` with its features in the order of `xs`. Series that may have their times across are refused."""
    if xs.is_one_row and ys.is_one_row:
        size = xs.points.shape[1]
        raise ValueError(
            f"every series has the shape (1, {size}), which could be one time of {size} features, or {size} times as"
            " aeon and sktime keep them; for the second, swap the last two axes, as a series is (times, features)"
        )
    if xs.headings is None or ys.headings is None:
        return ys
    order = feature_order(xs.name, xs.headings, ys.name, ys.headings)
    return ys._replace(points=np.ascontiguousarray(ys.points[:, order]), headings=xs.headings)


def require_same_features(name: str, shape: tuple[int, ...], other_name: str, other: tuple[int, ...]) -> None:
    """The shapes are (times, features)."""
    if shape[1] != other[1]:
        turned = [each for each, fits in ((name, shape[0] == other[1]), (other_name, other[0] == shape[1])) if fits]
        if shape[0] == other[0]:
            turned.append("both")
        hint = f": the transpose of {turned[0]} would fit" if turned else ""
        features = "feature" if shape[1] == 1 else "features"
        raise ValueError(
            f"{name} has {shape[1]} {features}, and {other_name} has {other[1]}; expected the same."
            f" A series has the shape (times, features){hint}"
        )


def _floats(given: Any, name: str) -> NDArray[Any]:
    """What is masked becomes NaN."""
    if type(given) is np.ndarray and given.dtype.kind == "f":
        require_memory(24 * given.size, "a copy of {}", "shorter series need less", name)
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
