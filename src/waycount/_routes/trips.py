"""The driver for many trips on one map: its checks, threads and progress."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import real_number, truth
from waycount._base.errors import shown
from waycount._base.memory import require_memory
from waycount._base.progress import Progress, reporting
from waycount._base.threads import Tasks, share_out, thread_count
from waycount._routes.demand import checked_demand
from waycount._routes.loading import load_routes
from waycount._routes.results import Field, Flows
from waycount._routes.terrain import Question, Sites, Terrain


def checked_theta(theta: Any) -> float:
    if not 0 <= (value := real_number(theta, "theta")) < math.inf:
        raise ValueError(f"theta is {shown(theta)}; expected a finite number, 0 or more")
    return value


def field(terrain: Terrain[Any], places: Any, outward: Any, limit: Any) -> Field:
    if not (most := real_number(limit, "limit")) >= 0:
        raise ValueError(f"limit is {shown(limit)}; expected a cost of 0 or more, or inf for none")
    return Field(terrain, terrain.sites_of(places, "places"), truth(outward, "outward"), most)


def _ends(terrain: Terrain[Any], origins: Any, destinations: Any) -> tuple[Sites, Sites]:
    sites = terrain.sites_of(origins, "origins")
    return sites, sites if destinations is None else terrain.sites_of(destinations, "destinations")


def _at_once(terrain: Terrain[Any], seeds: Sites, threads: int) -> int:
    return max(1, min(terrain.seeds_at_once, -(-len(seeds) // threads)))


def matrix(
    terrain: Terrain[Any], origins: Any, destinations: Any, threads: Any, progress: Progress
) -> NDArray[np.float64]:
    starts, goals = _ends(terrain, origins, destinations)
    outward = len(starts) <= len(goals)
    seeds, others = (starts, goals) if outward else (goals, starts)
    threads = max(1, min(thread_count(threads), len(seeds)))
    require_memory(
        8 * len(starts) * len(goals) + threads * terrain.workspace_memory(),
        f"a matrix of {len(starts)} x {len(goals)} costs",
        "fewer origins at a time need less, and so do field() and flows()",
    )
    costs = np.empty((len(starts), len(goals)))
    rows = costs if outward else costs.T
    write = terrain.cost_writer(Question(others, outward), seeds)

    def work(tasks: Tasks) -> None:
        with terrain.workspace(tasks.poll) as space:
            for part in tasks:
                write(space, part, rows[part])

    with reporting(progress) as report:
        share_out(len(seeds), _at_once(terrain, seeds, threads), threads, report, work)
    return costs


def flows(
    terrain: Terrain[Any],
    origins: Any,
    destinations: Any,
    demand: Any,
    nearest: Any,
    theta: Any,
    threads: Any,
    progress: Progress,
) -> Flows:
    starts, goals = _ends(terrain, origins, destinations)
    nearest, efficient, rate = (
        truth(nearest, "nearest"),
        theta is not None,
        0 if theta is None else checked_theta(theta),
    )
    trips = checked_demand(demand, (len(starts),) if nearest else (len(starts), len(goals)))
    # Which routes are efficient depends on the destination, so only cheapest ones can be found from the origins.
    outward = len(starts) < len(goals) and not nearest and not efficient
    seeds, others = (starts, goals) if outward else (goals, starts)
    question, searches = Question(others, outward, efficient), 1 if nearest else len(seeds) * (len(others) > 0)
    threads = max(1, min(thread_count(threads), searches))
    size = threads * (8 * terrain.place_count + terrain.workspace_memory())
    require_memory(size, "flows on this map", "fewer threads need less" if threads > 1 else "a part of it needs less")
    at_once = 1 if nearest or hasattr(demand, "tocoo") else _at_once(terrain, seeds, threads)

    def work(tasks: Tasks) -> tuple[NDArray[np.float64], float]:
        load, unserved = np.zeros(terrain.place_count), 0.0
        with terrain.workspace(tasks.poll) as space:
            for part in tasks:
                lines = [trips.line(index, of_origin=outward) for index in range(part.start, part.stop)]
                asked = question._replace(sites=others[lines[0][0]])
                found = (
                    [terrain.search(space, seeds, asked)] if nearest else terrain.search_each(space, seeds[part], asked)
                )
                for search, (_, amounts) in zip(found, lines):
                    unserved += load_routes(space.dag, search, asked.sites, amounts, rate, load)
        return load, unserved

    with reporting(progress) as report:
        (load, unserved), *rest = share_out(searches, at_once, threads, report, work)
    for more_load, more_unserved in rest:
        load += more_load
        unserved += more_unserved
    return Flows(terrain.by_place(load), unserved, terrain.scene(goals)._replace(times=None))
