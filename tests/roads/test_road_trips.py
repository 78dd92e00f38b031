"""Fields, matrices and flows on roads, and changed times."""

import functools
import itertools
import math
import pickle
import random

import numpy as np
import pytest
import reference
from hypothesis import given
from road_samples import (
    assert_same_flows,
    assert_same_road_routes,
    plain_and_prepared,
    random_network,
    random_times,
    town,
)
from support import on_every_backend, seeds

import waycount as wc

# Seconds. Sweeps hold 32 bits of milliseconds: the larger units pass them in sums, and then in single costs.
UNITS = [1, 1, 1, 0.001, 300_000, 1_100_000, 3e8]


def random_case(seed, folder):
    """The reference, and networks that came to the same contents in various ways."""
    (arrays, options), draw = random_network(seed), random.Random(seed + 1)
    expected, networks = reference.RoadNetwork(*arrays, **options), plain_and_prepared(arrays, options)
    for step in draw.choices(["times", "file", "pickle"], k=draw.randint(0, 3)):
        if step == "times":
            times = random_times(len(arrays[0]), draw, draw.choice(UNITS))
            expected, *networks = (each.with_times(times) for each in (expected, *networks))
        elif step == "file":
            for index, network in enumerate(networks):
                network.save(folder / "case.wcnet")
                networks[index] = wc.RoadNetwork.load(folder / "case.wcnet")
        else:
            networks = pickle.loads(pickle.dumps(networks))
    for prepared, network in enumerate(networks):
        assert ("prepared" in repr(network)) == prepared
        assert network.junctions.tolist() == expected.junctions.tolist()
        assert network.times.tolist() == expected.times.tolist()
    return expected, networks, draw


def some_places(network, draw):
    return draw.choices(network.junctions.tolist(), k=draw.choice([0, 1, 2, 3, 3, 5, 16, 17, 35]))


@given(seeds)
def test_single_trips(tmp_path_factory, seed):
    expected, networks, draw = random_case(seed, tmp_path_factory.getbasetemp())
    for _ in range(4):
        trip, theta = draw.choices(expected.junctions.tolist(), k=2), draw.choice([0, 1e-6, 0.5])
        for network in networks:
            assert_same_road_routes(network.fastest(*trip), expected.fastest(*trip))
            assert_same_road_routes(*(each.efficient_routes(*trip, theta=theta) for each in (network, expected)))


@pytest.mark.parametrize("outward", [False, True])
@given(seed=seeds)
def test_field(tmp_path_factory, outward, seed):
    expected, networks, draw = random_case(seed, tmp_path_factory.getbasetemp())
    places, limit = some_places(expected, draw)[:4], draw.choice([math.inf, math.inf, 0, 0.001, 1, 2.5, 3, 1e300])
    answer = expected.field(places, outward=outward, limit=limit)
    for network in networks:
        field = network.field(places, outward=outward, limit=limit)
        assert (np.asarray(field).tolist(), field.nearest.tolist()) == (answer.cost.tolist(), answer.nearest.tolist())
        np.testing.assert_allclose(field.log_count, answer.log_count, atol=1e-12)
        for place in expected.junctions.tolist():
            assert_same_road_routes(field.routes(place), answer.routes(place))


@pytest.mark.usefixtures("eager_threads")
@given(seeds)
def test_matrix(tmp_path_factory, seed):
    expected, networks, draw = random_case(seed, tmp_path_factory.getbasetemp())
    for _ in range(3):
        ends = [some_places(expected, draw) for _ in range(draw.choice([1, 2, 2]))]
        answer = expected.matrix(*ends)
        for network, threads in itertools.product(networks, (1, 3)):
            for name, found in on_every_backend(functools.partial(network.matrix, *ends, threads=threads)):
                np.testing.assert_array_equal(found, answer, name, strict=True)


@pytest.mark.usefixtures("eager_threads")
@pytest.mark.parametrize("form", ["plain", "nearest", "sparse"])
@given(seed=seeds)
def test_flows(tmp_path_factory, form, seed):
    expected, networks, draw = random_case(seed, tmp_path_factory.getbasetemp())
    ends = [some_places(expected, draw)[:18] for _ in range(2)]
    rows, columns = map(len, ends)
    table = np.random.default_rng(seed).choice([0, 0, 1, 2.5], (rows, columns + 1))
    if form == "sparse":
        sparse = pytest.importorskip("scipy.sparse")
        demand = draw.choice([sparse.csr_array, sparse.csc_array, sparse.coo_array])(table[:, 1:])
    elif form == "nearest":
        demand = draw.choice([None, 2, table[:, 0]])
    else:
        demand = draw.choice([None, 2, table[:, 1:], table[:, :1], np.arange(columns)[None]])
    for theta in (None, draw.choice([0, 0.7, 500])):
        options = {"demand": demand, "nearest": form == "nearest", "theta": theta}
        answer = expected.flows(*ends, **options)
        for network in networks:
            call = functools.partial(network.flows, *ends, threads=draw.choice([1, 3]), **options)
            for _, found in on_every_backend(call):
                assert_same_flows(found, answer)


def single_trips(network, origins, destinations, demand, theta):
    times, load, unserved = np.empty(demand.shape), np.zeros(len(network.tails)), 0
    for (i, origin), (j, goal) in itertools.product(enumerate(origins), enumerate(destinations)):
        found = network.fastest(origin, goal) if theta is None else network.efficient_routes(origin, goal, theta=theta)
        times[i, j] = found.time
        load += demand[i, j] * found.share()
        unserved += 0 if found else demand[i, j]
    return times, reference.trips.Flows(load, unserved)


@pytest.mark.usefixtures("eager_threads")
@pytest.mark.parametrize("unit", [1, 30_000, 70_000, 2e6])
@pytest.mark.parametrize("sizes", [(1, 1), (2, 3), (40, 2), (3, 40), (19, 18), (17, 20)])
def test_a_town_equals_its_single_trips(sizes, unit):
    """Few places are filled in on demand, and many are swept in lanes."""
    (arrays, options), draw = town(18, sum(sizes), unit), random.Random(unit)
    networks = plain_and_prepared(arrays, options)
    ends = [draw.choices(networks[0].junctions.tolist(), k=size) for size in sizes]
    demand, changed = np.random.default_rng(1).choice([0, 1, 2.5], sizes), random_times(len(arrays[0]), draw, unit)
    rebuilt = wc.RoadNetwork(*arrays[:3], changed, **options)
    for plain, tested in ((rebuilt, [each.with_times(changed) for each in networks]), (networks[0], networks)):
        for theta in (None, 0.5 / unit):
            times, flows = single_trips(plain, *ends, demand, theta)

            def answers(tested=tested, theta=theta):
                for network, threads in itertools.product(tested, (1, 2)):
                    yield (
                        network.matrix(*ends, threads=threads),
                        network.flows(*ends, demand, theta=theta, threads=threads),
                    )

            for _, found in on_every_backend(answers):
                for matrix, loads in found:
                    np.testing.assert_array_equal(matrix, times)
                    assert_same_flows(loads, flows)


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("step", [2**24, 2**25, 2**26 + 1, 2**28, 2**30 - 1, 2**30, 2**31, 2**32 + 1, 10**12])
def test_totals_past_32_bits(step):
    size = 70
    places = np.arange(size + 1)
    ahead = places - places[:, None]
    for network in plain_and_prepared([places[:-1], places[1:], [1] * size, [step / 1000] * size], {}):
        np.testing.assert_array_equal(network.matrix(places), np.where(ahead < 0, math.inf, ahead * step / 1000))
        np.testing.assert_array_equal(network.matrix(places, size)[:, 0], network.field(size).cost)
        for theta in (None, 1):
            flows = network.flows(places, theta=theta)
            np.testing.assert_allclose(flows.load, places[1:] * places[:0:-1])
            assert flows.unserved == size * (size + 1) / 2


def test_an_empty_network():
    for first in plain_and_prepared([[]] * 4, {}):
        for network in (first, first.with_times([]), pickle.loads(pickle.dumps(first))):
            field = network.field([])
            assert network.junctions.shape == field.cost.shape == field.nearest.shape == field.log_count.shape == (0,)
            assert network.matrix([]).shape == (0, 0)
            assert network.flows([]).load.shape == network.flows([], nearest=True).load.shape == (0,)
            with pytest.raises(ValueError, match=r"origins\[0\] is 1"):
                network.matrix([1])


def test_closing_every_edge_and_opening_it_again():
    arrays, options = town(5, 1)
    for network in plain_and_prepared(arrays, options):
        places, closed = network.junctions, network.with_times([math.inf] * len(arrays[0]))
        np.testing.assert_array_equal(closed.matrix(places), np.where(np.eye(len(places)), 0, math.inf))
        assert closed.flows(places, theta=0).unserved == len(places) * (len(places) - 1)
        np.testing.assert_array_equal(closed.with_times(network.times).matrix(places), network.matrix(places))


def test_refused_times_leave_the_network_usable():
    for network in plain_and_prepared([[0, 1], [1, 2], [1, 1], [1, 2]], {}):
        for times in ([1], [1, 2, 3], [1, math.nan], [-1, 1], np.ones((2, 1))):
            with pytest.raises(ValueError, match="times"):
                network.with_times(times)
        assert network.matrix(0, [1, 2]).tolist() == [[1, 3]]
        assert network.with_times([5, 5]).fastest(0, 2).time == 10


def test_a_limit_keeps_a_cost_equal_to_it():
    size = 1100
    network = wc.RoadNetwork(range(size), range(1, size + 1), [1] * size, [0.001] * size)
    for reach in range(990, size):  # 1.001 * 1000 is below 1001
        for limit, within in ((reach / 1000, reach + 1), (math.nextafter(reach / 1000, 0), reach)):
            assert np.isfinite(network.field(0, outward=True, limit=limit).cost).sum() == within


def test_flows_survive_pickling():
    flows = pickle.loads(pickle.dumps(wc.RoadNetwork([0, 1], [1, 2], [1, 1], [1, 2]).flows([0, 1, 2])))
    assert (np.asarray(flows).tolist(), flows.unserved) == ([2, 2], 3)
