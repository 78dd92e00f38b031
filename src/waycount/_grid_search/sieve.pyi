from typing import Self, final

from waycount._grid_search.state_graph import StateGraph
from waycount._routes.dag import Dag
from waycount._routes.search import Search

@final
class Sieve(Search):
    def __new__(cls, dag: Dag, strict: StateGraph) -> Self: ...
