"""Trips between places of several sites, each of which is left and reached wherever is cheapest."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._routes.dag import Dag
from waycount._routes.graph import ListedGraph
from waycount._routes.router import CostWriter, Groups, Question, Router, Sites, Workspace
from waycount._routes.search import Search

Floats = NDArray[np.float64]


def _costs(search: Search, sites: Sites) -> Floats:
    costs = np.empty(len(sites))
    search.write_costs(sites, costs)
    return costs


def cheapest_of(search: Search, sites: Sites) -> tuple[Sites, float]:
    """The sites that tie for the least cost, and that cost."""
    costs = _costs(search, sites)
    return sites[costs == costs.min()], float(costs.min())


def joined(dag: Dag) -> Dag:
    """The routes of several sites that tie, under one root. No such site lies on another's routes."""
    vertices, arcs = dag.tables()
    entries = np.flatnonzero(np.bincount(arcs["head"], minlength=len(vertices)) == 0)
    if len(entries) < 2:
        return dag
    more_arcs = np.zeros(len(entries), arcs.dtype)
    more_arcs["head"], more_arcs["move"] = entries, -1
    vertices = np.append(vertices, np.zeros(1, vertices.dtype))
    vertices["node"] = -1
    vertices[-1] = (-1, -1, len(arcs) + len(entries))
    return Dag.of_tables(vertices, np.append(arcs, more_arcs))


def group_cost_writer(router: Router[Any], near: Groups, seeds: Sites, far: Groups, outward: bool) -> CostWriter[Any]:
    """As `Router.cost_writer`. The seeds are keys of `near`."""
    question = Question(far.sites, outward)
    firsts = far.edges()[:-1]

    def write(space: Workspace[Any], part: slice, rows: Floats) -> None:
        for seed, row in zip(seeds[part, None], rows):
            search = router.search(space, near.pick(seed).sites, question)
            row[:] = np.minimum.reduceat(_costs(search, far.sites), firsts)

    return write


def split_demand(
    router: Router[Any], dag: Dag, search: Search, far: Groups, demand: Floats, efficient: bool, theta: float
) -> Floats:
    """For each site, its part of its place's demand. Sites that tie share it as their routes do."""
    if far.firsts is None:
        return demand
    costs = _costs(search, far.sites)
    parts = np.zeros(len(far.sites))
    edges = far.edges()

    def log_weight(site: Sites) -> float:
        dag.write(search, site)
        return router.routes_of(ListedGraph(dag, efficient), 0, site, site, theta).log_count

    for first, end, amount in zip(edges, edges[1:], demand):
        tied = first + np.flatnonzero(costs[first:end] == costs[first:end].min())
        if len(tied) == 1 or costs[tied[0]] == np.inf:
            parts[tied[0]] = amount
        else:
            logs = np.array([log_weight(site) for site in far.sites[tied, None]])
            weights = np.exp(logs - logs.max())
            parts[tied] = amount * (weights / weights.sum())
    return parts
