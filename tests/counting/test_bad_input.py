"""Bad input gets the same kind of error from the package and the reference, and a message that names it."""

import math

import numpy as np
import pytest
import reference

import waycount as wc

OPEN = [[0, 0, 0], [0, 0, 0]]
SPARE_CODE = wc.Rules(wc.CITY.moves, bans={255: []})


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda m: m.count([]), wc.GridError, "empty"),
        (lambda m: m.count([[]]), wc.GridError, "empty"),
        (lambda m: m.count(np.zeros((0, 3))), wc.GridError, "empty"),
        (lambda m: m.count([0, 0]), wc.GridError, "2 dimensions"),
        (lambda m: m.count(np.zeros(3)), wc.GridError, "1 dimensions"),
        (lambda m: m.count([[0, 0], [0]]), wc.GridError, "row 1 has 1 cells; expected 2"),
        (lambda m: m.count([[[0]], [[0]]]), wc.GridError, "2 dimensions"),
        (lambda m: m.count(np.zeros((2, 2, 2))), wc.GridError, "3 dimensions"),
        (lambda m: m.count(["..", ".x"]), wc.GridError, "'x' at row 1, column 1"),
        (lambda m: m.count(["..", ".\u0130"]), wc.GridError, "row 1, column 1"),
        (lambda m: m.count(["\x1b."]), wc.GridError, r"\\x1b"),
        (lambda m: m.count(None), TypeError, "grid"),
        (lambda m: m.count("grid.txt"), TypeError, "read_grid"),
        (lambda m: m.city_routes([[3]]), wc.GridError, "city_map has 3"),
        (lambda m: m.pipe_routes([[0, 3]]), wc.GridError, "house has 3"),
        (lambda m: m.count([[0, 4]], SPARE_CODE), wc.GridError, "4 at row 0, column 1.*255"),
        (lambda m: m.count(np.int8([[0, -1]]), SPARE_CODE), wc.GridError, "-1 at row 0, column 1"),
        (lambda m: m.count(OPEN, mod=0), ValueError, "mod.*0"),
        (lambda m: m.count(OPEN, mod=-(10**5000)), ValueError, "mod"),
        (lambda m: m.count(OPEN, mod=2.5), TypeError, r"mod.*2\.5"),
        (lambda m: m.count(OPEN, mod=True), TypeError, "mod"),
        (lambda m: m.count(OPEN, start=(2, 0)), wc.GridError, r"start \(2, 0\).*2 x 3"),
        (lambda m: m.count(OPEN, goal=(0, -4)), wc.GridError, r"goal \(0, -4\)"),
        (lambda m: m.count(OPEN, goal=3), TypeError, "goal"),
        (lambda m: m.count(OPEN, heading="up"), wc.RulesError, "'up'.*'right', 'down'"),
        (lambda m: m.count(OPEN, "city"), TypeError, "rules"),
        (lambda m: m.count(OPEN, wc.FOUR_WAY), wc.RulesError, "'left'.*shortest"),
        (lambda m: m.log_count(None), TypeError, "grid"),
        (lambda m: m.log_count(OPEN, log_weights=[[0, 0, 0]]), wc.GridError, r"\(1, 3\).*\(2, 3\)"),
        (lambda m: m.log_count(None, log_weights=[[0, 0], [0]]), wc.GridError, "ragged"),
        (
            lambda m: m.log_count(None, log_weights=[[0, math.nan]]),
            wc.GridError,
            "log_weights has nan at row 0, column 1",
        ),
        (lambda m: m.log_count(None, log_weights=[[0, math.inf]], goal=(0, 0)), wc.GridError, "inf at row 0"),
        (lambda m: m.log_count(None, log_weights=[[1.1e9]]), wc.GridError, "1e9"),
        (lambda m: m.log_count([[0, 7]], log_weights=[[0, -math.inf]]), wc.GridError, "7 at row 0, column 1"),
        (lambda m: m.count_many([OPEN] * 40 + [[[0, 0, 0], [0, 5, 0]]]), wc.GridError, r"grids\[40\] has 5 at row 1"),
        (lambda m: m.count_many([OPEN, [[0], []]]), wc.GridError, r"grids\[1\] is ragged"),
        (lambda m: m.count_many([OPEN, [[0]]], goal=(1, 1)), wc.GridError, r"outside grids\[1\]"),
        (lambda m: m.count_many(np.zeros((3, 3))), wc.GridError, "3 dimensions"),
        (lambda m: m.count_sparse((3, 3), [(1, 1), (3, 0)]), wc.GridError, r"walls\[1\] \(3, 0\)"),
        (lambda m: m.count_sparse((0, 3), []), wc.GridError, "shape"),
        (lambda m: m.count_sparse((3, 3), [(0.5, 1)]), TypeError, r"walls\[0\]"),
    ],
)
def test_errors(call, error, text):
    with pytest.raises(error, match=text):
        call(wc)
    with pytest.raises(error):
        call(reference)


@pytest.mark.parametrize("cell", [-1, 3, 256, 257, 2**32, 2**64, 0.5, math.nan, math.inf, None, "0", 1j])
def test_bad_cell_in_a_list(backend, cell):
    grid = [[0] * 70 for _ in range(3)]
    grid[2][41] = cell
    with pytest.raises(wc.GridError) as raised:
        wc.count(grid)
    assert f"{cell!r} at row 2, column 41" in str(raised.value)


@pytest.mark.parametrize(
    ("dtype", "cell"),
    [
        *(("u1", 3), ("i1", -1), ("i2", 256), (">i2", 256), ("i2", -255), ("u4", 257), ("i8", 2**32), ("u8", 2**63)),
        *(("f4", 0.5), ("f8", 256.0), ("f8", math.nan), ("f8", -0.25), ("f2", math.inf), ("O", None)),
    ],
)
@pytest.mark.parametrize("order", "CF")
def test_bad_cell_in_an_array(backend, dtype, cell, order):
    grid = np.zeros((70, 300), dtype, order)
    grid[66, 41] = cell
    with pytest.raises(wc.GridError) as raised:
        wc.count(grid, mod=7)
    assert f"{cell} at row 66, column 41" in str(raised.value)


@pytest.mark.parametrize("ends", [{}, {"start": (30, 30), "goal": (40, 40)}, {"start": (9, 9), "goal": (2, 2)}])
@pytest.mark.parametrize("rules", [wc.CITY, wc.PIPE, SPARE_CODE], ids=["city", "pipe", "bans"])
def test_bad_cell_is_found_wherever_it_lies(backend, rules, ends):
    grid = np.ones((131, 600), np.uint8)
    for row in (0, 31, 64, 100, 130):
        for column in (0, 1, 31, 511, 512, 599):
            grid[row, column] = 3
            with pytest.raises(wc.GridError, match=f"row {row}, column {column};"):
                wc.count(grid, rules, mod=7, **ends)
            grid[row, column] = 1


@pytest.mark.parametrize("index", [0, 63, 64, 198, 199])
@pytest.mark.parametrize("rules", [wc.CITY, wc.PIPE, SPARE_CODE], ids=["city", "pipe", "bans"])
def test_bad_grid_in_a_batch(backend, eager_threads, rules, index):
    grids = np.zeros((200, 5, 5), np.uint8)
    grids[index, 4, 4] = 3
    with pytest.raises(wc.GridError, match=rf"grids\[{index}\] has 3 at row 4, column 4"):
        wc.count_many(grids, rules, threads=2)


def test_masked_and_complex_arrays():
    with pytest.raises(wc.GridError, match=r"masked at \(0, 1\)"):
        wc.count(np.ma.array(OPEN, mask=[[0, 1, 0], [0, 0, 0]]))
    with pytest.raises(TypeError, match="complex"):
        wc.count(np.zeros((2, 2), complex))


@pytest.mark.parametrize(
    ("options", "error"), [({"threads": 0}, ValueError), ({"threads": 1.0}, TypeError), ({"progress": 3}, TypeError)]
)
def test_bad_options(options, error):
    with pytest.raises(error, match=next(iter(options))):
        wc.count(OPEN, **options)
