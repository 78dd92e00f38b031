"""Memory, huge counts, pickles, threads, progress and Ctrl-C on a `GridMap`."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import close, peak_memory, random_grid, run_python, working_helpers

import waycount as wc


def town(side):
    """Blocks of houses between wide streets."""
    built = np.arange(side) % 32 >= 8
    built[-8:] = False
    return np.outer(built, built)


@pytest.mark.parametrize(
    ("grid", "rules", "turns"),
    [
        (np.zeros((100, 100), bool), wc.FOUR_WAY, 1000),
        (town(256), wc.FOUR_WAY, 300),
        (town(256), wc.EIGHT_WAY, 300),
        (town(256), wc.FOUR_WAY, 100),
    ],
)
def test_a_loose_turn_limit_costs_no_memory(monkeypatch, grid, rules, turns):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "1e8")
    goal = (-1, -1) if turns > 100 else (39, 200)
    free, limited = wc.shortest(grid, rules, goal=goal), rules.with_max_turns(turns)
    for found in (wc.shortest(grid, limited, goal=goal), wc.GridMap(grid, limited).shortest((0, 0), goal)):
        assert (found.cost, found.count) == (free.cost, free.count)


def test_a_turn_limit_that_rules_out_some_cheapest_routes(monkeypatch):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "1e8")
    grid = np.zeros((100, 100), bool)
    assert wc.shortest(grid, wc.FOUR_WAY.with_max_turns(20)).count == wc.count(grid, wc.CITY.with_max_turns(20))


def test_one_no_turn_cell_costs_little_memory():
    """Less than one more total for each cell, let alone one for each heading."""
    grid = np.zeros((400, 400), np.uint8)
    plain = peak_memory(lambda: wc.shortest(grid, wc.EIGHT_WAY))
    grid[0, -1] = 2
    assert peak_memory(lambda: wc.shortest(grid, wc.EIGHT_WAY)) < plain + 8 * grid.size


@pytest.mark.parametrize("outward", [False, True])
@pytest.mark.parametrize("preset", ["CITY", "PIPE", "DELANNOY", "FOUR_WAY", "EIGHT_WAY"])
def test_a_field_takes_sixty_bytes_a_cell(preset, outward):
    grid = np.zeros((600, 600), np.uint8)

    def read_all():
        field = wc.GridMap(grid, getattr(wc, preset)).field((0, 0) if outward else (-1, -1), outward=outward)
        assert field.cost[300, 300] > 0 and field.nearest[300, 300] == 0 and field.log_count[300, 300] >= 0

    assert peak_memory(read_all) <= 60 * grid.size


@pytest.mark.parametrize("form", ["none", "row", "column", "sparse"])
def test_demand_is_never_spread_into_a_table(form):
    site, places = wc.GridMap(np.zeros((4, 4))), np.random.default_rng(1).integers(0, 4, (3000, 2))
    if form == "sparse":
        demand = pytest.importorskip("scipy.sparse").coo_array((np.ones(3000), (range(3000), range(3000))))
    else:
        demand = {"none": None, "row": np.ones(3000), "column": np.ones((3000, 1))}[form]
    assert peak_memory(lambda: site.flows(places, places[::-1], demand)) < 3000**2 / 3


def test_a_huge_matrix_is_refused_before_it_is_allocated(monkeypatch):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "1e8")
    site = wc.GridMap(np.zeros((100, 100)))

    def refused():
        with pytest.raises(wc.TooLargeError, match="matrix"):
            site.matrix(np.ones((100, 100), bool))

    assert peak_memory(refused) < 1e7


@pytest.mark.parametrize("options", [{}, {"nearest": True}, {"theta": 0}, {"theta": 3}], ids=str)
def test_loads_with_counts_far_beyond_a_double(options):
    """The near trip has two routes, and shares its search with one that has 10**470."""
    site = wc.GridMap(np.zeros((700, 900), np.uint8))
    load = site.flows([(0, 0), (-2, -2)], (-1, -1), **options).load
    through = math.comb(800, 300) * math.comb(798, 399) / math.comb(1598, 699)
    assert load[300, 500] == pytest.approx(through, rel=1e-9)
    assert [load[0, 0], load[-1, -1], load.sum()] == pytest.approx([1, 2, 1599 + 3], rel=1e-9)
    if not options:
        np.testing.assert_allclose(site.flows((-1, -1), [(0, 0), (-2, -2)]).load, load, rtol=1e-9, atol=1e-200)
        assert close(site.field((-1, -1)).log_count[0, 0], math.log(math.comb(1598, 699)))


@pytest.mark.parametrize("theta", [1e3, 1e9, 1e300])
def test_a_large_theta_leaves_the_cheapest(theta):
    site = wc.GridMap(None, cost=np.random.default_rng(2).integers(1, 4, (12, 12)))
    cheapest = site.shortest((0, 0), (-1, -1)).share()
    np.testing.assert_allclose(site.efficient_routes((0, 0), (-1, -1), theta=theta).share(), cheapest, atol=1e-9)
    np.testing.assert_allclose(site.flows((0, 0), (-1, -1), theta=theta).load, cheapest, atol=1e-9)


PLACES = [(row, column) for row in range(0, 40, 6) for column in range(0, 40, 7)]


@pytest.fixture
def site():
    cost = np.random.default_rng(3).integers(1, 3, (40, 40)) / 10
    return wc.GridMap(random_grid(40, 40, 1), wc.EIGHT_WAY, cost=cost, turn_cost={("up", "left"): 1}, charge="mean")


def test_pickles(site):
    flows = site.flows(PLACES)
    stored = pickle.dumps((site, flows))
    assert b"waycount._" not in stored
    site_again, flows_again = pickle.loads(stored)
    assert isinstance(flows_again, wc.Flows) and isinstance(site_again.field(PLACES), wc.Field)
    assert np.array_equal(site_again.matrix(PLACES), site.matrix(PLACES))
    assert np.array_equal(flows_again.load, flows.load) and flows_again.unserved == flows.unserved


def test_later_changes_do_not_reach_the_map():
    grid, cost, turn_cost = np.zeros((3, 3), np.uint8), np.ones((3, 3)), {("right", "down"): 1}
    site, places = wc.GridMap(grid, cost=cost, turn_cost=turn_cost), np.array([(2, 2)])
    field = site.field(places)
    grid[:], cost[:], places[:], turn_cost["down", "right"] = 1, 9, 0, 5
    for each in (site, pickle.loads(pickle.dumps(site))):
        assert each.matrix((0, 0), (2, 2)).tolist() == [[4]]
    assert (field.routes((0, 0)).cost, field.nearest[0, 0], field.log_count[0, 0]) == (4, 0, 0)


def test_many_threads_query_one_map(site):
    shared = site.field(PLACES[:3])

    def answers(place):
        return [
            site.shortest(place, (-1, -1)).share(),
            site.efficient_routes((0, 0), place, theta=1).share(),
            site.field(place).log_count,
            site.matrix(place, PLACES),
            site.flows(PLACES, place).load,
            shared.routes(place).share(),
            shared.log_count,
        ]

    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(answers, PLACES))
    for place, found in zip(PLACES, together):
        assert all(map(np.array_equal, found, answers(place)))


CALLS = [("matrix", {}), ("flows", {}), ("flows", {"theta": 1}), ("flows", {"nearest": True})]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(("name", "options"), CALLS)
def test_progress_rises_to_its_total(eager_threads, site, name, options, threads):
    reports = []
    getattr(site, name)(PLACES, PLACES[:30], threads=threads, progress=lambda *pair: reports.append(pair), **options)
    done, totals = zip(*reports)
    assert list(done) == sorted(done) and set(totals) == {done[-1]} and done[-1] > 0


def test_progress_bar(site, capsys):
    site.matrix(PLACES, progress=True)
    assert capsys.readouterr().err.endswith("100%\n")


@pytest.mark.parametrize(("name", "options"), CALLS[:3])
def test_an_exception_from_progress_stops_every_thread(eager_threads, name, options):
    site, reports = wc.GridMap(np.zeros((300, 300))), []
    places = np.eye(300, dtype=bool) | np.eye(300, k=5, dtype=bool)

    def give_up(done, total):
        if done:
            reports.append(done / total)
            raise LookupError("enough")

    with pytest.raises(LookupError, match="enough"):
        getattr(site, name)(places, threads=3, progress=give_up, **options)
    assert not working_helpers() and max(reports) < 1
    assert site.shortest((0, 0), (2, 2)).count == 6


@pytest.mark.parametrize("call", ["matrix(places)", "flows(places, threads=2)", "flows(places, theta=1, threads=2)"])
def test_ctrl_c(call):
    code = f"""
import _thread, threading, numpy as np, waycount as wc
site = wc.GridMap(np.zeros((1000, 1000), np.uint8), wc.EIGHT_WAY)
places = np.random.default_rng(1).integers(0, 1000, (3000, 2))
threading.Timer(0.4, _thread.interrupt_main).start()
try:
    site.{call}
except KeyboardInterrupt:
    print("stopped", site.shortest((0, 0), (1, 2)).count)
"""
    done = run_python(code, timeout=30)
    assert done.stdout.strip() == "stopped 2", done.stderr
