"""Road times in any unit, and comparing routes."""

import math
import pickle

import numpy as np
import pytest
from road_samples import assert_same_flows, plain_and_prepared, town

import waycount as wc


def test_twenty_blocks_against_one_road_in_hours():
    seconds = np.array([5] * 20 + [90])
    for network in plain_and_prepared([[*range(20), 0], [*range(1, 21), 20], [50] * 21, seconds], {}):
        hours = network.with_times(seconds / 3600)
        for each in (hours, pickle.loads(pickle.dumps(hours))):
            (route,) = each.fastest(0, 20)
            assert (route.edges.tolist(), route.time, each.matrix(0, 19)[0, 0]) == ([20], 0.025, 19 * 1389 / 10**6)
        assert hours.with_times(seconds + 0.0004).fastest(0, 20).time == 90


@pytest.mark.parametrize("unit", [1e-12, 1e-5, 0.01])
def test_scaling_the_times_changes_no_route(unit):
    for scaled, plain in zip(plain_and_prepared(*town(6, 1, unit)), plain_and_prepared(*town(6, 1))):
        places = plain.junctions
        np.testing.assert_allclose(scaled.matrix(places), plain.matrix(places) * unit, rtol=1e-12)
        np.testing.assert_array_equal(
            *(np.isinf(n.field(places[0], limit=4.5 * u)) for n, u in ((scaled, unit), (plain, 1)))
        )
        assert_same_flows(scaled.flows(places, theta=0.3 / unit), plain.flows(places, theta=0.3))


def test_times_too_far_apart():
    with pytest.raises(ValueError, match=r"too far apart.*use inf"):
        wc.RoadNetwork([1, 2, 3], [2, 3, 1], [1] * 3, [1e-12, 1e-12, 1e9])
    assert wc.RoadNetwork([1, 2, 3], [2, 3, 1], [1] * 3, [1e-12, 1e-12, math.inf]).fastest(1, 3).time == 2e-12


def test_routes_compare_by_value():
    network = wc.RoadNetwork([1, 2, 1, 2], [2, 3, 2, 3], [9] * 4, [1] * 4)
    first, again = list(network.fastest(1, 3)), list(network.fastest(1, 3))
    assert [[a == b for b in again] for a in first] == np.eye(4, dtype=bool).tolist()
    assert [[a != b for b in again] for a in first] == (np.eye(4) == 0).tolist()
    assert len({*first, *again}) == 4
    assert first[0] == ([1, 2, 3], [0, 1], 18, 2) != network.fastest(1, 2)[0] != None  # noqa: E711
