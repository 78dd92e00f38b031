"""The heaviest route, on one grid and on many."""

import itertools
import math

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.best import BestPuzzle
from reference.grids import spans_of
from reference.weighing import grids_of_batch
from support import (
    Mirror,
    assert_everywhere,
    close,
    common_rules,
    on_every_backend,
    peak_memory,
    random_table,
    run_python,
    seeds,
)
from test_bands_and_sides import FORMS, batch_problems, single_problems

import waycount as wc


def plain(found):
    return found.log_weight, found.cells.tolist(), found.moves.tolist()


def same_everywhere(call):
    first, *others = (found for _, found in on_every_backend(call))
    for other in others:
        np.testing.assert_equal(other, first)
    return first


def assert_is_best(found, puzzle):
    assert close(found.log_weight, puzzle.from_table().log_weight)
    assert found.cells.dtype == found.moves.dtype == np.int64
    if found.log_weight == -math.inf:
        assert (found.cells.shape, found.moves.shape) == ((0, 2), (0,))
    else:
        states = puzzle.followed(found.cells.tolist(), found.moves.tolist())
        assert states and close(puzzle.weight_of(states), found.log_weight)


def grids_of(rules, options):
    arguments = options["log_weights"], rules, options["move_log_weights"], options["shapes"], options["band"]
    return [grid | {"start": options["start"], "goal": options["goal"]} for grid in grids_of_batch(*arguments)[1]]


def random_tolls(rules, rng):
    """Whole ones make ties, and the others show that each kernel rounds alike."""
    values = [[-1, 0, 1], [-1, 0, 1, -math.inf], [-0.1, 0.3, -1 / 3]][rng.integers(3)]
    return {name: rng.choice(values) for name in rules.moves if rng.random() < 0.6}


def as_arrays(tolls, rules, shape):
    tolls = {next(iter(rules.moves)): 0.0, **tolls}
    return {"move_log_weights": {name: np.full(shape, toll, float) for name, toll in tolls.items()}}


@given(single_problems(most=4, whole=True))
def test_the_table_agrees_with_the_listed_routes(problem):
    grid, rules, options = problem
    assert plain(BestPuzzle(grid, rules, **options).from_table()) == plain(reference.best(grid, rules, **options))


@settings(max_examples=settings().max_examples * 2)
@given(st.one_of(single_problems(), single_problems(whole=True)))
def test_one_grid(problem):
    grid, rules, options = problem
    assert_is_best(same_everywhere(lambda: wc.best(grid, rules, **options)), BestPuzzle(grid, rules, **options))


@given(single_problems(most=12, whole=True, mirrors=st.just(Mirror(0))))
def test_ties_go_to_the_first_start_then_to_ending_then_to_the_earlier_move(problem):
    grid, rules, options = problem
    expected = BestPuzzle(grid, rules, **options).from_table()
    assert plain(same_everywhere(lambda: wc.best(grid, rules, **options))) == plain(expected)


@given(st.one_of(batch_problems(), batch_problems(whole=True)))
def test_batches(problem):
    rules, options = problem
    routes = same_everywhere(lambda: wc.best_many(rules=rules, **options))
    for found, grid in zip(routes, grids_of(rules, options), strict=True):
        assert_is_best(found, BestPuzzle(None, rules, **grid))


@given(batch_problems(most=40, whole=True))
def test_ties_go_in_a_batch_as_alone(problem):
    rules, options = problem
    routes = same_everywhere(lambda: wc.best_many(rules=rules, **options))
    for found, grid in zip(routes, grids_of(rules, options), strict=True):
        if all(grid["band"]):  # cropping can leave a row empty, which a table for one grid cannot say
            grid["band"] = [(span[0], span[-1]) for span in grid["band"]]
            assert plain(found) == plain(wc.best(None, rules, **grid))


@pytest.mark.parametrize("has_tolls", [False, True])
@settings(max_examples=settings().max_examples * 5)
@given(seed=seeds)
def test_the_register_kernels_agree_with_the_general_pass(has_tolls, seed):
    """An array of weights for a move sends the same problem through the general pass. The sums are exact."""
    rng = np.random.default_rng(seed)
    mirror = Mirror(rng.choice([0, 0, 4, rng.integers(8)]))
    rules, count = mirror.rules(common_rules(rng)), rng.choice([1, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17])
    shape = rng.integers(1, rng.choice([20, 72, 72, 72, 72, 600], 2)).tolist()
    weights = rng.integers(-(spread := rng.choice([2, 2, 1000])), spread, (count, *shape)).astype(float)
    weights[rng.random(weights.shape) < rng.choice([0, 0, 0.03])] = rng.choice([-math.inf, -1e30])
    weights = FORMS[rng.integers(len(FORMS))](weights)
    shapes = rng.integers(1, np.add(shape, 1), (count, 2)) if rng.random() < 0.5 else None
    smallest = shape if shapes is None else shapes.min(0)
    inner = [tuple(each) for each in np.sort(rng.integers(0, smallest, (2, 2)), axis=0).tolist()]
    options = {
        "start": [mirror.cell((0, 0)), "top", inner[0]][rng.choice(3, p=[0.55, 0.3, 0.15])],
        "goal": [mirror.cell((-1, -1)), "bottom", inner[1]][rng.choice(3, p=[0.55, 0.3, 0.15])],
        "band": [None, None, int(rng.choice([0, 1, 3, 9, 40])), random_table(*shape, rng)][rng.integers(4)],
    }
    tolls = random_tolls(rules, rng) if has_tolls else {}
    general = as_arrays(tolls, rules, shape)
    expected = list(map(plain, wc.best_many(weights, rules, shapes=shapes, **general, **options)))
    alone = plain(wc.best(None, rules, log_weights=weights[0], **general, **options))
    options["move_log_weights"] = tolls
    assert_everywhere(expected, lambda: list(map(plain, wc.best_many(weights, rules, shapes=shapes, **options))))
    assert_everywhere(alone, lambda: plain(wc.best(None, rules, log_weights=weights[0], **options)))


@settings(max_examples=settings().max_examples * 3)
@given(seeds)
def test_walls_in_the_register_kernels_are_closed_weights(seed):
    rng = np.random.default_rng(seed)
    mirror = Mirror(rng.choice([0, 0, rng.integers(8)]))
    rules, shape = mirror.rules(common_rules(rng)), rng.integers(1, rng.choice([20, 200, 700, 1200], 2)).tolist()
    walls = rng.random(shape) < rng.choice([0.001, 0.03, 0.2])
    grid = [walls, walls.astype("u1"), np.asfortranarray(walls), walls.astype(int)][rng.integers(4)]
    weights = FORMS[rng.integers(len(FORMS))](rng.integers(-3, 3, shape).astype(float)) if rng.random() < 0.8 else None
    options = {
        "start": [mirror.cell((0, 0)), "top", "left"][rng.integers(3)],
        "goal": [mirror.cell((-1, -1)), "bottom", "right"][rng.integers(3)],
        "band": [None, None, int(rng.choice([3, 40]))][rng.integers(3)],
    }
    tolls = random_tolls(rules, rng) if rng.random() < 0.5 else {}
    general = as_arrays(tolls, rules, shape)
    closed = np.where(walls, -math.inf, 0 if weights is None else weights)
    expected = plain(wc.best(None, rules, log_weights=closed, **general, **options))
    assert_everywhere(
        expected, lambda: plain(wc.best(grid, rules, log_weights=weights, move_log_weights=tolls, **options))
    )


@pytest.mark.parametrize("toll", [None, -1, 1])
@pytest.mark.parametrize(
    "names", [*itertools.permutations(wc.DELANNOY.moves, 2), *itertools.permutations(wc.DELANNOY.moves)]
)
def test_a_batch_settles_ties_in_each_order_of_the_common_moves(names, toll):
    rules = wc.Rules({name: wc.DELANNOY.moves[name] for name in names})
    shape = (9, 70) if "right" in names else (70, 9)
    weights = np.random.default_rng(0).integers(-1, 2, (16, *shape)).astype(float)
    for goal in (-1, -1), "bottom":
        options = {"goal": goal, "move_log_weights": toll and {names[1]: toll}}
        expected = [plain(BestPuzzle(None, rules, log_weights=grid, **options).from_table()) for grid in weights]
        assert all(log_weight > -math.inf for log_weight, _, _ in expected)
        assert_everywhere(expected, lambda options=options: list(map(plain, wc.best_many(weights, rules, **options))))


@pytest.mark.parametrize("shape", [(41, 700), (750, 751)], ids=["choices over several windows", "tiles"])
@pytest.mark.parametrize("band", [None, 37])
@pytest.mark.parametrize("tolls", [{}, {"right": -1, "diagonal": 1}], ids=["free", "tolls"])
def test_a_batch_of_wide_grids_agrees_with_the_general_pass(shape, band, tolls):
    weights = np.random.default_rng(0).integers(-2, 2, (16, *shape)).astype("f4")
    general = wc.best_many(weights, wc.DELANNOY, band=band, **as_arrays(tolls, wc.DELANNOY, shape))
    assert_everywhere(
        list(map(plain, general)),
        lambda: list(map(plain, wc.best_many(weights, wc.DELANNOY, band=band, move_log_weights=tolls))),
    )


def test_cells_that_are_read_in_place_are_still_checked():
    cells = np.array([[0, 255], [0, 0]], np.uint8)
    assert wc.best(cells.view(bool)).cells.tolist() == [[0, 0], [1, 0], [1, 1]]
    with pytest.raises(wc.GridError, match="255 at row 0, column 1"):
        wc.best(cells)


def heaviest_delannoy(weights, band, start, goal):
    """Row by row. The weights are whole, so the sums are exact."""
    above = np.full(weights.shape[1] + 1, -math.inf)
    above[1 : None if start == "top" else 2] = 0
    for row, span in enumerate(spans_of(band, weights.shape)):
        columns = slice(span.start, span.stop)
        entering = (np.maximum(above[1:], above[:-1]) if row else above[1:])[columns] + weights[row, columns]
        sums, above = weights[row, columns].cumsum(), np.full(len(above), -math.inf)
        above[1:][columns] = sums + np.maximum.accumulate(entering - sums)
    return above.max() if goal == "bottom" else above[-1]


@pytest.mark.parametrize(
    ("shape", "band", "ends", "mirror"),
    [
        ((1, 700, 650), None, ((0, 0), (-1, -1)), 0),
        ((1, 650, 700), None, ((0, 0), (-1, -1)), 5),
        ((2, 900, 1000), 300, ("top", "bottom"), 0),
        ((1, 1500, 1500), 150, ((0, 0), (-1, -1)), 7),
        ((9, 12, 5000), None, ("top", "bottom"), 0),
        ((8, 5000, 12), 3, ((0, 0), (-1, -1)), 3),
    ],
)
def test_across_checkpoints(shape, band, ends, mirror):
    weights, mirror = np.random.default_rng(1).integers(-9, 2, shape).astype(float), Mirror(mirror)
    turned, rules = mirror.array(weights), mirror.rules(wc.DELANNOY)
    start, goal = (end if isinstance(end, str) else mirror.cell(end) for end in ends)
    options = {"start": start, "goal": goal, "band": band}
    found = same_everywhere(lambda: wc.best_many(turned, rules, **options))[-1]
    assert plain(found) == plain(wc.best(None, rules, log_weights=turned[-1], **options))
    assert found.log_weight == turned[-1][tuple(found.cells.T)].sum() == heaviest_delannoy(weights[-1], band, *ends)
    steps = np.array([move.step for move in rules.moves.values()])
    assert np.array_equal(np.diff(found.cells, axis=0), steps[found.moves])
    spans = spans_of(band, turned.shape[1:])
    assert all(column in spans[row] for row, column in found.cells.tolist())
    if start == "top":
        assert found.cells[[0, -1], 0].tolist() == [0, shape[1] - 1]
    else:
        assert np.array_equal(found.cells[[0, -1]], np.mod([start, goal], turned.shape[1:]))


def test_many_states_across_checkpoints():
    weights, turns = np.random.default_rng(1).integers(-9, 2, (200, 210)).astype(float), 20
    found = same_everywhere(lambda: wc.best(None, wc.CITY.with_max_turns(turns), log_weights=weights))

    def run_on(reached, axis):
        sums = weights.cumsum(axis)
        return sums + np.maximum.accumulate(reached - sums, axis)

    down = np.full(weights.shape, -math.inf)
    down[0, 0] = weights[0, 0]
    right = down
    for _ in range(turns + 1):
        down, right = run_on(right, 0), run_on(down, 1)
    assert found.log_weight == weights[tuple(found.cells.T)].sum() == max(down[-1, -1], right[-1, -1])
    assert np.count_nonzero(np.diff(found.moves)) <= turns


def test_huge_weights(backend):
    weights = np.random.default_rng(1).uniform(0, 1e300, (3, 5, 6))
    options = {"move_log_weights": {"down": 3e299, "right": -1e17}}
    for found, expected in zip(*(module.best_many(weights, wc.DELANNOY, **options) for module in (wc, reference))):
        assert close(found.log_weight, expected.log_weight)
        assert plain(found)[1:] == plain(expected)[1:]


@pytest.mark.parametrize("rules", [wc.CITY, wc.PIPE], ids=["city", "pipe"])
def test_overflow_beside_walls_is_refused(backend, rules):
    weights = np.full((12, 13), 1e308)
    weights[2::3, 2::4] = weights[3, 0] = -math.inf
    for moves in ({}, {"down": weights, "right": 1e308}):
        options = {"log_weights": weights, "move_log_weights": moves}
        with pytest.raises(wc.GridError, match=r"1e\+308 at row 0, column 0.*too large for a float"):
            wc.best(None, rules, **options)
        with pytest.raises(wc.GridError, match=r"in grid 0 at row 0, column 0.*too large for a float"):
            wc.best_many([weights] * 2, rules, move_log_weights=moves)
    weights[4] = -math.inf
    assert plain(wc.best(None, rules, log_weights=weights)) == (-math.inf, [], [])


@pytest.mark.parametrize("module", [wc, reference])
def test_a_huge_weight_is_right_or_refused(backend, module):
    assert module.best(None, log_weights=[[1e308, 5e307]]).log_weight == 1.5e308
    with pytest.raises(wc.GridError, match="too large for a float"):
        module.best(None, log_weights=[[1e308, 1e308]])
    with pytest.raises(wc.GridError, match="too large for a float"):
        module.best(["..."], move_log_weights={"right": 1e308})
    for options in (
        {"log_weights": [[1e20, -1e19]]},
        {"log_weights": [[0, -1e19]], "move_log_weights": {"right": 1e20}},
    ):
        with pytest.raises(wc.GridError, match="mask"):
            module.best(None, **options)
    # Neither another grid's weights nor those outside the band put a mask in doubt.
    found = module.best_many(np.array([[[1e20, 0]], [[0, -1e30]]]))
    assert [each.log_weight for each in found] == [1e20, -math.inf]
    assert module.best(None, wc.DELANNOY, log_weights=[[1e20, -1e30], [0, 0]], band=0).log_weight == 1e20


@pytest.mark.parametrize("weight", [-1e10, -1e18])
@pytest.mark.parametrize("rules", [wc.CITY, wc.PIPE], ids=["city", "pipe"])
def test_what_masks_in_a_sum_is_a_weight_here(backend, rules, weight):
    weights = np.zeros((40, 50))
    weights[20] = weight
    assert wc.best(None, rules, log_weights=weights).log_weight == weight
    assert [each.log_weight for each in wc.best_many([weights] * 9, rules)] == [weight] * 9
    assert wc.best([".", "."], move_log_weights={"down": weight}).log_weight == weight


def test_no_route_and_no_grids(backend):
    for grid in (["#"], [".#", "#."], ["..", ".#"]):
        assert plain(wc.best(grid)) == plain(reference.best(grid)) == (-math.inf, [], [])
    assert plain(wc.best(["."])) == (0, [[0, 0]], [])
    assert wc.best(["."], wc.PIPE).cells.shape == (0, 2)
    assert wc.best_many(np.zeros((0, 3, 4)), band=1, start="top") == []


def test_memory_is_far_under_a_table():
    weights = np.broadcast_to(np.random.default_rng(1).normal(size=3000), (3000, 3000))
    assert peak_memory(lambda: wc.best(None, wc.DELANNOY, log_weights=weights)) < weights.size


@pytest.mark.parametrize("shape", [(2000, 20, 20), (40, 130, 130)])
def test_threads_agree_and_progress_rises(eager_threads, shape):
    rng, seen = np.random.default_rng(1), []
    weights, shapes = rng.integers(-2, 2, shape).astype("f4"), rng.integers(1, shape[1:], (shape[0], 2), endpoint=True)
    options = {"shapes": shapes, "band": 60, "goal": "bottom"}
    found = wc.best_many(weights, wc.PIPE, threads=3, progress=lambda *state: seen.append(state), **options)
    assert list(map(plain, found)) == list(map(plain, wc.best_many(weights, wc.PIPE, **options)))
    assert seen == sorted(seen)
    assert seen[-1] == (shape[0], shape[0]) != seen[0]


def test_ctrl_c():
    code = """
import _thread, threading, numpy as np, waycount as wc
wc.best_many([[[0]]])
weights = np.broadcast_to(0.0, (2, 10**5, 10**5))
for call in (lambda: wc.best(None, log_weights=weights[0]), lambda: wc.best_many(weights, threads=2)):
    try:
        threading.Timer(0.1, _thread.interrupt_main).start()
        call()
    except KeyboardInterrupt:
        print(wc.best_many([[[2]]])[0].log_weight)
"""
    assert run_python(code, timeout=30).stdout.split() == ["2.0"] * 2
