"""Every form of grid gives the same count."""

import array
import collections
import ctypes
import fractions
import tracemalloc

import numpy as np
import pytest
import reference
from support import PRIME, close, random_grid

import waycount as wc

GRID = random_grid(70, 200, 3)
ARRAY = np.array(GRID, np.uint8)
COUNT = reference.count(GRID)


def unaligned():
    view = np.zeros(ARRAY.size * 8 + 1, np.uint8)[1:].view("i8").reshape(ARRAY.shape)
    view[:] = ARRAY
    return view


class Convertible:
    def __array__(self, dtype=None, copy=None):
        return ARRAY


FORMS = {
    "tuples": lambda: tuple(map(tuple, GRID)),
    "digits": lambda: ["".join(map(str, row)) for row in GRID],
    "dots": lambda: ["".join(".#2"[cell] for cell in row) for row in GRID],
    "array of strings": lambda: np.array(["".join(map(str, row)) for row in GRID]),
    "floats": lambda: ARRAY.astype(float).tolist(),
    "fractions": lambda: [list(map(fractions.Fraction, row)) for row in GRID],
    "numpy scalars": lambda: [list(row) for row in ARRAY],
    "rows of arrays": lambda: list(ARRAY.astype("i4")),
    "rows of bytes": lambda: [bytes(row) for row in GRID],
    "rows of array.array": lambda: [array.array("h", row) for row in GRID],
    "deque": lambda: collections.deque(GRID),
    "memoryview": lambda: memoryview(ARRAY.tobytes()).cast("B", ARRAY.shape),
    "ctypes": lambda: (ctypes.c_int * 200 * 70)(*map(tuple, GRID)),
    "fortran": lambda: np.asfortranarray(ARRAY),
    "strided": lambda: np.repeat(np.repeat(ARRAY, 2, 0), 3, 1)[::2, ::3],
    "backwards": lambda: ARRAY[::-1, ::-1].copy()[::-1, ::-1],
    "slice among bad cells": lambda: np.pad(ARRAY, 40, constant_values=9)[40:-40, 40:-40],
    "read-only": lambda: np.frombuffer(ARRAY.tobytes(), np.uint8).reshape(ARRAY.shape),
    "unaligned": unaligned,
    "nothing masked": lambda: np.ma.array(ARRAY),
    "convertible": Convertible,
    **{dtype: lambda dtype=dtype: ARRAY.astype(dtype) for dtype in [*"bBhHiIlLqQefdgO", ">i2", ">u8", ">f4", ">f2"]},
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(backend, form):
    assert COUNT > 0
    assert wc.count(FORMS[form]()) == COUNT
    assert wc.count(FORMS[form](), mod=PRIME, goal=(69, 199)) == COUNT % PRIME


def test_true_is_a_wall(backend):
    walls = ARRAY == 1
    expected = reference.count(walls.astype(int))
    assert wc.count(walls) == wc.count(walls.tolist()) == wc.count((walls * np.uint8(2)).view(bool)) == expected


def test_input_is_neither_changed_nor_copied():
    grid = np.zeros((2000, 2000), np.uint8)
    tracemalloc.start()
    wc.count(grid, mod=PRIME, start=(1, 1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < grid.nbytes / 10
    assert not grid.any()


class Recorded:
    """A lazy array that notes what is asked of it."""

    def __init__(self, array, chunks=None):
        self.array, self.shape, self.dtype, self.chunks, self.reads = array, array.shape, array.dtype, chunks, []

    def __getitem__(self, rows):
        self.reads.append(rows)
        return self.array[rows]


@pytest.fixture
def short_bands(monkeypatch):
    monkeypatch.setattr("waycount._grids.bands.CELLS_PER_BAND", 1)


LOOKS_AROUND = wc.Rules({**wc.PIPE.moves, "jump": wc.Move((2, -1), clear=[(-3, 0), (5, 1)])})


@pytest.mark.parametrize("chunks", [None, (7, 10), (100, 10)])
@pytest.mark.parametrize("rules", [wc.CITY, wc.PIPE, LOOKS_AROUND], ids=["city", "pipe", "around"])
def test_bands(backend, short_bands, chunks, rules):
    grid, ends = np.array(random_grid(330, 150, 4), np.uint8), {"start": (77, 2), "goal": (-40, -2)}
    weights = np.random.default_rng(1).normal(size=grid.shape)
    lazy = Recorded(grid, chunks)
    assert wc.count(lazy, rules, **ends) == wc.count(grid.tolist(), rules, **ends) == wc.count(grid, rules, **ends) > 0
    assert max(rows.stop - rows.start for rows in lazy.reads) <= 200
    assert (wc.count_table(lazy, rules, mod=PRIME) == wc.count_table(grid, rules, mod=PRIME)).all()
    expected = wc.log_count(grid, rules, log_weights=weights, **ends)
    assert close(wc.log_count(grid, rules, log_weights=Recorded(weights, chunks), **ends), expected)


def test_each_chunk_is_read_once(short_bands):
    lazy = Recorded(np.zeros((1000, 50), np.uint8), (300, 50))
    wc.pipe_routes(lazy)
    assert lazy.reads == [slice(0, 300), slice(300, 600), slice(600, 900), slice(900, 1000)]


def test_bad_cell_in_a_late_band(short_bands):
    grid = np.zeros((300, 20), np.int16)
    grid[290, 7] = 256
    for form in (Recorded(grid), grid.tolist()):
        with pytest.raises(wc.GridError, match="256 at row 290, column 7"):
            wc.count(form, goal=(5, 5))


@pytest.mark.parametrize("mode", ["r", "r+", "c"])
def test_memmap(tmp_path, short_bands, mode):
    ARRAY.tofile(tmp_path / "grid")
    grid = np.memmap(tmp_path / "grid", np.uint8, mode, shape=ARRAY.shape)
    assert wc.count(grid) == COUNT
    if mode != "r":
        grid[-1, -1] = 1
        assert (wc.count(grid), grid[-1, -1]) == (0, 1)


def test_zarr(tmp_path, short_bands):
    zarr = pytest.importorskip("zarr")
    stored = zarr.open(str(tmp_path / "grid"), mode="w", shape=(3, *ARRAY.shape), chunks=(1, 25, 64), dtype="u1")
    stored[:] = np.stack([ARRAY] * 3)
    assert wc.count_many(stored) == [COUNT] * 3
    assert wc.count(zarr.array(ARRAY, chunks=(25, 64))) == COUNT


def test_h5py(tmp_path, short_bands):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "grid.h5", "w") as file:
        assert wc.count(file.create_dataset("grid", data=ARRAY, chunks=(25, 64))) == COUNT
        assert (
            wc.count_many(file.create_dataset("large", (2, 300, 300), "u1"), mod=7)
            == [wc.count_sparse((300, 300), [], mod=7)] * 2
        )


def test_dask(short_bands):
    dask_array = pytest.importorskip("dask.array")
    assert wc.count(dask_array.from_array(ARRAY, chunks=(25, 64))) == COUNT
