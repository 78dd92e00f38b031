"""`nearby` on a grid."""

import math
from typing import Any

from waycount._base.memory import fits_memory
from waycount._base.progress import Progress
from waycount._grid_search.grid_search import GridGatherer
from waycount._grid_search.priced_grid import BYTES_PER_NODE, MOST_NODES
from waycount._grid_search.router import GridRouter
from waycount._routes.gathering import Doors
from waycount._routes.nearby import GathererMaker, Nearby, Vicinity, nearby, places_of_sites
from waycount._routes.router import Groups


class GridVicinity(Vicinity):
    """Unless it `is_strict`, a turn limit is left out for as long as no route has moves enough to pass it."""

    router: GridRouter

    def __init__(self, router: GridRouter, limit: float, *, is_strict: bool = False) -> None:
        super().__init__(router, limit)
        priced = router.priced
        self._shift = priced.cheapest_move.bit_length() - 1
        self._last_key = priced.last_key(limit, self._shift)
        self._loose = self._graph = priced.loose_graph()
        self._safe_key = 2**63 - 1
        if is_strict:
            self._graph = priced.graph(priced.rules, None)
        elif priced.rules.max_turns is not None:
            self._safe_key = min(self._safe_key, (priced.rules.max_turns * priced.cheapest_move >> self._shift) - 1)
        nodes = self._graph.nodes
        self.memory = nodes * (BYTES_PER_NODE + 8 * self._graph.is_wide)
        self.nodes = nodes if nodes <= MOST_NODES and fits_memory(self.memory) else 0

    def gatherers(self, near: Groups, far: Groups, outward: bool) -> GathererMaker:
        doors, edges = Doors(self.router.site_count, far.sites, places_of_sites(far)), near.edges()
        return lambda space: GridGatherer(
            space.searcher, self._graph, outward, self._shift, self._last_key, self._safe_key, near.sites, edges, doors
        )

    def stricter(self) -> Vicinity:
        return GridVicinity(self.router, self.limit, is_strict=True)

    def price_of_rows(self, near: Groups, far: Groups) -> float:
        """A row may do without the turn limit, after a look at its routes."""
        return math.inf if self._graph is self._loose else 2 * near.places * self._loose.nodes


def nearby_on_grid(
    router: GridRouter, origins: Any, destinations: Any, limit: Any, k: Any, threads: Any, progress: Progress
) -> Nearby:
    return nearby(GridVicinity, router, origins, destinations, limit, k, threads, progress)
