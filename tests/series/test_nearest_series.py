"""The nearest of many series."""

import math
import tracemalloc

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from reference.series import nearest_in
from series_samples import random_options, random_series
from support import common_rules, on_every_backend, random_rules, random_table, seeds

import waycount as wc
from waycount._series import matrix, nearest


def assert_sorts_the_matrix(xs, ys, k, threads=1, **options):
    """To the last bit. Pruning is also forced, as these cases are mostly too small to be worth it."""

    def both():
        expected = nearest_in(wc.dtw_matrix(xs, ys, **options), k, skips_own=ys is None)
        found = [wc.dtw_nearest(xs, ys, k=k, threads=threads, **options)]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(nearest, "MOST_SURVIVING", math.inf)
            patch.setattr(nearest, "PAIRS_PER_TASK", 300)
            found.append(wc.dtw_nearest(xs, ys, k=k, threads=threads, **options))
        return found, expected

    for name, (found, expected) in on_every_backend(both):
        for each in found:
            np.testing.assert_array_equal(each.index, expected.index, err_msg=name)
            np.testing.assert_array_equal(each.cost, expected.cost, err_msg=name)


def walks(rng, lengths):
    """Some are in whole steps or in flat runs, where bounds are tight and costs tie. Some come twice."""
    features, kind = [(), (), (2,), (3,)][rng.integers(4)], rng.integers(4)
    series = [rng.normal(size=(length, *features)).cumsum(0) for length in lengths]
    if kind == 0:
        series = [each.round() + 0.5 for each in series]
    if kind == 1:
        series = [np.full_like(each, rng.integers(1, 6) * 0.1) for each in series]
    for index in rng.integers(len(series), size=len(series) // 3):
        series[index] = series[rng.integers(len(series))]
    scale, offset = [(1, 0), (1, 0), (1, 0), (1, 1e15), (1e-162, 0), (1e153, 0)][rng.integers(6)]
    return [each * scale + offset for each in series]


@settings(max_examples=settings().max_examples * 4)
@given(seeds)
def test_it_sorts_the_matrix(seed):
    rng = np.random.default_rng(seed)
    count, longest = rng.integers(1, 9), rng.choice([3, 11, 20, 45])
    series = walks(rng, rng.integers(rng.choice([2, longest - 1, longest]), longest + 1, count + rng.integers(70, 130)))
    xs, ys = (series[:count], series[count:]) if rng.random() < 0.8 else (series, None)
    rules = common_rules(rng) if rng.random() < 0.3 else wc.DELANNOY
    shape = max(map(len, xs)), max(map(len, ys or xs))
    options = random_options(rules, shape, rng) if rng.random() < 0.5 else {}
    options.pop("subsequence", None)
    options["band"] = [None, 0, 1, 2, 5, random_table(*shape, rng)][rng.integers(6)]
    assert_sorts_the_matrix(xs, ys, rng.choice([1, 1, 2, 5, 17]), rng.integers(1, 3), rules=rules, **options)


@given(random_rules(), seeds)
def test_any_rules(rules, seed):
    rng = np.random.default_rng(seed)
    series = walks(rng, rng.integers(2, 12, 50))
    assert_sorts_the_matrix(series[:3], series[3:], 2, rules=rules, band=rng.choice([None, 2]))


@given(seeds)
def test_the_reference_agrees(seed):
    rng = np.random.default_rng(seed)
    series, k = random_series(rng.integers(1, 6, 6), rng), rng.integers(1, 7)
    arguments = (series[:2], series[2:]) if rng.random() < 0.5 else (series,)
    found, expected = wc.dtw_nearest(*arguments, k=k, band=1), reference.dtw_nearest(*arguments, k=k, band=1)
    np.testing.assert_array_equal(found.index, expected.index)
    np.testing.assert_allclose(found.cost, expected.cost, rtol=1e-9)


def test_series_of_one_time():
    ys = np.random.default_rng(0).integers(40, size=(200, 1)) / 7
    assert_sorts_the_matrix([[1.0], [2.0, 3.0]], ys, 20)
    assert_sorts_the_matrix([[1.0], [2.0]], [*ys, [1.0, 1.0]], 20)


def test_bounds_that_equal_the_costs_lose_no_tie():
    """In a band of 0, a bound is the cost in another order of sums. These ys all cost the same but for rounding."""
    rng = np.random.default_rng(0)
    values = rng.random(40)
    assert_sorts_the_matrix(np.zeros((1, 40)), [rng.permutation(values) for _ in range(300)], 20, band=0)


def test_most_pairs_are_never_warped(monkeypatch):
    warped, warper = [], matrix.Table.warper

    def counting(*arguments):
        warp = warper(*arguments)
        return lambda x, y: warped.append(len(x)) or warp(x, y)

    monkeypatch.setattr(matrix.Table, "warper", counting)
    xs, ys = np.split(np.random.default_rng(0).normal(size=(1020, 60)).cumsum(1), [20])
    wc.dtw_nearest(xs, ys, band=5)
    assert 0 < sum(warped) < 0.1 * len(xs) * len(ys)


@pytest.mark.parametrize("metric", ["sqeuclidean", "euclidean"])
def test_the_matrix_is_never_held(metric, monkeypatch):
    monkeypatch.setattr(nearest, "PAIRS_PER_TASK", 1 << 14)
    monkeypatch.setattr(matrix, "CELLS_PER_TASK", 1 << 20)
    xs, calls = np.random.default_rng(0).normal(size=(1500, 3, 2)), []
    wc.dtw_nearest(xs[:40])
    tracemalloc.start()
    wc.dtw_nearest(xs, metric=metric, progress=lambda *counts: calls.append(counts))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(xs) ** 2 * 8 / 4
    assert calls == sorted(calls) and len(calls) > 2 and calls[-1] == (1500**2, 1500**2)


def test_missing_neighbours():
    assert [each.tolist() for each in wc.dtw_nearest([[1, 2]], k=2)] == [[[-1, -1]], [[math.inf] * 2]]
    assert wc.dtw_nearest([], [[1]], k=3).index.shape == (0, 3)
    assert wc.dtw_nearest([[1]], []).index.tolist() == [[-1]]
    diagonal = wc.Rules({"diagonal": wc.Move((1, 1))})
    assert wc.dtw_nearest([[1, 2]], [[1], [1, 3]], diagonal, k=2).index.tolist() == [[1, -1]]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"k": 0}, ValueError, "k is 0"),
        ({"k": 1.5}, TypeError, "k must be an integer"),
        ({"k": 10**15}, wc.TooLargeError, "a lower k"),
        ({"ys": [[1, math.inf]]}, ValueError, r"ys\[0\] at time 1 is inf"),
        ({"band": -1}, ValueError, "band is -1"),
    ],
)
def test_refusals(options, error, message):
    with pytest.raises(error, match=message):
        wc.dtw_nearest([[1, 2]], **options)
