"""The elimination and its solves, held to dense ones, at sizes that fill and overrun each kind of tile."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import on_every_backend, seeds

import waycount as wc
from waycount._sparse import wide
from waycount._sparse.factor import LANES, DivergenceError, Factor, kernels
from waycount._sparse.pattern import Pattern, lattice_ranks


class Matrix:
    """Random arcs, with loops and repeats, among some inner nodes and from some starts."""

    def __init__(self, seed, inner, degree, *, is_symmetric=False):
        self.rng = rng = np.random.default_rng(seed)
        self.nodes = inner + (0 if is_symmetric else rng.integers(5))
        count = int(degree * self.nodes)
        tails, heads, weights = rng.integers(self.nodes, size=count), rng.integers(inner, size=count), rng.random(count)
        if is_symmetric:
            tails, heads, weights = np.append(tails, heads), np.append(heads, tails), np.tile(weights, 2)
        order = tails.argsort()
        tails, self.heads, weights = tails[order], heads[order].astype(np.int32), weights[order]
        self.tails, self.weights = tails, weights / (1.05 * np.bincount(tails, weights).max(initial=1))
        self.deficits = 1.0 - np.bincount(tails, self.weights, self.nodes)
        firsts = tails.searchsorted(np.arange(self.nodes + 1)).astype(np.int64)
        self.pattern = Pattern(firsts, self.heads, rng.permutation(inner).astype(np.int32))
        self.dense = np.zeros((self.nodes, self.nodes))
        np.add.at(self.dense, (tails, self.heads), self.weights)
        self.inverse = np.linalg.inv(np.eye(self.nodes) - self.dense)


@given(seeds, st.sampled_from([1, 2, 7, 9, 33, 90, 330]), st.sampled_from([0, 0.7, 1.5, 3, 30]))
@pytest.mark.parametrize("kind", ["summed", "subtracted", "symmetric"])
@pytest.mark.parametrize("planes", [1, 2])
def test_solves(kind, planes, seed, inner, degree):
    matrix = Matrix(seed, inner, degree, is_symmetric=kind == "symmetric")
    weights = np.stack(np.frexp(matrix.weights)) if planes == 2 else matrix.weights[None]
    nodes, wanted = matrix.rng.integers(matrix.nodes, size=(2, 4))
    values = matrix.rng.normal(size=(4, LANES))
    sides = np.zeros((matrix.nodes, LANES))
    np.add.at(sides, nodes, values)

    def solves():
        deficits = None if kind == "subtracted" else matrix.deficits
        factor = Factor(matrix.pattern, weights, deficits, is_symmetric=kind == "symmetric")
        rows, given = factor.new_rows(), wide.rows_of(values, planes)
        for transposed in (False, True):
            expected = (matrix.inverse.T if transposed else matrix.inverse) @ sides
            rows[:] = np.nan
            yield (
                wide.as_plain(factor.solve(rows, nodes, given, wanted=wanted, transposed=transposed)[wanted]),
                expected[wanted],
            )
            yield wide.as_plain(factor.solve(rows, nodes, given, transposed=transposed)).copy(), expected
            rows[:] = wide.rows_of(sides, planes)
            yield wide.as_plain(factor.solve(rows, transposed=transposed)).copy(), expected
        stepped = factor.new_rows()
        kernels.step(matrix.pattern, weights, rows, stepped, None)
        yield wide.as_plain(stepped), matrix.dense @ expected

    for name, pairs in on_every_backend(lambda: list(solves())):
        for found, expected in pairs:
            np.testing.assert_allclose(found, expected, atol=1e-11, err_msg=name)


def chain(size, weights, deficits=None):
    """Each node leads to both its neighbours round a ring."""
    heads = np.stack([np.roll(np.arange(size), -1), np.roll(np.arange(size), 1)], 1).ravel().astype(np.int32)
    pattern = Pattern(
        np.arange(0, 2 * size + 1, 2), heads, lattice_ranks(1, size, 1, 1, True)[0].argsort().astype("i4")
    )
    return Factor(pattern, weights, deficits)


def test_a_nearly_singular_matrix_keeps_its_digits(backend):
    factor = chain(50, np.full((1, 100), 0.5), np.full(50, 1e-18))
    rows = factor.new_rows()
    rows[:] = 1
    np.testing.assert_allclose(factor.solve(rows), 1e18, rtol=1e-13)


def test_wide_numbers_do_not_underflow(backend):
    factor = chain(51, np.stack([np.ones(102), np.full(102, -1e6)]))
    rows = factor.solve(factor.new_rows(), np.zeros(1, np.int64), wide.rows_of(np.ones((1, LANES)), 2))
    np.testing.assert_allclose(wide.logs(rows)[:26, 0], -1e6 * np.log(2) * np.arange(26), rtol=1e-15)


@pytest.mark.parametrize(("weight", "deficits"), [(0.6, None), (0.5, None), (0.5, np.zeros(9))])
def test_a_sum_that_diverges(backend, weight, deficits):
    with pytest.raises(DivergenceError):
        chain(9, np.full((1, 18), weight), deficits)


def test_tiny_numbers_are_not_flushed_afterwards(backend):
    def stop(fraction):
        assert float.fromhex("0x1p-1022") / len("four") > 0
        raise KeyboardInterrupt

    size = 1500
    pattern = Pattern(
        np.arange(size + 1) * size, np.tile(np.arange(size, dtype="i4"), size), np.arange(size, dtype="i4")
    )
    with pytest.raises(KeyboardInterrupt):
        Factor(pattern, np.stack([np.ones(size**2), np.full(size**2, -20.0)]), None, report=stop)
    assert float.fromhex("0x1p-1022") / len("four") > 0
    chain(9, np.full((1, 18), 0.1))
    assert float.fromhex("0x1p-1022") / len("four") > 0


def test_memory_is_checked_first(monkeypatch):
    matrix = Matrix(0, 330, 30)
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "500000")
    with pytest.raises(wc.TooLargeError, match="eliminating 330 states"):
        Factor(matrix.pattern, matrix.weights[None], None)


@given(st.integers(1, 20), st.integers(1, 20), st.integers(0, 3), st.integers(0, 3), st.booleans())
def test_a_lattice_has_each_rank_once(rows, columns, down, across, wraps):
    assert sorted(lattice_ranks(rows, columns, down, across, wraps).flat) == list(range(rows * columns))
