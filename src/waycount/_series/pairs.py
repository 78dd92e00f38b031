"""Pairs of series as weights for the sweep: a warping of cost c has the log weight -c, or -c / gamma if it is soft."""

import math
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._series.options import Options
from waycount._series.series import Series, feature_order, matched, require_same_features
from waycount._weighing.driver import Floats, Outputs, Route, Weighing, kernels
from waycount._weighing.region import CORNERS, SIDES, Region

SQUARES, ABSOLUTES, ROOT, CAREFUL_ROOT = range(4)  # as Metric in _weighing/sweep/distances.pxd
# Past this log weight a double has no digits left for the sum, and the soft cost is the hard one.
LARGEST_SOFT_TOTAL = 1e14
Slopes = tuple[Floats, Floats]

_TOP_TO_BOTTOM = Region(SIDES["top"], SIDES["bottom"], None)
_ONE, _ZERO = np.ones(1), np.zeros(1)


class _Distances(NamedTuple):
    arguments: tuple[Any, ...]
    slopes: Slopes | tuple[None, None]
    moves: tuple[str, ...]
    codes: tuple[int, ...] = ()

    def give_to(self, sweep: "kernels.WeightedSweep", outputs: Outputs) -> None:
        x, y, metric, scale, factors, offsets = self.arguments
        sweep.read_series(x, y, metric, scale, factors, offsets, outputs, self.slopes[0], self.slopes[1])

    def refuse(self, sizes: Any, band: Any, adds: bool) -> NoReturn:
        raise AssertionError("checked series give no bad weight")

    def check_huge(self, sizes: Any, band: Any, totals: list[float]) -> None:
        """Distances have no masks, and a cost may be infinite."""


class Pairs:
    """Any of `xs` against any of `ys`. Under "cosine", the sweep sees their directions, and squared distances."""

    _y_headings: tuple[str, ...] | None = None  # in the order given

    def __init__(self, xs: Series, ys: Series, options: Options, band: int | NDArray[np.int64] | None) -> None:
        features = xs.points.shape[1]
        if features != ys.points.shape[1]:
            require_same_features(xs.name, (xs.firsts[1], features), ys.name, (ys.firsts[1], ys.points.shape[1]))
        if features > 1:
            self._y_headings, ys = ys.headings, matched(xs, ys)
        self.xs, self.ys, self.options = xs, ys, options
        ends = _TOP_TO_BOTTOM if options.subsequence else CORNERS
        self.region = ends if band is None else ends._replace(band=band)
        self.points, self.metric = (xs.points, ys.points), SQUARES
        if options.metric == "cosine":
            self.points = _directions(xs)[0], _directions(ys)[0]
        elif options.metric == "cityblock" or (options.metric == "euclidean" and features == 1):
            self.metric = ABSOLUTES
        elif options.metric == "euclidean":
            self.metric = CAREFUL_ROOT if xs.is_extreme or ys.is_extreme else ROOT
        self.is_soft = options.gamma > 1e-307 and all(
            factor < 1e307 * options.gamma and -penalty < LARGEST_SOFT_TOTAL / 10 * options.gamma
            for factor, penalty in options.tolls.values()
        )

    def question(self, call: str, shape: Cell, *, soft: bool, slopes: Slopes | None = None) -> Weighing:
        rules, gamma, _, _, tolls = self.options
        scale, factors, offsets = -1 / gamma if soft else -1.0, _ONE, _ZERO
        if tolls:
            factors = np.array([1.0, *(factor for factor, _ in tolls.values())])
            least = -10 * LARGEST_SOFT_TOTAL if soft else -math.inf
            offsets = np.array([0.0, *(max(scale * penalty, least) for _, penalty in tolls.values())])
        weights = _Distances((*self.points, self.metric, scale, factors, offsets), slopes or (None, None), tuple(tolls))
        smallest = None if rules.first is None else (_shortest(self.xs, shape[0]), _shortest(self.ys, shape[1]))
        return Weighing(call, rules, None, shape, self.region, weights, soft, "diagonal first", smallest)

    def no_slopes(self) -> Slopes:
        return np.zeros(self.xs.points.shape), np.zeros(self.ys.points.shape)

    def add_slopes_along(self, route: Route, firsts: tuple[int, int], slopes: Slopes) -> None:
        """The derivatives of one warping's cost. Where a distance has a kink, its slope is taken as 0."""
        (cells, moves), (rules, *_, tolls) = route, self.options
        times = cells[:, 0] + firsts[0], cells[:, 1] + firsts[1]
        factors = np.array([tolls.get(name, (1.0,))[0] for name in rules.moves])[moves]
        with np.errstate(over="ignore", invalid="ignore"):
            gaps = np.nan_to_num(self.points[0][times[0]] - self.points[1][times[1]])
            if self.metric >= ROOT:
                gaps /= np.maximum(abs(gaps).max(axis=1, keepdims=True), np.finfo(float).tiny)
                gaps /= np.maximum(np.linalg.norm(gaps, axis=1, keepdims=True), np.finfo(float).tiny)
            gaps = np.sign(gaps) if self.metric == ABSOLUTES else gaps
            gaps[1:] *= factors[:, None]
            for sign, each, at in zip((1, -1), slopes, times):
                np.add.at(each, at, sign * (2 if self.metric == SQUARES else 1) * gaps)

    def gradient_of(self, slopes: Slopes) -> Slopes:
        """From the slopes by the points that the sweep sees, those by the points given."""
        by_x, by_y = slopes
        if self.options.metric == "cosine":
            by_x, by_y = _by_points(self.xs, by_x), _by_points(self.ys, by_y)
        if self._y_headings and self.ys.headings:
            by_y = by_y[:, feature_order("y", self._y_headings, "x", self.ys.headings)]
        return by_x, by_y


def _shortest(series: Series, longest: int) -> int:
    return int(series.lengths.min(initial=longest))


def is_too_steep(totals: Any) -> Any:
    """Whether a soft total must give way to the hard one. -inf is no route."""
    return (abs(totals) > LARGEST_SOFT_TOTAL) & (totals > -math.inf)


def _directions(series: Series) -> tuple[Floats, Floats, Floats]:
    """Vectors whose squared distance is the cosine distance; and the two numbers that each point was divided by."""
    largest = abs(series.points).max(axis=1, keepdims=True)
    if not largest.all():
        point = int(largest.argmin())
        raise ValueError(
            f"{series.place_of(point)} is a zero vector, which has no direction; expected none under 'cosine'"
        )
    scaled = series.points / largest
    lengths = np.sqrt(2 * np.einsum("ij,ij->i", scaled, scaled))[:, None]
    return scaled / lengths, largest, lengths


def _by_points(series: Series, slopes: Floats) -> Floats:
    directions, largest, lengths = _directions(series)
    along = 2 * np.einsum("ij,ij->i", slopes, directions)[:, None]
    by_points: Floats = (slopes - along * directions) / lengths / largest
    return by_points
