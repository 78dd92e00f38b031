"""Networks that release 0aeb9a1 pickled. They name tuples in modules that are gone, which are made up here.

A pickle names `RoadNetwork` before them, so this module is always imported in time. Two of those modules had
the names of today's folders `hierarchy` and `storage`, which are imported by now, and so only gain the tuples.
"""

import sys
from types import ModuleType
from typing import Any

from waycount._roads.adjacency import Arcs
from waycount._roads.contents import Contents
from waycount._roads.hierarchy.preparing import Hierarchy
from waycount._roads.street_data import Geography, checked_streets
from waycount._roads.ticks import FEWEST_DECIMALS
from waycount._roads.turn_graph import turn_graph

_TUPLES = {
    "arcs": ["Arcs"],
    "hierarchy": ["Hierarchy"],
    "storage": ["Contents"],
    "streets": ["Geography", "Streets"],
    "turns": ["TurnGraph"],
}


class _Fields(tuple[Any, ...]):
    def __new__(cls, *fields: Any) -> "_Fields":
        # Protocols 0 and 1 go round this, and hand the fields to `tuple` itself.
        return super().__new__(cls, fields)


for _name, _classes in _TUPLES.items():
    _module = sys.modules.setdefault(f"waycount._roads.{_name}", ModuleType(f"waycount._roads.{_name}"))
    vars(_module).update(dict.fromkeys(_classes, _Fields))


def contents_of(state: tuple[Any, ...]) -> Contents:
    (tails, heads, lengths, times, banned, turn_times, u_turns, junctions), _, geography, report, prepared = state
    streets = checked_streets(tails, heads, lengths, times, banned, turn_times, u_turns, junctions=junctions)
    hierarchy = prepared and Hierarchy(prepared[0], Arcs(*prepared[1]), Arcs(*prepared[2]))
    return Contents(
        streets, turn_graph(streets, FEWEST_DECIMALS), geography and Geography(*geography), report, hierarchy
    )
