"""Many weighted grids in one call, and the forms that weights may take."""

import math

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from support import on_every_backend, random_rules, random_weights, seeds

import waycount as wc

FORMS = {
    "float32": lambda w: w.astype("f4"),
    "float16": lambda w: w.astype("f2"),
    "integers": lambda w: (3 * w).astype(int),
    "swapped": lambda w: w.astype(w.dtype.newbyteorder()),
    "strided": lambda w: w[::2, ::2, ::3],
    "reversed": lambda w: w[::-1, ::-1, ::-1],
    "transposed": lambda w: w.astype("f4").T,
    "one grid": lambda w: np.broadcast_to(w[0], w.shape),
    "one row": lambda w: np.broadcast_to(w[:, :1], w.shape),
    "one number": lambda w: np.broadcast_to(np.float32(0.3), w.shape),
    "unaligned": lambda w: np.frombuffer(b"\0" + w.tobytes(), offset=1).reshape(w.shape),
    "lists": lambda w: w.tolist(),
}


def assert_same_shares(found, expected):
    assert list(found.move_shares) == list(expected.move_shares)
    np.testing.assert_allclose(found.log_counts, expected.log_counts, 1e-11, 1e-9)
    for pair in zip((found.shares, *found.move_shares.values()), (expected.shares, *expected.move_shares.values())):
        assert pair[0].dtype == np.float64
        np.testing.assert_allclose(*pair, 1e-9, 1e-270, equal_nan=False)


def ragged_batch(shape, rules, seed):
    options = random_weights(shape, rules, seed)
    shapes = np.random.default_rng(seed).integers(1, shape[1:], (shape[0], 2), endpoint=True)
    shapes[-1] = shape[1:]
    for array in (options["log_weights"], *filter(np.ndim, options["move_log_weights"].values())):
        for grid, (rows, columns) in zip(array, shapes):
            grid[rows:] = grid[:, columns:] = math.nan
    return {**options, "shapes": shapes}


def assert_matches_the_reference(rules, options):
    expected = reference.share_many(rules=rules, **options)
    for _, found in on_every_backend(lambda: wc.share_many(rules=rules, **options)):
        assert_same_shares(found, expected)
        np.testing.assert_allclose(wc.log_count_many(rules=rules, **options), expected.log_counts, 1e-11, 1e-9)


@given(
    random_rules(), st.sampled_from([1, 2, 7, 8, 9, 17]), st.integers(1, 10), st.integers(1, 10), st.booleans(), seeds
)
def test_any_rules(rules, total, rows, columns, ragged, seed):
    shape = total, rows, columns
    assert_matches_the_reference(rules, (ragged_batch if ragged else random_weights)(shape, rules, seed))


@pytest.mark.parametrize("shape", [(9, 64, 64), (3, 64, 65), (3, 15, 280), (3, 280, 16)])
@pytest.mark.parametrize(
    "rules", [wc.PIPE, wc.Rules({**wc.CITY.moves, "back": wc.Move((1, -2))})], ids=["pipe", "left"]
)
def test_either_side_of_the_largest_grid_in_lanes(rules, shape):
    assert_matches_the_reference(rules, ragged_batch(shape, rules, 5))


@given(random_rules(), st.sampled_from([(19, 40, 33), (17, 64, 64), (5, 150, 140), (11, 9, 700)]), seeds)
def test_a_grid_does_not_depend_on_its_neighbours(rules, shape, seed):
    options = ragged_batch(shape, rules, seed)
    found = wc.share_many(rules=rules, **options)
    for index, (rows, columns) in enumerate(options["shapes"]):
        crop = np.s_[index : index + 1, :rows, :columns]
        moves = {name: np.broadcast_to(each, shape)[crop] for name, each in options["move_log_weights"].items()}
        part = wc.Shares(
            found.log_counts[crop[0]], found.shares[crop], {k: v[crop] for k, v in found.move_shares.items()}
        )
        assert_same_shares(part, wc.share_many(options["log_weights"][crop], rules, move_log_weights=moves))


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_array(backend, form):
    given = FORMS[form](np.random.default_rng(1).normal(size=(9, 10, 11)))
    plain = np.array(given, float, order="C")
    assert_same_shares(*(wc.share_many(w, wc.PIPE, move_log_weights={"down": w}) for w in (given, plain)))
    for call in (wc.log_count, wc.log_table, lambda *grid, **weights: wc.routes(*grid, **weights).share()):
        for moves in ([], ["down"]):
            found, expected = (
                call(None, log_weights=w[1], move_log_weights=dict.fromkeys(moves, w[2])) for w in (given, plain)
            )
            np.testing.assert_allclose(found, expected, 1e-12)
    assert np.array_equal(given, plain)


@pytest.mark.parametrize("shape", [(), (5,), (4, 1), (4, 5), (9, 1, 1), (1, 4, 5)])
def test_weights_of_moves_broadcast(shape):
    rng = np.random.default_rng(1)
    moves = {"diagonal": rng.normal(size=shape), "down": rng.normal(size=(9, 4, 5))}
    assert_matches_the_reference(wc.DELANNOY, {"log_weights": None, "move_log_weights": moves})


def test_a_grid_with_no_route(backend):
    weights = np.random.default_rng(1).normal(size=(11, 6, 7))
    expected = wc.share_many(weights, move_log_weights={"down": 0.5})
    weights[0, 0, 0] = weights[3, -1, -1] = weights[4, 2] = weights[9] = -math.inf
    blocked = [0, 3, 4, 9]
    expected.log_counts[blocked], expected.shares[blocked], expected.move_shares["down"][blocked] = -math.inf, 0, 0
    np.testing.assert_equal(wc.share_many(weights, move_log_weights={"down": 0.5}), expected)


def test_no_grids():
    found = wc.share_many(np.zeros((0, 3, 4)), move_log_weights={"down": 1})
    assert (found.log_counts.shape, found.shares.shape, found.move_shares["down"].shape) == ((0,), *[(0, 3, 4)] * 2)


@pytest.mark.parametrize("shape", [(3000, 20, 20), (50, 130, 130)])
def test_threads_agree(eager_threads, shape):
    options = ragged_batch(shape, wc.PIPE, 1)
    assert_same_shares(*(wc.share_many(rules=wc.PIPE, threads=threads, **options) for threads in (3, 1)))
