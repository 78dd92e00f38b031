"""Searches on a road network."""

import math
from typing import Any

from waycount._base.arguments import whole_number
from waycount._base.errors import shown
from waycount._roads.road_search import RoadSearch
from waycount._roads.routes import RoadRoutes, RoadSource
from waycount._roads.saving import Contents
from waycount._routes.graph import ListedGraph
from waycount._routes.search import Search
from waycount._routes.terrain import Question, Sites, Terrain, Workspace


class RoadTerrain(Terrain[RoadSearch]):
    def __init__(self, contents: Contents) -> None:
        super().__init__()
        self.contents = contents
        self.site_count, self.place_count = len(contents.streets.junctions), len(contents.streets.tails)

    def new_searcher(self) -> RoadSearch:
        return RoadSearch(self.contents.turns, self.contents.hierarchy)

    def site_of(self, given: Any, name: str) -> int:
        junction, junctions = whole_number(given, name), self.contents.streets.junctions
        site = int(junctions.searchsorted(junction)) if -(2**63) <= junction < 2**63 else len(junctions)
        if site == len(junctions) or junctions[site] != junction:
            raise ValueError(f"{name} is {shown(junction)}, an unknown junction; nearest() finds one by its place")
        return site

    def search(self, space: Workspace[RoadSearch], seeds: Sites, question: Question) -> Search:
        search = space.searcher
        search.begin(seeds, question.outward, question.efficient, space.poll)
        if self.contents.hierarchy is None or not self.place_count:
            search.settle(seeds, question.sites, math.inf)
        else:
            search.climb(seeds)
        return search

    def routes_of(
        self, graph: ListedGraph, cost: float, origins: Sites, destinations: Sites, theta: float = 0
    ) -> RoadRoutes:
        return RoadRoutes(RoadSource(graph, self.contents, origins, destinations, cost, theta))
