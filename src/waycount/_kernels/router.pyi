from waycount._kernels.graph import ListedGraph
from waycount._roads.hierarchy import Hierarchy
from waycount._roads.turns import TurnGraph

class Router:
    def __init__(self, turns: TurnGraph, hierarchy: Hierarchy | None) -> None: ...
    def find(self, origin: int, destination: int, fastest: bool) -> tuple[ListedGraph, int | None, float]: ...
