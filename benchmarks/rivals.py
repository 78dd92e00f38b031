"""Counts, fields, flows, matrices and warpings, beside the libraries that their users would pick. Answers must agree.

The road rivals know no turns, so the network has no bans; waycount still searches its larger graph of turns.
"""

import functools
import importlib.util
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from inputs import random_grid, street_grid
from ratios import Case, best_times, ratio_text

import waycount as wc
from waycount._roads.network import contents_of


class Roads(NamedTuple):
    name: str
    network: wc.RoadNetwork
    tails: list[int]  # as indices into the junctions
    heads: list[int]
    points: Any


@functools.cache
def roads(osm: Path | None) -> Roads:
    given = wc.RoadNetwork.from_osm(osm) if osm else street_grid(240)
    network = wc.RoadNetwork(given.tails, given.heads, given.lengths, milliseconds(given.times) / 1000).prepare()
    geography = contents_of(given).geography
    points = geography.junction_points if geography else np.transpose(np.divmod(network.junctions, 240)) / 1000
    tails, heads = network.junctions.searchsorted([network.tails, network.heads]).tolist()
    return Roads(osm.name if osm else "a street grid", network, tails, heads, points)


def milliseconds(seconds: Any) -> Any:
    return np.maximum(np.rint(seconds * 1000), 1).astype(np.int64)


def city_loop(grid: Any, mod: int) -> int:
    """The loop of baselines.c, for Numba to compile."""
    south, east = np.zeros(grid.shape[1], np.int64), 0
    south[0] = 1
    for row in range(grid.shape[0]):
        east = 0
        for column in range(grid.shape[1]):
            is_open, straight = -int(grid[row, column] == 0), -int(grid[row, column] == 2)
            east = (east & (is_open | straight)) + (south[column] & is_open)
            east = east - mod if east >= mod else east
            south[column] = (south[column] & straight) | (east & is_open)
    return east


def pipe_loop(grid: Any) -> int:
    south, slant, total = np.zeros(grid.shape[1], np.int64), np.zeros(grid.shape[1], np.int64), 0
    for row in range(grid.shape[0]):
        east, corner, above = int(row == 0), 0, max(row - 1, 0)
        for column in range(1, grid.shape[1]):
            free = -int(grid[row, column] == 0)
            diagonal = corner & -int((grid[row, column] | grid[row, column - 1] | grid[above, column]) == 0)
            from_above, corner = south[column] & free, slant[column]
            east, south[column] = (east & free) + diagonal, from_above + diagonal
            slant[column] = total = east + from_above
    return total


def compiled_loops(osm: Path | None) -> Iterator[Case]:
    import numba

    city, pipe = numba.njit(city_loop), numba.njit(pipe_loop)
    all_pipes = numba.njit(lambda houses: [pipe(house) for house in houses])
    houses = random_grid(2000, 32, 32, walls=3, straight=0)
    each = list(houses)
    for name, grid in (
        ("500 x 500, `float64`", random_grid(500, 500).astype(float)),
        ("2000 x 2000", random_grid(2000, 2000)),
    ):
        yield f"City, {name}", "Numba", functools.partial(city, grid, 20170805), functools.partial(wc.city_routes, grid)
    yield (
        "Pipe, exact, 32 x 32, 2000 calls",
        "Numba",
        lambda: list(map(pipe, each)),
        lambda: list(map(wc.pipe_routes, each)),
    )
    yield "The same in one call", "Numba", lambda: all_pipes(houses), lambda: wc.count_many(houses, wc.PIPE)


def fields(osm: Path | None) -> Iterator[Case]:
    from skimage.graph import MCP_Geometric

    cost = np.random.default_rng(2).uniform(1, 20, (1000, 1000)).round(6)
    yield (
        "A field on a 1000 x 1000 raster, from the array",
        "scikit-image",
        lambda: MCP_Geometric(cost).find_costs([(300, 400)])[0],
        lambda: wc.GridMap(None, wc.EIGHT_WAY, cost=cost, charge="mean").field((300, 400), outward=True).cost,
    )


def cost_distances(osm: Path | None) -> Iterator[Case]:
    import xarray
    from xrspatial import cost_distance

    cost, centres = np.random.default_rng(2).uniform(1, 20, (1000, 1000)).round(6), np.arange(15.0, 30000, 30)
    friction = xarray.DataArray(cost, {"y": -centres, "x": centres}, ("y", "x"))
    sources = xarray.zeros_like(friction)
    sources[300, 400] = 1
    yield (
        "Cost distance on a 1000 x 1000 raster of 30 m cells",
        "xarray-spatial",
        lambda: cost_distance(sources, friction).values,
        lambda: wc.Landscape(cost, transform=(30, 0, 0, 0, -30, 0)).field((300, 400), outward=True).cost,
    )


def betweenness(osm: Path | None) -> Iterator[Case]:
    import igraph

    name, network, tails, heads, _ = roads(osm)
    ids, weights = network.junctions, milliseconds(network.times).tolist()
    graph = igraph.Graph(len(ids), list(zip(tails, heads)), directed=True)
    sources = np.random.default_rng(2).choice(len(ids), 32, replace=False)
    yield (
        f"Edge betweenness from 32 sources on {name}",
        "igraph",
        lambda: graph.edge_betweenness(weights=weights, sources=sources.tolist()),
        lambda: network.flows(ids[sources], ids).load,
    )


def hierarchies(osm: Path | None) -> Iterator[Case]:
    import routingkit_cch as kit

    name, network, tails, heads, points = roads(osm)
    ids, generator = network.junctions, np.random.default_rng(2)
    hierarchy = kit.CCH(kit.compute_order_inertial(len(ids), tails, heads, *points.T.tolist()), tails, heads, True)
    metric = kit.CCHMetric(hierarchy, milliseconds(network.times).tolist())

    def seconds(found: Any) -> Any:
        return np.where(np.isnan(times := np.array(found, float)), np.inf, times) / 1000

    def their_matrix(places: list[int]) -> Any:
        query = kit.CCHOneToMany(metric, places)
        return seconds([query.distances_from(place) for place in places])

    for size in (10, 100, 1000):
        places = generator.choice(len(ids), size, replace=False)
        calls = functools.partial(their_matrix, places.tolist()), functools.partial(network.matrix, ids[places])
        yield f"A {size} x {size} matrix on {name}", "routingkit-cch", *calls
    times = milliseconds(network.times * generator.uniform(1, 3, len(tails)))
    weights, trips = times.tolist(), generator.choice(len(ids), (10, 2))

    def their_trips() -> Any:
        query = kit.CCHQuery(kit.CCHMetric(hierarchy, weights))
        return seconds([query.run(*trip).distance for trip in trips.tolist()])

    def our_trips() -> Any:
        changed = network.with_times(times / 1000)
        return [changed.fastest(*trip).time for trip in ids[trips].tolist()]

    yield f"New times on every edge of {name}, and ten trips", "routingkit-cch", their_trips, our_trips


def gradients(osm: Path | None) -> Iterator[Case]:
    from tslearn.metrics import SoftDTW, SquaredEuclidean

    def theirs(x: Any, y: Any) -> Any:
        distances = SquaredEuclidean(x, y)
        alignment = SoftDTW(distances, gamma=1.0)
        return np.append(alignment.compute(), distances.jacobian_product(alignment.grad()))

    def ours(x: Any, y: Any) -> Any:
        warping = wc.dtw(x, y, gamma=1.0)
        return np.append(warping.cost, warping.gradient()[0])

    for length, pairs in ((200, 20), (2000, 1)):
        xs, ys = np.random.default_rng(2).normal(size=(2, pairs, length, 1))
        name = f"Soft-DTW with its gradient, length {length}, {pairs} pair" + "s" * (pairs > 1)
        yield (
            name,
            "tslearn",
            lambda xs=xs, ys=ys: list(map(theirs, xs, ys)),
            lambda xs=xs, ys=ys: list(map(ours, xs, ys)),
        )


def warpings(
    rival: str, cost: Any, path: Any, matrix: Any, features: Any, arranged: Any = np.asarray
) -> Iterator[Case]:
    """The rival's calls, of which `matrix` takes a radius. `arranged` gives it its order of axes, untimed."""
    generator = np.random.default_rng(2)
    short, (x, y), many = (generator.normal(size=shape).cumsum(-1) for shape in ((2, 500, 100), (2, 2000), (100, 256)))
    wide = generator.normal(size=(2, 1000, 13)).cumsum(1)
    xs, ys = map(list, short)
    their_wide = list(map(arranged, wide))
    yield (
        "DTW, one pair of length 100, 500 calls",
        rival,
        lambda: list(map(cost, xs, ys)),
        lambda: [wc.dtw(*pair).cost for pair in zip(xs, ys)],
    )
    yield "DTW, one pair of length 2000", rival, lambda: cost(x, y), lambda: wc.dtw(x, y).cost
    yield "The same with its path", rival, lambda: path(x, y), lambda: wc.dtw(x, y).path
    yield "DTW matrix, 100 series of length 256", rival, lambda: matrix(many, None), lambda: wc.dtw_matrix(many)
    yield "The same in a band of radius 25", rival, lambda: matrix(many, 25), lambda: wc.dtw_matrix(many, band=25)
    yield "DTW, length 1000, 13 features", rival, lambda: features(*their_wide), lambda: wc.dtw(*wide).cost


def dtaidistance_warpings(osm: Path | None) -> Iterator[Case]:
    """Its C functions, on one thread, with their own default for pruning."""
    from dtaidistance import dtw, dtw_ndim

    yield from warpings(
        "dtaidistance",
        lambda x, y: dtw.distance_fast(x, y) ** 2,
        dtw.warping_path_fast,
        lambda many, radius: dtw.distance_matrix_fast(many, window=radius and radius + 1, parallel=False) ** 2,
        lambda x, y: dtw_ndim.distance_fast(x, y) ** 2,
    )
    yield from dtaidistance_centres(osm)


def aeon_warpings(osm: Path | None) -> Iterator[Case]:
    from aeon.distances import dtw_alignment_path, dtw_distance, dtw_pairwise_distance

    return warpings(
        "aeon",
        dtw_distance,
        lambda x, y: dtw_alignment_path(x, y)[0],
        lambda many, radius: dtw_pairwise_distance(many, window=radius and radius / many.shape[1]),
        dtw_distance,
        lambda series: series.T.copy(),
    )


def standard(series: Any) -> Any:
    return (series - series.mean(-1, keepdims=True)) / series.std(-1, keepdims=True)


def wildboar_searches(osm: Path | None) -> Iterator[Case]:
    """Its search is the UCR suite's. Its `r` is a part of the length."""
    from wildboar.distance import argmin_distance, pairwise_subsequence_distance

    generator = np.random.default_rng(2)
    xs, ys = np.split(standard(generator.normal(size=(1100, 150)).cumsum(1)), [100])
    query, series = np.split(generator.normal(size=1_000_128).cumsum(), [128])
    yield (
        "The nearest of 1,000 series of length 150 to each of 100, radius 15",
        "wildboar",
        lambda: argmin_distance(xs, ys, metric="dtw", metric_params={"r": 16.5 / 150}),
        lambda: wc.dtw_nearest(xs, ys, band=15).index,
    )
    yield (
        "The best window for a query of 128 in a million times, normalised, radius 6",
        "wildboar",
        lambda: pairwise_subsequence_distance(
            query, series, metric="dtw", metric_params={"r": 6.5 / 128}, scale=True, return_index=True
        )[1],
        lambda: wc.dtw_search(query, series, band=6).index[0],
    )


def dtaidistance_centres(osm: Path | None) -> Iterator[Case]:
    from dtaidistance.dtw_barycenter import dba_loop

    xs = np.random.default_rng(2).normal(size=(200, 150)).cumsum(1)
    yield (
        "A barycentre of 200 series of length 150, 5 rounds",
        "dtaidistance",
        lambda: dba_loop(xs, xs.mean(0), max_it=5, thr=None, use_c=True),
        lambda: wc.dtw_barycenter(xs, rounds=5),
    )


RIVALS = {
    "numba": compiled_loops,
    "skimage": fields,
    "xrspatial": cost_distances,
    "igraph": betweenness,
    "routingkit_cch": hierarchies,
    "tslearn": gradients,
    "dtaidistance": dtaidistance_warpings,
    "aeon": aeon_warpings,
    "wildboar": wildboar_searches,
}


def table(osm: Path | None) -> Iterator[str]:
    yield from (f"| job | against | its time | `{wc.backend()}` |", "| --- | --- | ---: | ---: |")
    for module, cases in RIVALS.items():
        if importlib.util.find_spec(module) is None:
            yield f"| | {module} | not installed | |"
            continue
        for name, rival_name, rival, ours in cases(osm):
            np.testing.assert_allclose(ours(), rival(), rtol=1e-7, atol=1e-9, err_msg=name)
            theirs, our_time = best_times(rival, ours)
            yield f"| {name} | {rival_name} | {theirs * 1000:.2f} ms | {ratio_text(theirs / our_time)} |"
