"""What the calls for many trips need of a map, be it a grid or a road network."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from waycount._base.masks import with_masks
from waycount._base.ranges import ranges
from waycount._grids.base import native_floats
from waycount._places.lists import Accepted, PlaceList
from waycount._routes.arc_list import ArcList, ExactPrices
from waycount._routes.backdrop import Backdrop
from waycount._routes.dag import Dag
from waycount._routes.graph import ListedGraph
from waycount._routes.route_set import Routes
from waycount._routes.search import Search

Sites = NDArray[np.int64]
Poll = Callable[[], object] | None
Searcher = TypeVar("Searcher")


class Groups(NamedTuple):
    """Places that may each have several sites, and are then left and reached wherever is cheapest."""

    sites: Sites
    firsts: Sites | None = None  # where each place begins among the sites; None if each has one
    rims: NDArray[np.bool_] | None = None  # the sites at which walks from a place begin; None if they do at all
    outlines: Any = None  # on roads, the shapes from which `Router.widened` finds more sites

    @classmethod
    def of_sizes(cls, sites: Sites, sizes: Sites) -> "Groups":
        """None may be 0."""
        return cls(sites, None if len(sites) == len(sizes) else sizes.cumsum() - sizes)

    @classmethod
    def joining(cls, places: list[Sites]) -> "Groups":
        """None may be empty."""
        return cls.of_sizes(
            np.concatenate([np.zeros(0, np.int64), *places]), np.array(list(map(len, places)), np.int64)
        )

    @classmethod
    def in_turn(cls, lists: list["Groups"]) -> "Groups":
        """The places of one list or more, which have no rims."""
        if len(lists) == 1:
            return lists[0]
        sizes = np.concatenate([np.diff(each.edges()) for each in lists])
        return cls.of_sizes(np.concatenate([each.sites for each in lists]), sizes)

    @property
    def places(self) -> int:
        return len(self.sites if self.firsts is None else self.firsts)

    @property
    def keys(self) -> Sites:
        """A number for each place. Places with the same one are the same."""
        return self.sites if self.firsts is None else np.arange(len(self.firsts), dtype=np.int64)

    @property
    def leaders(self) -> Sites:
        """The first site of each place."""
        return self.sites if self.firsts is None else self.sites[self.firsts]

    def pick(self, keys: Sites) -> "Groups":
        if self.firsts is None:
            return Groups(keys)
        firsts = self.firsts[keys]
        ends = np.where(keys + 1 < len(self.firsts), self.firsts.take(keys + 1, mode="clip"), len(self.sites))
        picked = ranges(firsts, ends - firsts)
        groups = Groups.of_sizes(self.sites[picked], ends - firsts)
        return groups if self.rims is None else groups._replace(rims=self.rims[picked])

    def edges(self) -> Sites:
        """Place `i` has the sites from `edges[i]` up to `edges[i + 1]`."""
        return np.append(np.arange(len(self.sites)) if self.firsts is None else self.firsts, [len(self.sites)])


class Question(NamedTuple):
    """What searches must know: the routes between their seeds and these sites."""

    sites: Sites
    outward: bool = False
    efficient: bool = False


class Job(NamedTuple):
    """The searches that a call is about to make."""

    searches: int
    search_at: Callable[[int], tuple[Sites, Question]]  # the seeds and the question of each
    threads: int
    memory: int  # in bytes, apart from the workspaces


class Workspace(Generic[Searcher]):
    """The memory of one thread's searches. Nothing of the map's size is cleared between them."""

    def __init__(self, searcher: Searcher) -> None:
        self.searcher, self.dag = searcher, Dag()
        self.spare: Searcher | None = None  # for a search that takes two
        self.poll: Poll = None
        self._words = np.empty(0, np.uint32)

    def words(self, count: int) -> NDArray[np.uint32]:
        """Memory to use until the next call."""
        if len(self._words) < count:
            self._words = np.empty(count, np.uint32)
        return self._words


class Router(Generic[Searcher]):
    """Runs the searches of one immutable map, and keeps their idle workspaces.

    Sites are where trips begin and end: cells or junctions. Places are what carries load: cells or edges.
    """

    site_count: int
    place_count: int
    accepted: Accepted
    sites_are_places = True  # if not, a route from a site to itself lies nowhere
    seeds_at_once = 1  # how many `search_each` and `cost_writer` can gain from

    def __init__(self) -> None:
        self._idle: list[Workspace[Searcher]] = []

    @contextlib.contextmanager
    def workspace(self, poll: Poll = None) -> Iterator[Workspace[Searcher]]:
        try:
            space = self._idle.pop()
        except IndexError:
            space = Workspace(self.new_searcher())
        space.poll = poll
        space.dag.poll_with(poll)
        yield space
        # After a failure it is not reached, and the half-used memory is dropped.
        space.poll = None
        space.dag.poll_with(None)
        self._idle.append(space)

    def locate(self, arguments: list[list[PlaceList]]) -> tuple["Router[Searcher]", list[Groups]]:
        """The sites of each argument's places, and this map, or one that also has the sites between its own."""
        raise NotImplementedError

    def widened(self, groups: Groups) -> Groups:
        """Places that an earlier router located, with the sites that this one has added in them."""
        return groups

    def new_searcher(self) -> Searcher:
        raise NotImplementedError

    def workspace_memory(self) -> int:
        raise NotImplementedError

    def labels_of(self, sites: Sites) -> list[Any]:
        """The places as a table's labels would name them."""
        raise NotImplementedError

    def arcs(self) -> ArcList:
        """Every move that a walk may make."""
        raise NotImplementedError

    def exact_prices(self, arcs: ArcList) -> ExactPrices:
        raise NotImplementedError

    def node_order(self, arcs: ArcList) -> NDArray[np.int32]:
        """The inner nodes of this router's `arcs()`, in an order in which eliminating them adds few arcs."""
        raise NotImplementedError

    def route_along(self, arcs: ArcList, start: int, taken: NDArray[np.int64]) -> Any:
        """The route that takes some of those arcs in turn, from a start."""
        raise NotImplementedError

    def search(self, space: Workspace[Searcher], seeds: Sites, question: Question) -> Search:
        """One search from all the seeds. It holds until the workspace's next."""
        raise NotImplementedError

    def search_each(self, space: Workspace[Searcher], seeds: Sites, questions: list[Question]) -> Iterator[Search]:
        """A search for each seed. The questions differ only in their sites."""
        return (self.search(space, seeds[index : index + 1], question) for index, question in enumerate(questions))

    def search_everywhere(self, seeds: Sites, outward: bool, limit: float) -> Search:
        """A search in memory of its own, which many threads may then read."""
        raise NotImplementedError

    def cost_writer(self, question: Question, seeds: Sites) -> "CostWriter[Searcher]":
        """The function that writes a row of costs for each of some of the seeds."""

        def write(space: Workspace[Searcher], part: slice, rows: NDArray[np.float64]) -> None:
            for search, row in zip(self.search_each(space, seeds[part], [question] * len(rows)), rows):
                search.write_costs(question.sites, row)

        return write

    def by_site(self, values: NDArray[Any]) -> NDArray[Any]:
        """Lay values out as the caller knows the sites. The array may be used up."""
        return values

    def by_place(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return values

    def values_at_places(self, given: Any, name: str) -> NDArray[np.float64]:
        """Check a caller's value for each cell or edge; the reverse of `by_place`."""
        raise NotImplementedError

    def routes_of(
        self, graph: ListedGraph, cost: float, origins: Sites, destinations: Sites, theta: float = 0
    ) -> Routes[Any]:
        raise NotImplementedError

    def trip(self, start: int, goal: int, theta: float | None, heading: str | None = None) -> Any:
        """The cheapest routes, or with `theta` the efficient ones."""
        starts, goals = np.array([start], np.int64), np.array([goal], np.int64)
        cost = np.empty(1)
        question = Question(starts, False, theta is not None)
        with self.workspace() as space:
            search, dag = self.follow_trip(space, goals, question, heading)
            search.write_costs(starts, cost)
            graph = ListedGraph(dag if len(dag) else None, question.efficient)
        return self.routes_of(graph, float(cost[0]), starts, goals, theta or 0)

    def follow_trip(
        self, space: Workspace[Searcher], goals: Sites, question: Question, heading: str | None
    ) -> tuple[Search, Dag]:
        search = self.search(space, goals, question)
        space.dag.write(search, question.sites)
        return search, space.dag

    def backdrop(self, marked: Sites) -> Backdrop:
        raise NotImplementedError


def finite_values(given: Any, name: str, is_open: NDArray[np.bool_], place: str) -> NDArray[np.float64]:
    """The value of a wall, or of a closed edge, is never read."""
    numbers = native_floats(with_masks(given), name)
    if numbers.shape not in ((), is_open.shape):
        raise ValueError(f"{name} has the shape {numbers.shape}; expected a value for each {place}, {is_open.shape}")
    values = np.where(is_open, np.ma.filled(numbers, np.nan), 0).astype(np.float64, copy=False)
    is_finite = np.isfinite(values)
    if not is_finite.all():
        entry = np.argwhere(~is_finite)[0].tolist()
        raise ValueError(f"{name}{entry} is {values[tuple(entry)]}, or masked; expected a finite number")
    return values


CostWriter = Callable[[Workspace[Searcher], slice, NDArray[np.float64]], None]
