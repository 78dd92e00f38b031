"""The cheapest entries of a matrix that is never held.

Searches begin at the *near* places, be they origins or destinations, and list their *hits* among the *far* ones. Each
ends at the limit, or from an origin once it has `k` hits. Searches from destinations are *pruned* instead: each passes
over the nodes that `k` earlier ones reached more cheaply. In a random order, a node is then searched about
`k * (1 + log(destinations / k))` times. A map may instead keep `k` labels at each node of one search.
Where searches would go far, the hits are taken from a few rows of the matrix
at a time. A few trial searches choose among these ways, all of which give the same answer.
"""

import contextlib
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import whole_number
from waycount._base.errors import shown
from waycount._base.memory import fits_memory, require_memory
from waycount._base.progress import Progress, Report, reporting
from waycount._base.threads import Tasks, share_out, thread_count
from waycount._routes.gathering import Gatherer, TooManyMovesError, count_hits, lay_out, sort_each
from waycount._routes.groups import group_cost_writer
from waycount._routes.router import Groups, Job, Poll, Question, Router, Sites, Workspace
from waycount._routes.trips import checked_limit, located_ends

BYTES_PER_HIT = 32  # at the peak, when it is both listed and laid out
SEARCHES_PER_TRIAL, MOST_TRIALS = 16, 16
PARTS_PER_THREAD = 100
# Below this key, costs that are over one key apart are different floats. The wide margin holds for any key.
FINE_KEYS, WIDE_MARGIN = 2**50, 2**13

GathererMaker = Callable[[Workspace[Any]], Gatherer]


class Nearby(NamedTuple):
    """Trips from `nearby`: the indices `origin` and `destination`, and each `cost`.

    They are sorted by origin, cost and destination.
    """

    origin: NDArray[np.int64]
    destination: NDArray[np.int64]
    cost: NDArray[np.float64]


Nearby.__module__ = "waycount"


class Vicinity:
    """What `nearby` needs of a map, for one limit. Prices count a search's visits to a node."""

    nodes: int  # that its short searches may visit; 0 if they can't be made
    memory: int  # of one thread's, in bytes

    def __init__(self, router: Router[Any], limit: float) -> None:
        self.router, self.limit = router, limit

    def gatherers(self, near: Groups, far: Groups, outward: bool) -> GathererMaker:
        raise NotImplementedError

    def stricter(self) -> "Vicinity":
        """The one to use after a `TooManyMovesError`."""
        raise NotImplementedError

    def price_of_pruning(self, destinations: int, k: int) -> float:
        """With no limit, and on one thread, since the searches share what they know."""
        return k * self.nodes * (1 + math.log(max(destinations / k, 1)))

    def nearest_together(self, origins: Groups, destinations: Groups, k: int, report: Report) -> Nearby | None:
        """The answer from one search in place of the pruned ones, if the map can give it."""
        return None

    def price_of_rows(self, near: Groups, far: Groups) -> float:
        """Of the whole matrix; inf if short searches are never much dearer."""
        raise NotImplementedError

    def router_for_rows(self, job: Job) -> Router[Any]:
        return self.router

    def has_quick_rows(self, router: Router[Any]) -> bool:
        """Whether that router keeps to the price."""
        return True


def places_of_sites(groups: Groups) -> Sites:
    return np.arange(groups.places, dtype=np.int64).repeat(np.diff(groups.edges()))


class _End(NamedTuple):
    given: Groups
    keys: Sites  # of the distinct places, in rising order

    @classmethod
    def of(cls, given: Groups) -> "_End":
        keys = np.sort(given.keys)
        return cls(given, keys[np.diff(keys, prepend=-1) > 0])

    def pick(self, keys: Sites) -> Groups:
        if self.given.firsts is None:
            return Groups(keys)
        sizes = np.diff(self.given.edges())[keys]
        firsts = sizes.cumsum() - sizes
        return Groups(
            self.given.sites[np.arange(sizes.sum()) + (self.given.firsts[keys] - firsts).repeat(sizes)], firsts
        )


class _Plan(NamedTuple):
    outward: bool
    by_rows: bool = False
    is_pruned: bool = False


class _Query:
    def __init__(self, vicinity: Vicinity, sources: Groups, targets: Groups, k: int | None, threads: int) -> None:
        self.vicinity, self.threads = vicinity, threads
        self.origins = _End.of(sources)
        self.destinations = self.origins if targets is sources else _End.of(targets)
        self.k = targets.places if k is None else min(k, targets.places)
        self.has_k = self.k < targets.places

    def ends(self, outward: bool) -> tuple[_End, Groups]:
        """The near end, and the far places."""
        return (self.origins, self.destinations.given) if outward else (self.destinations, self.origins.given)

    def ask(self, gatherer: Gatherer, outward: bool, space: Workspace[Any], on_growth: Poll) -> None:
        far_places = self.ends(outward)[1].places
        gatherer.ask(far_places, self.vicinity.limit, self.k if outward else far_places, space.poll, on_growth)

    def plan(self) -> _Plan:
        vicinity = self.vicinity
        outward = len(self.origins.keys) <= len(self.destinations.keys)
        rows = _Plan(outward, by_rows=True)
        if not vicinity.nodes or (vicinity.limit == math.inf and not self.has_k):
            return rows
        near, far = self.ends(outward)
        price_of_rows = vicinity.price_of_rows(near.pick(near.keys), far)
        if self.has_k and not outward:
            plan, price = self._plan_for_many_origins(price_of_rows)
        elif price_of_rows < math.inf:
            plan, price = _Plan(outward), self._tried_price(outward, price_of_rows)
        else:
            return _Plan(outward)
        if price < price_of_rows or not vicinity.has_quick_rows(self._router_for_rows(outward)):
            return plan
        return rows

    def _plan_for_many_origins(self, price_of_rows: float) -> tuple[_Plan, float]:
        labels = self.k * self.vicinity.nodes
        pruned = math.inf
        if fits_memory(8 * labels + self.vicinity.memory):
            pruned = self.threads * self.vicinity.price_of_pruning(len(self.destinations.keys), self.k)
        price = self._tried_price(True, min(pruned, price_of_rows))
        if self.vicinity.limit < math.inf:
            inward = self._tried_price(False, min(price, pruned, price_of_rows))
            if inward <= min(price, labels):
                return _Plan(False), inward
            if pruned < math.inf:
                pruned = min(pruned, self.threads * inward)
        return (_Plan(True), price) if price <= pruned else (_Plan(False, is_pruned=True), pruned)

    def _tried_price(self, outward: bool, most: float) -> float:
        """Of plain searches in that direction. The trials are given up, as inf, once it is sure to be over `most`."""
        near, far = self.ends(outward)
        searches = len(near.keys)
        trials = min(max(searches // SEARCHES_PER_TRIAL, 1), MOST_TRIALS)
        tried = near.keys[(2 * np.arange(trials) + 1) * searches // (2 * trials)]
        self.require(0, self.vicinity.memory)
        with self.vicinity.router.workspace() as space:
            gatherer = self.vicinity.gatherers(near.pick(tried), far, outward)(space)
            self.ask(gatherer, outward, space, None)
            gatherer.most_visits = int(min(most * trials / searches, 2**62))
            gatherer.search(0, np.empty((trials, 2), np.int64))
        return math.inf if gatherer.visits > gatherer.most_visits else gatherer.visits * searches / trials

    def _router_for_rows(self, outward: bool) -> Router[Any]:
        near, far = self.ends(outward)

        def search_at(index: int) -> tuple[Sites, Question]:
            return near.pick(near.keys[index : index + 1]).sites, Question(far.sites, outward)

        return self.vicinity.router_for_rows(Job(len(near.keys), search_at, min(self.threads, len(near.keys)), 0))

    def require(self, hits: int, more: int = 0) -> None:
        require_memory(
            BYTES_PER_HIT * hits + more,
            "nearby trips from {:,} origins to {:,} destinations",
            "a lower limit or k needs less, and so do fewer origins at a time",
            self.origins.given.places,
            self.destinations.given.places,
        )

    def gather(self, plan: _Plan, report: Report, margin: int = 1) -> tuple[list[Gatherer], NDArray[np.int64]]:
        """The gatherers, and for each near place that was given, its run and the index of its gatherer."""
        vicinity, outward = self.vicinity, plan.outward
        near, far = self.ends(outward)
        searches = len(near.keys)
        threads = 1 if plan.is_pruned else min(self.threads, searches)
        rivalled = 0  # the nodes that keep their `k` lowest keys
        if self.has_k and not outward and (plan.by_rows or plan.is_pruned):
            rivalled = far.places if plan.by_rows else vicinity.nodes
        order = np.random.default_rng(0).permutation(searches) if rivalled else np.arange(searches)
        keys = near.keys[order]
        if plan.by_rows:
            router = self._router_for_rows(outward)
            at_once = max(1, min(router.seeds_at_once, -(-searches // threads)))
            memory = router.workspace_memory() + 8 * at_once * far.places
        else:
            router, memory = vicinity.router, vicinity.memory
            at_once = -(-searches // (threads * PARTS_PER_THREAD))
        memory = threads * (memory + 8 * (far.places + rivalled * self.k))
        self.require(0, memory)
        if not plan.by_rows:
            new_gatherer = vicinity.gatherers(near.pick(keys), far, outward)
        elif near.given.firsts is None and far.firsts is None:
            write = router.cost_writer(Question(far.sites, outward), keys)
        else:
            write = group_cost_writer(router, near.given, keys, far, outward)
        gatherers: list[Gatherer] = []
        runs = np.empty((searches, 3), np.int64)

        def work(tasks: Tasks) -> None:
            with router.workspace(tasks.poll) as space:
                gatherer = Gatherer() if plan.by_rows else new_gatherer(space)
                gatherers.append(gatherer)
                self.ask(gatherer, outward, space, lambda: self.require(sum(each.found for each in gatherers), memory))
                if rivalled:
                    gatherer.prune(rivalled, self.k, 0 if plan.by_rows else margin)
                for part in tasks:
                    runs[part, 2] = gatherers.index(gatherer)
                    if plan.by_rows:
                        rows = np.empty((part.stop - part.start, far.places))
                        write(space, part, rows)
                        gatherer.take_rows(rows, runs[part])
                    else:
                        gatherer.search(part.start, runs[part])

        try:
            share_out(searches, at_once, threads, report, work)
            found = gatherers.copy()
        finally:
            gatherers.clear()  # to which each refers, so that its hits would wait for the garbage collector
        if plan.is_pruned and margin < WIDE_MARGIN and found[0].highest_key >= FINE_KEYS:
            return self.gather(plan, report, WIDE_MARGIN)
        return found, runs[order.argsort()[near.keys.searchsorted(near.given.keys)]]

    def answer(self, report: Report) -> Nearby:
        try:
            plan = self.plan()
            if plan.is_pruned:
                found = self.vicinity.nearest_together(self.origins.given, self.destinations.given, self.k, report)
                if found is not None:
                    return found
            gatherers, runs = self.gather(plan, report)
        except OverflowError:  # the matrix has further ways to find such totals, and else says what is wrong
            plan = _Plan(len(self.origins.keys) <= len(self.destinations.keys), by_rows=True)
            gatherers, runs = self.gather(plan, report)
        hits = int(runs[:, 1].sum())
        self.require(hits)
        if plan.outward:
            counts = runs[:, 1].copy()
        else:
            counts = np.zeros(self.origins.given.places, np.int64)
            count_hits(gatherers, runs, counts)
        destinations, costs = np.empty(hits, np.int64), np.empty(hits)
        lay_out(gatherers, runs, plan.outward, counts.cumsum() - counts, destinations, costs)
        del gatherers
        kept = sort_each(counts, self.k, destinations, costs)
        if kept < hits:
            destinations, costs = destinations[:kept].copy(), costs[:kept].copy()
        return Nearby(np.arange(len(counts), dtype=np.int64).repeat(counts.clip(max=self.k)), destinations, costs)


def checked_k(k: Any) -> int | None:
    if k is None:
        return None
    most = whole_number(k, "k")
    if most < 1:
        raise ValueError(f"k is {shown(k)}; expected 1 or more, or None for all the destinations")
    return most


def nearby(
    vicinity_of: Callable[[Any, float], Vicinity],
    router: Router[Any],
    origins: Any,
    destinations: Any,
    limit: Any,
    k: Any,
    threads: Any,
    progress: Progress,
) -> Nearby:
    limit, k, threads = checked_limit(limit), checked_k(k), thread_count(threads)
    router, sources, targets = located_ends(router, origins, destinations)
    with reporting(progress) as report:
        if not (sources.places and targets.places):
            report(0, 0)
            return Nearby(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))
        vicinity = vicinity_of(router, limit)
        with contextlib.suppress(TooManyMovesError):
            return _Query(vicinity, sources, targets, k, threads).answer(report)
        return _Query(vicinity.stricter(), sources, targets, k, threads).answer(report)
