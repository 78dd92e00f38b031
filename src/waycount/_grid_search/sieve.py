"""The routes of a dag that obey stricter rules than it was found under."""

from waycount._grid_search.state_graph import Sieve

__all__ = ["Sieve"]
