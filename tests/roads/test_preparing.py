import pickle

import numpy as np
import pytest

import waycount as wc
from waycount._roads.hierarchy.contraction import finite_arcs
from waycount._roads.hierarchy.preparing import (
    OverBudgetError,
    _without_repeats,
    build_hierarchy,
    choose_ranks,
    dissection_order,
    links_of,
    shortcut_costs,
)


@pytest.fixture
def by_itself(monkeypatch, only_prepared_on_request):
    monkeypatch.setattr("waycount._roads.hierarchy.effort.VISITS_WORTH_STARTING", 0)


def town(side=14):
    """A lattice with some one-way streets and a loop. Its last two edges are the only way to and from a corner."""
    generator, grid = np.random.default_rng(0), np.arange(side * side).reshape(side, side)
    pairs = np.concatenate([np.stack([each[:-1].ravel(), each[1:].ravel()], 1) for each in (grid, grid.T)])
    pairs = np.concatenate([pairs, pairs[generator.random(len(pairs)) < 0.9, ::-1], [[5, 5], [0, -1], [-1, 0]]])
    return wc.RoadNetwork(*pairs.T, np.ones(len(pairs)), generator.integers(1, 5, len(pairs)))


def is_prepared(network):
    return "prepared" in repr(network)


def assert_same_answers(network, plain):
    ids = plain.junctions
    np.testing.assert_array_equal(network.matrix(ids), plain.matrix(ids))
    for theta in (None, 0):
        ours, theirs = (each.flows(ids[::5], ids[::3], theta=theta) for each in (network, plain))
        np.testing.assert_allclose(ours.load, theirs.load, rtol=1e-10)
    assert network.fastest(-1, 50).time == plain.fastest(-1, 50).time


@pytest.mark.parametrize("odd", [3, np.inf, 6e5, 2e6, 1e9])
@pytest.mark.parametrize("shortest_fan", [1, 6, 32])
def test_new_times_of_any_size(backend, monkeypatch, odd, shortest_fan):
    monkeypatch.setattr("waycount._roads.hierarchy.retiming.SHORTEST_FAN", shortest_fan)
    plain = town()
    times = plain.times.copy()
    times[[-1, -2, 7, 100, 300]] = odd
    changed = town().prepare().with_times(times)
    assert_same_answers(changed, plain.with_times(times))
    assert_same_answers(pickle.loads(pickle.dumps(changed)).with_times(plain.times), plain)
    assert not is_prepared(plain)


def tangle():
    """Random roads, whose highest nodes have more arcs than a quad's steps can span."""
    tails, heads = np.random.default_rng(0).integers(0, 700, (2, 2000))
    return wc.RoadNetwork(tails, heads, np.ones(2000), np.ones(2000))


@pytest.mark.parametrize("has_room", [True, False])
@pytest.mark.parametrize("build", [lambda: town(30), tangle], ids=["town", "tangle"])
def test_new_times_give_every_shortcut_its_cost(backend, monkeypatch, build, has_room):
    network = build().prepare()
    links = network._contents.hierarchy.links
    if not has_room:
        monkeypatch.setattr("waycount._roads.hierarchy.retiming.memory_limit", lambda: 0)
    changed = network.with_times(np.random.default_rng(1).uniform(1, 99, len(network.times)))._contents
    costs = shortcut_costs(links, changed.turns.backward.costs)
    for direction, arcs in enumerate([changed.hierarchy.upward, changed.hierarchy.downward]):
        for ours, expected in zip(arcs, finite_arcs(links.firsts, links.heads, costs, direction)):
            np.testing.assert_array_equal(ours, expected)
    assert (len(changed.hierarchy.plan.quads) > 1) == has_room
    assert build is not tangle or np.diff(changed.hierarchy.upward.firsts).max() > 256


def test_a_large_matrix_prepares(by_itself):
    network = town()
    ids = network.junctions
    np.testing.assert_array_equal(network.matrix(ids), town().prepare().matrix(ids))
    assert is_prepared(network)


def test_few_or_short_searches_do_not_prepare(by_itself):
    network = town()
    ids = network.junctions
    network.matrix(ids, ids[:3])
    network.matrix(np.repeat(ids[:3], 100))
    network.flows(ids, ids, nearest=True)
    network.flows(ids, ids, np.eye(len(ids), k=1))
    assert not is_prepared(network)


def test_work_counts_across_new_times(by_itself):
    base, prepared = town(), []
    for extra in range(10):
        changed = base.with_times(base.times + extra)
        found = changed.flows(base.junctions[::10], base.junctions)
        prepared.append(is_prepared(changed))
    assert not prepared[0]
    assert is_prepared(base.with_times(base.times))
    expected = town().with_times(base.times + 9).flows(base.junctions[::10], base.junctions)
    np.testing.assert_allclose(found.load, expected.load, rtol=1e-10)


def test_it_goes_on_unprepared_without_the_memory(by_itself, monkeypatch):
    network = town()
    expected = town().prepare().matrix(network.junctions)
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "500000")
    np.testing.assert_array_equal(network.matrix(network.junctions), expected)
    assert not is_prepared(network)


def ring_with_chords(size):
    generator, each = np.random.default_rng(0), np.arange(size)
    tails, heads = np.r_[each, each], np.r_[np.roll(each, 1), generator.integers(0, size, size)]
    return wc.RoadNetwork(
        np.r_[tails, heads], np.r_[heads, tails], np.ones(4 * size), generator.integers(1, 9, 4 * size)
    )


def test_a_tangle_is_not_prepared_nor_tried_at_every_call(by_itself, monkeypatch):
    network, budgets = ring_with_chords(600), []

    def recorded(turns, budget):
        budgets.append(budget)
        return build_hierarchy(turns, budget)

    monkeypatch.setattr("waycount._roads.hierarchy.effort.build_hierarchy", recorded)
    expected = ring_with_chords(600).prepare().matrix(network.junctions[:150])
    for _ in range(8):
        np.testing.assert_array_equal(network.matrix(network.junctions[:150]), expected)
    assert not is_prepared(network)
    assert len(budgets) == 2 and budgets[1] >= 4 * budgets[0]


@pytest.mark.parametrize("step", ["DISSECTION_WORK_PER_VISIT", "LINKS_PER_VISIT", "TRIANGLES_PER_VISIT"])
def test_each_step_keeps_to_the_budget(monkeypatch, step):
    turns = town()._contents.turns
    budget = 100 * len(turns.edges)
    np.testing.assert_array_equal(build_hierarchy(turns, budget).ranks, build_hierarchy(turns).ranks)
    monkeypatch.setattr(f"waycount._roads.hierarchy.preparing.{step}", 0.05)
    with pytest.raises(OverBudgetError):
        build_hierarchy(turns, budget)


def order_of(nodes, pairs):
    tails, heads = pairs[pairs[:, 0] != pairs[:, 1]].T.astype(np.int64)
    neighbours = _without_repeats(nodes, np.r_[tails, heads], np.r_[heads, tails])
    return dissection_order(neighbours.firsts, neighbours.heads)


@pytest.mark.parametrize("nodes", [0, 1, 2, 3, 48, 49, 81, 501, 1500])
def test_every_node_is_ordered_once(nodes):
    generator, each = np.random.default_rng(nodes), np.arange(nodes)
    path, star = np.c_[each[:-1], each[1:]], np.c_[each, each * 0]
    clique = np.argwhere(np.ones((min(nodes, 200),) * 2))
    scattered = [generator.integers(0, nodes or 1, (int(nodes * density), 2)) for density in (0, 0.5, 1, 2, 10)]
    for pairs in (path, star, clique, *scattered):
        np.testing.assert_array_equal(np.sort(order_of(nodes, pairs)), each)


@pytest.mark.parametrize("bridges", [1, 2, 5])
def test_the_bridges_between_two_towns_come_last(bridges):
    generator, size = np.random.default_rng(bridges), 300
    towns = [first + generator.integers(0, size, (20 * size, 2)) for first in (0, size)]
    crossings = np.c_[np.arange(bridges), size + np.arange(bridges)]
    names = generator.permutation(2 * size)
    last = order_of(2 * size, names[np.concatenate([*towns, crossings])])[-bridges:]
    assert np.isin(names[crossings], last).any(axis=1).all()


def test_a_lattice_needs_few_shortcuts():
    turns = town(40)._contents.turns
    links, links_in_given_order = (
        len(links_of(turns, ranks).heads)
        for ranks in (choose_ranks(turns), np.arange(len(turns.edges), dtype=np.int32))
    )
    assert links < 30 * len(turns.edges) < links_in_given_order / 4


@pytest.mark.parametrize("density", [0.7, 1.5, 3])
def test_preparing_keeps_the_times_of_a_tangle(density):
    generator = np.random.default_rng(0)
    tails, heads, times = generator.integers(1, 300, (3, int(300 * density)))
    plain, prepared = (wc.RoadNetwork(tails, heads, np.ones(len(times)), times) for _ in range(2))
    np.testing.assert_array_equal(prepared.prepare().matrix(plain.junctions), plain.matrix(plain.junctions))
