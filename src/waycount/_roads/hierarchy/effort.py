"""Deciding when to prepare a network that nobody asked to prepare."""

import threading

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import TooLargeError
from waycount._roads.hierarchy.preparing import Hierarchy, OverBudgetError, RetimingPlan, build_hierarchy, choose_ranks
from waycount._roads.hierarchy.retiming import plan_for, retimed
from waycount._roads.turn_graph import TurnGraph

# Preparing takes about as long as this many searches of the whole network, and this many visits to a state more.
SEARCHES_WORTH_PREPARING = 100
VISITS_WORTH_STARTING = 50_000
# An attempt that ran out of its budget is repeated once the searching has grown this many times, so all of them
# together cost little more than the last.
GROWTH_BEFORE_RETRYING = 4


class Effort:
    """The unprepared searching on networks that differ only in their times, and the preparation that it led to."""

    def __init__(self) -> None:
        self.visits = 0  # threads may lose a count, which only delays preparing
        self.refused = False
        self._failed_budget = 0.0
        self._found: Hierarchy | RetimingPlan | None = None
        self._ranks: NDArray[np.int32] | None = None
        self._busy = threading.Lock()

    @property
    def has_prepared(self) -> bool:
        return self._found is not None

    def pays(self, turns: TurnGraph, coming_visits: float) -> bool:
        price: float = SEARCHES_WORTH_PREPARING * len(turns.edges) + VISITS_WORTH_STARTING
        price = max(price, GROWTH_BEFORE_RETRYING * self._failed_budget)
        return not self.refused and (self.has_prepared or self.visits + coming_visits >= price)

    def ranks(self, turns: TurnGraph) -> NDArray[np.int32]:
        """Of the states, by nested dissection. No time changes them."""
        if self._ranks is None:
            self._ranks = choose_ranks(turns) if self._found is None else self._found.ranks
        return self._ranks

    def known_hierarchy(self, turns: TurnGraph) -> Hierarchy | None:
        """For these times, if one of the networks has prepared itself."""
        found = self._found
        if isinstance(found, Hierarchy):
            found = self._found = plan_for(turns, found)
        return None if found is None else retimed(turns, found)

    def hierarchy(self, turns: TurnGraph, coming_visits: float) -> Hierarchy | None:
        """None if it can't be had for about the price of the searching, or if another thread is at it."""
        budget = self.visits + coming_visits
        if not self._busy.acquire(blocking=False):
            return None
        try:
            hierarchy = self.known_hierarchy(turns)
            if hierarchy is None:
                hierarchy = self._found = build_hierarchy(turns, budget)
            return hierarchy
        except OverBudgetError:
            self._failed_budget = budget
            return None
        except (TooLargeError, MemoryError):
            self.refused = True
            return None
        finally:
            self._busy.release()
