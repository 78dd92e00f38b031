"""No search is made for a pair without demand, or twice for one place. `progress` counts them."""

import numpy as np
import pytest
import reference
from road_samples import assert_same_flows, plain_and_prepared, town

import waycount as wc
from waycount._grid_search.router import GridRouter

CELLS = [(0, 0), (3, 4), (0, 0), (2, 1), (3, 4), (0, 0), (1, 5)]
GRID = np.zeros((4, 6), int)


@pytest.fixture
def asked(monkeypatch):
    """The number of sites that each search on a grid is asked for."""
    sizes, search = [], GridRouter.search
    monkeypatch.setattr(GridRouter, "search", lambda *given: sizes.append(len(given[3].sites)) or search(*given))
    return sizes


@pytest.mark.parametrize("others", [np.argwhere(GRID == 0)[:5], np.argwhere(GRID == 0)])
def test_a_repeated_place_is_searched_once(asked, others):
    site, expected = wc.GridMap(GRID, wc.CITY), reference.GridMap(GRID, wc.CITY)
    for ends in [(CELLS, others), (others, CELLS), (CELLS,)]:
        np.testing.assert_array_equal(site.matrix(*ends), expected.matrix(*ends))
        assert_same_flows(site.flows(*ends), expected.flows(*ends))
    assert len(asked) == 4 * 6


def test_only_pairs_with_demand_are_searched(asked):
    cells, demand = np.argwhere(GRID == 0), np.diag(np.arange(24) % 2)[::-1]
    assert_same_flows(wc.GridMap(GRID).flows(cells, cells, demand), reference.GridMap(GRID).flows(cells, cells, demand))
    assert asked == [1] * 12
    assert not wc.GridMap(GRID).flows(cells, cells, 0).load.any()
    assert len(asked) == 12


@pytest.mark.parametrize("theta", [None, 0.2])
@pytest.mark.parametrize("shape", [(30, 40), (40, 1), (1, 30), (40, 30)])
def test_demand_with_zeros_and_repeated_places_on_roads(shape, theta):
    sparse, rng = pytest.importorskip("scipy.sparse"), np.random.default_rng(1)
    arrays, options = town(4, 2)
    expected = reference.RoadNetwork(*arrays, **options)
    origins, destinations = (rng.choice(expected.junctions, size if size > 1 else 9).tolist() for size in shape)
    demand = rng.integers(0, 3, shape, np.uint8) * (rng.random(shape) < 0.4) * np.uint8(100)
    whole, answer = (
        np.broadcast_to(demand, (len(origins), len(destinations))),
        expected.flows(origins, destinations, demand, theta=theta),
    )
    for network in plain_and_prepared(arrays, options):
        for given in (demand, sparse.csr_array(whole)):
            assert_same_flows(network.flows(origins, destinations, given, theta=theta), answer)
