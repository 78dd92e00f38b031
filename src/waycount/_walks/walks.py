"""`Walks`: sums over every walk, on any map."""

import math
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import truth, whole_number
from waycount._base.errors import shown
from waycount._base.memory import require_memory
from waycount._base.progress import Progress, reporting
from waycount._base.threads import thread_count
from waycount._routes import trips
from waycount._routes.demand import Indices
from waycount._routes.groups import located_singly
from waycount._routes.results import Flows
from waycount._routes.router import Groups, Router
from waycount._sparse.factor import Floats
from waycount._walks.destinations import Destination, Query, Task
from waycount._walks.drawing import draw_walks
from waycount._walks.graph import graph_of
from waycount._walks.origins import Origins
from waycount._walks.system import System
from waycount._walks.tasks import Loads, LogCounts, Means, OnwardLogs
from waycount._walks.weights import Tastes, checked_prior, checked_theta, log_weights_of, require_moderate

BYTES_PER_SAMPLE = 400


class Walks:
    """All the walks on a map, each with its weight. A map's `walks` makes one, and many threads may query it.

    A walk is any sequence of allowed moves. It may pass a place again, and ends when it first reaches its destination.
    The arguments of its calls are those of the map's own.
    """

    __module__ = "waycount"
    __slots__ = ("_site", "_system")
    _site: Any
    _system: System

    def __init__(self, site: Any, system: System, /) -> None:
        if not isinstance(system, System):
            raise TypeError("Walks come from GridMap.walks() or RoadNetwork.walks()")
        object.__setattr__(self, "_site", site)
        object.__setattr__(self, "_system", system)

    def log_counts(
        self, origins: Any, destinations: Any = None, *, threads: int = 1, progress: Progress = None
    ) -> NDArray[np.float64]:
        """Return the log of the sum of each trip's weights: 0 from a place to itself, and -inf with no walk."""
        system, starts, targets = self._located(origins, destinations)
        table, columns, goals = _blank_table(system, starts, targets, -math.inf)
        for goal in goals:
            table[starts.overlap(goal.sites)[0][:, None], columns[goal.number]] = 0
        _run(system, starts, goals, LogCounts(starts, columns, table), table.nbytes, threads, progress)
        return table

    def matrix(
        self, origins: Any, destinations: Any = None, *, along: Any = None, threads: int = 1, progress: Progress = None
    ) -> NDArray[np.float64]:
        """Return the mean cost of each trip's walks, or inf. With `along`, return the mean of that sum, or NaN."""
        system, starts, targets = self._located(origins, destinations)
        graph = system.graph
        values = None if along is None else graph.at_nodes(self._system.router.values_at_places(along, "along"))
        table, columns, goals = _blank_table(system, starts, targets, math.inf if along is None else math.nan)
        for goal in goals:
            owners, sites = starts.overlap(goal.sites)
            same, groups, counts = np.unique(owners, return_inverse=True, return_counts=True)
            sums = 0 if values is None else np.bincount(groups, values[graph.arcs.starts[sites]])
            table[same[:, None], columns[goal.number]] = (sums / counts)[:, None]
        memory = table.nbytes + 2 * graph.arcs.costs.nbytes
        _run(system, starts, goals, Means(starts, columns, table, system, values), memory, threads, progress)
        return table

    def flows(
        self,
        origins: Any,
        destinations: Any = None,
        demand: Any = None,
        *,
        nearest: bool = False,
        threads: int = 1,
        progress: Progress = None,
    ) -> Flows:
        """Return the mean visits to each cell, both ends included, or the mean uses of each edge.

        With `nearest`, a walk ends at whichever destination it reaches first.
        """
        base, nearest = self._system.router, truth(nearest, "nearest")
        router, sources, targets = trips.located_ends(base, origins, destinations)
        amounts = trips.demand_between(router, origins, destinations, sources, targets, demand, nearest)
        system = self._system.on(router)
        graph, starts = system.graph, Origins(system.graph, sources)
        if nearest:
            sites = np.unique(targets.sites)
            columns, goals = [np.zeros(1, np.intp)], [Destination(0, sites, graph.nodes_at(sites))]
        else:
            columns, goals = _distinct(system, targets, amounts.busy(of_origins=False))
        task = Loads(starts, columns, amounts, graph.pattern.nodes)
        visits, unserved = np.zeros(graph.pattern.nodes), 0.0
        for goal in goals:
            owners, sites = starts.overlap(goal.sites)
            if len(owners):  # such a trip stays where it is
                shares = task.demand_for(goal)[owners] / np.bincount(owners)[owners]
                np.add.at(visits, graph.arcs.starts[sites], shares)
            if not len(goal.ends):
                unserved += float(task.demand_for(goal).sum(where=task.asked(goal)))
        for more_visits, more_unserved in _run(system, starts, goals, task, 3 * visits.nbytes, threads, progress):
            visits += more_visits
            unserved += float(more_unserved[0])
        load = base.by_place(graph.at_places(visits, base.place_count))
        return Flows(load, unserved, router.backdrop(targets.sites)._replace(times=None))

    def sample(self, origin: Any, destination: Any, n: int, *, rng: Any = None) -> list[Any]:
        """Draw `n` walks by weight, as routes of that map. `rng` is as `default_rng` takes it."""
        count = whole_number(n, "n")
        if count < 0:
            raise ValueError(f"n must be 0 or more, not {shown(n)}")
        require_memory(BYTES_PER_SAMPLE * count, "{:,} walks", "fewer at a time need less", count)
        generator = np.random.default_rng(rng)
        router, (source, target) = located_singly(self._system.router, origin=origin, destination=destination)
        system = self._system.on(router)
        arcs, starts = system.graph.arcs, Origins(system.graph, source)
        _, (goal,) = _distinct(system, target, np.zeros(1, np.intp))
        _, shared = starts.overlap(goal.sites)
        if len(shared):
            nodes = arcs.starts[generator.choice(shared, count)]
            return [router.route_along(arcs, node, np.zeros(0, np.int64)) for node in nodes.tolist()]
        task = OnwardLogs()
        _run(system, starts, [goal], task, 2 * arcs.costs.nbytes, 1, None)
        if task.logs is None or task.logs[starts.nodes].max(initial=-math.inf) == -math.inf:
            raise ValueError("sample() needs a walk, and none leads from the origin to the destination")
        chances = np.exp(task.logs[starts.nodes] - task.logs[starts.nodes].max())
        firsts = generator.choice(starts.nodes, count, p=chances / chances.sum())
        is_end = np.zeros(len(task.logs), np.uint8)
        is_end[goal.ends] = True
        logs = log_weights_of(router, system.tastes)
        taken, ends = draw_walks(arcs.firsts, arcs.heads, logs, task.logs, is_end, firsts, generator)
        return [router.route_along(arcs, node, part) for node, part in zip(firsts.tolist(), np.split(taken, ends))]

    def _located(self, origins: Any, destinations: Any) -> tuple[System, Origins, Groups]:
        router, sources, targets = trips.located_ends(self._system.router, origins, destinations)
        system = self._system.on(router)
        return system, Origins(system.graph, sources), targets

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("Walks is immutable")

    def __repr__(self) -> str:
        theta, prior, _ = self._system.tastes
        return f"<Walks: theta {theta:.6g}, prior {prior!r}, {self._system.graph.pattern.inner:,} states>"

    def __getstate__(self) -> dict[str, Any]:
        """The factors are many times the map's size, and are made again."""
        theta, prior, values = self._system.tastes
        log_weights = None if values is None else self._system.router.by_place(values.copy())
        return {"site": self._site, "theta": theta, "prior": prior, "log_weights": log_weights}

    def __setstate__(self, state: dict[str, Any]) -> None:
        remade = state["site"].walks(state["theta"], prior=state["prior"], log_weights=state["log_weights"])
        Walks.__init__(self, remade._site, remade._system)


def walks_on(
    site: Any, router: Router[Any], theta: Any, prior: Any, log_weights: Any, priors: tuple[str, ...]
) -> Walks:
    prior, values = checked_prior(prior, priors), None
    if log_weights is not None:
        values = router.values_at_places(log_weights, "log_weights")
        require_moderate(values)
    system = System(router, Tastes(checked_theta(theta, graph_of(router).arcs.costs), prior, values))
    system.require_convergence()
    return Walks(site, system)


def _distinct(system: System, targets: Groups, wanted: Indices) -> tuple[list[Indices], list[Destination]]:
    """The distinct destinations among those wanted, and the indices at which each stands."""
    keys, columns = trips.grouped(targets.keys, wanted)
    edges = targets.edges()
    goals = []
    for number, key in enumerate(keys.tolist()):
        sites = (
            keys[number : number + 1]
            if targets.firsts is None
            else np.unique(targets.sites[edges[key] : edges[key + 1]])
        )
        goals.append(Destination(number, sites, system.graph.nodes_at(sites)))
    return columns, goals


def _blank_table(
    system: System, starts: Origins, targets: Groups, blank: float
) -> tuple[Floats, list[Indices], list[Destination]]:
    shape = starts.count, targets.places
    require_memory(8 * math.prod(shape), "a table of {} x {} trips", "fewer places at a time need less", *shape)
    return np.full(shape, blank), *_distinct(system, targets, np.arange(targets.places if starts.count else 0))


def _run(
    system: System, starts: Origins, goals: list[Destination], task: Task, memory: int, threads: Any, progress: Progress
) -> list[list[Floats]]:
    threads = thread_count(threads)
    with reporting(progress) as report:
        return Query(system, starts, task, threads, report).run([goal for goal in goals if len(goal.ends)], memory)
