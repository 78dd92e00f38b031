"""Strategies and helpers that several test files use."""

import ctypes
import math
import mmap
import pickle
import random
import subprocess
import sys
import traceback
import tracemalloc

import numpy as np
from hypothesis import strategies as st

import waycount as wc
from waycount._simd import dispatch

PRIME = 10**9 + 7
MODULI = [1, 2, 20170805, PRIME, 2**61 - 1, 10**40 + 1, *(2**n + d for n in (31, 32, 63, 64) for d in (-1, 0, 1))]
# Either side of each vector and strip height; and of each plane, in-place width and tile.
HEIGHTS = [1, 2, 3, *(n + d for n in (4, 8, 16, 32, 64) for d in (-1, 0, 1))]
WIDTHS = [1, 2, 3, 12, 13, *(n + d for n in (16, 32, 64, 128, 160, 256, 512) for d in (-1, 0, 1))]
UNDER_WINE = sys.platform == "win32" and hasattr(ctypes.CDLL("ntdll"), "wine_get_version")

moduli = st.sampled_from([None, None, None, *MODULI])
seeds = st.integers(0, 2**32)


def on_every_backend(call):
    before = wc.backend()
    try:
        for name in wc.backends():
            dispatch.select(name)
            yield name, call()
    finally:
        dispatch.select(before)


def assert_everywhere(expected, call):
    for name, found in on_every_backend(call):
        assert found == expected, name


def close(found, expected):
    return found == expected or (math.isfinite(expected) and abs(found - expected) <= 1e-9 * max(1, abs(expected)))


def assert_same_tally(found, expected, moves=()):
    assert (found.count, bool(found)) == (expected.count, bool(expected))
    assert close(found.log_count, expected.log_count)
    assert not hasattr(expected, "cost") or close(found.cost, expected.cost)
    np.testing.assert_allclose(found.share(), expected.share(), rtol=1e-9, atol=1e-290)
    for move in moves:
        np.testing.assert_allclose(found.share(move=move), expected.share(move=move), rtol=1e-9, atol=1e-290)


def assert_same_routes(found, expected, moves=()):
    assert_same_tally(found, expected, moves)
    listed = [expected[k].tolist() for k in range(expected.count)]
    assert [route.tolist() for route in found] == listed
    if expected:
        for k in {0, -1, expected.count // 2, -expected.count}:
            assert found[k].tolist() == listed[k]
        assert found.central().tolist() == expected.central().tolist()
        assert all(route.tolist() in listed for route in found.sample(5, rng=1))


def random_grid(rows, columns, seed, codes=(2,), walls=0.04, special=0.1):
    """Few walls, fewer on thin grids, and none near the corners, so that most grids have routes."""
    draw = random.Random(seed)
    walls *= min(1, min(rows, columns) ** 2 / (4 * max(rows, columns)))

    def cell(row, column):
        chance = draw.random()
        if chance < walls and 2 < row + column < rows + columns - 4:
            return 1
        return draw.choice(codes) if codes and chance > 1 - special else 0

    return [[cell(row, column) for column in range(columns)] for row in range(rows)]


@st.composite
def boundary_shapes(draw, most_cells=9000):
    rows = draw(st.sampled_from(HEIGHTS))
    return rows, draw(st.sampled_from([width for width in WIDTHS if rows * width <= most_cells]))


@st.composite
def random_rules(draw, forward=True, limits=True):
    """Rules that use every field. Most include unit steps, so that most goals can be reached."""
    pick = random.Random(draw(seeds))
    reach = pick.choice([1, 2, 2, 3, 16])
    steps = [(0, 1), (1, 0)] + [(0, -1), (-1, 0)] * (not forward) if pick.random() < 0.85 else []
    extra = len(steps) + pick.randint(0 if steps else 1, 3)
    while len(steps) < extra:
        step = pick.randint(-reach, reach), pick.randint(-reach, reach)
        if step > (0, 0) or (step < (0, 0) and not forward):
            steps.append(step)
    pick.shuffle(steps)
    names = [f"m{index}" for index in range(len(steps))]

    def some_names():
        return [name for name in names if pick.random() < 0.8] if pick.random() < 0.3 else None

    def some_offsets():
        return [(pick.randint(-2, 2), pick.randint(-2, 2)) for _ in range(pick.choice([0, 0, 0, 0, 1, 2]))]

    def some_pairs():
        return [pick.choices([*names, "*"], k=2) for _ in range(pick.randint(0, 2))]

    crossing = random.Random(str(steps))
    most_crossed = crossing.choice([0, 0, 2, 3])

    def some_crossed(step):
        offsets = [(crossing.randint(-1, 2), crossing.randint(-1, 2)) for _ in range(crossing.randint(0, most_crossed))]
        return [offset for offset in offsets if offset not in ((0, 0), step) and crossing.random() < 0.6]

    lengths = [None] * 4 + [1, 0.1, 0.2, 0.3, 2.5]
    return wc.Rules(
        {
            name: wc.Move(
                step, then=some_names(), clear=some_offsets(), crosses=some_crossed(step), length=pick.choice(lengths)
            )
            for name, step in zip(names, steps)
        },
        first=some_names(),
        bans={code: some_pairs() for code in pick.choice([(), (), (3,), (4, 255)])},
        max_turns=pick.choice([None] * 5 + [0, 1, 3, 6]) if limits else None,
        turn_gap=pick.choice([1] * 5 + [2, 3, 50]) if limits else 1,
    )


@st.composite
def problems(draw, rules=None, sides=None):
    """(grid, rules, the keywords start, goal and heading)."""
    rules = draw(random_rules() if rules is None else rules)
    rows, columns = (draw(st.integers(1, 40) if sides is None else sides) for _ in range(2))
    pick = random.Random(draw(seeds))
    grid = random_grid(rows, columns, pick.random(), (2, *rules.bans))
    ends = {}
    if pick.random() < 0.5:
        spread = pick.choice([3, 3, 1])
        ends["start"] = pick.randint(0, (rows - 1) // spread), pick.randint(0, (columns - 1) // spread)
        ends["goal"] = -1 - pick.randint(0, (rows - 1) // spread), -1 - pick.randint(0, (columns - 1) // spread)
    if pick.random() < 0.3:
        ends["heading"] = pick.choice(list(rules.moves))
    return grid, rules, ends


class Mirror:
    """One of the eight ways to flip and transpose a problem, numbered from 0 for none."""

    def __init__(self, number):
        self.signs, self.order = (-1 if number & 1 else 1, -1 if number & 2 else 1), -1 if number & 4 else 1

    def step(self, step):
        return (step[0] * self.signs[0], step[1] * self.signs[1])[:: self.order]

    def array(self, array):
        flipped = np.asarray(array)[..., :: self.signs[0], :: self.signs[1]]
        return (flipped if self.order == 1 else flipped.swapaxes(-1, -2)).copy()

    def cell(self, cell):
        return tuple(index if sign == 1 else ~index for index, sign in zip(cell, self.signs))[:: self.order]

    def rules(self, rules):
        moves = {
            name: wc.Move(
                self.step(move.step),
                then=move.then,
                clear=map(self.step, move.clear),
                crosses=map(self.step, move.crosses),
                length=move.length,
            )
            for name, move in rules.moves.items()
        }
        return wc.Rules(moves, **rules._options())

    def problem(self, grid, rules, options):
        ends = {key: self.cell(options.get(key, cell)) for key, cell in (("start", (0, 0)), ("goal", (-1, -1)))}
        return self.array(grid).tolist(), self.rules(rules), options | ends


mirrors = st.integers(0, 7).map(Mirror)


def mirrored(problems):
    return st.builds(lambda mirror, problem: mirror.problem(*problem), mirrors, problems)


def random_weights(shape, rules, seed, spread=1, closed=0.02):
    """The keywords log_weights and move_log_weights. A move has no weight, a number or an array."""
    rng = np.random.default_rng(seed)

    def array():
        masks = rng.choice([-math.inf, -1e30, -2e18], shape)
        return np.where(
            rng.random(shape) < closed * min(shape[-2:]) / max(shape[-2:]), masks, rng.uniform(-spread, spread, shape)
        )

    kinds = {name: rng.choice(["none", "number", "array"]) for name in rng.permutation(list(rules.moves)).tolist()}
    moves = {
        name: array() if kind == "array" else rng.uniform(-spread, spread)
        for name, kind in kinds.items()
        if kind != "none"
    }
    return {"log_weights": array(), "move_log_weights": moves}


def random_table(rows, columns, rng):
    """Some are narrow, with gaps between their rows, and some hold both corners."""
    table = np.sort(rng.integers(0, columns, rows))[:, None] + rng.integers(0, rng.choice([1, 3, columns]), 2) * [-1, 1]
    table = np.sort(np.clip(table + rng.integers(0, 3, (rows, 2)) * [-1, 1] * (rng.random() < 0.7), 0, columns - 1), 0)
    if rng.random() < 0.6:
        table[0, 0], table[-1, 1] = 0, columns - 1
    return table.astype(rng.choice(["i8", "i4", "u2"]))


def common_rules(rng):
    """Some of right, down and diagonal, in any order: the shapes that the register kernels take."""
    names = [["right", "down", "diagonal"]] * 4 + [["right", "down"], ["down", "diagonal"], ["right", "diagonal"]] * 2
    names += [["right"], ["down"], ["diagonal"]]
    return wc.Rules(
        {name: wc.DELANNOY.moves[name] for name in rng.permutation(names[rng.integers(len(names))]).tolist()}
    )


class Lazy:
    """An array that only gives slices of rows."""

    def __init__(self, array):
        self._array, self.shape, self.dtype = array, array.shape, array.dtype

    def __getitem__(self, rows):
        return self._array[rows].copy()


def unwatched(done, total):
    """As `progress`, it sends a call through the driver, past the direct path."""


def forbid_page(address):
    page = ctypes.c_void_p(address), ctypes.c_size_t(mmap.PAGESIZE)
    if sys.platform == "win32":
        assert ctypes.windll.kernel32.VirtualProtect(*page, 1, ctypes.byref(ctypes.c_ulong()))  # PAGE_NOACCESS
    else:
        assert ctypes.CDLL(None).mprotect(*page, 0) == 0


def guarded(array, side):
    """A copy whose first or last byte lies against a page that can't be read."""
    room = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * mmap.PAGESIZE), np.uint8)
    for offset in (0, mmap.PAGESIZE + room):
        forbid_page(memory.ctypes.data + offset)
    first = mmap.PAGESIZE + (room - array.nbytes) * (side == "end")
    copy = memory[first : first + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


class _OlderNumpy(pickle.Unpickler):
    def find_class(self, module, name):
        return super().find_class(module.replace("numpy._core", "numpy.core"), name)


def stored_pickle(path):
    """Those in `data/` were written under NumPy 2, which renamed its modules."""
    with path.open("rb") as file:
        return _OlderNumpy(file).load() if np.__version__.startswith("1.") else pickle.load(file)


def run_python(code, timeout=300, **options):
    # A shell's background jobs inherit an ignored Ctrl-C.
    code = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{code}"
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, encoding="locale", timeout=timeout, **options
    )


def working_helpers():
    """The frames of the helper threads that are still inside their work."""
    frames = [frame for top in sys._current_frames().values() for frame, _ in traceback.walk_stack(top)]
    return [frame for frame in frames if frame.f_back and frame.f_back.f_code.co_name == "assist"]


def peak_memory(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
