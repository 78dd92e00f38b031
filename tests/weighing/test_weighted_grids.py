"""Weighted counts, tables, shares and walks on one grid."""

import math

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.weighing import Table
from support import close, on_every_backend, problems, random_grid, random_rules, random_weights, seeds

import waycount as wc

SIDES = st.sampled_from([1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 18])  # two of the last three make about 32 fronts
LEFTWARD = wc.Rules({**wc.CITY.moves, "back": wc.Move((2, -3), clear=[(1, 0)]), "leap": wc.Move((5, 16))})
LARGE = {
    "city": (wc.CITY, (190, 171)),
    "pipe": (wc.PIPE, (129, 128)),
    "leftward": (LEFTWARD, (70, 90)),
    "turns": (wc.DELANNOY.with_max_turns(6).with_turn_gap(2), (33, 32)),
    "thin": (wc.DELANNOY, (3, 1001)),
    "tall": (wc.Rules.from_dict({**wc.PIPE.to_dict(), "first": ["down"]}), (1001, 3)),
    "almost thin": (wc.DELANNOY, (4, 1500)),
}


def assert_matches_the_table(grid, rules, options, tolerance=1e-9):
    table = Table(grid, rules, **options)
    logs, shares = table.log_table(), {move: table.share(move) for move in (None, *rules.moves)}
    central = table.central().tolist() if table.total else None
    without_goal = {key: value for key, value in options.items() if key != "goal"}
    for name, found in on_every_backend(lambda: wc.routes(grid, rules, **options)):
        assert close(wc.log_count(grid, rules, **options), table.log_count), name
        assert close(found.log_count, table.log_count) and bool(found) == bool(table.total), name
        np.testing.assert_allclose(wc.log_table(grid, rules, **without_goal), logs, 1e-11, tolerance, err_msg=name)
        for move, expected in shares.items():
            np.testing.assert_allclose(found.share(move=move), expected, tolerance, 1e-270, err_msg=f"{name} {move}")
        if table.total:
            assert found.central().tolist() == central, name
            assert all(map(table.holds, found.sample(5, rng=1))), name
    return table


@settings(max_examples=settings().max_examples * 3)
@given(problems(st.one_of(random_rules(), st.sampled_from([wc.CITY, wc.PIPE])), SIDES), seeds)
def test_any_rules(problem, seed):
    grid, rules, options = problem
    weights = random_weights(np.shape(grid), rules, seed)
    assert_matches_the_table(
        grid, rules, options | {key: weights[key] for key in list(weights)[seed % 4 // 2 :] if seed % 7}
    )


@settings(max_examples=settings().max_examples // 2)
@given(problems(sides=SIDES), seeds, st.sampled_from([1e3, 1e6, 1e9]))
def test_wide_weights(problem, seed, spread):
    grid, rules, options = problem
    assert_matches_the_table(grid, rules, options | random_weights(np.shape(grid), rules, seed, spread), spread * 1e-13)


@settings(max_examples=settings().max_examples // 10)
@given(problems(random_rules(limits=False), st.integers(60, 100)), seeds)
def test_any_rules_across_checkpoints(problem, seed):
    grid, rules, options = problem
    assert_matches_the_table(grid, rules, options | random_weights(np.shape(grid), rules, seed))


@pytest.mark.parametrize("case", LARGE)
def test_large_grids(case):
    rules, shape = LARGE[case]
    options = random_weights(shape, rules, 3, closed=0.002)
    assert assert_matches_the_table(random_grid(*shape, 1, walls=0.01, special=0.01), rules, options).total


@pytest.mark.parametrize("spread", [1e3, 1e9])
@pytest.mark.parametrize("shape", [(3, 1001), (1001, 2)])
def test_wide_weights_on_thin_grids(shape, spread):
    options = random_weights(shape, wc.DELANNOY, 3, spread, closed=0)
    options["move_log_weights"]["diagonal"] = np.where(options["log_weights"] > 0, 1, -math.inf)
    assert assert_matches_the_table(np.zeros(shape, int), wc.DELANNOY, options, spread * 1e-11).total


@given(problems(sides=st.integers(1, 5)), seeds)
def test_the_table_agrees_with_the_listed_routes(problem, seed):
    grid, rules, options = problem
    options |= random_weights(np.shape(grid), rules, seed)
    table, listed = Table(grid, rules, **options), reference.routes(grid, rules, **options)
    assert close(table.log_count, listed.log_count)
    for move in (None, *rules.moves):
        np.testing.assert_allclose(table.share(move), listed.share(move), 1e-12)


@given(problems(sides=SIDES), seeds)
def test_shares_are_gradients(problem, seed):
    grid, rules, options = problem
    rng = np.random.default_rng(seed)
    weights = {name: rng.normal(size=np.shape(grid)) for name in (None, *rules.moves)}
    direction = rng.normal(size=np.shape(grid))

    def nudged(move, step):
        moves = {**weights, move: weights[move] + step * direction}
        return {"log_weights": moves.pop(None), "move_log_weights": moves, **options}

    for name, found in on_every_backend(lambda: wc.routes(grid, rules, **nudged(None, 0))):
        for move in weights:
            high, low = (wc.log_count(grid, rules, **nudged(move, step)) for step in (1e-5, -1e-5))
            slope = (high - low) / 2e-5 if found else 0
            assert (found.share(move=move) * direction).sum() == pytest.approx(slope, abs=1e-6), name


@pytest.mark.parametrize("spread", [1e6, 1e9])
@pytest.mark.parametrize("shape", [(9, 7), (300, 257), (3, 1200)])
def test_every_diagonal_sums_to_one(backend, spread, shape):
    weights = np.random.default_rng(1).uniform(-spread, spread, shape)
    for shares in (wc.routes(None, log_weights=weights).share(), wc.share_many([weights] * 2).shares[1]):
        np.testing.assert_allclose(np.bincount(np.indices(shape).sum(0).ravel(), shares.ravel()), 1, 1e-9)


def test_samples_follow_the_shares_across_checkpoints(backend):
    found = wc.routes(None, wc.DELANNOY, **random_weights((200, 180), wc.DELANNOY, 3, closed=0))
    visits, shares = np.zeros((200, 180)), found.share()
    np.add.at(visits, tuple(np.concatenate(found.sample(2000, rng=1)).T), 1)
    assert (abs(visits - 2000 * shares) < 5 * np.sqrt(2000 * shares) + 3).all()


def test_soft_dtw_of_distant_values(backend):
    weights = -(np.subtract.outer([0, 200], [0, 200]) ** 2) / 0.01
    found = wc.routes(None, wc.DELANNOY, log_weights=weights)
    assert found.log_count == pytest.approx(0, abs=1e-12)
    np.testing.assert_allclose(found.share(), np.eye(2), atol=1e-12)


@pytest.mark.parametrize("mask", [-math.inf, -1e30, np.finfo("f4").min])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_mask_is_a_wall(backend, mask, dtype):
    grid = np.array(random_grid(12, 12, 1, ()))
    weights, expected = np.where(grid, mask, 0).astype(dtype), wc.routes(grid, wc.PIPE)
    assert wc.routes(None, wc.PIPE, log_weights=weights).count == expected.count > 0
    assert close(wc.log_count(None, wc.PIPE, log_weights=weights), expected.log_count)
    np.testing.assert_allclose(wc.share_many(weights[None], wc.PIPE).shares[0], expected.share(), 1e-9)


@pytest.mark.parametrize("weight", [-1e9, 1e9])
def test_a_long_row_of_extreme_weights(weight):
    assert close(wc.log_count(None, log_weights=np.broadcast_to(weight, (1, 3_000_000))), weight * 3e6)
