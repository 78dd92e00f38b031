"""Searches on a grid. Each uses the fewest states that give the exact answer.

A turn limit multiplies the states, and bans and headings need them on every cell. So a search is first
made without them, and is kept if its routes obey them anyway.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import cell_in
from waycount._base.errors import GridError
from waycount._base.memory import fits_memory
from waycount._grid_search.found import FoundOnGrid
from waycount._grid_search.grid_search import GridSearch
from waycount._grid_search.listing import list_arcs, list_prices
from waycount._grid_search.places import checked_places, listed_cells, patch_groups
from waycount._grid_search.priced_grid import BYTES_PER_NODE, MOST_NODES, PricedGrid
from waycount._grid_search.state_graph import Sieve, StateGraph
from waycount._places.lists import Accepted, Form, PlaceList
from waycount._routes.arc_list import ArcList, ExactPrices
from waycount._routes.backdrop import Backdrop, Placement
from waycount._routes.dag import Dag
from waycount._routes.graph import ListedGraph
from waycount._routes.groups import cheapest_of, joined
from waycount._routes.route_set import Routes
from waycount._routes.router import Groups, Poll, Question, Router, Sites, Workspace, finite_values
from waycount._routes.search import Overlay, Search
from waycount._rules.automaton import STRAIGHT_ONLY, WALL
from waycount._sparse.pattern import lattice_ranks

GridRoutes = Routes[NDArray[np.int64]]


class GridRouter(Router[GridSearch]):
    placement: Placement | None = None
    accepted = Accepted((Form.CELLS,), (Form.CELLS,), shapes=False, error=GridError)

    def __init__(self, priced: PricedGrid) -> None:
        super().__init__()
        self.priced = priced
        self.site_count = self.place_count = priced.padding.size
        self._fitting_nodes = 0

    def new_searcher(self) -> GridSearch:
        return GridSearch()

    def workspace_memory(self) -> int:
        graph = self.priced.loose_graph()
        return graph.nodes * (BYTES_PER_NODE + 8 * graph.is_wide)

    def locate(self, arguments: list[list[PlaceList]]) -> tuple["GridRouter", list[Groups]]:
        return self, [Groups.in_turn(list(map(self.groups_of, lists))) for lists in arguments]

    def groups_of(self, listed: PlaceList) -> Groups:
        if listed.form is Form.ONE:
            return Groups(np.array([self.site_of(listed.values, listed.name)], np.int64))
        if listed.form is Form.OWN:
            return Groups(self.sites_of(listed.values, listed.name))
        if listed.form is Form.PATCHES:
            return patch_groups(self.priced.padding, self.priced.cells, listed)
        return Groups(listed_cells(self.priced.padding, listed))

    def sites_of(self, given: Any, name: str) -> Sites:
        return checked_places(self.priced.padding, given, name)

    def site_of(self, given: Any, name: str) -> int:
        return self.priced.padding.place(cell_in(self.priced.padding.shape, given, name))

    def labels_of(self, sites: Sites) -> list[Any]:
        return list(map(tuple, self.priced.padding.cells_at(sites).tolist()))

    def by_site(self, values: NDArray[Any]) -> NDArray[Any]:
        return self.priced.padding.unpadded(values)

    by_place = by_site

    def values_at_places(self, given: Any, name: str) -> NDArray[np.float64]:
        padding, values = self.priced.padding, np.zeros(self.place_count)
        padding.inside(values)[:] = finite_values(given, name, padding.inside(self.priced.cells) != WALL, "cell")
        return values

    def arcs(self) -> ArcList:
        graph = self.priced.walking_graph()
        self.priced.require(graph.nodes)
        return list_arcs(graph)

    def exact_prices(self, arcs: ArcList) -> ExactPrices:
        return list_prices(self.priced.walking_graph(), arcs)

    def node_order(self, arcs: ArcList) -> NDArray[np.int32]:
        padding = self.priced.padding
        reach = np.abs([move.step for move in self.priced.rules.moves.values()]).max(0)
        ranks = np.empty(padding.size, np.int32)
        padding.inside(ranks)[:] = lattice_ranks(*padding.shape, reach[0], reach[1], padding.wraps)
        return ranks[arcs.places[: arcs.inner]].argsort().astype(np.int32)

    def route_along(self, arcs: ArcList, start: int, taken: NDArray[np.int64]) -> NDArray[np.int64]:
        return self.priced.padding.cells_at(arcs.places[np.append([start], arcs.heads[taken])].astype(np.int64))

    def backdrop(self, marked: Sites) -> Backdrop:
        padding = self.priced.padding
        return Backdrop(padding.cells_at(marked), padding.inside(self.priced.cells), placement=self.placement)

    def routes_of(
        self, graph: ListedGraph, cost: float, origins: Sites, destinations: Sites, theta: float = 0
    ) -> GridRoutes:
        return Routes(FoundOnGrid(graph, cost, theta, self.priced, (origins, destinations), self.placement))

    def search(
        self, space: Workspace[GridSearch], seeds: Sites, question: Question, limit: float | None = None
    ) -> Search:
        priced = self.priced
        search, most_moves = self._loose_search(space, seeds, question, limit)
        if self._may_turn_too_often(most_moves):
            space.dag.write(search, question.sites if limit is None else np.arange(self.site_count, dtype=np.int64))
            if self._turns_too_often(space.dag):
                search = space.searcher
                self._run(search, priced.graph(priced.rules, None), seeds, question, space.poll, limit)
        return search

    def _loose_search(
        self, space: Workspace[GridSearch], seeds: Sites, question: Question, limit: float | None
    ) -> tuple[Search, float]:
        """With a bound on the moves of its routes. Trips that are loops may get a small search of their own."""
        priced, search = self.priced, space.searcher
        if not priced.only_loops_need_states:
            return search, self._run(search, priced.loose_graph(), seeds, question, space.poll, limit)
        most_moves = self._run(search, priced.loose_graph(has_distinct_ends=True), seeds, question, space.poll, limit)
        looping = np.intersect1d(seeds, question.sites) if limit is None else np.unique(seeds)
        if not len(looping):
            return search, most_moves
        loops = space.spare = space.spare or GridSearch()
        in_loops = self._run(loops, priced.loose_graph(), seeds, question._replace(sites=looping), space.poll, limit)
        return Overlay(search, loops, looping), max(most_moves, in_loops)

    def search_everywhere(self, seeds: Sites, outward: bool, limit: float) -> Search:
        return self.search(Workspace(GridSearch()), seeds, Question(np.zeros(0, np.int64), outward), limit)

    def trip_between(self, starts: Sites, goals: Sites, theta: float | None, heading: str | None) -> GridRoutes:
        """As `trip`, from the cheapest of the starts to whichever goal is reached first."""
        if len(starts) == len(goals) == 1:
            found: GridRoutes = self.trip(int(starts[0]), int(goals[0]), theta, heading)
            return found
        priced, question = self.priced, Question(starts, False, theta is not None)
        if priced.rules.max_turns is None:
            graph = priced.loose_graph(heading, has_distinct_ends=self._are_distinct(starts, goals))
        else:
            graph = priced.graph(priced.rules, heading)
        with self.workspace() as space:
            self._run(space.searcher, graph, goals, question, None)
            starts, cost = cheapest_of(space.searcher, starts)
            has_routes = space.dag.write(space.searcher, starts)
            listed = ListedGraph(joined(space.dag) if has_routes else None, question.efficient)
        return self.routes_of(listed, cost, starts, goals, theta or 0)

    def follow_trip(
        self, space: Workspace[GridSearch], goals: Sites, question: Question, heading: str | None
    ) -> tuple[Search, Dag]:
        return space.searcher, self._dag_of_trip(space, goals, question, heading)

    def _dag_of_trip(self, space: Workspace[GridSearch], goals: Sites, question: Question, heading: str | None) -> Dag:
        priced, dag = self.priced, space.dag
        are_distinct = self._are_distinct(question.sites, goals)
        may_be_compact = priced.can_be_compact and (are_distinct or priced.loose.first is None)

        def find(graph: StateGraph) -> float:
            most_moves = self._run(space.searcher, graph, goals, question, None)
            space.dag.write(space.searcher, question.sites)
            return most_moves

        if may_be_compact and not question.efficient and (heading is not None or priced.has_bans):
            most_moves = find(priced.graph(priced.loose, None, compact=True))
            if len(dag) and (heading is not None or dag.passes(priced.cells, STRAIGHT_ONLY + 1)):
                dag = self._sieved(dag, priced.loose_graph(heading)) or dag
                most_moves = find(priced.loose_graph(heading)) if dag is space.dag else most_moves
        else:
            most_moves = find(priced.loose_graph(heading, has_distinct_ends=are_distinct))
        if not (self._may_turn_too_often(most_moves) and self._turns_too_often(dag, heading)):
            return dag
        strict = priced.graph(priced.rules, heading)
        if not question.efficient and (sieved := self._sieved(dag, strict)):
            return sieved
        find(strict)
        return space.dag

    def _are_distinct(self, starts: Sites, goals: Sites) -> bool:
        """It matters only under rules with a `first`."""
        return self.priced.loose.first is not None and set(starts.tolist()).isdisjoint(goals.tolist())

    def _sieved(self, dag: Dag, strict: StateGraph) -> Dag | None:
        nodes, sieved = len(dag) * strict.moves.states, Dag()
        if nodes > MOST_NODES or not fits_memory(5 * nodes):
            return None
        return sieved if sieved.write(Sieve(dag, strict), np.zeros(1, np.int64)) else None

    def _may_turn_too_often(self, most_moves: float) -> bool:
        return self.priced.rules.max_turns is not None and most_moves > self.priced.rules.max_turns

    def _turns_too_often(self, dag: Dag, heading: str | None = None) -> bool:
        """Against a heading, the first move is taken to be a turn."""
        rules = self.priced.rules
        directions = np.array([64 * move.step[0] + move.step[1] for move in rules.moves.values()], np.int64)
        return len(dag) > 0 and dag.most_turns(directions) + (heading is not None) > (rules.max_turns or 0)

    def _run(
        self,
        search: GridSearch,
        graph: StateGraph,
        seeds: Sites,
        question: Question,
        poll: Poll,
        limit: float | None = None,
    ) -> float:
        """With a `limit` and no sites, search everywhere within it. Return a bound on the moves of the routes."""
        priced, (sites, outward, efficient) = self.priced, question

        def most_moves(key: int, shift: int) -> float:
            return math.inf if efficient else ((key + 1) << shift) / priced.cheapest_move

        if search.for_costs and priced.rules.max_turns is None:  # a limit is checked on the routes
            priced.require(graph.nodes, is_wide=graph.is_wide, for_costs=True)
        elif graph.nodes > self._fitting_nodes:
            priced.require(graph.nodes, is_wide=graph.is_wide)
            self._fitting_nodes = graph.nodes
        search.begin(graph, outward, efficient, math.inf if limit is None else limit)
        try:
            if not priced.has_plain_costs:
                search.settle_by_cell(seeds, int(sites[0]), int(seeds[0]))
                return math.inf
            has_extra_nodes = graph.moves.compact and graph.nodes > self.site_count
            if priced.is_forward and limit == math.inf and not has_extra_nodes:
                search.settle_by_cell(seeds, 0, self.site_count - 1)
                return math.inf
            if len(sites) == 1 and not efficient and not priced.padding.wraps:  # an estimate knows no seam
                try:
                    shift, rates = priced.aim()
                    return most_moves(search.settle_by_key(seeds, sites, shift, rates, 2**62, poll), shift)
                except OverflowError:  # its keys are finer, so they run out sooner
                    search.begin(graph, outward, efficient, math.inf)
                    if priced.is_forward and len(seeds) == 1 and not outward:  # and that order needs none
                        search.settle_by_cell(seeds, int(sites[0]), int(seeds[0]))
                        return math.inf
            shift = priced.cheapest_move.bit_length() - 1
            last_key = priced.last_key(math.inf if limit is None else limit, shift)
            wanted = sites if limit is None or len(sites) else None
            return most_moves(search.settle_by_key(seeds, wanted, shift, None, last_key, poll), shift)
        except OverflowError:
            raise GridError(
                "the costs lie too far apart: a route's total is over 2e18 times the cheapest move, and ties could"
                " not be decided exactly; use inf for a wall, and raise costs that are next to 0"
            ) from None
