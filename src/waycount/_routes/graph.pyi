from typing import final

from typing_extensions import disjoint_base

@disjoint_base
class Graph:
    @property
    def size(self) -> int: ...
    @property
    def reach(self) -> int: ...

@final
class ListedGraph(Graph): ...
