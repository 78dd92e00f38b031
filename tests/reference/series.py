"""Warping two series, from a full table in decimals, which neither overflow nor underflow."""

import decimal
import functools
import math
import numbers
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from reference.counting import WIDE
from reference.grids import check_rules, in_topological_order, spans_of
from reference.route_sets import WeightedPuzzle
from waycount import DELANNOY, RulesError

METRICS = ["sqeuclidean", "euclidean", "cityblock", "cosine"]
NEVER = Decimal("inf")


def in_decimals(function):
    @functools.wraps(function)
    def wrapped(*arguments, **options):
        with decimal.localcontext(WIDE):
            return function(*arguments, **options)

    return wrapped


def points_of(series, name, metric):
    array = np.array(series)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers")
    if array.ndim not in (1, 2) or array.size == 0 or not np.isfinite(array).all():
        raise ValueError(f"{name} is no series of finite numbers")
    points = [list(map(Decimal, point)) for point in array.astype(float).reshape(len(array), -1).tolist()]
    if metric == "cosine" and not all(map(any, points)):
        raise ValueError(f"{name} has a zero vector")
    return points


def number_of(value, name, least):
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number")
    if not (math.isfinite(value) and value >= least):
        raise ValueError(f"{name} is {value}")
    return Decimal(float(value))


def by_move(given, name, rules, default, least):
    if not isinstance(given, Mapping | None):
        raise TypeError(f"{name} must be a mapping")
    if not set(given or {}) <= set(rules.moves):
        raise RulesError(f"{name} names an unknown move")
    return {move: number_of((given or {}).get(move, default), name, least) for move in rules.moves}


def dot(a, b):
    return sum(p * q for p, q in zip(a, b))


def distance(a, b, metric):
    gaps = [p - q for p, q in zip(a, b)]
    if metric == "cosine":
        return 1 - dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
    if metric == "cityblock":
        return sum(map(abs, gaps))
    return dot(gaps, gaps).sqrt() if metric == "euclidean" else dot(gaps, gaps)


def slope(a, b, metric):
    """The derivatives of the distance by `a`; 0 at a kink."""
    gaps = [p - q for p, q in zip(a, b)]
    if metric == "cosine":
        along, lengths = dot(a, b) / dot(a, a), (dot(a, a) * dot(b, b)).sqrt()
        return [(along * p - q) / lengths for p, q in zip(a, b)]
    if metric == "cityblock":
        return [gap.compare(0) for gap in gaps]
    if metric == "euclidean":
        length = distance(a, b, metric)
        return [gap / length if gap else gap for gap in gaps]
    return [2 * gap for gap in gaps]


def soft_minimum(costs, gamma):
    """Also the chance of each choice. With no gamma, the first of the cheapest has it all."""
    least = min(costs, default=NEVER)
    if least == NEVER or not gamma:
        return least, [index == costs.index(least) and least < NEVER for index in range(len(costs))]
    weights = [math.exp((least - cost) / gamma) for cost in costs]
    return least - gamma * Decimal(math.log(sum(weights))), [Decimal(weight / sum(weights)) for weight in weights]


class Warping:
    """Among ties, ending wins, then the diagonal, then its mirror images, and then the earlier move."""

    @in_decimals
    def __init__(self, x, y, rules, gamma, band, metric, factors, penalties, subsequence):
        check_rules(rules, None, forward=True)
        if metric not in METRICS:
            raise ValueError(f"unknown metric {metric!r}")
        if not isinstance(subsequence, bool | np.bool_):
            raise TypeError("subsequence must be True or False")
        self.gamma = number_of(gamma, "gamma", 0)
        self.metric = metric
        self.factors = {None: 1} | by_move(factors, "factors", rules, 1, 0)
        self.penalties = {None: 0} | by_move(penalties, "penalties", rules, 0, -math.inf)
        self.x, self.y = points_of(x, "x", metric), points_of(y, "y", metric)
        if len(self.x[0]) != len(self.y[0]):
            raise ValueError("the features differ")
        self.shapes = np.shape(x), np.shape(y)
        shape = len(self.x), len(self.y)
        ends = ("top", "bottom") if subsequence else ((0, 0), (-1, -1))
        self.puzzle = puzzle = WeightedPuzzle(np.zeros(shape, int), rules, None, None, *ends, None, band)
        self.distances = [[distance(a, b, metric) for b in self.y] for a in self.x]
        # Each state comes before all that it leads to. None is the state before the first cell.
        self.successors = {None: puzzle.open_states(puzzle.firsts)}
        arriving = {cell: {} for cell in in_topological_order(shape, rules)}
        for first in self.successors[None]:
            arriving[first[0]][first] = True
        for states in arriving.values():
            for state in states:
                self.successors[state] = sorted(puzzle.successors(state), key=self.rank_in_ties)
                for after in self.successors[state]:
                    arriving[after[0]][after] = True
        self.exact_cost, self.visits = self.weighed(self.gamma)
        self.cost = float(self.exact_cost)

    def rank_in_ties(self, state):
        rows, columns = self.puzzle.rules.moves[state[1][0]].step
        return (rows, columns) != (1, 1), (abs(rows), abs(columns)) != (1, 1)

    def price(self, state):
        (row, column), (move, _, _) = state
        return self.factors[move] * self.distances[row][column] + self.penalties[move]

    @in_decimals
    def weighed(self, gamma):
        """The cost; and for each state on a warping, the part of the weight that passes it."""
        onward, chances = {}, {}
        for state, successors in reversed(self.successors.items()):
            ending = [Decimal(0)] if state is not None and self.puzzle.is_end(state) else []
            onward[state], choices = soft_minimum(ending + [self.price(to) + onward[to] for to in successors], gamma)
            chances[state] = choices[len(ending) :]
        visits = dict.fromkeys(self.successors, 0) | {None: 1}
        for state, successors in self.successors.items():
            for after, chance in zip(successors, chances[state]):
                visits[after] += visits[state] * chance
        return onward[None], {state: share for state, share in visits.items() if state and share}

    @property
    def path(self):
        return np.array([cell for cell, _ in self.weighed(0)[1]], np.int64).reshape(-1, 2)

    def share(self):
        shares = np.zeros(self.puzzle.shape)
        for (cell, _), share in self.visits.items():
            shares[cell] += float(share)
        return shares

    def gradient(self):
        return self.gradient_over(self.visits)

    @in_decimals
    def gradient_over(self, visits):
        by_x, by_y = (np.zeros(np.shape(points), object) for points in (self.x, self.y))
        for ((i, j), (move, _, _)), share in visits.items():
            by_x[i] += np.array(slope(self.x[i], self.y[j], self.metric)) * share * self.factors[move]
            by_y[j] += np.array(slope(self.y[j], self.x[i], self.metric)) * share * self.factors[move]
        return by_x.astype(float).reshape(self.shapes[0]), by_y.astype(float).reshape(self.shapes[1])

    @in_decimals
    def along(self, path):
        """The cost and the states of each warping that passes just these cells."""
        routes = [(None,)]
        for cell in map(tuple, path.tolist()):
            routes = [(*route, to) for route in routes for to in self.successors[route[-1]] if to[0] == cell]
        return [(sum(map(self.price, route[1:])), route[1:]) for route in routes if self.puzzle.is_end(route[-1])]


def refuse_one_row(every):
    if every and all(np.ndim(each) == 2 and len(each) == 1 < np.shape(each)[1] for each in every):
        raise ValueError("the series may lie across")


def dtw(
    x, y, rules=DELANNOY, *, gamma=0, band=None, metric="sqeuclidean", factors=None, penalties=None, subsequence=False
):
    refuse_one_row([x, y])
    return Warping(x, y, rules, gamma, band, metric, factors, penalties, subsequence)


def listed_series(given):
    if not isinstance(given, np.ndarray):
        return list(given)
    if given.ndim not in (2, 3):
        raise ValueError("expected 2 or 3 dimensions")
    listed = list(given)
    for index in range(len(listed)):
        while len(listed[index]) and np.isnan(listed[index][-1]).all():
            listed[index] = listed[index][:-1]
    return listed


def dtw_matrix(
    xs,
    ys=None,
    rules=DELANNOY,
    *,
    gamma=0,
    band=None,
    metric="sqeuclidean",
    factors=None,
    penalties=None,
    subsequence=False,
    threads=1,
    progress=None,
):
    """A table as the band is that of the longest series, and each pair has its top left part."""
    xs, ys = listed_series(xs), listed_series(xs if ys is None else ys)
    refuse_one_row(xs + ys)
    costs = np.empty((len(xs), len(ys)))
    for i, j in np.ndindex(costs.shape):
        shape = len(xs[i]), len(ys[j])
        spans = spans_of(band, (max(map(len, xs)), max(map(len, ys)))).cropped(*shape) if np.ndim(band) else band
        costs[i, j] = Warping(xs[i], ys[j], rules, gamma, spans, metric, factors, penalties, subsequence).cost
    return costs


class Neighbours(NamedTuple):
    index: np.ndarray
    cost: np.ndarray


def whole_of(value, name, least):
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer")
    if value < least:
        raise ValueError(f"{name} is {value}")
    return value


def cheapest(costs, k, apart=1):
    """Of one row of costs, whose indices must be that far apart."""
    taken = []
    for cost, index in sorted((cost, index) for index, cost in enumerate(costs) if cost < math.inf):
        if len(taken) < k and all(abs(index - other) >= apart for other, _ in taken):
            taken.append((index, cost))
    indices, costs = zip(*taken, *[(-1, math.inf)] * (k - len(taken)))
    return Neighbours(np.array(indices, np.int64), np.array(costs))


def nearest_in(matrix, k, *, skips_own):
    found = Neighbours(np.empty((len(matrix), k), np.int64), np.empty((len(matrix), k)))
    for row, costs in enumerate(matrix.tolist()):
        if skips_own:
            costs[row] = math.inf
        found.index[row], found.cost[row] = cheapest(costs, k)
    return found


def dtw_nearest(
    xs,
    ys=None,
    rules=DELANNOY,
    *,
    k=1,
    band=None,
    metric="sqeuclidean",
    factors=None,
    penalties=None,
    threads=1,
    progress=None,
):
    matrix = dtw_matrix(xs, ys, rules, band=band, metric=metric, factors=factors, penalties=penalties)
    return nearest_in(matrix, whole_of(k, "k", 1), skips_own=ys is None)


@in_decimals
def normalized(series):
    features = []
    for values in zip(*points_of(series, "a window", None)):
        gaps = [value - values[0] for value in values]
        mean = sum(gaps) / len(gaps)
        deviation = (sum((gap - mean) ** 2 for gap in gaps) / len(gaps)).sqrt()
        features.append([float((gap - mean) / deviation) if deviation else 0.0 for gap in gaps])
    return np.transpose(features)


def dtw_search(query, series, *, k=1, band=None, normalize=True, threads=1, progress=None):
    refuse_one_row([query, series])
    times, series = len(points_of(query, "query", None)), np.array(series, float)
    points_of(np.where(np.isnan(series), 0, series), "series", None)
    prepared = normalized if normalize else np.asarray
    windows = [series[start : start + times] for start in range(len(series) - times + 1)]
    options = DELANNOY, 0, band, "sqeuclidean", None, None, False
    costs = [
        math.inf if np.isnan(each).any() else Warping(prepared(query), prepared(each), *options).cost
        for each in windows
    ]
    return cheapest(costs, whole_of(k, "k", 1), times)


def resampled(series, times):
    places = np.linspace(0, len(series) - 1, times)
    return np.transpose([np.interp(places, range(len(series)), feature) for feature in series.T])


def averaged(xs, share, start, weights, rounds):
    """`share(centre, x)` gives the table of a warping's shares."""
    is_flat = all(np.ndim(each) == 1 for each in xs)
    xs = [np.array(each, float).reshape(len(each), -1) for each in xs]
    weights = [1.0] * len(xs) if weights is None else [float(number_of(each, "a weight", 0)) for each in weights]
    if len(weights) != len(xs) or not any(weights):
        raise ValueError("expected a weight for each series, and one above 0")
    if start is None:
        times = int(np.median(list(map(len, xs))))
        start = np.average([resampled(each, times) for each in xs], axis=0, weights=weights)
    centre = np.array(start, float).reshape(len(start), -1)
    for _ in range(whole_of(rounds, "rounds", 0)):
        tables = [weight * share(centre, each) for weight, each in zip(weights, xs)]
        if any(weight and not table.any() for weight, table in zip(weights, tables)):
            raise ValueError("a series has no warping")
        for time, shares in enumerate(np.hstack(tables)):
            if shares.any():
                centre[time] = shares @ np.concatenate(xs) / shares.sum()
    return centre[:, 0] if is_flat else centre


def dtw_barycenter(
    xs, rules=DELANNOY, *, start=None, weights=None, gamma=0, band=None, rounds=30, threads=1, progress=None
):
    xs = listed_series(xs)
    refuse_one_row(xs if start is None else [*xs, start])

    def share(centre, x):
        spans = spans_of(band, (len(centre), max(map(len, xs)))).cropped(len(centre), len(x)) if np.ndim(band) else band
        return Warping(centre, x, rules, gamma, spans, "sqeuclidean", None, None, False).share()

    return averaged(xs, share, start, weights, rounds)
