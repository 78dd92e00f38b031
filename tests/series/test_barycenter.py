"""The mean of many series under warping."""

import math

import numpy as np
import pytest
import reference
from hypothesis import given
from reference.series import averaged
from support import common_rules, on_every_backend, random_rules, random_table, seeds

import waycount as wc
from waycount._series import barycenter


def random_job(rng, count, longest):
    features = [(), (), (1,), (3,)][rng.integers(4)]
    lengths = rng.integers(rng.choice([2, longest]), longest + 1, count)
    xs = [rng.normal(size=(length, *features)).cumsum(0) for length in lengths]
    return xs, {
        "start": rng.normal(size=(rng.integers(2, longest + 1), *features)) if rng.random() < 0.5 else None,
        "weights": np.r_[rng.choice([0, 0.3, 2], count - 1), 1] if rng.random() < 0.5 else None,
        "rounds": rng.integers(4),
    }


def assert_centre(plainly, call):
    try:
        expected = plainly()
    except ValueError:
        with pytest.raises(ValueError, match="has no warping"):
            call()
        return
    for name, found in on_every_backend(call):
        assert found.shape == expected.shape
        np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-9, err_msg=name)


@given(seeds)
def test_it_does_the_rounds_of_dtw(seed):
    rng = np.random.default_rng(seed)
    xs, job = random_job(rng, rng.choice([1, 3, 16, 37]), rng.choice([3, 20, 70]))
    options = {"rules": common_rules(rng), "gamma": rng.choice([0, 0, 1e-20, 0.1, 5]), "band": rng.choice([None, 2])}
    assert_centre(
        lambda: averaged(xs, lambda *pair: wc.dtw(*pair, **options).share(), **job),
        lambda: wc.dtw_barycenter(xs, **options, **job, threads=2),
    )


@given(random_rules(), seeds)
def test_any_rules(rules, seed):
    rng = np.random.default_rng(seed)
    xs, job = random_job(rng, 3, 5)
    job["gamma"] = rng.choice([0, 2])
    if job["start"] is not None:
        job["band"] = random_table(len(job["start"]), max(map(len, xs)), rng)
    assert_centre(lambda: reference.dtw_barycenter(xs, rules, **job), lambda: wc.dtw_barycenter(xs, rules, **job))


@given(seeds)
def test_ties_go_as_in_dtw(seed):
    rng = np.random.default_rng(seed)
    start, *xs = rng.integers(3, size=(rng.integers(2, 40), rng.integers(1, 60)))
    assert_centre(
        lambda: averaged(xs, lambda *pair: wc.dtw(*pair).share(), start, None, 1),
        lambda: wc.dtw_barycenter(xs, start=start, rounds=1),
    )


def test_threads_change_no_bit_and_it_stops_early(monkeypatch):
    monkeypatch.setattr(barycenter, "CELLS_PER_TASK", 1)
    xs, calls = np.random.default_rng(0).normal(size=(100, 12)), []
    centre = wc.dtw_barycenter(xs, rounds=10**6, progress=lambda *counts: calls.append(counts))
    assert np.array_equal(centre, wc.dtw_barycenter(xs, rounds=10**6, threads=2))
    assert calls == sorted(calls) and calls[-1] == (10**8, 10**8) and calls[-2][0] < 10**5


@pytest.mark.parametrize("scale", [2.0**-700, 2.0**1020])
def test_points_and_weights_of_any_size(scale):
    xs = np.random.default_rng(0).normal(size=(20, 9))
    assert np.array_equal(wc.dtw_barycenter(xs * scale, weights=[scale] * 20), wc.dtw_barycenter(xs) * scale)


def test_labels():
    pandas = pytest.importorskip("pandas")
    rows = pandas.DataFrame([[0.0, 2], [4, 6]], index=["a", "b"])
    weights = pandas.Series([3, 1], index=["a", "b"])
    assert wc.dtw_barycenter(rows, weights=weights, rounds=0).tolist() == [1, 3]
    for xs in (rows[::-1], rows.to_numpy()):
        with pytest.raises(ValueError, match="to_numpy"):
            wc.dtw_barycenter(xs, weights=weights)
    frame = rows.T
    assert np.array_equal(wc.dtw_barycenter([frame, frame[["b", "a"]]], start=frame[["b", "a"]]), frame)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"xs": []}, ValueError, "xs is empty"),
        ({"weights": [1]}, ValueError, r"weights has the shape \(1,\)"),
        ({"weights": [1, -1]}, ValueError, r"weights\[1\] is -1"),
        ({"weights": [math.nan, 1]}, ValueError, r"weights\[0\] is nan"),
        ({"weights": [0, 0]}, ValueError, "all 0"),
        ({"weights": ["a", "b"]}, TypeError, "real numbers"),
        ({"rounds": -1}, ValueError, "rounds is -1"),
        ({"start": [[1, 2], [3, 4]]}, ValueError, "xs has 1 feature, and start has 2"),
        ({"rules": wc.Rules({"diagonal": wc.Move((1, 1))})}, ValueError, r"xs\[1\], of 3 times, has no warping"),
    ],
)
def test_refusals(options, error, message):
    with pytest.raises(error, match=message):
        wc.dtw_barycenter(**{"xs": [[1, 2], [1, 2, 3]], **options})


@pytest.mark.parametrize("gamma", [0, 0.5])
@pytest.mark.parametrize("features", [(), (3,)])
def test_the_barycentre_descends_to_a_flat_point(gamma, features):
    rng = np.random.default_rng(7)
    series = [rng.normal(size=(length, *features)) for length in (6, 9, 7)]
    centres = [wc.dtw_barycenter(series, start=series[0], gamma=gamma, rounds=rounds) for rounds in (0, 1, 2, 200)]
    costs = wc.dtw_matrix(centres, series, gamma=gamma).sum(axis=1)
    assert costs[1] < costs[0] and (np.diff(costs) < 1e-9).all()
    np.testing.assert_allclose(
        sum(wc.dtw(centres[-1], each, gamma=gamma).gradient()[0] for each in series), 0, atol=1e-4
    )
