"""The results of many trips."""

from typing import Any, NoReturn, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from waycount._base.cached import cached
from waycount._base.memory import require_memory
from waycount._routes.backdrop import Backdrop
from waycount._routes.dag import Dag
from waycount._routes.graph import ListedGraph
from waycount._routes.groups import joined, located_singly, route_ends
from waycount._routes.reversing import reversed_dag
from waycount._routes.route_set import Routes
from waycount._routes.router import Groups, Router, Sites
from waycount._routes.search import Search, tally_memory, tally_routes


def as_array(values: NDArray[np.float64], dtype: DTypeLike | None, copy: bool | None) -> NDArray[Any]:
    return np.array(values, dtype, copy=copy) if copy is not None else np.asarray(values, dtype)


def _seeds_and_ranks(places: Groups) -> tuple[Sites, Sites]:
    """The distinct sites, and the first place that has each."""
    seeds, ranks = np.unique(places.sites, return_index=True)
    if places.firsts is not None:
        ranks = places.firsts.searchsorted(ranks, "right") - 1
    return seeds.astype(np.int64), ranks.astype(np.int64)


class CostsFirst:
    """A router whose searches are too large to keep beside their costs. A field repeats its search if it needs it."""

    def costs_everywhere(self, seeds: Sites, outward: bool, limit: float) -> NDArray[np.float64]:
        raise NotImplementedError


class Field:
    """The cheapest routes between every place on a map and the nearest of some places. `field` makes one.

    Its arrays have a grid's shape, or follow a network's `junctions`. `np.asarray` of it is `cost`.
    To spare memory, a landscape's field holds only `cost` at first, and searches once more when asked for the rest.
    """

    __module__ = "waycount"

    def __init__(self, router: Router[Any], sites: Groups, outward: bool, limit: float, /) -> None:
        if not isinstance(router, Router):
            raise TypeError("a Field comes from GridMap.field() or RoadNetwork.field()")
        self._router, self._outward, self._limit = router, outward, limit
        self._places = sites
        self._seeds, self._ranks = _seeds_and_ranks(sites)
        self._place_count = len(self._seeds) if sites.firsts is None else sites.places
        if isinstance(router, CostsFirst):
            costs = router.costs_everywhere(self._seeds, outward, limit)
        else:
            search = self._search
            costs = np.empty(router.site_count)
            search.write_costs(None, costs)
        self._cost: NDArray[np.float64] = self._router.by_site(costs)

    @property
    def cost(self) -> NDArray[np.float64]:
        """The least cost to any of the places, or with `outward` from any; inf with no route, or over `limit`."""
        return self._cost

    @property
    def nearest(self) -> NDArray[np.int32]:
        """The lowest index among the places that gives that cost; -1 where it is inf."""
        return self._tallies[1]

    @property
    def log_count(self) -> NDArray[np.float64]:
        """The natural log of the number of routes that have that cost; -inf where there is none."""
        return self._tallies[0]

    def routes(self, place: Any) -> Routes[Any]:
        """Return those routes for one place. Only a place between junctions needs a search of its own."""
        router, (end,) = located_singly(self._router, place=place)
        search, seeds, ranks = self._search, self._seeds, self._ranks
        if router is not self._router:
            seeds, ranks = _seeds_and_ranks(router.widened(self._places))
            search = router.search_everywhere(seeds, self._outward, self._limit)
        sites, cost = route_ends(router, search, end.sites)
        dag = Dag()
        found = dag.write(search, sites)
        if found and self._outward:
            dag = reversed_dag(dag, search, seeds, ranks)
        elif len(sites) > 1:
            dag = joined(dag)
        ends = (seeds, sites) if self._outward else (sites, seeds)
        return router.routes_of(ListedGraph(dag if found else None, False), cost, *ends)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return as_array(self._cost, dtype, copy)

    def __repr__(self) -> str:
        direction = "from" if self._outward else "to"
        noun = "place" if self._place_count == 1 else "places"
        seeds = f"{direction} {self._place_count:,} {noun}"
        return f"<Field: {seeds}, {np.count_nonzero(self._cost < np.inf):,} of {self._cost.size:,} reached>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Field can't be pickled; send its cost, nearest and log_count, or send the map")

    @cached
    def _search(self) -> Search:
        return self._router.search_everywhere(self._seeds, self._outward, self._limit)

    @cached
    def _tallies(self) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
        sites = self._router.site_count
        require_memory(tally_memory(self._search) + 12 * sites, "a field's counts", "its cost needs less")
        log_counts, nearest = np.full(sites, -np.inf), np.full(sites, -1, np.int32)
        tally_routes(self._search, self._seeds, self._ranks, log_counts, nearest)
        return self._router.by_site(log_counts), self._router.by_site(nearest)


class Flows:
    """The load that many trips put on a map. `flows` makes one, and `np.asarray` of it is `load`."""

    __module__ = "waycount"

    def __init__(self, load: NDArray[np.float64], unserved: float, backdrop: Backdrop, /) -> None:
        if not isinstance(backdrop, Backdrop):
            raise TypeError("Flows come from the flows() of a map, or of its walks()")
        self._load, self._unserved, self._backdrop = load, unserved, backdrop

    @property
    def load(self) -> NDArray[np.float64]:
        """For each cell, or each edge, the sum over trips of their demand times their `share()`."""
        return self._load

    @property
    def unserved(self) -> float:
        """The demand that had no route."""
        return self._unserved

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return as_array(self._load, dtype, copy)

    def __repr__(self) -> str:
        return f"<Flows: peak load {self._load.max(initial=0):.6g}, unserved {self._unserved:.6g}>"

    def __getstate__(self) -> dict[str, Any]:
        return {"load": self._load, "unserved": self._unserved, "scene": self._backdrop._asdict()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._load, self._unserved, self._backdrop = state["load"], state["unserved"], Backdrop(**state["scene"])


class Drawable(Protocol):
    @property
    def _backdrop(self) -> Backdrop: ...


def backdrop_of(result: Field | Drawable) -> Backdrop:
    return result._router.backdrop(result._seeds) if isinstance(result, Field) else result._backdrop
