"""The one route that a picture or a map picks out. It has the cost that is reported for its set."""

from typing import Any

from waycount._roads.routes import RoadRoute, RoadRoutes, road_store_of
from waycount._routes.graph import cheapest_places
from waycount._routes.route_set import Routes, store_of
from waycount._routes.store import FoundRoutes


def fastest_of(routes: RoadRoutes) -> RoadRoute:
    """The one whose `time` and `distance` are those of `routes`, which must not be empty."""
    store = road_store_of(routes)
    edges, begins, ends, _ = store.pieces
    return store.route_of(cheapest_places(store.graph, store.streets.lengths[edges] * (ends - begins)))


def highlight_on_grid(routes: Routes[Any]) -> tuple[Any, str]:
    """The route's cells, or None with no route, and its name."""
    store = store_of(routes)
    if not routes:
        return None, "central route"
    if isinstance(store, FoundRoutes) and store.unweighted.mean_excess() > 0:
        # The central route may then be a dearer one. Of the cheapest, take that through the largest shares.
        return store.route_of(cheapest_places(store.graph, -store.onward.shares(store.places, -1))), "cheapest route"
    return routes.central(), "central route"
