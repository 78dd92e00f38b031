"""tests/reference/ is the whole computing interface: the same names, signatures and types of result."""

import inspect
import math
import operator
from collections.abc import Iterator

import numpy as np
import pytest
import reference

import waycount as wc

# These compute no routes. The reference takes the rules and the errors from the package, and lacks the rest.
LEFT_OUT = {
    *("CITY", "DELANNOY", "EIGHT_WAY", "FOUR_WAY", "PIPE", "QUEEN", "SIXTEEN_WAY", "Move", "Rules"),
    *("GridError", "RulesError", "TooLargeError"),
    *("backend", "backends", "plot"),
    *("read_costs", "read_grid", "Landscape.save"),
    *("RoadNetwork.from_osm", "RoadNetwork.report", "RoadNetwork.load", "RoadNetwork.save"),
}
# Only calls make these, so their constructors are no part of the interface.
RESULTS = {
    "Circuit",
    "Walks",
    "Nearby",
    "Neighbours",
    "Best",
    "Field",
    "Flows",
    "Patches",
    "RoadRoute",
    "RoadRoutes",
    "Routes",
    "Shares",
    "Spots",
    "Warping",
}
PROTOCOLS = {"__array__", "__bool__", "__getitem__", "__iter__", "__len__"}
NAMES = [name for name in wc.__all__ if name not in LEFT_OUT]


def members_of(name):
    kind = getattr(wc, name)
    public = [each for each in dir(kind) if each in PROTOCOLS or not each.startswith("_")]
    own = [each for each in public if getattr(kind, each) is not getattr(tuple, each, None)]
    return [each for each in own if f"{name}.{each}" not in LEFT_OUT]


CALLABLES = [name for name in NAMES if name not in RESULTS] + [
    f"{name}.{member}"
    for name in NAMES
    if inspect.isclass(getattr(wc, name))
    for member in members_of(name)
    if inspect.isfunction(found := getattr(getattr(wc, name), member)) or inspect.ismethod(found)
]

GRID = [[0, 0, 0, 0], [0, 1, 2, 0], [0, 0, 0, 0]]
WEIGHTS = np.random.default_rng(1).normal(size=(2, 3, 4))
COST = [[1, 2, 1, 1], [1, math.inf, 3, 1], [2, 1, 1, 1]]
X, Y = [0, 1.5, 3, 2], [0.25, 2, 2.75]
# Each road is (tail, head, seconds). 5 ends a one-way stub, and 6 has no road.
POINTS = {1: (50, 8), 2: (50, 8.002), 3: (50.002, 8.002), 4: (50.002, 8), 5: (50.004, 8), 6: (50.01, 8.01)}
ROADS = [(1, 2, 8), (2, 1, 8), (2, 3, 16), (3, 2, 16), (3, 4, 8), (4, 3, 8), (1, 4, 16), (4, 1, 16), (4, 5, 8)]


def site(m):
    return m.GridMap(GRID, wc.EIGHT_WAY, cost=COST, turn_cost=0.5)


def land(m):
    pytest.importorskip("pyproj")
    return m.Landscape(COST, elevation=WEIGHTS[0], transform=(30, 0, 5e5, 0, -30, 41e5), crs=32610)


def zones():
    shapely = pytest.importorskip("shapely")
    pytest.importorskip("rasterio")
    pytest.importorskip("geopandas")
    return [shapely.box(5e5, 41e5 - 60, 5e5 + 30, 41e5), shapely.Point(5e5 + 100, 41e5 - 70)]


def patches(m):
    return site(m).patches([[7, 7, 0, 0], [0, 0, 0, 2], [4, 0, 0, 2]])


def roads(m):
    graph = pytest.importorskip("networkx").DiGraph()
    graph.add_nodes_from((node, {"y": lat, "x": lon}) for node, (lat, lon) in POINTS.items())
    for tail, head, time in ROADS:
        graph.add_edge(tail, head, length=10 * time, travel_time=time, highway="residential")
    return m.RoadNetwork.from_networkx(graph, no_through=[5])


def spots(m):
    return roads(m).snap(lat=[49.9999, 50.0005, 50.0035], lon=[8.0005, 8.0021, 8.0001])


def mapped(m):
    pytest.importorskip("geopandas")
    return roads(m)


def trips(name, make, places, along):
    """The calls that every map has."""
    return {
        f"{name}.efficient_routes": lambda m: make(m).efficient_routes(places(m)[0], places(m)[1], theta=0.01),
        f"{name}.field": lambda m: [make(m).field(places(m)), make(m).field(places(m), outward=True, limit=20)],
        f"{name}.matrix": lambda m: [make(m).matrix(places(m)), make(m).matrix(places(m), along=along)],
        f"{name}.walks": lambda m: make(m).walks(0.01).log_counts(places(m)),
        f"{name}.nearby": lambda m: [make(m).nearby(places(m)), make(m).nearby(places(m), limit=20, k=2)],
        f"{name}.flows": lambda m: [make(m).flows(places(m)), make(m).flows(places(m), demand=3, theta=0.01)],
    }


def route_sets(name, make):
    return {
        f"{name}.__bool__": lambda m: bool(make(m)),
        f"{name}.__getitem__": lambda m: make(m)[-1],
        f"{name}.__iter__": lambda m: iter(make(m)),
        f"{name}.central": lambda m: make(m).central(),
        f"{name}.share": lambda m: make(m).share(),
    }


CALLS = {
    "best": lambda m: [m.best(GRID, log_weights=WEIGHTS[0]), m.best([[1]])],
    "best_many": lambda m: m.best_many(WEIGHTS),
    "city_routes": lambda m: m.city_routes(GRID),
    "count": lambda m: [m.count(GRID, mod=mod) for mod in (None, 2)],
    "count_many": lambda m: m.count_many([GRID, [[0]]], mod=7),
    "count_sparse": lambda m: m.count_sparse((4, 5), [(1, 1)]),
    "count_table": lambda m: [m.count_table(GRID, mod=mod) for mod in (None, 2, 2**63, 2**63 + 1)],
    "dtw": lambda m: m.dtw(X, Y),
    "dtw_matrix": lambda m: m.dtw_matrix([X, Y], gamma=1),
    "dtw_nearest": lambda m: [m.dtw_nearest([X, Y], k=2), m.dtw_nearest([X], [Y, X], band=1)],
    "dtw_search": lambda m: m.dtw_search([0, 2, 1], [5, 1, 4, 3, 3, 9, 0, 7, 8], k=4),
    "dtw_barycenter": lambda m: [m.dtw_barycenter([X, Y], gamma=gamma, rounds=2) for gamma in (0, 1)],
    "log_count": lambda m: m.log_count(GRID, log_weights=WEIGHTS[0]),
    "log_count_many": lambda m: m.log_count_many(WEIGHTS),
    "log_table": lambda m: m.log_table(GRID),
    "pipe_routes": lambda m: m.pipe_routes([[0] * 4] * 4),
    "routes": lambda m: m.routes(GRID, log_weights=WEIGHTS[0]),
    "share_many": lambda m: m.share_many(WEIGHTS, move_log_weights={"down": 1}),
    "shortest": lambda m: [m.shortest(GRID, cost=COST), m.shortest([[0, 1]])],
    "Warping.gradient": lambda m: m.dtw(X, Y, gamma=1).gradient(),
    "Warping.share": lambda m: m.dtw(X, Y, gamma=1).share(),
    **route_sets("Routes", lambda m: m.routes(GRID)),
    "Routes.sample": lambda m: m.routes([[0, 1], [0, 0]]).sample(2, rng=1),  # one route, as the draws may differ
    "Field.__array__": lambda m: np.asarray(site(m).field((0, 0))),
    "Field.routes": lambda m: [site(m).field((0, 0)).routes((2, 3)), roads(m).field(3).routes(spots(m)[0])],
    "Flows.__array__": lambda m: np.asarray(site(m).flows([(0, 0), (2, 3)])),
    "Circuit.__array__": lambda m: np.asarray(m.GridMap(None, cost=COST).circuit([(0, 0), (2, 3)])),
    "GridMap.circuit": lambda m: m.GridMap(None, cost=COST).circuit(patches(m), pairs=[(0, 1)], mean="conductance"),
    "Landscape.circuit": lambda m: m.Landscape(COST, transform=(30, 0, 5e5, 0, -30, 41e5)).circuit(zones()),
    "GridMap": site,
    "GridMap.patches": lambda m: [patches(m), site(m).matrix(patches(m))],
    "Landscape.patches": lambda m: land(m).matrix(land(m).patches(np.eye(3, 4, dtype=int) * [1, 2, 2, 0])),
    "Patches.__getitem__": lambda m: [patches(m)[index] for index in (-1, slice(2), [2, 0], [True, False, True])],
    "Patches.__iter__": lambda m: iter(patches(m)),
    "Patches.__len__": lambda m: len(patches(m)),
    "GridMap.shortest": lambda m: site(m).shortest((0, 0), (2, 3), heading="down"),
    **trips("GridMap", site, lambda m: [(0, 0), (2, 3), (1, 1)], WEIGHTS[0]),
    "Landscape": land,
    "Landscape.paths": lambda m: land(m).paths(zones()),
    "Landscape.service_areas": lambda m: land(m).service_areas(zones(), [0, 60], each=True).area.tolist(),
    "Landscape.shortest": lambda m: [
        land(m).shortest(*zones()),
        m.Landscape(COST, transform=(0.001, 0, 10, 0, -0.001, 60), crs=4326).matrix([(0, 0), (2, 3)]).round(4),
    ],
    **trips("Landscape", land, lambda m: zones(), WEIGHTS[0]),
    "RoadNetwork": lambda m: m.RoadNetwork([7, 3], [3, 9], [1, 2], [3, 4]),
    "RoadNetwork.from_networkx": roads,
    "RoadNetwork.fastest": lambda m: [list(roads(m).fastest(*ends)) for ends in ((1, 1), (5, 1), spots(m)[:2])],
    "RoadNetwork.isochrone": lambda m: [mapped(m).isochrone(spots(m)[0], 9, outward=way) for way in (True, False)],
    "RoadNetwork.nearest": lambda m: [roads(m).nearest(lat=lat, lon=8.0001) for lat in (50.004, [50, 50.002])],
    "RoadNetwork.paths": lambda m: mapped(m).paths(spots(m)),
    "RoadNetwork.prepare": lambda m: roads(m).prepare(),
    "RoadNetwork.service_areas": lambda m: (
        mapped(m).service_areas(1, [0, 9], each=True).drop(columns="geometry").to_dict("list")
    ),
    "RoadNetwork.snap": spots,
    "RoadNetwork.to_geodataframe": lambda m: mapped(m).to_geodataframe(load=np.arange(9.0)),
    "RoadNetwork.to_points": lambda m: mapped(m).to_points(cost=np.arange(6.0)),
    "RoadNetwork.with_times": lambda m: roads(m).with_times(range(1, 10)).fastest(1, 3),
    **trips("RoadNetwork", roads, spots, np.arange(9.0)),
    **route_sets("RoadRoutes", lambda m: roads(m).fastest(1, 3)),
    "RoadRoutes.sample": lambda m: roads(m).fastest(1, 5).sample(2, rng=1),
    "Walks.log_counts": lambda m: site(m).walks(3, prior=None).log_counts([(0, 0), (2, 3), (1, 1)]),
    "Walks.matrix": lambda m: [roads(m).walks(1).matrix(spots(m), along=each) for each in (None, np.arange(9.0))],
    "Walks.flows": lambda m: site(m).walks(1, log_weights=-abs(WEIGHTS[0])).flows(patches(m), (2, 3)),
    "Walks.sample": lambda m: [  # one walk outweighs all others, as the draws may differ
        m.GridMap([[0, 0, 0]]).walks(50).sample((0, 0), (0, 2), 2),
        roads(m).walks(50).sample(spots(m)[0], spots(m)[1], 2),
    ],
    "Spots.__getitem__": lambda m: [spots(m)[index] for index in (-1, slice(2), [2, 0], [True, False, True])],
    "Spots.__iter__": lambda m: iter(spots(m)),
    "Spots.__len__": lambda m: len(spots(m)),
}


def assert_same(found, expected, where):
    """In value and in type, and so are all the attributes of the package's own classes."""
    if isinstance(found, Iterator) and isinstance(expected, Iterator):
        found, expected = list(found), list(expected)
    name = type(found).__name__
    if name in NAMES:
        assert isinstance(expected, getattr(reference, name)), where
        for member in members_of(name):
            if f"{name}.{member}" not in CALLABLES:
                assert hasattr(found, member) == hasattr(expected, member), f"{where}.{member}"
                assert_same(getattr(found, member, None), getattr(expected, member, None), f"{where}.{member}")
        return
    assert type(found) is type(expected), where
    if name == "GeoDataFrame":
        assert (list(found.dtypes.items()), found.crs) == (list(expected.dtypes.items()), expected.crs), where
        for column in found:
            assert_same(found[column].tolist(), expected[column].tolist(), f"{where}.{column}")
    elif hasattr(found, "geom_type"):
        assert found.equals_exact(expected, 1e-9), where
    elif isinstance(found, dict):
        assert_same(list(found.items()), list(expected.items()), where)
    elif isinstance(found, list | tuple):
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, f"{where}[{index}]")
    elif isinstance(found, np.ndarray | float):
        found, expected = np.asarray(found), np.asarray(expected)
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape), where
        if found.dtype.kind == "f":
            np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-9, err_msg=where)
        else:
            assert_same(found.tolist(), expected.tolist(), where)
    else:
        assert found == expected, where


def test_no_name_is_missing():
    assert sorted(reference.__all__) == sorted(NAMES)
    assert all(operator.attrgetter(name)(wc) for name in LEFT_OUT)


def test_every_call_is_compared():
    assert sorted(CALLS) == sorted(CALLABLES)


@pytest.mark.parametrize("name", CALLABLES)
def test_signatures_agree(name):
    found, expected = (
        [(each.name, each.kind, each.default) for each in inspect.signature(call).parameters.values()]
        for call in map(operator.attrgetter(name), (wc, reference))
    )
    assert found == expected


@pytest.mark.parametrize("name", CALLS)
def test_results_agree(name):
    assert_same(CALLS[name](wc), CALLS[name](reference), name)
