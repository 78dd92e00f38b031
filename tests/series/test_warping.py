"""One pair: its cost, path, shares and gradient."""

import math
from decimal import Decimal

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.series import METRICS
from series_samples import cost_along, distances, random_options, random_series, recurrence
from support import close, common_rules, mirrors, on_every_backend, peak_memory, random_rules, seeds

import waycount as wc

COMMON = seeds.map(lambda seed: common_rules(np.random.default_rng(seed)))
MIRRORED = st.builds(lambda mirror, rules: mirror.rules(rules), mirrors, st.one_of(random_rules(), COMMON))
RULES = st.one_of(random_rules(), MIRRORED, COMMON)


def answers(*arguments, **options):
    def call():
        warping = wc.dtw(*arguments, **options)
        return warping.cost, warping.path, warping.share(), warping.gradient()

    return [found for _, found in on_every_backend(call)]


def are_near(gradients, expected, tolerance, floor):
    largest = max(floor, *(abs(each).max() for each in expected))
    return all(a.shape == b.shape and (abs(a - b) <= tolerance * largest).all() for a, b in zip(gradients, expected))


def assert_as_the_reference(x, y, rules, **options):
    """Errors are relative, so that tiny series are held to as many digits as any."""
    expected = reference.dtw(x, y, rules, **options)
    least, gamma, is_cosine = expected.weighed(0)[0], expected.gamma, expected.metric == "cosine"
    slack = max(map(abs, expected.penalties.values())) + Decimal("1e-4") * is_cosine
    sizes = np.abs(np.concatenate([x, y]))
    floor = (
        1e-3 / sizes.reshape(len(sizes), -1).max(1).min() if is_cosine else 1e-3 * (expected.metric != "sqeuclidean")
    )
    for cost, path, shares, gradient in answers(x, y, rules, **options):
        assert cost == pytest.approx(expected.cost, rel=1e-10, abs=1e-10 * float(slack + gamma) + 1e-320)
        assert path.dtype == np.int64
        if least.is_infinite():
            assert path.shape == (0, 2) and not any(each.any() for each in (shares, *gradient))
            continue
        cheapest = [route for paid, route in expected.along(path) if paid - least <= (abs(least) + slack) / 10**10]
        assert cheapest
        # A double holds a warping's log weight only to this many places.
        tolerance = 1e-9 + 1e-14 * float((abs(least) + slack) / gamma) if gamma else math.inf
        if tolerance < 1e-3:
            np.testing.assert_allclose(shares, expected.share(), rtol=0, atol=tolerance)
            assert are_near(gradient, expected.gradient(), 10 * tolerance, floor)
        elif not gamma or abs(least) > 10**17 * gamma + slack:  # too steep to be soft
            assert sorted(np.argwhere(shares).tolist()) == sorted(path.tolist()) and shares.sum() == len(path)
            assert any(
                are_near(gradient, expected.gradient_over(dict.fromkeys(each, 1)), 1e-9, floor) for each in cheapest
            )


@settings(max_examples=settings().max_examples * 3)
@given(RULES, seeds)
def test_any_rules(rules, seed):
    rng = np.random.default_rng(seed)
    shape, gamma = rng.integers(1, 13, 2).tolist(), rng.choice([0, 0, 0.01, 0.3, 1, 50])
    assert_as_the_reference(*random_series(shape, rng), rules, gamma=gamma, **random_options(rules, shape, rng))


@settings(max_examples=settings().max_examples * 3)
@given(st.one_of(COMMON, RULES), seeds)
def test_any_size_of_series_and_of_gamma(rules, seed):
    rng = np.random.default_rng(seed)
    shape, size = rng.integers(1, 8, 2).tolist(), 10.0 ** rng.choice([-200, -150, -20, 0, 0, 5, 20, 150, 200])
    offset, gamma = rng.choice([0, 0, 1e8]), rng.choice([0, 1e-300, 1e-200, 1e-40, 1e-12, 1e-6, 1, 1e6])
    x, y = ((each + offset) * size for each in random_series(shape, rng))
    assert_as_the_reference(x, y, rules, gamma=gamma, **random_options(rules, shape, rng))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("size", "gamma"), [(1e-200, 0), (1e-150, 1e-300), (1e-200, 1e-200), (1e200, 0), (1e200, 1)])
def test_extremes(metric, size, gamma):
    x, y = np.random.default_rng(1).normal(size=(2, 6, 2)) * size
    assert_as_the_reference(x, y[:5], wc.DELANNOY, gamma=gamma, metric=metric)


@pytest.mark.parametrize("gamma", [1e-6, 1e-9, 1e-12, 1e-13, 1e-14, 1e-15, 1e-30])
def test_a_small_gamma_gives_the_shares_of_the_path(backend, gamma):
    x, y = np.random.default_rng(1).normal(size=(2, 40))
    soft, hard = wc.dtw(x, y, gamma=gamma), wc.dtw(x, y)
    np.testing.assert_allclose(soft.share(), hard.share(), atol=1e-9)
    np.testing.assert_allclose(soft.gradient(), hard.gradient(), atol=1e-8)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("gamma", [0, 1])
def test_equal_points_have_no_slope(metric, gamma):
    x = np.array([[1.0, 2], [1, 2], [3, 2], [1, 5]])
    assert_as_the_reference(x, x[[0, 2, 2, 3, 1]], wc.DELANNOY, gamma=gamma, metric=metric)


@pytest.mark.parametrize("series", [[0, 0], [0, 1, 1, 1, 1, 0, 0, 0, 2], np.repeat([0, 1, 0], 300)])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"band": 2},
        {"gamma": 1},
        {"subsequence": True},
        {"metric": "cityblock"},
        {"factors": {"diagonal": 2}},
        {"rules": wc.DELANNOY.with_max_turns(3)},
    ],
)
def test_a_series_against_itself_keeps_to_the_diagonal(backend, series, options):
    assert wc.dtw(series, series, **options).path.tolist() == [[time, time] for time in range(len(series))]


@settings(max_examples=settings().max_examples * 5)
@given(RULES, seeds)
def test_exact_ties_go_as_in_the_reference(rules, seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, rng.choice([8, 30]), 2).tolist()
    x, y = (rng.integers(0, 2, times) for times in shape)
    options = random_options(rules, shape, rng) | {"metric": str(rng.choice(["sqeuclidean", "cityblock"]))}
    for name in ("factors", "penalties"):
        options[name] = {move: round(value) for move, value in (options[name] or {}).items()}
    paths = [path for _, path in on_every_backend(lambda: wc.dtw(x, y, rules, **options).path)]
    expected = reference.dtw(x, y, rules, **options)
    if options["subsequence"] and len(paths[0]):  # which start comes first depends on how the rules are turned
        expected.successors[None].sort(key=lambda first: first[0] != tuple(paths[0][0]))
    assert all(np.array_equal(path, expected.path) for path in paths)


def assert_as_the_recurrence(x, y, rules, **options):
    expected, paths = recurrence([(x, y)], rules, **options)[0], []
    for name, (cost, path) in on_every_backend(lambda: ((found := wc.dtw(x, y, rules, **options)).cost, found.path)):
        assert close(cost, expected), name
        assert close(cost_along(path, x, y, rules, **options) if len(path) else math.inf, expected), name
        paths.append(path.tolist())
    return paths


@settings(max_examples=settings().max_examples * 5)
@given(seeds)
def test_common_shapes(seed):
    rng = np.random.default_rng(seed)
    rules, shape = common_rules(rng), rng.integers(1, rng.choice([20, 72, 72, 140], 2)).tolist()
    (x, y), options = random_series(shape, rng), random_options(rules, shape, rng)
    if rng.random() < 0.3 and options["metric"] in ("sqeuclidean", "cityblock"):
        options |= {
            "factors": dict.fromkeys(list(rules.moves)[:1], 2) if options["factors"] else None,
            "penalties": None,
        }
        first, *others = assert_as_the_recurrence(x.round(), y.round(), rules, **options)
        assert all(other == first for other in others)  # the sums are exact, and so are the ties
    else:
        assert_as_the_recurrence(x, y, rules, **options)


@pytest.mark.parametrize(
    ("shape", "features", "options"),
    [
        ((300, 3000), 1, {}),
        ((2100, 301), 1, {"factors": {"diagonal": 2}, "penalties": {"right": 0.1}}),
        ((1100, 1027), 1, {"band": 130}),
        ((37, 2900), 3, {"subsequence": True, "metric": "euclidean"}),
        ((513, 530), 2, {"band": 3, "metric": "cityblock"}),
        ((21, 4200), 2, {}),
        ((203, 4301), 4, {"penalties": {"down": 0.1}}),
    ],
)
def test_long_series(shape, features, options):
    rng = np.random.default_rng(1)
    assert_as_the_recurrence(*(rng.normal(size=(n, features)).cumsum(0) for n in shape), wc.DELANNOY, **options)


@given(seeds)
def test_wide_bands_and_tolls_across_many_tiles(seed):
    rng = np.random.default_rng(seed)
    rules, (rows, columns) = common_rules(rng), rng.integers(60, 260, 2).tolist()
    x, y = random_series((rows, columns), rng)
    middles, reach = np.arange(rows) * columns // rows, rng.integers(columns // 6, columns)
    edges = middles[:, None] + rng.integers(reach // 2, reach + 1, (rows, 2)) * [-1, 1]
    table = np.maximum.accumulate(edges.clip(0, columns - 1))
    options = random_options(rules, (rows, columns), rng) | {"band": [None, int(reach), table][rng.integers(3)]}
    # A trend presses the warping against the band's edge.
    x = x + rng.choice([-3, 0, 3])
    x, y = (each + np.linspace(0, 6, len(each)).reshape(-1, *[1] * (each.ndim - 1)) for each in (x, y))
    assert_as_the_recurrence(x, y, rules, **options)


@pytest.mark.parametrize("band", [None, 150])
@pytest.mark.parametrize("seed", range(4))
def test_tolls_round_alike_along_rows_and_on_fronts(backend, band, seed):
    x, y = np.random.default_rng(seed).integers(0, 6, (2, 200))
    tolls = {"factors": {"right": 0.3, "down": 0.3, "diagonal": 0.7}, "penalties": {"right": 0.1, "diagonal": 0.2}}
    along_rows = wc.dtw(x, y, band=band, **tolls)
    # A move that is too dear to be made leaves the same warpings to the fronts.
    general = wc.Rules({**wc.DELANNOY.moves, "leap": wc.Move((0, 2))})
    on_fronts = wc.dtw(x, y, general, band=band, factors=tolls["factors"], penalties=tolls["penalties"] | {"leap": 1e6})
    assert np.array_equal(along_rows.path, on_fronts.path)


@pytest.mark.parametrize(("shape", "band"), [((33, 70), None), ((700, 650), None), ((900, 1000), 60)])
def test_long_soft_gradients(shape, band):
    rng = np.random.default_rng(1)
    x, y = (rng.normal(size=(n, 2)) for n in shape)
    expected = recurrence([(x, y)], wc.DELANNOY, gamma=2, band=band)[0]
    table = wc.share_many(distances(x, y, "sqeuclidean")[None] / -2, wc.DELANNOY, band=band).shares[0]
    for cost, _, shares, (by_x, by_y) in answers(x, y, gamma=2, band=band):
        assert close(cost, expected)
        assert abs(shares - table).max() < 1e-9
        np.testing.assert_allclose(by_x, 2 * (table.sum(1)[:, None] * x - table @ y), atol=1e-8)
        np.testing.assert_allclose(by_y, 2 * (table.sum(0)[:, None] * y - table.T @ x), atol=1e-8)


def test_later_changes_to_the_input_or_the_path_change_nothing():
    x, y, band = np.array([0.0, 1, 2]), np.array([0.0, 2]), np.array([[0, 1]] * 3)
    warping, expected = wc.dtw(x, y, gamma=1, band=band), reference.dtw(x, y, gamma=1)
    x[:] = y[:] = band[:] = warping.path[:] = 0
    assert warping.path[-1].tolist() == [2, 1]
    assert are_near(warping.gradient(), expected.gradient(), 1e-9, 0)


@pytest.mark.parametrize("gamma", [0, 1])
def test_no_table_is_held(gamma):
    x, y = np.random.default_rng(1).normal(size=(2, 3000))
    assert peak_memory(lambda: wc.dtw(x, y, gamma=gamma)) < 40 * 8 * len(y)
    assert peak_memory(wc.dtw(x, y, gamma=gamma).gradient) < 8 * len(x) * len(y) / 3
