"""A caller's own speed on slopes."""

import math
import pickle

import numpy as np
import pytest
import reference
from by_hand import explicit
from hypothesis import given
from hypothesis import strategies as st
from support import seeds

import waycount as wc

UTM = (30, 0, 5e5, 0, -30, 41e5)
HILL = [[0, 3, 9], [0, 1, 2]]


def cart(slopes):
    return np.where((slopes > 0.15) | (slopes < -0.3), 0, 4 / (1 + (slopes / 0.1) ** 2))


SPEEDS = [cart, lambda slopes: 90 * np.exp(-2 * slopes), lambda slopes: np.where(slopes > 0, 2, 5)]


@given(seeds, st.sampled_from(SPEEDS), st.booleans(), st.sampled_from([UTM, (8, 18, 5, 6, -20, 5)]))
def test_against_scipy(seed, speed, knights, transform):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(3, 25, 2))
    cost, heights = rng.uniform(1, 9, shape), rng.uniform(0, 9, shape)
    cost[rng.random(shape) < 0.1] = np.inf
    heights[rng.random(shape) < 0.1] = np.nan
    cost[1, 2] = heights[1, 2] = 4
    rules = wc.SIXTEEN_WAY if knights else wc.QUEEN
    land = wc.Landscape(cost, rules, elevation=heights, speed=speed, transform=transform)
    walled = np.where(np.isnan(heights), np.inf, cost)
    least_costs = explicit(walled, transform, None, np.nan_to_num(heights), knights=knights, speed=speed)
    for outward in (True, False):
        np.testing.assert_allclose(land.field((1, 2), outward=outward).cost, least_costs(1, 2, outward), 1e-9)


@pytest.mark.parametrize(("transform", "crs"), [((0.001, 0, 10, 0, -0.001, 60), 4326), ((1e3, 0, 0, 0, -1e3, 0), 3413)])
@pytest.mark.parametrize("shape", [(150, 130), (3, 17000)])
def test_no_block_shows(shape, transform, crs):
    pytest.importorskip("pyproj")
    if shape[1] > 1000:
        transform = tuple(np.multiply(transform, (0.1, 1, 1, 1, 0.1, 1)))
    heights, ones = np.random.default_rng(1).uniform(0, 9, shape), np.ones(shape)
    expected = explicit(ones, transform, crs, heights, knights=True, speed=SPEEDS[1])(0, 0)
    land = wc.Landscape(None, wc.SIXTEEN_WAY, elevation=heights, speed=SPEEDS[1], transform=transform, crs=crs)
    np.testing.assert_allclose(land.field((0, 0), outward=True).cost, expected, 1e-7 if crs == 4326 else 1e-3)


def test_against_the_reference():
    heights = np.random.default_rng(1).uniform(0, 7, (4, 5))
    land, twin = (
        each.Landscape(None, wc.SIXTEEN_WAY, elevation=heights, speed=cart, transform=UTM) for each in (wc, reference)
    )
    for call in (lambda it: it.matrix(heights > 0), lambda it: it.flows(heights > 3).load):
        np.testing.assert_allclose(call(land), call(twin), 1e-8)


def test_it_sees_only_real_slopes_in_blocks_and_is_not_kept():
    heights, sizes = np.where(np.eye(300), np.nan, 1), []

    def speed(slopes):
        assert (slopes == 0).all()
        sizes.append(slopes.size)
        slopes += 5
        return slopes

    land = pickle.loads(pickle.dumps(wc.Landscape(elevation=heights, speed=speed, transform=UTM)))
    assert land.shortest((0, 1), (0, 11)).cost == 216
    assert 1000 < max(sizes) < heights.size / 2
    assert land.shortest((0, 1), (8, 21)).count == math.comb(20, 8)


@pytest.mark.parametrize("value", [0, -0.0, 1e-320])
def test_standing_still_closes_a_step(value):
    land = wc.Landscape(elevation=[[0, 3]], speed=lambda slopes: np.where(slopes > 0, value, 3.6), transform=UTM)
    assert land.matrix([(0, 0), (0, 1)]).tolist() == [[0, math.inf], [30, 0]]


@pytest.mark.parametrize(
    ("speed", "error", "message"),
    [
        (lambda slopes: 1 - 10 * slopes, ValueError, "speed gave -1 for the slope 0.2; expected km/h"),
        (lambda slopes: slopes * np.nan, ValueError, "speed gave nan"),
        (lambda slopes: slopes + np.inf, ValueError, "speed gave inf"),
        (lambda slopes: np.ma.masked_greater(slopes, 0.15), ValueError, "speed gave nan for the slope 0.2"),
        (lambda slopes: 5, ValueError, r"the shape \(\) for slopes of the shape \(4,\)"),
        (lambda slopes: slopes[:, None] + 1, ValueError, "the shape"),
        (lambda slopes: None, TypeError, "speed gave None"),
        (lambda slopes: slopes + 1j, TypeError, "expected an array of numbers"),
        (5, TypeError, "speed must be a function"),
    ],
)
def test_bad_speeds(speed, error, message):
    with pytest.raises(error, match=message):
        wc.Landscape(elevation=HILL, speed=speed, transform=UTM)


def test_a_speed_needs_an_elevation():
    with pytest.raises(TypeError, match="speed needs an elevation"):
        wc.Landscape([[1, 1]], speed=cart, transform=UTM)
