"""The costs of many pairs."""

import math

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from series_samples import random_options, random_series, recurrence
from support import Mirror, common_rules, on_every_backend, random_rules, run_python, seeds

import waycount as wc

COUNTS = [1, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17]


def padded(series):
    array = np.full((len(series), max(map(len, series)) + 1, *series[0].shape[1:]), math.nan)
    for row, each in zip(array, series):
        row[: len(each)] = each
    return array


def assert_matrix(expected, *arguments, **options):
    for name, found in on_every_backend(lambda: wc.dtw_matrix(*arguments, **options)):
        np.testing.assert_allclose(found.ravel(), np.ravel(expected), rtol=1e-9, atol=1e-11, err_msg=name)


@given(random_rules(), seeds)
def test_any_rules(rules, seed):
    rng = np.random.default_rng(seed)
    rules, count = Mirror(rng.choice([0, 0, 4, rng.integers(8)])).rules(rules), rng.integers(1, 4)
    series = random_series(rng.integers(1, 7, count + rng.integers(1, 10)), rng)
    xs, ys = (series[:count], series[count:]) if rng.random() < 0.7 else (series[:4], None)
    options = random_options(rules, (max(map(len, xs)), max(map(len, ys or xs))), rng)
    arguments, options["gamma"] = (padded(xs), ys, rules), rng.choice([0, 0, 1e-300, 1e-14, 0.5, 1e6])
    assert_matrix(reference.dtw_matrix(*arguments, **options), *arguments, **options)


@settings(max_examples=settings().max_examples * 2)
@given(seeds)
def test_common_shapes(seed):
    rng = np.random.default_rng(seed)
    rules, counts = common_rules(rng), rng.permutation([rng.choice(COUNTS), rng.choice([1, 1, 2, 3, 5])])
    lengths = [
        rng.integers(rng.choice([1, most, max(1, most - 3)]), most + 1, n)
        for n, most in zip(counts, rng.integers(1, 71, 2))
    ]
    series = random_series(np.concatenate(lengths), rng)
    xs, ys = series[: counts[0]], series[counts[0] :]
    options = random_options(rules, [each.max() for each in lengths], rng) | {"gamma": rng.choice([0, 0, 0, 0.5])}
    expected = recurrence([(x, y) for x in xs for y in ys], rules, **options)
    assert_matrix(expected, *(padded(each) if rng.random() < 0.5 else each for each in (xs, ys)), rules, **options)


@pytest.mark.parametrize(
    ("features", "options"),
    [(1, {}), (1, {"band": 20}), (2, {"subsequence": True}), (3, {}), (5, {"factors": {"diagonal": 2}})],
)
def test_long_series(features, options):
    rng = np.random.default_rng(1)
    xs, ys = (
        [rng.normal(size=(n, features)) for n in each] for each in ([61], [600, 513, 512, 511, 257, 256, 255, 3, 300])
    )
    assert_matrix(recurrence([(xs[0], y) for y in ys], wc.DELANNOY, **options), xs, ys, **options)
    assert_matrix(recurrence([(y, xs[0]) for y in ys], wc.DELANNOY, **options), ys, xs, **options)


def delannoy_with(**changes):
    return wc.Rules({name: wc.Move(move.step, **changes.get(name, {})) for name, move in wc.DELANNOY.moves.items()})


@pytest.mark.parametrize(
    ("options", "is_symmetric"),
    [
        ({}, True),
        ({"gamma": 1, "band": 2}, True),
        ({"factors": {"diagonal": 2}, "penalties": {"right": 1, "down": 1}}, True),
        ({"rules": delannoy_with(right={"then": ["diagonal"]}, down={"then": ["diagonal"]})}, True),
        ({"rules": delannoy_with(right={"then": ["diagonal"]})}, False),
        ({"rules": delannoy_with(right={"clear": [(1, 0)]})}, False),
        ({"rules": wc.Rules(wc.DELANNOY.moves, first=["right"])}, False),
        ({"factors": {"right": 2}}, False),
        ({"penalties": {"down": 1}}, False),
        ({"subsequence": True}, False),
        ({"band": [(0, 8)] * 5 + [(4, 8)] * 4}, False),
    ],
)
def test_all_against_all(backend, options, is_symmetric):
    rng = np.random.default_rng(1)
    xs = [rng.normal(size=length) for length in (9, *rng.integers(1, 10, 34))]
    expected = wc.dtw_matrix(xs, xs, **options)
    assert np.allclose(expected, expected.T) == is_symmetric
    np.testing.assert_allclose(wc.dtw_matrix(xs, **options), expected, atol=1e-12)


@pytest.mark.parametrize("metric", ["sqeuclidean", "euclidean"])
@pytest.mark.parametrize("gamma", [0, 1])
def test_extreme_series_leave_their_neighbours_alone(metric, gamma):
    rng = np.random.default_rng(1)
    xs = [rng.normal(size=(rng.integers(2, 6), 2)) * size for size in (1, 1e200, 1, 1e-200, 1e9, 1)]
    assert_matrix(reference.dtw_matrix(xs, gamma=gamma, metric=metric), xs, gamma=gamma, metric=metric)


def test_no_series():
    assert wc.dtw_matrix([]).shape == (0, 0)
    assert wc.dtw_matrix([[1, 2]], np.zeros((0, 4))).shape == (1, 0)


@pytest.mark.parametrize(("gamma", "count"), [(0, None), (0, 37), (1, 37)])
def test_threads_agree_and_progress_rises(eager_threads, gamma, count):
    rng, seen = np.random.default_rng(1), []
    xs = [rng.normal(size=length) for length in rng.integers(20, 60, 70)]
    ys = count and xs[:count]
    found = wc.dtw_matrix(xs, ys, gamma=gamma, threads=3, progress=lambda *state: seen.append(state))
    np.testing.assert_allclose(found, wc.dtw_matrix(xs, ys, gamma=gamma), rtol=1e-12)
    assert seen == sorted(seen)
    assert seen[-1] == (found.size, found.size) != seen[0]


def test_ctrl_c():
    code = """
import _thread, threading, numpy as np, waycount as wc
wc.dtw_matrix([[0]])
long, many = np.zeros(10**6), np.zeros((2000, 500))
for call in (
    lambda: wc.dtw(long, long),
    lambda: wc.dtw(long, long, gamma=1),
    lambda: wc.dtw_matrix([long] * 2, threads=2),
    lambda: wc.dtw_matrix(many, threads=2),
    lambda: wc.dtw_nearest(many, threads=2),
    lambda: wc.dtw_nearest(np.tile(np.arange(1e5)[:, None], 20), threads=2),
    lambda: wc.dtw_search(long[:5000], long, threads=2),
    lambda: wc.dtw_barycenter([long] * 2, gamma=1, band=500, threads=2),
    lambda: wc.dtw_barycenter(np.tile(many, 8), threads=2),
):
    try:
        threading.Timer(0.15, _thread.interrupt_main).start()
        call()
    except KeyboardInterrupt:
        print(wc.dtw([1], [3]).cost)
"""
    assert run_python(code, timeout=30).stdout.split() == ["4.0"] * 9
