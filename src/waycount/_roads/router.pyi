from typing import Self, final

from waycount._roads.preparing import Hierarchy
from waycount._roads.turn_graph import TurnGraph
from waycount._routes.graph import ListedGraph

@final
class Router:
    def __new__(cls, turns: TurnGraph, hierarchy: Hierarchy | None) -> Self: ...
    def find(self, origin: int, destination: int, fastest: bool) -> tuple[ListedGraph, int | None, float]: ...
