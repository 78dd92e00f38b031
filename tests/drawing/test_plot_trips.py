"""Pictures of fields and flows."""

import io

import numpy as np
import pytest

import waycount as wc

Figure = pytest.importorskip("matplotlib.figure").Figure
PLAN = ["...#.", ".#.#.", "...#."]


def drawn(result):
    figure = Figure()
    ax = wc.plot(routes=result, ax=figure.subplots())
    figure.savefig(io.BytesIO(), format="png")
    return ax, ax.images[-1].get_array(), figure.axes[1].get_ylabel()


def test_a_field_colours_every_finite_cost():
    field = wc.GridMap(PLAN).field([(0, 1), (2, 0)])
    ax, values, label = drawn(field)
    assert np.array_equal(values.filled(np.inf), field.cost)
    assert np.array_equal(values.mask, np.isinf(field.cost))
    assert label == "least cost"
    assert ax.lines[-1].get_xydata().tolist() == [[1, 0], [0, 2]]


def test_flows_show_loads_and_what_was_unserved():
    flows = wc.GridMap(PLAN).flows([(0, 0), (0, 4)], (2, 2), 8)
    ax, values, label = drawn(flows)
    assert np.array_equal(values.filled(0), flows.load)
    assert (label, ax.get_title()) == ("load", "load, up to 8; 8 unserved")
    assert [text.get_text() for text in ax.get_legend().texts] == ["wall", "destination"]


def test_empty_results_are_blank():
    site = wc.GridMap(["..", ".."])
    for result in (site.field([]), site.flows([], [])):
        assert drawn(result)[1].mask.all()


def test_shrinking_keeps_costs_beside_walls():
    grid = np.zeros((2, 4000), np.uint8)
    grid[1, 1::2] = 1
    assert drawn(wc.GridMap(grid).field((0, 0)))[1][1].tolist() == list(range(1, 4000, 2))


def test_what_is_out_of_reach_looks_like_no_wall_and_no_cost():
    ax, _, _ = drawn(wc.GridMap(PLAN).field((0, 0)))
    assert [text.get_text() for text in ax.get_legend().texts] == ["wall", "out of reach", "place"]
    ground, heat = ax.images
    wall, unreached = ground.get_array()[0, 3:]
    dearest = heat.cmap(1.0)
    assert min(np.linalg.norm(a - b) for a, b in ((wall, unreached), (wall, dearest), (unreached, dearest))) > 0.4


def test_a_corridor_shows_among_specks_and_peaks():
    site = wc.GridMap(np.zeros((61, 121), np.uint8))
    flows = site.walks(1).flows((30, 0), (30, 120))
    assert flows.load.min() < 1e-12
    labels = np.zeros(site.shape, int)
    labels[20:40, :5], labels[20:40, -5:] = 1, 2
    for result in (flows, site.circuit(site.patches(labels))):
        ax, values, _ = drawn(result)
        shades = ax.images[-1].norm(values, clip=True)
        assert (shades[30, 60] > 0.4, shades[0, 0] < 0.05) == (True, True)


def test_a_thin_route_on_a_large_grid_is_a_pixel_wide():
    ax, values, _ = drawn(wc.GridMap(np.zeros((1000, 1000), np.uint8)).flows((500, 0), (500, 999)))
    assert 1 <= values[:, 500].count() * ax.bbox.height / 1000 <= 2


def test_routes_of_a_map():
    site = wc.GridMap(PLAN)
    ends = [(0, 0), (0, 2)]
    sets = [site.field(ends, outward=outward).routes((2, 1)) for outward in (False, True)]
    for routes in (*sets, site.efficient_routes((0, 0), (2, 2), theta=1), site.field(ends).routes((0, 4))):
        assert np.array_equal(drawn(routes)[1].filled(0), routes.share())


def test_other_things_are_refused():
    with pytest.raises(TypeError, match="routes must come from"):
        wc.plot(np.zeros((2, 2)))


def test_the_route_drawn_among_efficient_ones_has_the_cost_in_the_title():
    dearer = 0
    for seed in range(8):
        cost = np.random.default_rng(seed).integers(5, 9, (6, 7))
        routes = wc.GridMap(np.zeros(cost.shape, np.uint8), cost=cost).efficient_routes((0, 0), (5, 6))
        ax = wc.plot(routes, Figure().subplots())
        (line,) = (line for line in ax.lines if line.get_label() == "cheapest route")
        cells = line.get_xydata()[:, ::-1].astype(int)
        assert cells.tolist() in [route.tolist() for route in routes]
        assert ax.get_title().endswith(f"cost {cost[tuple(cells[1:].T)].sum()}")
        dearer += cost[tuple(routes.central()[1:].T)].sum() > routes.cost
    assert dearer
