"""The reference and the NumPy recurrence, against listed routes, SciPy and finite differences."""

import math

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from reference.series import METRICS
from series_samples import distances, random_options, random_series, recurrence
from support import close, common_rules, random_rules, seeds


@given(random_rules(), seeds)
def test_against_listed_routes(rules, seed):
    rng = np.random.default_rng(seed)
    shape, gamma = rng.integers(1, 5, 2).tolist(), rng.choice([0, 0.3, 4])
    (x, y), options = random_series(shape, rng), random_options(rules, shape, rng)
    found, table = reference.dtw(x, y, rules, gamma=gamma, **options), distances(x, y, options["metric"])
    routes, factors, penalties = found.puzzle.every_route(), options["factors"] or {}, options["penalties"] or {}
    costs = np.array(
        [
            sum(factors.get(move, 1) * table[cell] + penalties.get(move, 0) for cell, (move, *_) in each)
            for each in routes
        ]
    )
    if not routes:
        assert (found.cost, found.path.shape, found.share().any()) == (math.inf, (0, 2), False)
        return
    assert close(float(min(found.along(found.path))[0]), costs.min())
    assert close(found.cost, -gamma * math.log(np.exp(-costs / gamma).sum()) if gamma else costs.min())
    if gamma:
        shares = np.zeros(shape)
        for route, cost in zip(routes, costs):
            for cell, _ in route:
                shares[cell] += math.exp((found.cost - cost) / gamma)
        np.testing.assert_allclose(found.share(), shares, atol=1e-12)


@settings(max_examples=settings().max_examples // 2)
@given(random_rules(), seeds)
def test_against_finite_differences(rules, seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 6, 2).tolist()
    (x, y), options = random_series(shape, rng), random_options(rules, shape, rng) | {"gamma": rng.choice([0, 0.7])}
    found, dx, dy = reference.dtw(x, y, rules, **options), rng.normal(size=x.shape), rng.normal(size=y.shape)
    if found.cost < math.inf:
        above, below = (reference.dtw(x + h * dx, y + h * dy, rules, **options).cost for h in (1e-6, -1e-6))
        by_x, by_y = found.gradient()
        assert (by_x * dx).sum() + (by_y * dy).sum() == pytest.approx((above - below) / 2e-6, rel=1e-5, abs=1e-6)


@settings(max_examples=settings().max_examples // 2)
@given(seeds)
def test_the_recurrence(seed):
    rng = np.random.default_rng(seed)
    rules, series = common_rules(rng), random_series(rng.integers(1, 7, 4), rng)
    xs, ys = series[:2], series[2:]
    options = random_options(rules, (max(map(len, xs)), max(map(len, ys))), rng) | {"gamma": rng.choice([0, 0.7])}
    found = recurrence([(x, y) for x in xs for y in ys], rules, **options)
    np.testing.assert_allclose(found, reference.dtw_matrix(xs, ys, rules, **options).ravel(), atol=1e-12)


@pytest.mark.parametrize("metric", METRICS)
def test_the_metrics_are_those_of_scipy(metric):
    x, y = np.random.default_rng(1).normal(size=(2, 4, 3))
    expected = pytest.importorskip("scipy.spatial.distance").cdist(x, y, metric)
    np.testing.assert_allclose(np.array(reference.dtw(x, y, metric=metric).distances, float), expected)
