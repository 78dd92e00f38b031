"""The windows of a long series that are nearest to a query."""

import math
import tracemalloc

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from reference.series import cheapest, normalized
from support import on_every_backend, random_table, seeds

import waycount as wc
from waycount._series import search


def standard(windows):
    gaps = windows - windows[:, :1]
    gaps /= np.maximum(abs(gaps).max(1, keepdims=True), 1e-320)
    deviations = gaps.std(1, keepdims=True)
    return (gaps - gaps.mean(1, keepdims=True)) / np.where(deviations > 0, deviations, 1)


def window_costs(query, series, band, normalize):
    query, series = query.reshape(1, len(query), -1), series.reshape(len(series), -1)
    windows = np.lib.stride_tricks.sliding_window_view(series, query.shape[1], 0).transpose(0, 2, 1)
    is_whole, prepared = ~np.isnan(windows).any((1, 2)), standard if normalize else np.asarray
    costs = np.full(len(windows), math.inf)
    costs[is_whole] = wc.dtw_matrix(prepared(query), prepared(windows[is_whole]), band=band)[0]
    return costs


def search_in_small_blocks(*arguments, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "WINDOWS_PER_TASK", 1400)
        return wc.dtw_search(*arguments, **options)


def troubled_walk(rng, times, features):
    series = rng.normal(size=(times, *features)).cumsum(0) + rng.choice([0, 0, 1e9, -1e13])
    for value in (1e7, 1e12, -1e200, math.nan):
        series[rng.integers(times, size=rng.choice([0, 0, 3]))] = value
    for value in (0.1, math.nan):
        first = rng.integers(times)
        series[first : first + rng.choice([0, 700])] = value
    if features and rng.random() < 0.3:
        series[:, 0] = 0.3
    return series * rng.choice([1, 1, 1, 1e-200, 1e100])


@settings(max_examples=settings().max_examples * 3)
@given(seeds)
def test_normalized_matches(seed):
    """Rounding settles near ties, so each match must be the cheapest that is left, to within that."""
    rng = np.random.default_rng(seed)
    times, features = rng.choice([2, 3, 7, 8, 17, 40]), [(), (), (2,), (3,)][rng.integers(4)]
    query, series = rng.normal(size=(times, *features)).cumsum(0), troubled_walk(rng, rng.integers(40, 3000), features)
    band = [None, 0, 1, 3, random_table(times, times, rng)][rng.integers(5)]
    options = {"k": rng.choice([1, 2, 5, 90]), "band": band, "threads": rng.integers(1, 3)}
    costs = window_costs(query, series, band, True)
    for name, found in on_every_backend(lambda: search_in_small_blocks(query, series, **options)):
        left = costs.copy()
        for index, cost in zip(*found):
            np.testing.assert_allclose([cost, left[index]], left.min(), rtol=1e-10, atol=1e-12, err_msg=name)
            assert (index == -1) == (cost == math.inf)
            left[max(0, index - times + 1) : index + times] = math.inf


@settings(max_examples=settings().max_examples * 2)
@given(seeds)
def test_plain_matches_are_exact_with_their_ties(seed):
    rng = np.random.default_rng(seed)
    times, features = rng.choice([1, 2, 5, 9, 24]), [(), (), (2,)][rng.integers(3)]
    features = () if times == 1 else features
    unit, offset = [(1, 0), (0.1, 0), (0.1, 1e12), (1e-162, 0), (1e154, 0)][rng.integers(5)]
    query, series = np.split(rng.integers(3, size=(rng.integers(50, 3000), *features)) * float(unit) + offset, [times])
    series[rng.integers(len(series), size=rng.choice([0, 20]))] = math.nan
    k, band, threads = rng.choice([1, 3, 20, 400]), rng.choice([None, 0, 2]), rng.integers(1, 3)

    def both():
        found = search_in_small_blocks(query, series, k=k, band=band, normalize=False, threads=threads)
        return found, cheapest(window_costs(query, series, band, False).tolist(), k, times)

    for name, (found, expected) in on_every_backend(both):
        np.testing.assert_array_equal(found, expected, err_msg=name)


@given(seeds)
def test_the_reference_agrees(seed):
    rng = np.random.default_rng(seed)
    query, series = np.split(rng.normal(size=(rng.integers(5, 22), rng.integers(1, 3))), [4])
    series[rng.integers(len(series))] = math.nan
    options = {"k": 3, "band": rng.choice([None, 1]), "normalize": rng.random() < 0.7}
    found, expected = wc.dtw_search(query, series, **options), reference.dtw_search(query, series, **options)
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize("scale", [1, 5e-324, 1e-200, 1.7e308 / 9])
def test_points_of_any_size(scale):
    query, series = [0, 2, 1, 5], np.array([3, -9, 9, 1, 4, 2, 8, -7]) * scale
    costs = [wc.dtw(normalized(query), normalized(series[at : at + 4])).cost for at in range(5)]
    for _, found in on_every_backend(lambda: wc.dtw_search(query, series)):
        np.testing.assert_allclose(found, cheapest(costs, 1), rtol=1e-9)


def test_equal_windows_tie_and_the_first_wins():
    rng = np.random.default_rng(0)
    period = rng.normal(size=701).cumsum()
    query, series = period[100:130] + rng.normal(size=30) / 20, np.tile(period, 9)
    for _, found in on_every_backend(lambda: search_in_small_blocks(query, series, k=7, band=0, threads=2)):
        assert found.index.tolist() == list(range(100, 7 * 701, 701)) and len(set(found.cost)) == 1
    assert np.array_equal(wc.dtw_search([4, 4, 4], [0.1] * 10, k=4), [[0, 3, 6, -1], [0, 0, 0, math.inf]])


def test_a_late_match_may_displace_two():
    series = np.full(9000, 50.0)
    series[1399:1403], series[7000:7002] = [1, 0, 0, 1], [3, 3]
    found = search_in_small_blocks([0, 0], series, k=2, normalize=False)
    assert np.array_equal(found, [[1400, 7000], [0, 18]])


def test_a_memmap_is_read_in_blocks_and_mostly_not_warped(tmp_path, monkeypatch):
    series = np.memmap(tmp_path / "recording", np.float32, "w+", shape=2_000_000)
    series[:] = np.random.default_rng(0).normal(size=len(series)).cumsum()
    query, calls, warped, costs = 3 * series[1_500_000:1_500_064], [], [], search._costs
    monkeypatch.setattr(search, "_costs", lambda *given: warped.append(len(given[1]) // 64) or costs(*given))
    tracemalloc.start()
    found = wc.dtw_search(query, series, k=3, band=4, progress=lambda *counts: calls.append(counts))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.index[0] == 1_500_000 and peak < series.nbytes / 2 and sum(warped) < len(series) / 50
    assert calls == sorted(calls) and len(calls) > 2 and calls[-1] == (len(series) - 63,) * 2


def test_masks_and_headings():
    pandas = pytest.importorskip("pandas")
    assert wc.dtw_search([1, 2], np.ma.array([1, 2, 1, 3], mask=[0, 1, 0, 0]), normalize=False).index == [2]
    frame = pandas.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["a", "b"])
    assert np.array_equal(wc.dtw_search(frame[["b", "a"]][20:28], frame), [[20], [0]])
    with pytest.raises(ValueError, match="the same headings"):
        wc.dtw_search(frame[:5].rename(columns={"a": "c"}), frame)


@pytest.mark.parametrize(
    ("query", "series", "options", "error", "message"),
    [
        ([1, math.nan], [1, 2], {}, ValueError, "query at time 1 is nan"),
        ([1, 2], np.r_[np.arange(70000.0), math.inf], {}, ValueError, "series at time 70000 is inf"),
        ([1, 2], np.zeros((5, 2)), {}, ValueError, "query has 1 feature, and series has 2"),
        ([1, 2], np.zeros(0), {}, ValueError, "series is empty"),
        ([1, 2], np.zeros((2, 2, 2)), {}, ValueError, "series has the shape"),
        ([1, 2], np.array(["a", "b"]), {}, TypeError, "series must hold real numbers"),
        ([[1, 2]], [[1, 2]], {}, ValueError, "aeon"),
        ([1, 2], [1, 2], {"normalize": "no"}, TypeError, "normalize must be True or False"),
        ([1, 2], [1, 2], {"k": 0}, ValueError, "k is 0"),
    ],
)
def test_refusals(query, series, options, error, message):
    with pytest.raises(error, match=message):
        wc.dtw_search(query, series, **options)
