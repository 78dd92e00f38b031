"""Trips between places of several sites, each of which is left and reached wherever is cheapest."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._places.door import read_lists
from waycount._places.lists import Form
from waycount._routes.dag import Dag
from waycount._routes.graph import ListedGraph
from waycount._routes.router import CostWriter, Groups, Question, Router, Sites, Workspace
from waycount._routes.search import Search

Floats = NDArray[np.float64]
MOST_SWEPT_SITES = 8  # of one place: with more, one search from them all is quicker than a lane for each


def located_singly(router: Router[Any], **places: Any) -> tuple[Router[Any], list[Groups]]:
    """Arguments that must each be one place, and a router that has sites for them."""
    router, found = router.locate(
        [read_lists(given, name, router.accepted, Form.ONE) for name, given in places.items()]
    )
    for name, groups in zip(places, found):
        if groups.places != 1:
            raise ValueError(f"{name} has {groups.places} places; expected one, such as the union of some shapes")
    return router, found


def _costs(search: Search, sites: Sites) -> Floats:
    costs = np.empty(len(sites))
    search.write_costs(sites, costs)
    return costs


def cheapest_of(search: Search, sites: Sites) -> tuple[Sites, float]:
    """The sites that tie for the least cost, and that cost."""
    costs = _costs(search, sites)
    return sites[costs == costs.min()], float(costs.min())


def route_ends(router: Router[Any], search: Search, sites: Sites) -> tuple[Sites, float]:
    """The same for a set of routes, in which those that lie nowhere count as one."""
    tied, cost = cheapest_of(search, sites)
    return tied if cost or router.sites_are_places else tied[:1], cost


def joined(dag: Dag) -> Dag:
    """The routes of several sites that tie, under one root. No such site lies on another's routes."""
    vertices, arcs = dag.tables()
    entries = np.flatnonzero(np.bincount(arcs["head"], minlength=len(vertices)) == 0)
    if len(entries) < 2:
        return dag
    # Only the root may begin a route from no place, so it takes over the arcs of the entries that lie on none.
    kept = np.ones(len(vertices), np.bool_)
    kept[entries] = vertices["place"][entries] >= 0
    sizes = np.diff(vertices["end"], prepend=0)
    stays = kept.repeat(sizes)
    to_entries = np.zeros(np.count_nonzero(kept[entries]), arcs.dtype)
    to_entries["head"], to_entries["move"] = entries[kept[entries]], -1
    taken = arcs[~stays]
    arcs = np.concatenate([arcs[stays], to_entries, taken[taken["move"].argsort(kind="stable")]])
    arcs["head"] = (kept.cumsum() - 1)[arcs["head"]]
    vertices = np.append(vertices[kept], np.zeros(1, vertices.dtype))
    vertices["node"], vertices["place"][-1] = -1, -1
    vertices["end"] = np.append(sizes[kept].cumsum(), len(arcs))
    return Dag.of_tables(vertices, arcs)


def group_cost_writer(router: Router[Any], near: Groups, seeds: Sites, far: Groups, outward: bool) -> CostWriter[Any]:
    """As `Router.cost_writer`. The seeds are keys of `near`."""
    question = Question(far.sites, outward)
    firsts = far.edges()[:-1]

    # Where seeds share a sweep, a small place takes a lane for each of its sites.
    starts = near.pick(seeds)
    edges = starts.edges()
    sizes = np.diff(edges)
    is_swept = (sizes <= MOST_SWEPT_SITES) & (router.seeds_at_once > 1)
    owners = np.flatnonzero(is_swept).repeat(sizes[is_swept])
    sweep = router.cost_writer(question, starts.sites[is_swept.repeat(sizes)]) if len(owners) else None

    def least_of_places(costs: Floats) -> Floats:
        return costs if far.firsts is None else np.minimum.reduceat(costs, firsts, -1)

    def write(space: Workspace[Any], part: slice, rows: Floats) -> None:
        for index, row in enumerate(rows, part.start):
            if is_swept[index]:
                row[:] = np.inf
            else:
                search = router.search(space, starts.sites[edges[index] : edges[index + 1]], question)
                row[:] = least_of_places(_costs(search, far.sites))
        if sweep is None:
            return
        begin, end = owners.searchsorted([part.start, part.stop]).tolist()
        for first in range(begin, end, router.seeds_at_once):
            lanes = slice(first, min(first + router.seeds_at_once, end))
            costs = np.empty((lanes.stop - first, len(far.sites)))
            sweep(space, lanes, costs)
            for index, least in zip(owners[lanes] - part.start, least_of_places(costs)):
                np.minimum(rows[index], least, out=rows[index])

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

    least = np.minimum.reduceat(costs, far.firsts)
    cheapest = np.flatnonzero(costs == least.repeat(np.diff(edges)))
    bounds = cheapest.searchsorted(edges)
    parts[cheapest[bounds[:-1]]] = demand
    is_shared = (np.diff(bounds) > 1) & (least < np.inf) & ((least > 0) | router.sites_are_places)
    for place in np.flatnonzero(is_shared):
        tied = cheapest[bounds[place] : bounds[place + 1]]
        logs = np.array([log_weight(site) for site in far.sites[tied, None]])
        weights = np.exp(logs - logs.max())
        parts[tied] = demand[place] * (weights / weights.sum())
    return parts
