"""A hard warping is drawn as two series with links, and a soft one as its shares."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import waycount as wc

figures = pytest.importorskip("matplotlib.figure")


def drawn(warping):
    ax = wc.plot(warping, figures.Figure(dpi=30).subplots())
    ax.figure.savefig(io.BytesIO(), format="raw")
    return ax, {line.get_label(): line.get_xydata() for line in ax.lines}


def test_links_join_the_paired_times():
    x, y = np.array([0.0, 0, 4, 1]), np.array([0.0, 2, 1])
    warping = wc.dtw(x, y)
    ax, lines = drawn(warping)
    assert_allclose(lines["y"][:, 1], y / 4)
    assert_allclose(lines["x"][:, 1] - lines["x"][0, 1], x / 4)
    assert lines["x"][:, 1].min() > lines["y"][:, 1].max()
    assert_allclose(ax.collections[0].get_segments(), [[lines["x"][i], lines["y"][j]] for i, j in warping.path])
    assert ax.get_title() == "4 x 3 times, cost 4"
    assert_array_equal(drawn(warping)[1]["x"], lines["x"])


def test_long_series_of_many_features_are_thinned():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(700, 40))
    warping = wc.dtw(x, rng.normal(size=(500, 40)))
    ax, lines = drawn(warping)
    links = np.array(ax.collections[0].get_segments())[:, :, 0].tolist()
    assert (len(links), links[0], links[-1], len(ax.lines)) == (100, [0, 0], [699, 499], 16)
    assert {*map(tuple, links)} < {*map(tuple, warping.path.tolist())}
    assert ax.get_legend().get_texts()[-1].get_text() == f"100 of {len(warping.path)} links"
    assert_allclose(np.corrcoef(lines["x, first of 40 features"][:, 1], x[:, 0]), 1)


@pytest.mark.parametrize(("x", "y"), [([0], [0]), ([3, 3], [3]), ([-1.7e308, 1.7e308], [0, 1]), ([0, 5e-324], [0])])
def test_any_series_is_in_view(x, y):
    ax, lines = drawn(wc.dtw(x, y))
    low, high = ax.get_ylim()
    assert all(low < height < high for name in "xy" for height in lines[name][:, 1])


@pytest.mark.parametrize("subsequence", [False, True])
def test_soft_warpings_show_their_shares(subsequence):
    warping = wc.dtw([0, 2, 1], [5, 0, 2, 2, 1, 5], gamma=1, subsequence=subsequence)
    ax, lines = drawn(warping)
    assert_array_equal(ax.images[-1].get_array().filled(0), warping.share())
    assert_array_equal(lines["cheapest path"][:, ::-1], warping.path)
    assert_array_equal(np.vstack([lines["start"], lines["goal"]])[:, ::-1], warping.path[[0, -1]])
    assert (ax.get_ylabel(), ax.get_xlabel()) == ("time in x", "time in y")


@pytest.mark.parametrize("gamma", [0, 1])
def test_no_warping(gamma):
    ax, lines = drawn(wc.dtw([0, 1], [0, 1, 2], wc.Rules({"diagonal": wc.Move((1, 1))}), gamma=gamma))
    assert (ax.get_title(), len(ax.collections), list(lines)) == ("no warping", 0, [] if gamma else ["x", "y"])


def test_a_soft_cost_is_not_passed_off_as_that_of_the_path():
    for gamma in (0, 1):
        title = drawn(wc.dtw([0, 1, 2], [0, 2], gamma=gamma))[0].get_title()
        assert ("soft cost" in title) == bool(gamma)
