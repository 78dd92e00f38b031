"""Time, memory and growth at scale. Each measurement runs in a new process; memory is read from Linux's /proc."""

import concurrent.futures
import contextlib
import ctypes
import io
import multiprocessing
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from inputs import PRIME, random_grid, street_grid, town
from ratios import best_times

import waycount as wc

Figure = tuple[str, float, float, str]  # name, measured, the bound that we hold it to, unit
THREADED = 0.59  # the time with two threads, against one


def megabytes(field: str) -> float:
    return int(Path("/proc/self/status").read_text(encoding="utf-8").partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


def measured(call: Callable[[], Any]) -> tuple[float, float]:
    """Seconds, and the peak of memory above what was in use before."""
    ctypes.CDLL(None).malloc_trim(0)  # or memory that was freed would be used again unseen
    Path("/proc/self/clear_refs").write_text("5", encoding="utf-8")
    before, began = megabytes("VmRSS"), time.perf_counter()
    call()
    return time.perf_counter() - began, megabytes("VmHWM") - before


def large_array() -> list[Figure]:
    grid = random_grid(16000, 16000)
    memory = measured(lambda: wc.count(grid, mod=PRIME))[1]
    tenth = grid[:5060, :5060].copy()
    small, large = best_times(lambda: wc.count(tenth, mod=PRIME), lambda: wc.count(grid, mod=PRIME))
    return [
        ("Modular count of 16000 x 16000: memory beyond the array", memory, 16, "MB"),
        ("The same: time, against a tenth of the cells", large / small, 13, "x"),
    ]


def zarr_array() -> list[Figure]:
    import zarr

    with tempfile.TemporaryDirectory() as folder:
        stored = zarr.open(folder, mode="w", shape=(50000, 50000), chunks=(2000, 2000), dtype="u1")
        band = random_grid(2000, 50000, walls=1)
        for first in range(0, 50000, 2000):
            stored[first : first + 2000] = band
        del band
        seconds, _ = measured(lambda: wc.count(stored, mod=PRIME))
    name = f"Modular count of a 50000 x 50000 Zarr array ({seconds:.0f} s): the whole process"
    return [(name, megabytes("VmHWM"), 500, "MB")]


def sparse() -> list[Figure]:
    # In rising order both ways, every wall can be reached from every earlier one: the worst case.
    walls = np.sort(np.random.default_rng(2).integers(1, 10**7 - 1, (7850, 2)), axis=0).tolist()
    seconds, _ = measured(lambda: wc.count_sparse((10**7, 10**7), walls, mod=PRIME))
    few, grid = np.random.default_rng(2).integers(1, 9999, (200, 2)), np.zeros((10**4, 10**4), np.uint8)
    grid[tuple(few.T)] = 1
    listed, drawn = best_times(lambda: wc.count_sparse(grid.shape, few.tolist()), lambda: wc.count(grid), rounds=2)
    return [
        ("`count_sparse`, sides of 10^7, 7,850 walls", seconds, 3, "s"),
        ("`count_sparse`, exact, sides of 10^4, 200 walls: time, against `count`", listed / drawn, 1, "x"),
    ]


def route_set() -> list[Figure]:
    grid = random_grid(4000, 4000)

    def work() -> None:
        found = wc.routes(grid)
        assert found.share()[0, 0] and len(found.sample(100, rng=1)) == 100

    name = "`routes` on 4000 x 4000, `share()` and 100 samples"
    return [(name, measured(work)[0], 2, "s"), ("The same: the whole process", megabytes("VmHWM"), 1000, "MB")]


def shortest_growth() -> list[Figure]:
    def trip(grid: Any) -> Callable[[], Any]:
        return lambda: wc.shortest(grid, wc.EIGHT_WAY).central()

    small, large = best_times(trip(town(632)), trip(town(2000)))
    return [("`shortest` on 2000 x 2000: time, against a tenth of the cells", large / small, 15, "x")]


def gradient_memory() -> list[Figure]:
    weights = np.random.default_rng(2).normal(size=(6000, 6000))
    memory = measured(lambda: wc.routes(None, wc.PIPE, log_weights=weights).share())[1]
    return [("Weighted `PIPE` shares on 6000 x 6000: memory beyond the weights", memory / 36, 28, "bytes a cell")]


def long_warping() -> list[Figure]:
    x, y = np.random.default_rng(2).normal(size=(2, 50_000)).cumsum(1)
    began, warping = time.perf_counter(), wc.dtw(x, y)
    i, j = warping.path.T
    name = f"The `dtw` path of two series of 50,000 ({time.perf_counter() - began:.1f} s): the whole process"
    np.testing.assert_allclose(np.square(x[i] - y[j]).sum(), warping.cost)
    return [(name, megabytes("VmHWM"), 300, "MB")]


def narrow_band() -> list[Figure]:
    def work() -> None:
        route = wc.best(None, log_weights=np.broadcast_to(0.5, (10**6, 10**6)), band=5)
        assert 2 * route.log_weight == len(route.cells) == 2 * 10**6 - 1

    return [("`best` on 10^6 x 10^6 broadcast weights, with `band=5`", measured(work)[0], 5, "s")]


def grid_trips() -> list[Figure]:
    def trip(site: wc.GridMap) -> Callable[[], Any]:
        return lambda: site.shortest((10, 10), (30, 40)).central()

    small, large = best_times(*(trip(wc.GridMap(np.zeros((n, n), np.uint8), wc.EIGHT_WAY)) for n in (64, 4000)))
    most = 0.0
    for rules in (wc.CITY, wc.PIPE, wc.DELANNOY, wc.FOUR_WAY, wc.EIGHT_WAY):
        site = wc.GridMap(np.zeros((3000, 3000), np.uint8), rules)
        most = max(most, measured(lambda: site.field((-1, -1)).log_count)[1] / 9)  # noqa: B023
    plain = town(256)
    marked, site = plain.copy(), wc.GridMap(plain, wc.EIGHT_WAY)
    marked[tuple(np.argwhere(plain[:, -1:] == 0)[0] + (0, 255))] = 2
    without, with_one = best_times(*(lambda g=g: wc.shortest(g, wc.EIGHT_WAY).count for g in (plain, marked)))
    goals = np.random.default_rng(2).choice(np.argwhere(plain == 0), 64)
    one, two = best_times(*(lambda n=n: site.flows(plain == 0, goals, threads=n) for n in (1, 2)), rounds=10)
    return [
        ("A short trip on a `GridMap` of 4000 x 4000: time, against 64 x 64", large / small, 3, "x"),
        ("A `field` with its counts, under the preset that takes most", most, 60, "bytes a cell"),
        ("`shortest` with one far no-turn cell: time, against none", with_one / without, 1.5, "x"),
        ("`flows` on a grid with two threads: time, against one", two / one, THREADED, "x"),
    ]


def landscapes() -> list[Figure]:
    """The peak of resident memory while a landscape is built under `QUEEN` and gives one field's `cost`.

    The caller's own float64 arrays are not counted. The field's `nearest`, `log_count` and `routes` are not asked for.
    """
    cost = np.random.default_rng(2).uniform(1, 20, (4000, 4000))
    hills = 300 * np.sin(np.arange(4000) / 70)[:, None] * np.cos(np.arange(4000) / 90) + cost / 10
    place = {"transform": (30, 0, 5e5, 0, -30, 41e5)}
    flat = measured(lambda: wc.Landscape(cost, **place).field((2000, 2000)).cost)[1]
    hilly = measured(lambda: wc.Landscape(cost, elevation=hills, **place).field((2000, 2000)).cost)[1]
    return [
        ("A `Landscape` of 4000 x 4000 and a field's `cost`: peak beyond the arrays", flat / 16, 30, "bytes a cell"),
        ("The same, with both costs and slopes", hilly / 16, 60, "bytes a cell"),
    ]


def road_trips() -> list[Figure]:
    """A made-up town has about as many edges as Porto. A lattice of streets is the worst case for a hierarchy."""

    def jobs(side: int, towns: int = 1) -> dict[str, Callable[..., Any]]:
        network, generator = street_grid(side, towns).prepare(), np.random.default_rng(2)
        ids, times = network.junctions, network.times * 2
        places, near = generator.choice(ids, 2000), generator.choice(ids[(ids // side < 60) & (ids % side < 60)], 300)
        return {
            "flows": lambda threads=1: network.flows(ids, places[:128], threads=threads),
            "matrix": lambda threads=1: network.matrix(places, threads=threads),
            "local": lambda: network.flows(near),
            "times": lambda: network.with_times(times),
        }

    small, large = jobs(230), jobs(230, 10)
    memory = [measured(each["flows"])[1] for each in (small, large)]
    growth = {name: np.divide(*best_times(large[name], small[name])) for name in small}
    lattice = np.divide(*best_times(jobs(727)["times"], small["times"], rounds=2))
    shared = {
        name: np.divide(*best_times(lambda job=small[name]: job(2), small[name], rounds=10))
        for name in ("flows", "matrix")
    }
    return [
        ("Ten towns against one, `flows` from every junction: time", growth["flows"], 13, "x"),
        ("The same: memory", memory[1] / memory[0], 13, "x"),
        ("Ten towns, a 2000 x 2000 `matrix`: time", growth["matrix"], 13, "x"),
        ("Ten towns, `flows` among 300 places in one district: time", growth["local"], 4, "x"),
        ("Ten towns, `with_times`: time", growth["times"], 13, "x"),
        ("`with_times` on one lattice of ten times the streets, whose hierarchy grows as n^1.5", lattice, 50, "x"),
        ("`flows` on roads with two threads: time, against one", shared["flows"], THREADED, "x"),
        ("`matrix` on roads with two threads: time, against one", shared["matrix"], THREADED, "x"),
    ]


def text_file() -> list[Figure]:
    text = np.full((7072, 2 * 7072), ord(" "), np.uint8)
    text[:, ::2], text[:, -1] = random_grid(7072, 7072) + ord("0"), ord("\n")
    with tempfile.NamedTemporaryFile() as file:
        text.tofile(file.name)
        seconds, memory = measured(lambda: wc.read_grid(file.name))
        with open(file.name, "wb") as table:
            table.write(b",a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t\n")
            table.writelines(b"%d%s\n" % (row, b",0,1" * 10) for row in range(2_100_000))
        labelled = measured(lambda: wc.read_grid(file.name))[0]
    return [
        ("`read_grid`, 100 MB of text", seconds, 2, "s"),
        ("The same: memory", memory, 400, "MB"),
        ("`read_grid`, 100 MB in short rows with labels", labelled, 2, "s"),
    ]


def wait_after_ctrl_c(call: Callable[[], Any]) -> float:
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    began = time.perf_counter()
    signal.setitimer(signal.ITIMER_REAL, 0.5)
    with contextlib.suppress(KeyboardInterrupt):
        call()
        raise AssertionError("the call ended by itself")
    return time.perf_counter() - began - 0.5


def ctrl_c() -> list[Figure]:
    huge, walls = np.broadcast_to(np.uint8(0), (200_000, 200_000)), [(n, n) for n in range(1, 40_000)]
    site, network = wc.GridMap(huge[:4000, :4000], wc.EIGHT_WAY), street_grid(230).prepare()
    weights, series = np.broadcast_to(0.5, (10**5, 200, 200)), np.arange(400_000.0)
    noise = np.random.default_rng(2).normal(size=4_000_000)  # in which no bound prunes a pair
    field, diagonal = wc.GridMap(huge[:1000, :1000], wc.EIGHT_WAY), [(n, n) for n in range(1000)]
    calls = [
        lambda: wc.count_many(np.broadcast_to(np.uint8(0), (10**6, 250, 250)), threads=2),
        lambda: wc.log_count_many(weights, threads=2),
        lambda: wc.log_count(huge[:20000, :20000], move_log_weights={"right": 1}),
        lambda: wc.routes(huge[:8000, :8000], wc.CITY.with_max_turns(20)).sample(1),
        lambda: site.field((0, 0)).log_count,
        lambda: site.matrix([(n, n) for n in range(4000)], threads=2),
        lambda: site.flows([(0, 0)] * 99, [(-1, -1)] * 99, theta=1, threads=2),
        lambda: network.flows(network.junctions, threads=2),
        lambda: wc.city_routes(huge),
        lambda: wc.count(huge, mod=PRIME, threads=2),
        lambda: wc.pipe_routes(huge[:30000, :30000]),
        lambda: wc.count(huge, wc.CITY.with_max_turns(200), mod=PRIME),
        lambda: wc.log_count(huge),
        lambda: wc.city_routes([[0] * 10**5] * 10**6),
        lambda: wc.count_table(huge[:3000, :3000]),
        lambda: wc.count_many(np.broadcast_to(np.uint8(0), (10**7, 99, 99)), mod=PRIME),
        lambda: wc.count_sparse((10**7, 10**7), walls, mod=PRIME),
        lambda: wc.routes(huge[:12000, :12000]).share(),
        lambda: wc.shortest(huge[:4000, :4000], wc.EIGHT_WAY, turn_cost=1),
        lambda: wc.best(None, wc.PIPE, log_weights=np.broadcast_to(0.5, (40_000, 40_000))),
        lambda: wc.dtw(series, series),
        lambda: wc.dtw_matrix(series.reshape(2000, -1), gamma=1, threads=2),
        lambda: wc.dtw_nearest(noise.reshape(4000, -1), threads=2),
        lambda: wc.dtw_search(noise[:1000] ** 2, noise, threads=2),
        lambda: wc.dtw_barycenter(noise.reshape(1000, -1)),
        lambda: wc.dtw_barycenter(noise.reshape(1000, -1), gamma=1),
        lambda: field.walks(1).matrix(diagonal, threads=2),
        lambda: network.walks(0.01).flows(network.junctions[:5000], threads=2),
        lambda: field.circuit(diagonal, threads=2).current,
        lambda: site.nearby(diagonal, limit=2000, threads=2),
        lambda: network.nearby(network.junctions, k=500, threads=2),
    ]
    delays = [min(wait_after_ctrl_c(call) for _ in range(3)) for call in calls]
    return [(f"Ctrl-C: the longest wait, of {len(calls)} kinds of call", max(delays), 0.2, "s")]


def leaks() -> list[Figure]:
    good, network = random_grid(40, 40, walls=2), street_grid(6).prepare()
    bad, rows, limited = np.where(np.eye(40)[::-1], 9, good), good.tolist(), wc.CITY.with_max_turns(3)

    site = wc.GridMap(good[:9, :9], wc.EIGHT_WAY)

    def refuse(done: int, total: int) -> None:
        raise ValueError

    calls = [
        *(lambda g=g: wc.pipe_routes(g) for g in (good, rows, bad, [[0, None]], [[0], []])),
        *(lambda g=g: wc.count(g, limited, mod=3**50, start=(1, 1)) for g in (good, bad)),
        *(lambda g=g: wc.count_many([g[:6, -6:]] * 5) for g in (good, bad)),
        *(lambda g=g: wc.log_count(None, log_weights=g) for g in (good, bad * 1e9)),
        *(lambda g=g: wc.shortest(g, wc.EIGHT_WAY).central() for g in (good, bad, [[0, 1]])),
        *(lambda t=t: wc.read_grid(io.StringIO(t)) for t in ("0 1\n2 0\n", "0 1\n2 x\n", "[[0], [")),
        *(lambda end=end: network.efficient_routes(0, end).mean_time for end in (32, -1)),
        *(lambda g=g: wc.share_many(g[None, :9, -9:] * 2e8, wc.PIPE) for g in (good, bad)),
        *(lambda end=end: site.flows([(0, 0), (1, 1)], [end], theta=1) for end in ((5, 5), (9, 9))),
        lambda: site.field((0, 0), outward=True).routes((5, 5)).count,
        lambda: site.matrix([(0, 0)], progress=refuse),
        lambda: wc.shortest(good[:9, :9], wc.FOUR_WAY.with_max_turns(2), heading="up"),
        lambda: wc.log_table(good[:9, :9], move_log_weights={"down": 1}),
        lambda: network.with_times(network.times).matrix(network.junctions),
        lambda: network.flows(network.junctions),
        lambda: wc.count(good, progress=refuse),
        lambda: wc.count_table(good[:5]),
        lambda: wc.count_sparse((900, 900), [(3, 4)], mod=360),
        lambda: wc.routes(good[:9, :9]).sample(2, rng=1),
        lambda: wc.routes(good[:9, :9])[5],
        *(lambda w=w: wc.best_many(np.full((3, 5, 5), w), band=2) for w in (1.0, np.nan)),
        lambda: wc.dtw(good[0], good[1], gamma=1).gradient(),
        lambda: wc.dtw_matrix(good[:3]),
    ]

    def run(rounds: int) -> float:
        for call in calls * rounds:
            with contextlib.suppress(ValueError):
                call()
        return megabytes("VmRSS")

    # CPython keeps up to 2,000 freed tuples of each size, and a call may add only one to those in a round.
    warm, rounds = run(2000), 4000
    name = f"Growth over {rounds * len(calls):,} calls of {len(calls)} kinds, failing ones included"
    return [(name, run(rounds) - warm, 0.5, "MB")]


def roads(osm: Path) -> list[Figure]:
    began = time.perf_counter()
    network = wc.RoadNetwork.from_osm(osm)
    imported = time.perf_counter() - began
    trips = np.random.default_rng(2).choice(network.tails, (200, 2)).tolist()

    def answers(of: wc.RoadNetwork) -> list[Any]:
        return [(r.count, r.time, r.distance, r.mean_time) for r in (of.efficient_routes(*trip) for trip in trips)]

    expected, query = answers(network), measured(lambda: answers(network))[0] / len(trips)
    prepared = measured(network.prepare)[0]
    with tempfile.TemporaryDirectory() as folder:
        network.save(f"{folder}/net")
        loaded = measured(lambda: wc.RoadNetwork.load(f"{folder}/net"))[0]
        assert answers(network) == answers(wc.RoadNetwork.load(f"{folder}/net")) == expected
    return [
        (f"`from_osm`, {osm.name} ({len(network.tails):,} edges)", imported, 10, "s"),
        ("The same: `prepare`", prepared, 20, "s"),
        ("The same: `load`", loaded, 0.5, "s"),
        ("The same: an unprepared query, the mean of 200", query * 1000, 40, "ms"),
    ]


def spots(osm: Path) -> list[Figure]:
    network, generator = wc.RoadNetwork.from_osm(osm).prepare(), np.random.default_rng(2)
    shapes = network.to_geodataframe().geometry.get_coordinates().to_numpy()
    lon, lat = (generator.choice(shapes, 100_000) + generator.normal(0, 0.0005, (100_000, 2))).T
    homes = network.snap(lat=lat[:1000], lon=lon[:1000], within=np.inf)
    junctions = network.nearest(lat=homes.lat, lon=homes.lon)
    snapping = measured(lambda: network.snap(lat=lat, lon=lon, within=np.inf))[0]
    slower = np.divide(*best_times(lambda: network.matrix(homes), lambda: network.matrix(junctions)))
    return [
        (f"`snap`, 100,000 points beside the roads of {osm.name}, once indexed", snapping, 1, "s"),
        ("The same: a prepared `matrix` of 1,000 spots, against 1,000 junctions", slower, 3, "x"),
    ]


def table(osm: Path | None) -> Iterator[str]:
    yield from ("| what | measured | bound |", "| --- | ---: | ---: |")
    plain = (large_array, zarr_array, sparse, route_set, gradient_memory, shortest_growth, grid_trips, road_trips)
    plain += (long_warping, narrow_band, landscapes, text_file, ctrl_c, leaks)
    for job in [(function,) for function in plain] + [(roads, osm), (spots, osm)] * (osm is not None):
        with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            for name, value, bound, unit in process.submit(*job).result():
                figure = f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"
                yield f"| {name} | {figure if value <= bound else f'**{figure}, missed**'} | {bound} {unit} |"
