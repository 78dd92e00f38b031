"""Circuits, held to the reference's solve and to what is known of resistors."""

import math
import pickle

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from support import on_every_backend, seeds

import waycount as wc
from waycount._cli import main

RULES = st.sampled_from([wc.FOUR_WAY, wc.EIGHT_WAY, wc.QUEEN])
COSTS = [[1], [1, 2.5, 40], [1, 1, 2, 1e12], [1e-5, 1, 1, 1e12], [1e-90, 3e-90]]
OPEN = wc.GridMap(np.zeros((3, 3)))
CORNERS = [(0, 0), (2, 2)]


def assert_same_circuit(make, expected, tolerance=1e-7):
    for name, found in on_every_backend(lambda: pickle.loads(pickle.dumps(make()))):
        np.testing.assert_allclose(found.resistance, expected.resistance, rtol=tolerance, err_msg=name)
        np.testing.assert_allclose(found.current, expected.current, rtol=tolerance, atol=tolerance, err_msg=name)


@settings(max_examples=2 * settings().max_examples)
@given(RULES, seeds, st.sampled_from(COSTS), st.sampled_from(["resistance", "conductance"]))
def test_any_map(rules, seed, values, mean):
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 3, 4, 6]), rng.choice([2, 5, 6])
    cost = np.where(rng.random(shape) < rng.choice([0, 0.3]), math.inf, rng.choice(values, shape))
    labels = rng.integers(1, 6, shape) * (rng.random(shape) < 0.3) * np.isfinite(cost)
    site, twin = (each.GridMap(None, rules, cost=cost) for each in (wc, reference))
    count = len(site.patches(labels))
    options = {"mean": mean, "pairs": rng.integers(count, size=(3, 2)) if count and rng.random() < 0.4 else None}
    assert_same_circuit(
        lambda: site.circuit(site.patches(labels), **options), twin.circuit(twin.patches(labels), **options)
    )


def test_many_places_in_blocks(monkeypatch, eager_threads):
    cost = np.random.default_rng(1).uniform(1, 9, (3, 7)).round(3)
    cost[:, 3] = 1e12
    places = [cell for cell in np.ndindex(3, 7) if cell[1] != 3 and cell != (1, 1)]
    expected = reference.GridMap(None, cost=cost).circuit(places)
    for most in (64, 8):
        monkeypatch.setattr("waycount._walks.circuit.MOST_PLACES_AT_ONCE", most)
        monkeypatch.setattr("waycount._walks.circuit.NODES_AT_ONCE", 5)
        assert_same_circuit(lambda: wc.GridMap(None, cost=cost).circuit(places, threads=3), expected)


@pytest.mark.parametrize("rules", [wc.FOUR_WAY, wc.QUEEN])
@pytest.mark.parametrize(
    ("transform", "crs", "tolerance"),
    [
        ((30, 0, 0, 0, -70, 0), None, 1e-7),
        ((0.01, 0, 5, 0, -0.01, 60), 4326, 2e-4),
        ((72, 0, -180, 0, -0.1, 9), 4326, 2e-3),
    ],
)
def test_oblong_cells_degrees_and_a_world(rules, transform, crs, tolerance):
    if crs:
        pytest.importorskip("pyproj")
    cost, places = np.random.default_rng(1).uniform(1, 9, (4, 5)), [(0, 0), (3, 4), (1, 2)]
    site, twin = (each.Landscape(cost, rules, transform=transform, crs=crs) for each in (wc, reference))
    assert_same_circuit(lambda: site.circuit(places), twin.circuit(places), tolerance)


@pytest.mark.parametrize("transform", [(10, 0, 0, 0, -10, 0), (6.5, 0, 0, 0, -16, 0), (10, 4, 0, 0, -12, 0)])
def test_even_ground_conducts_alike_in_every_direction(transform):
    """Between two rings, the resistance is the log of the ratio of their radii, over 2 pi times the conductance."""
    rows, columns = np.indices((201, 301)) - np.reshape([100, 150], (2, 1, 1))
    x, y = transform[0] * columns + transform[1] * rows, transform[4] * rows
    radius = np.hypot(x, y)
    land = wc.Landscape(np.ones(rows.shape), transform=transform)
    circuit = land.circuit(land.patches((radius < 300) + 2 * (radius > 900)))
    assert circuit.resistance[0, 1] == pytest.approx(math.log(3) / math.tau / (1 + math.sqrt(2)), rel=0.03)


def test_square_cells_of_any_size_are_alike():
    cost = np.random.default_rng(1).uniform(1, 9, (5, 5))
    land = wc.Landscape(cost, transform=(30, 0, 0, 0, -30, 0))
    assert_same_circuit(lambda: land.circuit(CORNERS), wc.GridMap(None, wc.QUEEN, cost=cost).circuit(CORNERS), 1e-12)


def test_a_barrier_changes_nothing_on_one_side_of_it(backend):
    cost = np.random.default_rng(1).uniform(1, 9, (60, 80)).round(3)
    places, walled = [(5, 70), (3, 3), (50, 20), (31, 9)], cost.copy()
    cost[:, 40], walled[:, 40] = 1e12, math.inf
    found, expected = (
        wc.GridMap(None, wc.QUEEN, cost=each).circuit(places, pairs=[(1, 2), (2, 3)]) for each in (cost, walled)
    )
    np.testing.assert_allclose(found.resistance[1:, 1:], expected.resistance[1:, 1:], rtol=1e-8)
    np.testing.assert_allclose(found.current, expected.current, atol=1e-7)
    assert (1e9 < found.resistance[0, 1] < 1e12) and expected.resistance[0, 1] == math.inf


def test_resistors_in_a_row():
    circuit = wc.GridMap(None, cost=[[1, 3, 5, math.inf, 1]]).circuit([(0, 0), (0, 2), (0, 4), (0, 3)])
    assert circuit.resistance[0].tolist() == [0, 6, math.inf, math.inf]
    assert np.asarray(circuit) == pytest.approx(np.array([[1, 1, 1, 0, 0]]))
    assert repr(circuit) == "<Circuit: 4 places>"
    assert OPEN.circuit([]).resistance.shape == (0, 0)
    assert not OPEN.circuit([]).current.any()


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda: wc.GridMap(np.zeros((3, 3)), wc.CITY).circuit(CORNERS), "FOUR_WAY, EIGHT_WAY or QUEEN"),
        (lambda: wc.GridMap(np.zeros((3, 3)), wc.QUEEN.with_max_turns(99)).circuit(CORNERS), "FOUR_WAY"),
        (lambda: wc.GridMap(np.zeros((3, 3)), turn_cost=1).circuit(CORNERS), "turn_cost"),
        (lambda: wc.GridMap(2 * np.eye(3)[::-1]).circuit(CORNERS), "row 0, column 2"),
        (lambda: wc.GridMap(np.zeros((3, 3)), lengths={"up": 2}).circuit(CORNERS), "lengths"),
        (lambda: wc.Landscape(elevation=np.ones((3, 3)), transform=(9, 0, 0, 0, -9, 0)).circuit(CORNERS), "elevation"),
        (
            lambda: wc.Landscape(np.ones((3, 3)), wc.FOUR_WAY, transform=(9, 3, 0, 0, -9, 0)).circuit(CORNERS),
            "use QUEEN",
        ),
        (lambda: wc.Landscape(np.ones((3, 3)), transform=(9, 30, 0, 0, -9, 0)).circuit(CORNERS), "rectangle"),
        (lambda: OPEN.circuit([(1, 1), (0, 0), (1, 1)]), r"places\[0\] and places\[2\] overlap, at the cell \(1, 1\)"),
        (lambda: OPEN.circuit(CORNERS, pairs=[(0, 2)]), r"pairs\[0\] is 2"),
        (lambda: OPEN.circuit(CORNERS, mean="harmonic"), "mean is 'harmonic'"),
        (lambda: OPEN.circuit(CORNERS, threads=0), "threads"),
    ],
)
def test_what_is_refused(call, text):
    with pytest.raises(ValueError, match=text):
        call()


def test_each_result_is_computed_when_it_is_asked_for(monkeypatch):
    seen = []
    circuit = wc.GridMap(np.zeros((150, 150))).circuit(CORNERS, progress=lambda *counts: seen.append(counts))
    assert not seen
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "8000000")
    with pytest.raises(wc.TooLargeError, match="eliminating"):
        circuit.resistance.sum()
    monkeypatch.delenv("WAYCOUNT_MAX_MEMORY")
    assert circuit.current[0, 0] == pytest.approx(1)
    assert (seen == sorted(seen)) and seen[-1] == (1000, 1000)


def test_the_command_plot_and_save(tmp_path, capsys, monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.chdir(tmp_path)
    cost = np.random.default_rng(1).integers(1, 9, (4, 5))
    land = wc.Landscape(cost, transform=(30, 0, 0, 0, -30, 0))
    land.save("cost.asc", cost)
    (tmp_path / "places.csv").write_text("row,column\n0,0\n3,4\n1,1\n", "utf-8")
    circuit = land.circuit("places.csv", mean="conductance")
    line = "circuit cost.asc --places @places.csv --mean conductance --out current.asc --plot current.png"
    assert main([*line.split(), "--as-costs"]) == 0
    printed = np.loadtxt(capsys.readouterr().out.splitlines(), delimiter=",")
    np.testing.assert_allclose(printed, circuit.resistance)
    np.testing.assert_allclose(wc.read_costs("current.asc"), circuit.current)
    assert (tmp_path / "current.png").read_bytes().startswith(b"\x89PNG")
    land.save("again.asc", circuit)
    assert (tmp_path / "again.asc").read_bytes() == (tmp_path / "current.asc").read_bytes()
    wc.RoadNetwork([1], [2], [1], [1]).save("roads.wcnet")
    assert main(["circuit", "roads.wcnet", "--places", "1"]) == 2
    assert "holds roads" in capsys.readouterr().err
