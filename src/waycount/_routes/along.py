"""Sums of any values along the cheapest routes of many trips."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._routes.loading import mean_sums
from waycount._routes.router import CostWriter, Groups, Question, Router, Sites, Workspace


def sum_writer(
    router: Router[Any], near: Groups, seeds: Sites, far: Groups, outward: bool, values: NDArray[np.float64]
) -> CostWriter[Any]:
    """As `Router.cost_writer`. The seeds are keys of `near`."""
    question = Question(far.sites, outward)
    firsts, sizes = far.edges()[:-1], np.diff(far.edges())

    def write(space: Workspace[Any], part: slice, rows: NDArray[np.float64]) -> None:
        searches = (
            router.search_each(space, seeds[part], [question] * len(rows))
            if near.firsts is None
            else (router.search(space, near.pick(seed).sites, question) for seed in seeds[part, None])
        )
        for search, row in zip(searches, rows):
            if far.firsts is None:
                mean_sums(space.dag, search, far.sites, values, row, None)
                continue
            # The sites of a place that tie for its least cost count as their routes do.
            sums, logs, costs = np.empty((3, len(far.sites)))
            mean_sums(space.dag, search, far.sites, values, sums, logs)
            search.write_costs(far.sites, costs)
            logs[costs > np.minimum.reduceat(costs, firsts).repeat(sizes)] = -np.inf
            with np.errstate(invalid="ignore"):
                weights = np.exp(logs - np.maximum.reduceat(logs, firsts).repeat(sizes))
            totals = np.add.reduceat(np.where(weights > 0, weights * sums, 0), firsts)
            row[:] = totals / np.add.reduceat(weights, firsts)

    return write
