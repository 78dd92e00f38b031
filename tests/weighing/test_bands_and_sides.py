"""Bands, and sides as ends, in every call that takes them."""

import math

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.best import BestPuzzle
from reference.grids import spans_of
from reference.weighing import Table, grids_of_batch
from support import (
    Mirror,
    close,
    mirrors,
    on_every_backend,
    random_grid,
    random_rules,
    random_table,
    random_weights,
    seeds,
)

import waycount as wc

RULES = st.one_of(random_rules(), random_rules(), st.sampled_from([wc.CITY, wc.PIPE, wc.DELANNOY]))
SIDES = ["top", "bottom", "left", "right", "any"]
ONE_GRID, BATCHES = ["log_count", "log_table", "best"], ["log_count_many", "share_many", "best_many"]
FORMS = [
    lambda w: w,
    lambda w: w.astype("f4"),
    np.asfortranarray,
    lambda w: np.flip(np.flip(w).astype("f4")),
    lambda w: w.repeat(3, -1)[..., ::3],
]


def random_region(shape, smallest, mirror, rng):
    """The keywords start, goal and band. A cell is near the corner that suits the mirror, and fits `smallest`."""

    def end(is_goal):
        if rng.random() < 0.5:
            return str(rng.choice(SIDES))
        depths = [int(rng.integers(0, size)) * (rng.random() < 0.3) for size in smallest[:: mirror.order]]
        return mirror.cell([~depth if is_goal else depth for depth in depths])

    bands = [None, int(rng.choice([0, 1, 2, 3, 5, 9, 40])), random_table(*shape, rng)]
    return {"start": end(False), "goal": end(True), "band": bands[rng.choice(3, p=[0.2, 0.4, 0.4])]}


def weights_in(spans, shape, rules, rng, whole):
    """With NaN outside each grid's `spans`. Whole weights are small, and so make many ties."""
    inside = np.zeros(shape, bool)
    for grid, each in zip(inside.reshape(-1, *shape[-2:]), spans):
        for row, span in zip(grid, each):
            row[span] = True

    def prepared(weights):
        weights = np.round(weights) if whole else weights
        return FORMS[rng.integers(len(FORMS))](np.where(inside, weights, math.nan)) if np.ndim(weights) else weights

    plain = random_weights(shape, rules, rng.integers(2**32))
    moves = {name: prepared(each) for name, each in plain["move_log_weights"].items()}
    return {"log_weights": prepared(plain["log_weights"]), "move_log_weights": moves}


@st.composite
def single_problems(draw, most=20, whole=False, mirrors=mirrors):
    """(grid, rules, keywords)."""
    mirror, rng = draw(mirrors), np.random.default_rng(draw(seeds))
    rules, shape = mirror.rules(draw(RULES)), tuple(rng.integers(1, most + 1, 2).tolist())
    options = random_region(shape, shape, mirror, rng)
    options |= weights_in([spans_of(options["band"], shape)], shape, rules, rng, whole)
    if rng.random() < 0.3:
        options["heading"] = str(rng.choice(list(rules.moves)))
    grid = random_grid(*shape, rng.random(), (2, *rules.bans)) if rng.random() < 0.7 else None
    if grid and rng.random() < 0.2:
        del options[rng.choice(["log_weights", "move_log_weights"])]
    return grid, rules, options


@st.composite
def batch_problems(draw, most=8, whole=False):
    """(rules, keywords)."""
    mirror, rng = draw(mirrors), np.random.default_rng(draw(seeds))
    rules, total = mirror.rules(draw(RULES)), int(rng.choice([1, 2, 7, 8, 9, 17]))
    shape = total, *rng.integers(1, most + 1, 2).tolist()
    shapes = rng.integers(-(-np.array(shape[1:]) // rng.choice([1, 2, most])), shape[1:], (total, 2), endpoint=True)
    options = random_region(shape[1:], shapes.min(0), mirror, rng)
    if np.ndim(options["band"]) and rng.random() < 0.5:
        options["band"] = np.array([random_table(*shape[1:], rng) for _ in range(total)], int)
        options["band"][np.arange(shape[1]) >= shapes[:, :1]] = -7
    _, grids = grids_of_batch(np.zeros(shape), rules, None, shapes, options["band"])
    options |= weights_in([grid["band"] for grid in grids], shape, rules, rng, whole)
    return rules, options | {"shapes": None if (shapes == shape[1:]).all() else shapes}


def without(options, *keys):
    return {key: value for key, value in options.items() if key not in keys}


@given(single_problems(most=4))
def test_the_table_agrees_with_the_listed_routes(problem):
    grid, rules, options = problem
    table, listed = Table(grid, rules, **options), BestPuzzle(grid, rules, **options).weighed_routes()
    assert close(table.log_count, listed.log_count)
    for move in (None, *rules.moves):
        np.testing.assert_allclose(table.share(move), listed.share(move), 1e-12)


@settings(max_examples=settings().max_examples * 2)
@given(single_problems(most=18))
def test_one_grid(problem):
    grid, rules, options = problem
    table = Table(grid, rules, **options)
    logs = table.log_table()
    for name, found in on_every_backend(lambda: wc.log_count(grid, rules, **options)):
        assert close(found, table.log_count), name
        np.testing.assert_allclose(
            wc.log_table(grid, rules, **without(options, "goal")), logs, 1e-11, 1e-9, False, name
        )


@given(batch_problems())
def test_batches(problem):
    rules, options = problem
    expected = reference.share_many(rules=rules, **options)
    for name, found in on_every_backend(lambda: wc.share_many(rules=rules, **options)):
        for log_counts in (found.log_counts, wc.log_count_many(rules=rules, **options)):
            np.testing.assert_allclose(log_counts, expected.log_counts, 1e-11, 1e-9, False, name)
        np.testing.assert_allclose(found.shares, expected.shares, 1e-9, 1e-270, False, name)
        for move, shares in expected.move_shares.items():
            np.testing.assert_allclose(found.move_shares[move], shares, 1e-9, 1e-270, False, f"{name} {move}")


def city_logs(weights):
    """Row by row, the log of the weight of the CITY routes from the top to each cell."""
    logs, above = np.empty(weights.shape), np.zeros(weights.shape[1])
    for row, is_open in enumerate(~np.isnan(weights)):
        sums, logs[row] = weights[row, is_open].cumsum(), -math.inf
        logs[row, is_open] = sums + np.logaddexp.accumulate(above[is_open] + weights[row, is_open] - sums)
        above = logs[row]
    return logs


@pytest.mark.parametrize(("shape", "radius", "mirror"), [((2, 700, 800), 300, 0), ((8, 2500, 26), 0, 3)])
def test_shares_across_checkpoints(shape, radius, mirror):
    weights, mirror = np.random.default_rng(1).normal(size=shape), Mirror(mirror)
    for row, span in enumerate(spans_of(radius, shape[1:])):
        weights[:, row, : span.start] = weights[:, row, span.stop :] = math.nan
    reaching, leaving = city_logs(weights[-1]), np.flip(city_logs(np.flip(weights[-1])))
    total = np.logaddexp.reduce(reaching[-1])
    expected = np.exp(reaching + leaving - np.nan_to_num(weights[-1]) - total)
    ends = dict(zip(("start", "goal"), ["top", "bottom"][:: mirror.signs[0]]))
    turned, rules = mirror.array(weights), mirror.rules(wc.CITY)
    for name, found in on_every_backend(lambda: wc.share_many(turned, rules, band=radius, **ends)):
        assert close(found.log_counts[-1], total), name
        assert abs(mirror.array(found.shares[-1]) - expected).max() < 1e-8, name


def test_only_a_wall_outside_the_band_blocks_clear(backend):
    rules, off_diagonal = wc.Rules({"diagonal": wc.PIPE.moves["diagonal"]}), 1 - np.eye(3, dtype=int)
    masked = np.where(off_diagonal, -math.inf, 1)
    for module in (wc, reference):
        assert close(module.log_count(None, rules, log_weights=masked, band=0), 3)
        assert module.best(None, rules, log_weights=masked, band=0).log_weight == 3
        assert module.log_count(None, rules, log_weights=masked, band=1) == -math.inf
        assert module.log_count(off_diagonal, rules, band=0) == -math.inf
        assert module.best(off_diagonal, rules, band=0).log_weight == -math.inf


def test_a_gap_between_rows_needs_a_jump(backend):
    grid, band = np.zeros((2, 9), int), [(0, 1), (6, 8)]
    assert wc.log_count(grid, wc.DELANNOY, band=band) == -math.inf
    jumps = wc.Rules({**wc.CITY.moves, "jump": wc.Move((1, 6))})
    assert close(wc.log_count(grid, jumps, band=band), math.log(2))


def test_cells_outside_the_band_cost_nothing():
    size = 10**6
    weights = np.broadcast_to(-1.0, (size, size))
    found = wc.best(None, wc.DELANNOY, log_weights=weights, band=5)
    assert found.log_weight == -size
    assert np.array_equal(found.cells, np.arange(size).repeat(2).reshape(-1, 2))
    # The routes are the closed walks on a line of 11 places.
    angles = np.pi * np.arange(1, 12) / 12
    steps, largest = 2 * size - 2, 2 * math.cos(angles[0])
    walks = (np.sin(6 * angles) ** 2 / 6 * (2 * np.cos(angles) / largest) ** steps).sum()
    assert close(
        wc.log_count(None, log_weights=weights, band=5), math.log(walks) + steps * math.log(largest) - steps - 1
    )


def call_on(module, call, weights, **options):
    if call in ONE_GRID:
        return getattr(module, call)(None, log_weights=weights[-1], **options)
    return getattr(module, call)(weights, **options)


@pytest.mark.parametrize("call", ONE_GRID + BATCHES)
@pytest.mark.parametrize("bad", [math.nan, math.inf])
@pytest.mark.parametrize("band", [1, [(0, 1), (0, 2), (1, 3), (2, 4), (3, 4)]], ids=["radius", "table"])
def test_a_bad_weight_inside_the_band_where_no_route_goes(backend, call, bad, band):
    weights = np.zeros((3, 5, 5))
    weights[:, 0, 3], weights[2, 1, 2] = bad, bad
    place = "grid 2 at " * (call in BATCHES) + "row 1, column 2"
    moves = {"down": weights if call in BATCHES else weights[-1]}
    for cells, options, name in [
        (weights, {}, "log_weights"),
        (np.zeros((3, 5, 5)), {"move_log_weights": moves}, "down"),
    ]:
        with pytest.raises(wc.GridError, match=f"{name}.*{place}"):
            call_on(wc, call, cells, band=band, start=(3, 3), **options)
        with pytest.raises(wc.GridError):
            call_on(reference, call, cells, band=band, start=(3, 3), **options)


@pytest.mark.parametrize(
    ("options", "error", "text"),
    [
        ({"band": -1}, wc.GridError, "band is -1"),
        ({"band": 1.0}, TypeError, "band"),
        ({"band": True}, TypeError, "band"),
        ({"band": "wide"}, TypeError, "band"),
        ({"band": np.ones((3, 2))}, TypeError, "band.*float64"),
        ({"band": [(1, 2), (0, 2), (1, 3)]}, wc.GridError, r"\(0, 2\) at row 1.*row before"),
        ({"band": [(0, 3), (0, 3), (0, 2)]}, wc.GridError, r"\(0, 2\) at row 2.*row before"),
        ({"band": [(0, 1), (2, 1), (2, 3)]}, wc.GridError, r"\(2, 1\) at row 1.*first"),
        ({"band": [(0, 1), (0, 1), (2, 4)]}, wc.GridError, r"\(2, 4\) at row 2.*0 to 3"),
        ({"band": [(-1, 1), (0, 1), (2, 3)]}, wc.GridError, r"\(-1, 1\) at row 0.*0 to 3"),
        ({"band": [(0, 3), (0, 3)]}, wc.GridError, r"band.*\(2, 2\).*\(3, 2\)"),
        ({"band": (0, 3)}, wc.GridError, "band.*shape"),
        ({"band": np.zeros((5, 3, 2), int)}, wc.GridError, "band.*shape"),
        ({"band": [(0, 3), (0, 3), (0,)]}, wc.GridError, "band"),
        ({"start": "north"}, wc.GridError, "start.*north.*'top'"),
        ({"goal": "Top"}, wc.GridError, "goal.*Top.*'top'"),
        ({"start": (3, 0)}, wc.GridError, "start"),
    ],
)
def test_errors(options, error, text):
    for call in ONE_GRID + BATCHES:
        if call != "log_table" or "goal" not in options:
            with pytest.raises(error, match=text):
                call_on(wc, call, np.zeros((2, 3, 4)), **options)
            with pytest.raises(error):
                call_on(reference, call, np.zeros((2, 3, 4)), **options)


@pytest.mark.parametrize("call", BATCHES)
@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"start": (2, 0)}, "start.*grid 1"),
        ({"goal": (0, -3)}, "goal.*grid 2"),
        ({"band": [[(0, 3)] * 3, [(0, 3), (0, 2), (0, 3)], [(0, 3)] * 3]}, "grid 1 at row 1"),
    ],
)
def test_errors_name_the_grid(call, options, text):
    options = options | {"shapes": [(3, 4), (2, 4), (3, 2)]}
    with pytest.raises(wc.GridError, match=text):
        call_on(wc, call, np.zeros((3, 3, 4)), **options)
    with pytest.raises(wc.GridError):
        call_on(reference, call, np.zeros((3, 3, 4)), **options)


@pytest.mark.parametrize("options", [{"band": 1}, {"start": "top"}, {"goal": "any"}])
def test_routes_takes_neither(options):
    for module in (wc, reference):
        with pytest.raises(TypeError):
            module.routes([[0]], **options)
