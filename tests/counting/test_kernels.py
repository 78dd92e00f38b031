"""Each register kernel, and the strips whose planes are built while the one before runs."""

import math
import random

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from support import PRIME, Lazy, assert_everywhere, close, on_every_backend, problems, random_grid, seeds, unwatched

import waycount as wc
from waycount import Move, Rules
from waycount._counting.recurrence import recurrence_of
from waycount._counting.shapes import SHAPES

WORD_MODULI = [PRIME, 2**31, 2**31 + 1, 2**63]
EACH_KIND = [*WORD_MODULI, 2**64 + 13, None]
CITY_STEPS, THREE_STEPS = [(0, 1), (1, 0)], [(0, 1), (1, 0), (1, 1)]


def free(*steps):
    return Rules({f"m{index}": Move(step) for index, step in enumerate(steps)})


# name: (rules, the kernel where some cell is straight-only, the kernel where none is)
CASES = {
    "city": (wc.CITY, "city_straight", "city"),
    "pipe": (wc.PIPE, "delannoy_masked", "pipe"),
    "delannoy": (wc.DELANNOY, "delannoy_straight", "delannoy"),
    "bans": (Rules(wc.CITY.moves, bans={3: [("right", "down")], 200: [("*", "right")]}), *["city_masked"] * 2),
    "clear": (Rules({"right": Move((0, 1), clear=[(1, 1)]), "down": Move((1, 0))}), *["city_masked"] * 2),
    "missing term": (Rules({"right": Move((0, 1)), "down": Move((1, 0), then=["right"])}), *["city_masked"] * 2),
    "three with bans": (Rules(wc.PIPE.moves, bans={3: [("diagonal", "*")]}), *["delannoy_masked"] * 2),
    "dyck": (free((1, -1), (1, 1)), *["dyck_straight"] * 2),
    "motzkin": (free((1, -1), (1, 0), (1, 1)), *["motzkin_straight"] * 2),
    **{f"gap {gap}": (wc.CITY.with_turn_gap(gap), *[f"turn_gap_{gap}"] * 2) for gap in (2, 3)},
    **{f"turns {most}": (wc.CITY.with_max_turns(most), *[f"max_turns_{most}"] * 2) for most in (1, 2)},
    "alike channels": (wc.CITY.with_max_turns(5), None, None),
    "one-term channels": (wc.CITY.with_turn_gap(6), None, None),
    "mixed channels": (Rules(wc.CITY.moves, bans={3: [("right", "*")]}, max_turns=4, turn_gap=3), None, None),
    "table": (Rules({**wc.CITY.moves, "jump": Move((2, 16), clear=[(0, 16), (1, 16), (1, 0), (-1, 3)])}), None, None),
}
FED = ["city", "pipe", "delannoy", "bans", "three with bans", "gap 3", "table"]


def kernels_of(rules, **options):
    kernels = recurrence_of(rules, None, **options).kernels[1:]
    return [SHAPES[kernel.shape].name if kernel.shape >= 0 else None for kernel in kernels]


def renamed(rules, seed):
    fields = rules.to_dict()
    fields["moves"] = dict(random.Random(seed).sample(list(fields["moves"].items()), len(rules.moves)))
    return Rules.from_dict(eval(repr(fields).replace("'right'", "'a'").replace("'down'", "'z'")))


def patchy_grid(rules, shape, seed):
    """Straight-only cells lie in patches, so that the two kernels take turns. Rules with few turns get few walls."""
    rng = np.random.default_rng(seed)
    rate = 0.01 if rules.max_turns is None else 0.3 / sum(shape)
    rate *= min(1, 4 * min(shape) / max(shape))
    grid = rng.choice(np.uint8([1, *rules.bans]), shape) * (rng.random(shape) < rate)
    for row, column in zip(*(rng.integers(size, size=3) for size in shape)):
        patch = grid[row : row + 9, column : column + 40]
        patch[rng.random(patch.shape) < 0.2] = 2
    grid[:4, :4] = grid[-4:, -4:] = 0
    return grid


def assert_every_kind(grid, rules, ends, seed):
    exact, weights = reference.count(grid, rules, **ends), np.random.default_rng(seed).normal(size=np.shape(grid))
    weighed = reference.log_count(grid, rules, log_weights=weights, **ends)
    for name, _ in on_every_backend(lambda: None):
        for mod in EACH_KIND:
            assert wc.count(grid, rules, mod=mod, **ends) == (exact % mod if mod else exact), (name, mod)
        assert close(wc.log_count(grid, rules, progress=unwatched, **ends), math.log(exact) if exact else -math.inf)
        assert close(wc.log_count(grid, rules, log_weights=weights, **ends), weighed), name
    return exact


def test_every_shape_is_tested():
    tested = {name for _, *names in CASES.values() for name in names}
    assert tested | {kernels_of(wc.PIPE, backward=True)[1]} == {None, *(shape.name for shape in SHAPES)}


@pytest.mark.parametrize("case", CASES)
def test_kernels_are_chosen_by_meaning(case):
    rules, *names = CASES[case]
    assert [kernels_of(renamed(rules, seed)) for seed in range(6)] == [names] * 6


@pytest.mark.parametrize("case", CASES)
def test_each_kernel(case):
    rules, counts = renamed(CASES[case][0], 1), []
    for seed, shape in enumerate([(69, 75), (7, 600), (300, 6)]):
        ends = {"start": (0, 2), "goal": (-1, -1 - (sum(shape) % 2))}
        counts.append(assert_every_kind(patchy_grid(rules, shape, seed), rules, ends, seed))
    assert any(counts)


@st.composite
def masked_rules(draw, repeats=False):
    """With `repeats`, some moves come twice, so that states can be merged."""
    pick = random.Random(draw(seeds))
    steps = pick.choice([CITY_STEPS, THREE_STEPS])
    steps = steps + pick.choices(steps, k=2 * repeats)
    moves = {f"m{index}": step for index, step in enumerate(pick.sample(steps, len(steps)))}

    def some(choices, chance):
        return [each for each in choices if pick.random() < chance]

    def clear(step):
        return some([(1, 0), (0, step[1]), (1, step[1]), (-1, 0), (2, 0), *[(0, -1), (0, 2)] * wide], 0.1)

    wide, pairs = pick.random() < 0.3, [(a, b) for a in [*moves, "*"] for b in [*moves, "*"]]
    return Rules(
        {
            name: Move(step, then=pick.choice([None, some(moves, 0.8)]), clear=clear(step) * (not repeats))
            for name, step in moves.items()
        },
        first=pick.choice([None, some(moves, 0.8)]),
        bans={code: some(pairs, 0.1) for code in some([3, 130], 0.3)},
    )


@given(problems(masked_rules()), seeds)
def test_any_masks(problem, seed):
    grid, rules, ends = problem
    assert_every_kind(np.uint8(grid) * (np.uint8(grid) != 2 + 5 * (seed % 2)), rules, ends, seed)


@given(problems(masked_rules(repeats=True), st.integers(1, 20)), seeds)
def test_any_merged_states(problem, seed):
    assert_every_kind(*problem, seed)


def test_states_with_one_future_share_a_channel():
    ring = {
        f"{name}{index}": Move(step, then=[f"r{(index + 1) % 3}", f"d{(index + 1) % 3}"])
        for name, step in zip("rd", CITY_STEPS)
        for index in range(3)
    }
    rules = Rules(ring, first=["r0", "d0"])
    assert kernels_of(rules) == kernels_of(wc.CITY)
    assert assert_every_kind(random_grid(30, 40, 1), rules, {}, 1)


@pytest.mark.parametrize("case", FED)
def test_fed_strips(case):
    rules = CASES[case][0]
    grid = patchy_grid(rules, (262, 250), 1)
    grid[:150, 150:] = grid[200:, :100] = 1  # which spares the reference some work
    table = reference.count_table(grid, rules)
    assert table[-1][-1]
    for mod in (PRIME, 2**63 - 25):
        residues = [[n % mod for n in row] for row in table]
        assert_everywhere(residues, lambda mod=mod: wc.count_table(grid, rules, mod=mod).tolist())
    for name, found in on_every_backend(lambda: wc.log_count(grid, rules)):
        assert close(found, math.log(table[-1][-1])) and wc.count(grid, rules) == table[-1][-1], name
    for mod in [*WORD_MODULI, 2**64 + 13]:
        for same in (grid, grid[::-1].copy()[::-1]):
            for goal in [(-1, -1), (-1, -9), (-6, -1), (-7, -30)]:
                assert_everywhere(table[goal[0]][goal[1]] % mod, lambda: wc.count(same, rules, goal=goal, mod=mod))  # noqa: B023


@given(st.one_of(st.sampled_from([case[0] for case in CASES.values()]), masked_rules()), seeds)
def test_fed_strips_agree_with_the_window(rules, seed):
    """An array of wider integers is never fed."""
    pick = random.Random(seed)
    shape = pick.randint(130, 600), pick.choice([pick.randint(180, 300), pick.randint(480, 600)])
    grid, options = patchy_grid(rules, shape, seed), {"mod": pick.choice(WORD_MODULI)}
    if pick.random() < 0.5:
        options["start"] = pick.randrange(40), pick.choice([0, pick.randrange(60)])
        options["goal"] = -1 - pick.randrange(40), -1 - pick.choice([0, pick.randrange(60)])
    expected = wc.count(grid.astype(np.int16), rules, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("waycount._base.threads.usable_cores", lambda: 4)
        patch.setattr("waycount._counting.driver.COLUMNS_PER_THREAD", 1)
        patch.setattr("waycount._grids.bands.CELLS_PER_BAND", pick.randint(60, 400) * shape[1])
        threads = pick.choice([1, 1, 2, 3])
        for same in (grid, grid[::-1].copy()[::-1], Lazy(grid)):
            assert_everywhere(expected, lambda: wc.count(same, rules, threads=threads, **options))  # noqa: B023


@pytest.mark.parametrize("columns", [65_472, 65_504, 65_505, 65_520, 65_536])
def test_the_widest_fed_strips(columns):
    grid = np.zeros((260, columns), np.uint8)
    grid[tuple(np.random.default_rng(1).integers(5, [255, columns - 5], (3000, 2)).T)] = 1
    for rules, mod in [(wc.CITY, PRIME), (wc.PIPE, 2**61 - 1)]:
        expected = wc.count(grid[:, ::-1].copy()[:, ::-1], rules, mod=mod)
        assert expected
        assert_everywhere(expected, lambda: wc.count(grid, rules, mod=mod))  # noqa: B023


@pytest.mark.parametrize("case", ["city", "pipe", "bans", "table"])
@pytest.mark.parametrize("mod", [PRIME, 2**61 - 1])
def test_a_bad_code_anywhere_in_fed_strips(backend, eager_threads, case, mod):
    pick, grid = random.Random(1), np.zeros((460, 300), np.uint8)
    for row in [0, 459, *(first + offset for first in range(64, 449, 64) for offset in (-1, 0, pick.randrange(12)))]:
        for column in (0, 299, pick.randrange(300)):
            view, code = grid[:: pick.choice([1, -1])], pick.choice([4, 5, 127, 128, 129, 255])
            view[row, column] = code
            with pytest.raises(wc.GridError, match=f"{code} at row {row}, column {column};"):
                wc.count(view, CASES[case][0], mod=mod, threads=pick.choice([1, 2]))
            view[row, column] = 0


@pytest.mark.parametrize("case", ["city", "pipe", "bans", "table"])
@pytest.mark.parametrize("shape", [(70, 127), (70, 4064), (70, 4097), (5, 9000), (70, 9000)])
def test_wide_cells_count_as_bytes_do(eager_threads, case, shape):
    rules = CASES[case][0]
    grid = patchy_grid(rules, shape, 1)
    for dtype, mod, threads in [("i8", PRIME, 1), ("f8", PRIME, 2), ("u2", 2**63, 3), ("i4", None, 1)]:
        expected, wide = wc.count(grid, rules, mod=mod), grid.astype(dtype)
        assert expected
        for same in (wide, Lazy(wide)):
            assert_everywhere(expected, lambda: wc.count(same, rules, mod=mod, threads=threads))  # noqa: B023
    assert close(wc.log_count(grid.astype("f4"), rules), wc.log_count(grid, rules))


@pytest.mark.parametrize(("dtype", "code"), [("i2", 256), ("i4", -256), ("i8", 2**40), ("f4", 0.5), ("f8", math.nan)])
def test_a_bad_wide_cell_anywhere_in_a_long_row(backend, dtype, code):
    grid = np.zeros((40, 4500), dtype)
    for row, column in [(0, 0), (3, 127), (3, 128), (33, 4095), (33, 4096), (39, 4499)]:
        grid[row, column] = code
        with pytest.raises(wc.GridError, match=f"at row {row}, column {column};"):
            wc.count(grid, mod=PRIME)
        grid[row, column] = 0


@pytest.mark.parametrize("shape", [(1, 70_000), (3, 70_000), (16, 5000), (70_000, 1), (70_000, 8), (5000, 33)])
def test_long_thin_grids(backend, shape):
    (rows, columns), grid = shape, np.zeros(shape, np.uint8)
    city = math.comb(rows + columns - 2, rows - 1)
    delannoy = sum(math.comb(rows - 1, k) * math.comb(columns - 1, k) << k for k in range(min(shape)))
    for rules, exact in [(wc.CITY, city), (wc.DELANNOY, delannoy)]:
        assert [wc.count(grid, rules, mod=mod) for mod in EACH_KIND] == [exact % (m or exact + 1) for m in EACH_KIND]
        assert close(wc.log_count(grid, rules), math.log(exact))
