"""The city and the pipe, on their own kernels."""

import math

import numpy as np
import pytest
import reference
from hypothesis import given
from support import MODULI, PRIME, assert_everywhere, boundary_shapes, moduli, random_grid, seeds

import waycount as wc


def open_grid(rows, columns):
    return [[0] * columns] * rows


@pytest.mark.parametrize(
    ("name", "grid", "answer"),
    [
        ("city_routes", [[0]], 1),
        ("city_routes", [[2]], 1),
        ("city_routes", [[0, 0, 0]], 1),
        ("city_routes", [[0, 0], [0, 1]], 0),
        ("city_routes", [[1, 0], [0, 0]], 0),
        ("city_routes", [[2, 0], [0, 2]], 2),
        ("city_routes", [[0, 0, 0], [0, 2, 0]], 2),
        ("city_routes", [[0, 2, 0, 0, 0, 2], [0, 0, 2, 0, 1, 0], [1, 0, 0, 2, 2, 0]], 2),
        ("city_routes", open_grid(15, 15), 19945795),
        ("pipe_routes", [[0]], 0),
        ("pipe_routes", [[0, 0]], 1),
        ("pipe_routes", open_grid(22, 22), 4345413252),
        ("pipe_routes", open_grid(40, 40), 10855202636760297537),
        ("pipe_routes", [[0, 0, 0], [0, 1, 0], [0, 0, 0]], 0),
        ("pipe_routes", [[0, 0, 0], [0, 0, 0], [0, 0, 1]], 0),
    ],
)
def test_known_answers(backend, name, grid, answer):
    assert getattr(wc, name)(grid) == getattr(reference, name)(grid) == answer


@pytest.mark.parametrize(
    ("rules", "codes"), [(wc.CITY, (2,)), (wc.CITY, ()), (wc.PIPE, ()), (wc.PIPE, (2,))], ids=["c2", "c", "p", "p2"]
)
@given(shape=boundary_shapes(), seed=seeds, mod=moduli)
def test_boundary_sizes(rules, codes, shape, seed, mod):
    grid = random_grid(*shape, seed, codes, special=0.1 if rules is wc.CITY else 0.002)
    expected = reference.count(grid, rules, mod=mod)
    assert_everywhere(expected, lambda: wc.count(grid, rules, mod=mod))
    assert_everywhere(expected, lambda: wc.count(np.array(grid, np.uint8), rules, mod=mod, progress=False))


@pytest.mark.parametrize("rules", [wc.CITY, wc.PIPE, wc.DELANNOY], ids=["city", "pipe", "delannoy"])
def test_many_strips_and_tiles_under_every_modulus(rules):
    grid = np.array(random_grid(200, 600, 1, special=0.1 if rules is wc.CITY else 0.001), np.uint8)
    exact = reference.count(grid, rules)
    assert exact > 2**450
    for mod in [None, *MODULI]:
        assert_everywhere(exact % mod if mod else exact, lambda mod=mod: wc.count(grid, rules, mod=mod))


def test_random_grids_mostly_have_routes():
    shapes = [(3, 129), (17, 33), (64, 64), (33, 13)]
    counts = [wc.count(random_grid(*shape, seed)) for shape in shapes for seed in range(10)]
    assert sum(count > 1 for count in counts) >= 36


@pytest.mark.parametrize("shape", [(2000, 2000), (1023, 4097), (8, 100_000), (100_000, 8)])
@pytest.mark.parametrize("mod", [None, PRIME, 2**61 - 1, 2**64, 3**90])
def test_open_city_is_a_binomial(backend, shape, mod):
    exact = math.comb(sum(shape) - 2, shape[0] - 1)
    assert wc.count(np.zeros(shape, np.uint8), mod=mod) == (exact % mod if mod else exact)


def test_open_pipe_follows_its_closed_form(backend):
    def king_walks(n):
        """Routes to (n, n) where right and down never follow each other: d diagonals leave d + 1 gaps,
        and each gap holds a run of rights, a run of downs, or nothing."""

        def fillings(gaps, length):
            runs = [math.comb(length - 1, used - 1) if used else 0 for used in range(gaps + 1)]
            return sum(
                math.comb(gaps, rights) * runs[rights] * math.comb(gaps - rights, downs) * runs[downs]
                for rights in range(1, min(gaps, length) + 1)
                for downs in range(1, min(gaps - rights, length) + 1)
            )

        return 1 + sum(fillings(diagonals + 1, n - diagonals) for diagonals in range(n))

    # A walk begins with a diagonal, or else, equally often, with a right or a down.
    assert wc.pipe_routes(np.zeros((101, 101), np.uint8)) == (king_walks(100) - king_walks(99)) // 2


def test_large_exact_pipe_agrees_with_residues(backend):
    grid = np.zeros((1500, 1700), np.uint8)
    exact = wc.pipe_routes(grid)
    for mod in (PRIME, 2**61 - 1, 10**40 + 1):
        assert wc.count(grid, wc.PIPE, mod=mod) == exact % mod


@pytest.mark.parametrize("mod", [None, PRIME])
def test_city_equals_its_transpose_and_half_turn(backend, mod):
    grid = np.random.default_rng(5).choice(np.uint8([0, 1, 2]), (1100, 1537), p=[0.85, 0.05, 0.1])
    grid[:6, :6] = grid[-6:, -6:] = 0
    count = wc.count(grid, mod=mod)
    assert count > 0
    for same in (grid.T, grid.T.copy(), grid[::-1, ::-1], grid[::-1, ::-1].copy()):
        assert wc.count(same, mod=mod) == count


def test_small_answer_beside_a_dead_end(backend):
    grid = np.zeros((2500, 2500), np.uint8)
    grid[-2, 1:] = 1
    assert wc.count(grid) == 1
    assert wc.log_count(grid) == 0
