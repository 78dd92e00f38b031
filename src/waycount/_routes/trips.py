"""The driver for many trips on one map: its checks, threads and progress."""

import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import real_number, truth, typed_number
from waycount._base.errors import shown
from waycount._base.memory import require_memory
from waycount._base.progress import Progress, reporting
from waycount._base.threads import Tasks, share_out, thread_count
from waycount._grids.bands import CELLS_PER_COPY, band_edges
from waycount._places.door import read_lists
from waycount._routes.along import sum_writer
from waycount._routes.demand import DenseDemand, Indices, SparseDemand, checked_demand
from waycount._routes.groups import group_cost_writer, split_demand
from waycount._routes.labelled_demand import End, in_order
from waycount._routes.loading import load_routes
from waycount._routes.results import Field, Flows
from waycount._routes.router import Groups, Job, Question, Router, Sites

# Given a router and a job, returns the router to do it on. That has the same sites and places.
Chooser = Callable[[Any, Job], Router[Any]]


def checked_theta(theta: Any) -> float:
    value = real_number(theta, "theta")
    if not 0 <= value < math.inf:
        raise ValueError(f"theta is {shown(theta)}; expected a finite number, 0 or more")
    return value


def checked_limit(limit: Any, name: str = "limit") -> float:
    most = typed_number(limit, name)
    if not most >= 0:
        raise ValueError(f"{name} is {shown(limit)}; expected a cost of 0 or more, or inf for none")
    return most


def located(router: Router[Any], places: Any, name: str = "places") -> tuple[Router[Any], Groups]:
    """A caller's places, and a router that has sites for them."""
    router, (groups,) = router.locate([read_lists(places, name, router.accepted)])
    return router, groups


def located_ends(router: Router[Any], origins: Any, destinations: Any) -> tuple[Router[Any], Groups, Groups]:
    """The same for both ends of some trips. With no destinations, they are the origins again."""
    arguments = [read_lists(origins, "origins", router.accepted)]
    are_files = isinstance(origins, str | os.PathLike) and isinstance(destinations, str | os.PathLike)
    if destinations is origins or (are_files and os.fspath(origins) == os.fspath(destinations)):
        destinations = None  # so that it is read once
    if destinations is not None:
        arguments.append(read_lists(destinations, "destinations", router.accepted))
    router, groups = router.locate(arguments)
    return router, groups[0], groups[-1]


def field(router: Router[Any], places: Any, outward: Any, limit: Any) -> Field:
    most = checked_limit(limit)
    return Field(*located(router, places), truth(outward, "outward"), most)


def _has_fewer(sites: Sites, others: Sites) -> bool:
    """Whether there are fewer distinct sites than distinct others. A long list is seldom read to its end."""
    shorter, longer = sorted((sites, others), key=len)
    few = _distinct_count(shorter)
    many = _distinct_count(longer[: 2 * few + 1])
    if many <= few:
        many = _distinct_count(longer)
    return few < many if shorter is sites else many < few


def _distinct_count(sites: Sites) -> int:
    return int(np.count_nonzero(np.diff(np.sort(sites)))) + (len(sites) > 0)


def _without_repeats(sites: Sites) -> tuple[Sites, Indices | None]:
    """The distinct sites in their order, and if that leaves some out, each site's index among them."""
    if len(sites) < 2 or _distinct_count(sites) == len(sites):
        return sites, None
    _, firsts, inverse = np.unique(sites, return_index=True, return_inverse=True)
    ordered = np.sort(firsts)
    return sites[ordered], ordered.searchsorted(firsts)[inverse]


def _at_once(router: Router[Any], seeds: Sites, threads: int) -> int:
    return max(1, min(router.seeds_at_once, -(-len(seeds) // threads)))


def matrix(
    router: Router[Any],
    origins: Any,
    destinations: Any,
    along: Any,
    threads: Any,
    progress: Progress,
    choose: Chooser | None = None,
) -> NDArray[np.float64]:
    router, sources, targets = located_ends(router, origins, destinations)
    starts, goals = sources.keys, targets.keys
    outward = destinations is None or not _has_fewer(goals, starts)
    seeds, repeats = _without_repeats(starts if outward else goals)
    others = goals if outward else starts
    threads = max(1, min(thread_count(threads), len(seeds)))
    near, far = (sources, targets) if outward else (targets, sources)
    values = None if along is None else router.values_at_places(along, "along")

    def search_at(index: int) -> tuple[Sites, Question]:
        return near.pick(seeds[index : index + 1]).sites, Question(far.sites, outward)

    if choose:
        router = choose(router, Job(len(seeds), search_at, threads, 8 * len(starts) * len(goals)))
    require_memory(
        8 * len(starts) * len(goals) + threads * router.workspace_memory(),
        "a matrix of {} x {} costs",
        "fewer origins at a time need less, and so do field() and flows()",
        len(starts),
        len(goals),
    )
    costs = np.empty((len(starts), len(goals)))
    rows = costs if outward else costs.T
    if values is not None:
        write = sum_writer(router, near, seeds, far, outward, values)
    elif sources.firsts is None and targets.firsts is None:
        write = router.cost_writer(Question(others, outward), seeds)
    else:
        write = group_cost_writer(router, near, seeds, far, outward)

    def work(tasks: Tasks) -> None:
        with router.workspace(tasks.poll) as space:
            for part in tasks:
                write(space, part, rows[part])

    with reporting(progress) as report:
        share_out(len(seeds), _at_once(router, seeds, threads), threads, report, work)
    if repeats is not None:
        # From the end, so that no row is overwritten before it is copied.
        for first, end in reversed(list(band_edges(len(rows), max(1, CELLS_PER_COPY // max(len(others), 1))))):
            rows[first:end] = rows[repeats[first:end]]
    return costs


def grouped(sites: Sites, indices: Indices) -> tuple[Sites, list[Indices]]:
    """The distinct sites at some indices, and the indices at which each stands."""
    indices = indices[np.argsort(sites[indices], kind="stable")]
    firsts = np.flatnonzero(np.diff(sites[indices], prepend=-1))
    return sites[indices[firsts]], np.split(indices, firsts)[1:]


def demand_between(
    router: Router[Any], origins: Any, destinations: Any, sources: Groups, targets: Groups, demand: Any, nearest: bool
) -> DenseDemand | SparseDemand:
    """Checked, and in the order of the places."""
    ends = [End("origins", origins, sources.leaders)]
    if not nearest:
        ends.append(End("destinations", origins if destinations is None else destinations, targets.leaders))
    return checked_demand(in_order(demand, router, ends), tuple(len(end.sites) for end in ends))


def flows(
    router: Router[Any],
    origins: Any,
    destinations: Any,
    demand: Any,
    nearest: Any,
    theta: Any,
    threads: Any,
    progress: Progress,
    choose: Chooser | None = None,
) -> Flows:
    router, sources, targets = located_ends(router, origins, destinations)
    starts, goals = sources.keys, targets.keys
    nearest = truth(nearest, "nearest")
    efficient = theta is not None
    rate = checked_theta(theta) if efficient else 0
    trips = demand_between(router, origins, destinations, sources, targets, demand, nearest)
    if nearest:
        outward = False
        seeds, lines_of = goals, [np.zeros(1, np.intp)]
    else:
        leaving, arriving = trips.busy(of_origins=True), trips.busy(of_origins=False)
        # Which routes are efficient depends on the destination, so only cheapest ones can be found from the origins.
        outward = not efficient and _has_fewer(starts[leaving], goals[arriving])
        seeds, lines_of = grouped(starts, leaving) if outward else grouped(goals, arriving)
    others = goals if outward else starts
    searches = len(lines_of)
    near, far = (sources, targets) if outward else (targets, sources)
    threads = max(1, min(thread_count(threads), searches))

    def search_at(index: int) -> tuple[Sites, Question]:
        places, _ = trips.line(lines_of[index], of_origin=outward)
        sown = near.pick(seeds if nearest else seeds[index : index + 1])
        return sown.sites, Question(far.pick(others[places]).sites, outward, efficient)

    if choose:
        router = choose(router, Job(searches, search_at, threads, threads * 8 * router.place_count))
    size = threads * (8 * router.place_count + router.workspace_memory())
    require_memory(size, "flows on this map", "fewer threads need less" if threads > 1 else "a part of it needs less")
    together = nearest or near.firsts is not None  # whether one search has several seeds
    at_once = 1 if together else _at_once(router, seeds, threads)

    def work(tasks: Tasks) -> tuple[NDArray[np.float64], float]:
        load, unserved = np.zeros(router.place_count), 0.0
        with router.workspace(tasks.poll) as space:
            for part in tasks:
                lines = [trips.line(indices, of_origin=outward) for indices in lines_of[part]]
                wanted = [far.pick(others[places]) for places, _ in lines]
                asked = [Question(groups.sites, outward, efficient) for groups in wanted]
                found = (
                    [router.search(space, near.pick(seeds if nearest else seeds[part]).sites, asked[0])]
                    if together
                    else router.search_each(space, seeds[part], asked)
                )
                for search, groups, (_, amounts) in zip(found, wanted, lines):
                    amounts = split_demand(router, space.dag, search, groups, amounts, efficient, rate)
                    unserved += load_routes(space.dag, search, groups.sites, amounts, rate, load)
        return load, unserved

    with reporting(progress) as report:
        (load, unserved), *rest = share_out(searches, at_once, threads, report, work)
    for more_load, more_unserved in rest:
        load += more_load
        unserved += more_unserved
    return Flows(router.by_place(load), unserved, router.backdrop(targets.sites)._replace(times=None))
