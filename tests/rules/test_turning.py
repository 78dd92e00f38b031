"""Rules that are forward only on a flipped or transposed grid."""

import math
import random

import numpy as np
import pytest
import reference
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from reference.route_sets import shortest_tally
from reference.weighing import Table
from support import (
    Lazy,
    Mirror,
    assert_everywhere,
    assert_same_routes,
    close,
    mirrored,
    mirrors,
    moduli,
    on_every_backend,
    problems,
    random_grid,
    random_rules,
    random_weights,
    seeds,
    unwatched,
)

import waycount as wc

any_rules = st.one_of(random_rules(), random_rules(), st.sampled_from([wc.CITY, wc.PIPE, wc.DELANNOY]))
FORMS = [np.array, lambda rows: np.array(rows).tolist(), lambda rows: Lazy(np.array(rows)), np.asfortranarray]
forms = st.sampled_from(FORMS)
more_examples = settings(max_examples=settings().max_examples * 2)


def turned_problems(longest):
    return mirrored(problems(any_rules, st.integers(1, longest)))


def without_goal(options):
    return {key: value for key, value in options.items() if key != "goal"}


def some_weights(grid, rules, seed, form):
    """As the reference takes them, and in the given form."""
    weights = random_weights(np.shape(grid), rules, seed)
    plain = {key: weights[key] for index, key in enumerate(weights) if seed >> index & 1}
    formed = {
        "log_weights": form(weights["log_weights"]),
        "move_log_weights": {k: form(w) if np.ndim(w) else w for k, w in weights["move_log_weights"].items()},
    }
    return plain, {key: formed[key] for key in plain}


@more_examples
@given(turned_problems(40), moduli, forms)
def test_counts(problem, mod, form):
    grid, rules, ends = problem
    table, (row, column) = reference.count_table(grid, rules, mod=mod, **without_goal(ends)).tolist(), ends["goal"]
    assert_everywhere(table, lambda: wc.count_table(form(grid), rules, mod=mod, **without_goal(ends)).tolist())
    for progress in (None, unwatched):
        assert_everywhere(table[row][column], lambda: wc.count(form(grid), rules, mod=mod, progress=progress, **ends))  # noqa: B023


@given(turned_problems(12), st.sampled_from([1, 5, 33]), moduli, st.sampled_from([list, iter, np.uint8, np.int64]))
def test_count_many(problem, size, mod, form):
    grid, rules, ends = problem
    grids = [random_grid(*np.shape(grid), seed, (2, *rules.bans)) for seed in range(size)]
    expected = reference.count_many(grids, rules, mod=mod, **ends)
    assert_everywhere(expected, lambda: wc.count_many(form(grids), rules, mod=mod, **ends))
    assert wc.count_many([Lazy(np.uint8(each)) for each in grids], rules, mod=mod, **ends) == expected


@more_examples
@given(turned_problems(20), seeds, forms)
def test_logs_and_shares(problem, seed, form):
    grid, rules, ends = problem
    plain, weights = some_weights(grid, rules, seed, form)
    table, options = Table(grid, rules, **ends, **plain), ends | weights
    logs, shares = table.log_table(), {move: table.share(move) for move in (None, *rules.moves)}
    for name, found in on_every_backend(lambda: wc.routes(form(grid), rules, **options)):
        for progress in (None, unwatched):
            assert close(wc.log_count(form(grid), rules, progress=progress, **options), table.log_count), name
        assert close(found.log_count, table.log_count), name
        np.testing.assert_allclose(wc.log_table(form(grid), rules, **without_goal(options)), logs, 1e-11, 1e-9)
        for move, expected in shares.items():
            np.testing.assert_allclose(found.share(move=move), expected, 1e-9, 1e-270)
        if table.total:
            assert found.central().tolist() == table.central().tolist()
            assert all(map(table.holds, found.sample(3, rng=1)))


@more_examples
@given(turned_problems(5), seeds, forms)
def test_routes(problem, seed, form):
    grid, rules, ends = problem
    assume(reference.count(grid, rules, **ends) < 1000)
    plain, weights = some_weights(grid, rules, seed, form)
    expected = reference.routes(grid, rules, **ends, **plain)
    assert_same_routes(wc.routes(form(grid), rules, **ends, **weights), expected, rules.moves)


@more_examples
@given(turned_problems(6), seeds, forms)
def test_shortest_with_negative_costs(problem, seed, form):
    (grid, rules, options), draw = problem, random.Random(seed)
    cost = [draw.choices([0.1, 0.2, 0.3, 0, -0.1, -2] * 4 + [math.inf], k=len(row)) for row in grid]
    pairs = {tuple(draw.choices(list(rules.moves), k=2)): draw.choice([0.1, -0.3]) for _ in range(4)}
    options |= {"turn_cost": draw.choice([0, 1, -0.1, pairs]), "charge": draw.choice(["landing", "mean"])}
    assume(shortest_tally(grid, rules, cost=cost, **options)[1] < 1000)
    expected = reference.shortest(grid, rules, cost=cost, **options)
    assert_same_routes(wc.shortest(form(grid), rules, cost=form(cost), **options), expected, rules.moves)


@given(mirrors, any_rules, st.sampled_from([(1, 1, 1), (9, 5, 7), (3, 9, 4), (9, 1, 6), (9, 6, 1), (9, 6, 6)]), seeds)
def test_weighted_batches(mirror, rules, shape, seed):
    assert_batch_matches(mirror, rules, shape, seed)


@pytest.mark.parametrize(("number", "shape"), [(2, (2, 70, 60)), (4, (2, 60, 70)), (6, (2, 60, 70))])
def test_weighted_batches_too_large_for_lanes(number, shape):
    assert np.isfinite(assert_batch_matches(Mirror(number), wc.CITY, shape, 3)).all()


def assert_batch_matches(mirror, rules, shape, seed):
    """Batches run from the top left to the bottom right, so the rules get moves that may lead there."""
    slanting = {"across": wc.Move((1, 1)), "back": wc.Move((1, -1))}
    rules = mirror.rules(wc.Rules({**rules.moves, **slanting}, **rules._options()))
    options = random_weights(shape, rules, seed)
    if seed % 3:
        options["shapes"] = np.random.default_rng(seed).integers(1, shape[1:], (shape[0], 2), endpoint=True)
    expected = reference.share_many(rules=rules, **options)
    for _, found in on_every_backend(lambda: wc.share_many(rules=rules, **options)):
        for logs in (found.log_counts, wc.log_count_many(rules=rules, **options)):
            np.testing.assert_allclose(logs, expected.log_counts, 1e-11, 1e-9)
        np.testing.assert_allclose(found.shares, expected.shares, 1e-9, 1e-270)
        for name, shares in expected.move_shares.items():
            np.testing.assert_allclose(found.move_shares[name], shares, 1e-9, 1e-270)
    return expected.log_counts


@pytest.mark.parametrize("number", range(8))
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("rules", [wc.PIPE, wc.Rules({**wc.CITY.moves, "back": wc.Move((1, -1))})])
def test_bad_cells_are_named_as_the_caller_knows_them(number, form, rules):
    grid, rules, ends = Mirror(number).problem(np.zeros((6, 9), int), rules, {})
    good, bad, weights = np.array(grid), np.array(grid), np.zeros(np.shape(grid))
    bad[1, 3], bad[4, 0], weights[1, 3], weights[4, 0] = 7, 7, 2e300, 2e300
    calls = [
        *(lambda f=f: f(form(bad), rules, **ends) for f in (wc.count, wc.log_count, wc.routes, wc.shortest)),
        *(lambda f=f: f(form(bad), rules, **without_goal(ends)) for f in (wc.count_table, wc.log_table)),
        *(
            lambda f=f, options=options: f(form(good), rules, **without_goal(ends), **options)
            for f in (wc.log_count, wc.log_table, wc.routes)
            for options in ({"log_weights": form(weights)}, {"move_log_weights": {"down": form(weights)}})
        ),
        lambda: wc.shortest(None, rules, cost=form(weights), **ends),
        lambda: wc.count_many([form(good)] * 9 + [form(bad)], rules, **ends),
        lambda: wc.count_many(np.uint8([good] * 9 + [bad]), rules, **ends),
        lambda: wc.log_count_many([good] * 9 + [weights], rules),
        lambda: wc.share_many([good] * 9 + [weights], rules),
    ]
    for call in calls:
        with pytest.raises(wc.GridError, match="row 1, column 3"):
            call()
    with pytest.raises(wc.GridError, match=r"\(2, 9\)"):
        wc.count(form(good), rules, goal=(2, 9))


@given(random_rules(forward=False))
def test_the_same_rules_are_refused(rules):
    refused = []
    for module in (wc, reference):
        try:
            module.count([[0]], rules)
        except wc.RulesError:
            refused.append(module)
    assert len(refused) != 1
