"""All that a network holds, and so all that is saved of it."""

from typing import NamedTuple

from waycount._roads.hierarchy.preparing import Hierarchy
from waycount._roads.street_data import Geography, Streets
from waycount._roads.turn_graph import TurnGraph


class Contents(NamedTuple):
    streets: Streets
    turns: TurnGraph
    geography: Geography | None = None
    report: dict[str, int] | None = None
    hierarchy: Hierarchy | None = None
