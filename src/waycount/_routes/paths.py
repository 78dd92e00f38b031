"""The central route of each of many trips. Those with an end in common share a search."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import truth
from waycount._base.memory import require_memory
from waycount._base.progress import Progress, Report, reporting, unreported
from waycount._base.threads import Tasks, share_out, thread_count
from waycount._routes.dag import Dag
from waycount._routes.graph import ListedGraph
from waycount._routes.groups import cheapest_of, joined
from waycount._routes.pairs import checked_pairs
from waycount._routes.reversing import reversed_dag
from waycount._routes.router import Groups, Job, Question, Router, Sites
from waycount._routes.search import Search
from waycount._routes.store import FoundRoutes
from waycount._routes.trips import Chooser, located_ends

BYTES_PER_TRIP = 600  # with its line and its row
BYTES_PER_STEP = 250  # at the peak of drawing a cell, or an edge of a few points
NO_PLACES = np.zeros(0, np.int64)


class CentralRoute(NamedTuple):
    cost: float = math.inf
    places: Sites = NO_PLACES
    site: int = -1  # where a trip to the same place stays; it has no places


class FoundPaths(NamedTuple):
    """Each trip's ends, as indices, and its route."""

    router: Any
    origins: Sites
    destinations: Sites
    routes: list[CentralRoute]


def found_paths(
    router: Router[Any],
    origins: Any,
    destinations: Any,
    pairs: Any,
    nearest: Any,
    threads: Any,
    progress: Progress,
    choose: Chooser | None = None,
) -> FoundPaths:
    nearest, threads = truth(nearest, "nearest"), thread_count(threads)
    if nearest and pairs is not None:
        raise ValueError("pairs and nearest both choose the trips; expected one of them")
    router, sources, targets = located_ends(router, origins, destinations)
    finder = _PathFinder(router, sources, targets, threads, choose)
    with reporting(progress) as report:
        if nearest:
            starts = np.arange(sources.places, dtype=np.int64)
            finder.reserve(len(starts), 0)
            goals, routes = finder.to_nearest(report)
        else:
            if pairs is None:
                finder.reserve(sources.places * targets.places, 0)
                starts, goals = np.indices((sources.places, targets.places), np.int64).reshape(2, -1)
            else:
                starts, goals = checked_pairs(pairs, sources.places, targets.places).T
                finder.reserve(len(starts), 0)
            routes = finder.between(starts, goals, report)
    return FoundPaths(router, starts, goals, routes)


def sites_by_place(groups: Groups) -> list[Sites]:
    return np.split(groups.sites, groups.edges()[:-1])[1:]


class _PathFinder:
    def __init__(
        self, router: Router[Any], sources: Groups, targets: Groups, threads: int, choose: Chooser | None
    ) -> None:
        self._router, self._threads, self._choose = router, threads, choose
        self._sources, self._targets = sources, targets
        self._origins, self._destinations = sites_by_place(sources), sites_by_place(targets)
        self._memory = threads * router.workspace_memory()
        self._checked_memory = 0

    def reserve(self, trips: int, steps: int) -> None:
        """What the lines need is known only as they are found."""
        self._memory += BYTES_PER_TRIP * trips + BYTES_PER_STEP * steps
        if self._memory > 1.05 * self._checked_memory:
            require_memory(self._memory, "these paths", "fewer at a time need less, and so do matrix() and flows()")
            self._checked_memory = self._memory

    def between(self, starts: Sites, goals: Sites, report: Report) -> list[CentralRoute]:
        leaving, arriving = self._sources.keys[starts], self._targets.keys[goals]
        outward = len(np.unique(leaving)) < len(np.unique(arriving))
        keys, near, far = (leaving, starts, goals) if outward else (arriving, goals, starts)
        near_sites, far_sites = self._origins, self._destinations
        if not outward:
            near_sites, far_sites = far_sites, near_sites
        order = keys.argsort(kind="stable")
        batches = np.split(order, np.flatnonzero(np.diff(keys[order], prepend=-1)))[1:]

        def search_at(index: int) -> tuple[Sites, Question]:
            trips = batches[index]
            wanted = np.concatenate([far_sites[place] for place in far[trips].tolist()])
            return near_sites[near[trips[0]]], Question(wanted, outward)

        router = self._router
        if self._choose:
            router = self._choose(router, Job(len(batches), search_at, self._threads, BYTES_PER_TRIP * len(starts)))
        routes = [CentralRoute()] * len(starts)

        def work(tasks: Tasks) -> None:
            with router.workspace(tasks.poll) as space:
                for part in tasks:
                    search = router.search(space, *search_at(part.start))
                    for trip in batches[part.start].tolist():
                        tasks.poll()
                        ends = self._origins[starts[trip]], self._destinations[goals[trip]]
                        routes[trip] = self._route(space.dag, search, *ends, outward)

        share_out(len(batches), 1, self._threads, report, work)
        return routes

    def to_nearest(self, report: Report) -> tuple[Sites, list[CentralRoute]]:
        """Of destinations that tie, the first is the nearest."""
        goals = np.full(len(self._origins), -1, np.int64)
        routes = [CentralRoute()] * len(goals)
        if not (self._origins and self._destinations):
            return goals, routes
        seeds, firsts = np.unique(self._targets.sites, return_index=True)
        owners = self._targets.edges().searchsorted(firsts, "right") - 1
        tied = []
        report(0, 1)
        with self._router.workspace() as space:
            search = self._router.search(space, seeds, Question(self._sources.sites))
            for index, origin in enumerate(self._origins):
                sites, cost = cheapest_of(search, origin)
                if not space.dag.write(search, sites):
                    continue
                met = _last_sites(space.dag, search)
                if cost and not set(sites.tolist()).isdisjoint(met.tolist()):
                    # The piece of an edge that leaves a spot counts as at that spot, even if it ends the route.
                    met = cheapest_of(self._router.search_everywhere(sites, True, cost), seeds)[0]
                reached = owners[seeds.searchsorted(met)]
                goals[index] = reached.min()
                if reached.max() == goals[index]:
                    routes[index] = self._route(space.dag, search, origin, self._destinations[goals[index]], False)
                else:  # the routes to the others would sway the central one
                    tied.append(index)
        starts = np.array(tied, np.int64)
        for index, route in zip(tied, self.between(starts, goals[starts], unreported)):
            routes[index] = route
        report(1, 1)
        return goals, routes

    def _route(self, dag: Dag, search: Search, origin: Sites, destination: Sites, outward: bool) -> CentralRoute:
        far_sites, cost = cheapest_of(search, destination if outward else origin)
        if cost == math.inf:
            return CentralRoute()
        if cost == 0:
            return CentralRoute(0.0, site=int(origin[np.isin(origin, destination)][0]))
        dag.write(search, far_sites)
        if outward and len(origin) > 1 and not self._router.sites_are_places and np.ptp(_last_sites(dag, search)):
            # Routes that tie from several junctions are told apart by those, which a reversed dag leaves out.
            with self._router.workspace() as space:
                inward = self._router.search(space, destination, Question(origin))
                return self._route(space.dag, inward, origin, destination, False)
        places = _central_places(dag, search, origin, outward)
        self.reserve(0, len(places))
        return CentralRoute(cost, places)


def _last_sites(dag: Dag, search: Search) -> Sites:
    vertices, _ = dag.tables()
    ends = vertices["end"]
    has_no_arcs = ends == np.append([0], ends[:-1])
    return np.array(search.sites_of(vertices["node"][has_no_arcs].tolist()), np.int64)


def _central_places(dag: Dag, search: Search, origin: Sites, outward: bool) -> Sites:
    vertices, arcs = dag.tables()
    chain = np.arange(len(vertices))
    if np.array_equal(vertices["end"], chain) and np.array_equal(arcs["head"], chain[:-1]):
        # The one route, from the seed on.
        places: NDArray[np.int64] = vertices["place"][vertices["place"] >= 0].astype(np.int64)
        return places if outward else places[::-1]
    if outward:
        seeds, ranks = np.unique(origin, return_index=True)
        dag = reversed_dag(dag, search, seeds, ranks)
    else:
        dag = joined(dag)
    graph = ListedGraph(dag, False)
    return graph.places[FoundRoutes(graph, 0).central_places()]
