"""A plain search over a grid's listed arcs gives what its own searches do."""

import math

import numpy as np
import reference
from hypothesis import given
from reference.trips import still_needed
from support import seeds
from test_grid_map import SMALL, Case, any_rules

import waycount as wc


@given(any_rules, seeds)
def test_least_costs(rules, seed):
    case = Case(rules, seed, SMALL)
    router, expected = case.build(wc.GridMap)._router, case.build(reference.GridMap)
    arcs, goal = router.arcs(), expected.place_of(case.cell())
    assert arcs.heads.max(initial=-1) < arcs.inner
    assert np.array_equal(arcs.places, arcs.sites)

    def priced(node):
        leaving = slice(*arcs.firsts[node : node + 2])
        return zip(arcs.heads[leaving].tolist(), arcs.costs[leaving].tolist())

    end = router.site_of(goal, "goal")
    needed = still_needed(range(len(arcs.sites)), priced, lambda node: node < arcs.inner and arcs.sites[node] == end)
    for cell in expected.every_place:
        if cell != goal:
            found = needed.get(arcs.starts[router.site_of(cell, "cell")], math.inf)
            assert math.isclose(found, expected.least_cost(cell, goal), rel_tol=1e-12)
