from typing import Self, final

from waycount._grid_search.board import Board
from waycount._routes.dag import Dag
from waycount._routes.search import Search

@final
class Sieve(Search):
    def __new__(cls, dag: Dag, strict: Board) -> Self: ...
