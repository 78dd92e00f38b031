"""One cheapest route, from a graph that may list dearer ones too."""

from waycount._routes.graph import cheapest_places

__all__ = ["cheapest_places"]
