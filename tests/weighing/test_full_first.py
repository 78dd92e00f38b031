"""A `first` that lists every move takes the plan of none, but still forbids the route without moves."""

import itertools
import math

import numpy as np
import pytest

import waycount as wc
from waycount._weighing import driver

FULL = wc.Rules(wc.DELANNOY.moves, first=list(wc.DELANNOY.moves))
SHAPES = [(1, 1), (1, 4), (4, 1), (5, 6)]
ENDS = [(0, 0), (-1, -1), (0, -1), "top", "bottom", "left", "right", "any"]


@pytest.fixture
def as_written(monkeypatch):
    def run(call):
        with monkeypatch.context() as patch:
            patch.setattr(driver, "for_distinct_ends", lambda rules: rules)
            return call()

    return run


@pytest.mark.parametrize(("start", "goal"), list(itertools.product(ENDS, ENDS)))
def test_any_ends(as_written, start, goal):
    weights, ends = np.random.default_rng(1).normal(size=(len(SHAPES), 5, 6)), {"start": start, "goal": goal}

    def totals():
        each = [grid[:rows, :columns] for grid, (rows, columns) in zip(weights, SHAPES)]
        return [
            *(wc.log_count(None, FULL, log_weights=grid, band=9, **ends) for grid in each),
            *wc.log_count_many(weights, FULL, shapes=SHAPES, **ends),
            *wc.log_count_many(weights[1::2], FULL, shapes=SHAPES[1::2], **ends),
            *(route.log_weight for route in wc.best_many(weights, FULL, **ends)),
        ]

    np.testing.assert_allclose(totals(), as_written(totals), atol=1e-12)


@pytest.mark.parametrize("subsequence", [False, True])
def test_series_of_one_time(as_written, subsequence):
    series = [[1.0], [1.0, 3.0], [0.0, 2.0, 5.0]]

    def costs():
        return [wc.dtw_matrix(each, rules=FULL, subsequence=subsequence).tolist() for each in (series, series[1:])]

    assert costs() == as_written(costs)
    assert costs()[0][0][0] == math.inf


def test_the_plan_is_that_of_no_first(monkeypatch):
    seen, plan_of = [], driver.plan_of
    monkeypatch.setattr(driver, "plan_of", lambda rules, *others: seen.append(rules) or plan_of(rules, *others))
    wc.best(None, FULL, log_weights=np.ones((3, 3)))
    wc.best_many(np.ones((2, 3, 3)), FULL)
    wc.dtw_matrix(np.ones((2, 3)), rules=FULL)
    assert wc.dtw([1, 2], [1, 3], FULL).cost == 1
    assert len(seen) >= 4 and set(seen) == {wc.DELANNOY}
