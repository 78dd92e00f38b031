"""waycount beside what a user would otherwise run. Both sides must give the same answer."""

import ctypes
import functools
import math
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from inputs import PRIME, random_grid, street_grid, town
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

import waycount as wc
from waycount._simd.dispatch import select

Call = Callable[[], Any]
Case = tuple[str, str, Call, Call]  # name, the rival's name, the rival, waycount


@functools.cache
def library() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(__file__).with_name("baselines.c"), f"{folder}/baselines.so"
        subprocess.run(
            ["cc", "-O3", "-march=native", "-shared", "-fPIC", source, "-o", built, "-lgmp", "-lm"], check=True
        )
        return ctypes.CDLL(built)


def in_c(name: str, array: Any, *more: int) -> Call:
    function = getattr(library(), name)
    function.restype = ctypes.c_double if array.dtype == float else ctypes.c_int64
    return functools.partial(
        function, array.ctypes.data_as(ctypes.c_void_p), *map(ctypes.c_int64, (*array.shape, *more))
    )


def city_in_python(grid: list[list[int]]) -> int:
    south, east = [1] + [0] * (len(grid[0]) - 1), 0
    for row in grid:
        east = 0
        for column, cell in enumerate(row):
            if cell == 1:
                east = south[column] = 0
            elif cell == 0:
                east = south[column] = (east + south[column]) % 20170805
    return east


def repeated(call: Call, times: int) -> Call:
    return lambda: sum(call() for _ in range(times))


def city(name: str, grid: Any, function: str = "city", mod: int = PRIME, rules: wc.Rules = wc.CITY) -> Case:
    # C reads a Fortran-ordered grid as its transpose, which has the same count.
    rival = in_c(function, grid if grid.flags.c_contiguous else grid.T, mod)
    return name, "C", rival, lambda: wc.count(grid, rules, mod=mod)


def founding_cases() -> Iterator[Case]:
    """The two original problems at their largest. C reads bytes, and takes all the houses in one call."""
    grid, houses = random_grid(500, 500), random_grid(2000, 32, 32, walls=3, straight=0)
    floats, each, counts = grid.astype(float), list(houses), np.empty(grid.shape, np.int64)
    in_bytes, all_houses = in_c("city", grid, 20170805), in_c("small_pipe_exact", houses, 0)
    yield "City, 500 x 500", "C", in_bytes, lambda: wc.city_routes(grid)
    yield "The same as `float64`", "C on bytes", in_bytes, lambda: wc.city_routes(floats)
    fill = in_c("city_table", grid, PRIME, counts.ctypes.data)
    yield (
        "Its `count_table`",
        "C",
        lambda: (fill(), int(counts[-1, -1]))[1],
        lambda: int(wc.count_table(grid, mod=PRIME)[-1, -1]),
    )
    yield "Pipe, exact, 32 x 32, 2000 calls", "C", all_houses, lambda: sum(map(wc.pipe_routes, each))
    yield "The same by `count_many`", "C", all_houses, lambda: sum(wc.count_many(houses, wc.PIPE))


def grid_cases() -> Iterator[Case]:
    grid, house = random_grid(2000, 2000), random_grid(2000, 2000, walls=3, straight=0)
    yield from founding_cases()
    yield city("City, 2000 x 2000", grid)
    large = random_grid(16000, 16000)
    yield city("City, 16000 x 16000", large)
    yield (
        "The same on two threads",
        "one thread",
        *(functools.partial(wc.count, large, mod=PRIME, threads=n) for n in (1, 2)),
    )
    yield city("Pipe, 2000 x 2000", house, "pipe", rules=wc.PIPE)
    yield (
        "Pipe, exact, 2000 x 2000",
        "C with GMP",
        in_c("pipe_gmp", house, PRIME),
        lambda: wc.pipe_routes(house) % PRIME,
    )
    for name, rows, times in (
        ("500 x 500", random_grid(500, 500).tolist(), 1),
        ("4 x 5, 1000 calls", [[0, 0, 2, 0, 0]] * 4, 1000),
    ):
        sides = (repeated(functools.partial(call, rows), times) for call in (city_in_python, wc.city_routes))
        yield f"City, lists, {name}", "Python", *sides
    grids = random_grid(100_000, 16, 16)
    yield (
        "`count_many`, 100,000 of 16 x 16",
        "C",
        in_c("small_city_modular", grids, PRIME),
        lambda: sum(wc.count_many(grids, mod=PRIME)),
    )
    weights = np.random.default_rng(2).normal(size=(2000, 2000))
    yield "`log_weights`, 2000 x 2000", "C", in_c("polymer", weights), lambda: wc.log_count(None, log_weights=weights)
    yield city("City, 8 x 1,000,000", random_grid(8, 10**6, walls=0))
    yield city("City, 1,000,000 x 8", random_grid(10**6, 8, walls=0))
    yield city("City, 4096 x 4096", random_grid(4096, 4096))
    words, count = grid.astype(np.int64), wc.count(grid, mod=PRIME)
    yield city("City, `int64` array", words, "city_int64")
    yield "The same", "NumPy's `max` of it", lambda: words.max() and count, lambda: wc.count(words, mod=PRIME)
    yield city("City, Fortran order", np.asfortranarray(grid))
    yield city("City, 61-bit modulus", grid, "city_long_modulus", mod=2**61 - 1)
    walled = random_grid(2000, 2000, walls=98, straight=0)
    walled[0] = walled[:, -1] = 0
    yield city("City, 98% walls", walled, "city_branching")
    sparse = random_grid(1000, 1000, walls=0, straight=1)
    yield city("At most 19 turns (40 states), 1000 x 1000", sparse, "city_19_turns", rules=wc.CITY.with_max_turns(19))


def best_cases() -> Iterator[Case]:
    generator = np.random.default_rng(2)
    batch, pair, many = (generator.normal(size=shape) for shape in ((200, 128, 128), (2, 2000), (100, 256)))
    yield (
        "`best_many`, 200 of 128 x 128",
        "C",
        in_c("best_routes", batch),
        lambda: sum(route.log_weight for route in wc.best_many(batch)),
    )
    yield "`dtw`, length 2000", "C", in_c("warp_pairs", pair), lambda: wc.dtw(*pair).cost
    yield "`dtw_matrix`, 100 of length 256", "C", in_c("warp_pairs", many), lambda: wc.dtw_matrix(many).sum() / 2


def shortest_case() -> Case:
    grid = town(256)
    free, edges = np.pad(grid == 0, 1), []
    numbers, (rows, columns) = np.arange(free.size).reshape(free.shape), np.nonzero(free)
    for down, right in (move.step for move in wc.EIGHT_WAY.moves.values()):
        fits = free[rows + down, columns + right] & free[rows + down, columns] & free[rows, columns + right]
        tails = numbers[rows, columns][fits]
        edges.append((np.full(len(tails), math.hypot(down, right)), tails, tails + down * free.shape[1] + right))
    lengths, tails, heads = map(np.concatenate, zip(*edges))
    graph = csr_array((lengths, (tails, heads)), shape=(free.size, free.size))
    trips = connected_pairs(graph)

    def query(trip: Any) -> float:
        start, goal = (np.subtract(divmod(node, free.shape[1]), 1).tolist() for node in trip)
        best = wc.shortest(grid, wc.EIGHT_WAY, start=start, goal=goal)
        assert best.count and best.share().any() and len(best.central())
        return best.cost

    name = "`shortest` with count, shares and central route, 40 trips on 256 x 256"
    return name, "SciPy's whole tree", lambda: distances(graph, trips), lambda: sum(map(query, trips))


def road_case(osm: Path | None) -> Case:
    """Without turn bans, which SciPy can't obey."""
    given = wc.RoadNetwork.from_osm(osm) if osm else street_grid(240)
    times = np.maximum(np.rint(given.times * 1000), 1) / 1000
    network = wc.RoadNetwork(given.tails, given.heads, given.lengths, times).prepare()
    ids, ends = np.unique(np.append(given.tails, given.heads), return_inverse=True)
    # SciPy would add up parallel edges, so only the fastest of each is kept.
    fastest = dict(sorted(zip(zip(*ends.reshape(2, -1).tolist()), times.tolist()), reverse=True))
    graph = csr_array((list(fastest.values()), tuple(zip(*fastest))), shape=(len(ids), len(ids)))
    trips = connected_pairs(graph)

    def query(trip: Any) -> float:
        found = network.efficient_routes(*ids[trip].tolist())
        assert found.count
        return found.time

    name = f"Efficient routes, prepared, 40 trips on {osm.name if osm else 'a street grid'}"
    return name, "SciPy's whole tree", lambda: distances(graph, trips), lambda: sum(map(query, trips))


def connected_pairs(graph: Any) -> Any:
    parts = connected_components(graph, connection="strong")[1]
    return np.random.default_rng(2).choice(np.flatnonzero(parts == np.bincount(parts).argmax()), (40, 2))


def distances(graph: Any, trips: Any) -> float:
    return float(sum(dijkstra(graph, indices=origin)[destination] for origin, destination in trips))


def best_times(*calls: Call, rounds: int = 5, seconds: float = 2) -> list[float]:
    """The calls take turns for some seconds, `rounds` times at least, so that a slow spell hits them alike."""
    best, until = [math.inf] * len(calls), time.perf_counter() + seconds
    while rounds > 0 or time.perf_counter() < until:
        rounds -= 1
        for index, call in enumerate(calls):
            began = time.perf_counter()
            call()
            best[index] = min(best[index], time.perf_counter() - began)
    return best


def ratio_text(ratio: float) -> str:
    return f"{ratio:.1f}x" if ratio >= 1 else f"**{ratio:.2f}x**"


def table(osm: Path | None) -> Iterator[str]:

    def on(name: str, call: Call) -> Any:
        select(name)
        return call()

    backends = wc.backends()
    yield f"| case | against | its time | {' | '.join(f'`{name}`' for name in backends)} |"
    yield "| --- | --- |" + " ---: |" * (1 + len(backends))
    for name, rival_name, rival, ours in (*grid_cases(), *best_cases(), shortest_case(), road_case(osm)):
        ratios = []
        for backend in backends:
            expected, found = on(backend, rival), on(backend, ours)
            assert expected and (found == expected if isinstance(found, int) else math.isclose(found, expected)), name
            theirs, our_time = best_times(rival, ours)
            ratios.append((theirs, theirs / our_time))
        cells = (ratio_text(ratio) for _, ratio in ratios)
        yield f"| {name} | {rival_name} | {ratios[0][0] * 1000:.1f} ms | {' | '.join(cells)} |"
    select(backends[0])
