"""`nearby` on roads. As in a sweep, a trip passes the priced ends of its sites, or else runs along one edge."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.memory import fits_memory
from waycount._base.progress import Progress, Report
from waycount._roads.hierarchy.effort import SEARCHES_WORTH_PREPARING
from waycount._roads.junction_router import BYTES_PER_NODE
from waycount._roads.road_search import RoadGatherer, RoadSearch
from waycount._roads.router import RoadRouter
from waycount._roads.stops.direct_trips import DirectTrips
from waycount._routes.gathering import Doors
from waycount._routes.nearby import FINE_KEYS, Nearby, Vicinity, nearby, places_of_sites
from waycount._routes.router import Groups, Job, Router, Workspace
from waycount._routes.trips import Chooser

BYTES_PER_ITEM = 20  # a label, and its place in the queue
VISITS_PER_LABEL, LABELS_READ_PER_VISIT = 2, 50
RANKS_ABOVE_A_SITE, GROWTH_OF_RANKS = 300, 0.6  # a sweep takes only those, and many sites share theirs
# What takes about as long as a visit.
LANES_PER_VISIT = 48  # of a sweep, at one rank each
ENTRIES_PER_VISIT = 24  # of a matrix, written and read
FILLS_PER_VISIT = 2  # on the hierarchy, as places of several sites need in place of sweeps


class _DirectPairs(DirectTrips):
    @property
    def count(self) -> int:
        return int(self._sizes.sum())

    def by_place(self, near: Groups, far: Groups) -> tuple[NDArray[Any], ...]:
        """Each near place's first end, and each end's fraction, ticks and range of far ends. Then the far ends."""
        firsts = self._near.owners.searchsorted(near.edges())
        return (
            firsts.astype(np.int64, copy=False),
            self._near.fractions,
            self._near.ticks,
            self._firsts.astype(np.int64, copy=False),
            self._sizes.astype(np.int64, copy=False),
            places_of_sites(far)[self._far.owners],
            self._far.fractions,
            self._far.ticks,
        )


class RoadVicinity(Vicinity):
    router: RoadRouter

    def __init__(self, router: RoadRouter, limit: float, choose: Chooser) -> None:
        super().__init__(router, limit)
        self._choose = choose
        self.nodes = len(router.contents.turns.edges)
        self.memory = BYTES_PER_NODE * (self.nodes + router.site_count)

    def gatherers(self, near: Groups, far: Groups, outward: bool) -> Callable[[Workspace[RoadSearch]], RoadGatherer]:
        return self._gatherers(near, far, outward)[0]

    def _gatherers(
        self, near: Groups, far: Groups, outward: bool
    ) -> tuple[Callable[[Workspace[RoadSearch]], RoadGatherer], int]:
        """Their maker, and the most items that they sow."""
        router, places = self.router, places_of_sites(far)
        near_ends, far_ends = router._ends_of(near.sites, outward), router._ends_of(far.sites, not outward)
        doors = Doors(
            self.nodes + router.site_count + (len(router.stops.rows) if router.stops else 0),
            np.append(far_ends.heads, self.nodes + far.sites),
            np.append(places[far_ends.tails], places),
            np.append(far_ends.costs, np.zeros_like(places)),
        )
        direct = None
        sown = len(near_ends.heads)
        if router.stops:
            pairs = _DirectPairs(router.contents.turns, router.stops, near.sites, far.sites, outward)
            direct = pairs.by_place(near, far)
            sown += pairs.count
        edges = near.edges()
        return lambda space: RoadGatherer(space.searcher, outward, near.sites, edges, near_ends, doors, direct), sown

    def price_of_pruning(self, destinations: int, k: int) -> float:
        return k * self.nodes * (VISITS_PER_LABEL + k / LABELS_READ_PER_VISIT)

    def nearest_together(self, origins: Groups, destinations: Groups, k: int, report: Report) -> Nearby | None:
        new_gatherer, sown = self._gatherers(destinations, origins, False)
        if not fits_memory(self.memory + BYTES_PER_ITEM * (sown + k * self.nodes) + 48 * k * origins.places):
            return None
        labels, costs = np.zeros((self.nodes + origins.places, k), np.int32), np.zeros((origins.places, k))
        report(0, origins.places)
        with self.router.workspace() as space:
            gatherer = new_gatherer(space)
            watched = [gatherer]
            gatherer.ask(origins.places, self.limit, k, lambda: report(watched[0].finished, origins.places), None)
            try:
                gatherer.search_together(labels, costs)
            finally:
                watched.clear()  # or it would refer to itself
        if gatherer.highest_key >= FINE_KEYS:  # it breaks only ties in ticks
            return None
        report(origins.places, origins.places)
        found = np.flatnonzero((labels[self.nodes :] > 0) & (costs <= self.limit)).astype(np.int64, copy=False)
        return Nearby(found // k, labels[self.nodes :].take(found).astype(np.int64) - 1, costs.take(found))

    def price_of_rows(self, near: Groups, far: Groups) -> float:
        """With the hierarchy, and with making it."""
        effort, turns = self.router.effort, self.router.contents.turns
        is_prepared = self.has_quick_rows(self.router) or effort.has_prepared
        if not (is_prepared or effort.pays(turns, near.places * self.nodes)):
            return math.inf
        ranks = min(self.nodes, RANKS_ABOVE_A_SITE * math.pow(len(far.sites), GROWTH_OF_RANKS))
        at_once = LANES_PER_VISIT if near.firsts is None and far.firsts is None else FILLS_PER_VISIT
        rows = near.places * (ranks / at_once + len(far.sites) / ENTRIES_PER_VISIT)
        return rows + (ranks if is_prepared else SEARCHES_WORTH_PREPARING * self.nodes)

    def router_for_rows(self, job: Job) -> Router[Any]:
        return self._choose(self.router, job)

    def has_quick_rows(self, router: Router[Any]) -> bool:
        return router.seeds_at_once > 1


def nearby_on_roads(
    router: RoadRouter,
    origins: Any,
    destinations: Any,
    limit: Any,
    k: Any,
    threads: Any,
    progress: Progress,
    choose: Chooser,
) -> Nearby:
    vicinity_of = functools.partial(RoadVicinity, choose=choose)
    return nearby(vicinity_of, router, origins, destinations, limit, k, threads, progress)
