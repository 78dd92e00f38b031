"""However an argument is spelt, a small call skips the driver and gives the reference's count."""

import collections
import enum

import numpy as np
import pytest
from reference import counting as reference
from support import assert_everywhere, close, on_every_backend, unwatched

import waycount as wc
from waycount._counting import programs
from waycount._counting.kernels import kernels

GRID = [[0, 0, 0, 0, 0, 2], [0, 0, 0, 0, 1, 0], [1, 0, 0, 2, 0, 0], [0, 0, 0, 0, 0, 0], [0, 2, 0, 0, 0, 0]]
NUMPY_INTEGERS = [np.dtype(code).type for code in "bBhHiIlLqQ"]


class Index:
    def __init__(self, value):
        self.value = value

    def __index__(self):
        if isinstance(self.value, Exception):
            raise self.value
        return self.value


def member(value):
    return enum.IntEnum("Numbers", {"ONLY": value}).ONLY


def assert_direct(expected, grid=GRID, rules=wc.CITY, start=(0, 0), goal=(-1, -1), heading=None, mod=None, threads=1):
    options = {"start": start, "goal": goal, "heading": heading, "mod": mod, "threads": threads}
    assert_everywhere(expected, lambda: kernels.count_directly(grid, rules, *options.values()))
    found = wc.count(grid, rules, **options)
    assert type(found) is int and found == expected
    assert wc.count_many([grid] * 20, rules, **options) == [expected] * 20


@pytest.mark.parametrize("integer", [*NUMPY_INTEGERS, np.array, Index, member])
def test_integers(integer):
    ends = {"start": (integer(0), integer(1)), "goal": [integer(4), integer(3)]}
    exact = reference.count(GRID, wc.CITY, start=(0, 1), goal=(4, 3))
    assert exact > 7
    assert_direct(exact % 7, mod=integer(7), threads=integer(2), **ends)
    assert close(kernels.log_count_directly(GRID, wc.CITY, None, *ends.values(), None, integer(1)), np.log(exact))


@pytest.mark.parametrize(
    "start",
    [
        *(np.array([0, 1], dtype) for dtype in ("u1", "i8", ">i4", "O")),
        np.array([[0, 9], [1, 9]])[:, 0],
        np.array([-5, -5]),
        range(2),
        collections.namedtuple("Cell", "row column")(0, 1),
        collections.namedtuple("Cell", "column row")(1, 0),
    ],
    ids=repr,
)
def test_pairs(start):
    assert_direct(reference.count(GRID, wc.CITY, start=(0, 1)), start=start)


def test_an_iterator_is_read_once():
    assert wc.count(GRID, start=iter([0, 1]), mod=2**70) == reference.count(GRID, wc.CITY, start=(0, 1))


@pytest.mark.parametrize("mod", [2**63 - 1, 2**63, np.uint64(2**63 + 1), 2**64, 10**30])
def test_long_moduli(mod):
    for side in (5, 40, 70, 150):
        grid = [[0] * side] * side
        expected = reference.count(grid, wc.CITY) % int(mod)
        assert wc.count(grid, mod=mod) == expected
        if side < 150:
            assert_direct(expected, grid, mod=mod)


@pytest.mark.parametrize("kind", [*NUMPY_INTEGERS, np.float32, np.float64, np.bool_])
def test_rows_and_cells_out_of_arrays(kind):
    array = np.array(GRID).astype(kind)
    expected = reference.count(array.astype(int).tolist(), wc.CITY)
    assert_direct(expected, list(array))
    assert_direct(expected, [list(row) for row in array])


@pytest.mark.parametrize("cell", [np.int8(-1), np.int16(256), np.uint64(2**64 - 1), np.float32(0.5), np.float64("nan")])
def test_a_bad_scalar_is_no_cell(cell):
    with pytest.raises(wc.GridError, match="at row 1, column 0"):
        wc.count([[0, 0], [cell, 0]])


def test_equal_rules_are_compiled_once():
    one, other = (wc.DELANNOY.with_max_turns(3) for _ in range(2))
    assert programs.quick_program(one, np.str_("down")) is programs.quick_program(other, "down") is not None
    assert_direct(reference.count(GRID, one, heading="down"), rules=other, heading=np.str_("down"))


def test_a_first_of_every_move_forbids_only_the_route_without_moves():
    rules = wc.Rules(wc.CITY.moves, first=list(wc.CITY.moves))
    assert_direct(reference.count(GRID, wc.CITY), rules=rules)
    assert_direct(0, rules=rules, goal=(0, 0))
    assert_direct(1, goal=(0, 0))


NO_INTEGERS = [True, np.True_, np.float64(1), np.timedelta64(1, "s"), np.ones(1, int), np.ma.masked_array(1, True)]
NO_INTEGERS += [Index(1.0), Index(ValueError("no")), Index(KeyError("no"))]
NO_PAIRS = [np.array(1), np.ones(3, int), np.ones((2, 2), int), np.ones(2), np.ones(2, bool), np.ones(2, "m8[ns]")]
NO_PAIRS += [np.ma.masked_array([1, 1], [0, 1]), collections.namedtuple("Point", "x y")(1, 1), range(3), b"\0\0"]


@pytest.mark.parametrize(
    "options",
    [
        *({key: odd} for key in ("mod", "threads") for odd in NO_INTEGERS),
        *({"start": pair} for pair in [*NO_PAIRS, *((0, odd) for odd in NO_INTEGERS), (np.uint64(2**64 - 1), 0)]),
        *({"mod": mod} for mod in (np.int8(0), np.int8(-1), -(2**64))),
    ],
)
def test_refusals_are_the_drivers(options):
    def refusal(**more):
        with pytest.raises((TypeError, ValueError, KeyError)) as caught:
            wc.count(GRID, **options, **more)
        return caught.type, str(caught.value)

    for _, found in on_every_backend(refusal):
        assert found == refusal(progress=unwatched)


STACK_LAYOUTS = {
    "fortran": np.asfortranarray,
    "fortran backwards": lambda grids: np.asfortranarray(grids[:, ::-1, ::-1])[:, ::-1, ::-1],
    "mirrored": lambda grids: grids[..., ::-1].copy()[..., ::-1],
    "upside down": lambda grids: grids[:, ::-1].copy()[:, ::-1],
    "sliced": lambda grids: np.pad(grids, 1, constant_values=77)[1:-1, 1:-1, 1:-1],
    "transposed": lambda grids: grids.swapaxes(1, 2).copy().swapaxes(1, 2),
}


@pytest.mark.parametrize("layout", STACK_LAYOUTS.values(), ids=STACK_LAYOUTS)
@pytest.mark.parametrize(
    "shape", [(7, 3, 9), (8, 1, 8), (9, 4, 7), (13, 5, 11), (17, 3, 16), (16, 4, 65), (32, 2, 8), (71, 3, 9)], ids=str
)
@pytest.mark.parametrize("dtype", ["u1", "i1", "?"])
def test_stacks_of_bytes_in_any_layout(layout, shape, dtype):
    grids = np.random.default_rng(1).choice(3, shape, p=[0.94, 0.02, 0.04]).astype(dtype)
    expected = [reference.count(grid.astype(int).tolist(), wc.DELANNOY) for grid in grids]
    assert len(set(expected)) > 1
    assert wc.count_many(layout(grids), wc.DELANNOY) == expected
    if dtype != "?":
        grids[-1, -1, -2] = 9
        with pytest.raises(wc.GridError, match=rf"grids\[{shape[0] - 1}\] has 9"):
            wc.count_many(layout(grids), wc.DELANNOY)
