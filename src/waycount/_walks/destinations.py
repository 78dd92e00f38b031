"""Taking each destination to the cheapest factor that gives it a right answer.

First comes the shared factor in plain floats. Where those underflow, the shared one in wide numbers follows. A
destination that is rough there, or has many nodes, gets a factor in which its walks stop.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.memory import fits_memory, require_memory
from waycount._base.progress import Report
from waycount._base.threads import Tasks, share_out
from waycount._routes.router import Question, Sites
from waycount._sparse.factor import LANES, Factor, Floats, Nodes, Poll
from waycount._walks.arrivals import Arrivals
from waycount._walks.origins import Origins
from waycount._walks.system import LEAST_PLAIN_SUM, WIDE, System

MOST_SHARED_ENDS = 200  # the returns among more take longer than a factor
STEPS_PER_FACTOR = 100  # of progress, where a destination is one
LEAST_EXPONENT = -(2.0**50)  # sums of lower exponents are rounded


class Destination(NamedTuple):
    number: int  # the caller's own
    sites: Sites  # distinct
    ends: Nodes


class Task:
    """What a query does with its batches. Several threads may call it."""

    needs_ratios = True  # which need `onward` everywhere

    def asked(self, destination: Destination) -> NDArray[np.bool_]:
        """The origins whose walks to it matter."""
        raise NotImplementedError

    def finish(
        self, arrivals: Arrivals, destinations: list[Destination], is_asked: NDArray[np.bool_], own: list[Floats]
    ) -> None:
        """Take the results of the lanes that are not rough. `own` is one thread's, to add to."""
        raise NotImplementedError


class Query:
    def __init__(self, system: System, origins: Origins, task: Task, threads: int, report: Report) -> None:
        self._system, self._origins, self._task, self._threads, self._report = system, origins, task, threads, report
        self._finished: list[Destination] = []
        self._own: list[list[Floats]] = []

    def run(self, destinations: list[Destination], memory: int) -> list[list[Floats]]:
        """Return what the threads kept. The results need `memory` bytes."""
        system = self._system
        shared = [each for each in destinations if len(each.ends) <= MOST_SHARED_ENDS]
        alone = [each for each in destinations if len(each.ends) > MOST_SHARED_ENDS]
        lead = STEPS_PER_FACTOR if shared and not system.has_factor else 0
        self._lead, self._total, self._memory = 0, lead + len(destinations), memory
        self._tell()
        while shared:
            shared, rough = self._share(shared, lead)
            alone += rough
            if shared:
                system.widen()
        while alone:
            alone = self._stop_at_each(alone)
            if alone:
                system.widen()
        self._tell()
        return [own for own in self._own if own]

    def _tell(self, lead: int | None = None) -> None:
        if lead is not None:
            self._lead = lead
        self._report(self._lead + len(self._finished), self._total)

    def _spread(self, count: int, at_once: int, memory: int, work: Callable[[Tasks, int], None]) -> None:
        """Over as many of the threads as have `memory` bytes each."""
        threads, fixed = min(self._threads, -(-count // at_once)), self._system.memory + self._memory
        while threads > 1 and not fits_memory(fixed + threads * memory):
            threads -= 1
        require_memory(fixed + memory, "these walks", "fewer places at a time, or a smaller map, need less")
        share_out(count, at_once, threads, lambda done, total: self._tell(), lambda tasks: work(tasks, threads))

    def _row_memory(self, planes: int) -> int:
        return self._system.row_memory(planes) + 64 * planes * LANES * (len(self._origins.nodes) + self._origins.count)

    def _new_own(self) -> list[Floats]:
        own: list[Floats] = []
        self._own.append(own)
        return own

    def _share(self, destinations: list[Destination], lead: int) -> tuple[list[Destination], list[Destination]]:
        """Return those that underflow, and those that are rough."""
        factor = self._system.factor(lambda fraction: self._tell(max(self._lead, int(fraction * lead))))
        self._tell(lead)
        faint: list[Destination] = []
        rough: list[Destination] = []

        def work(tasks: Tasks, threads: int) -> None:
            rows, own = _new_rows(factor), self._new_own()
            for part in tasks:
                more_faint, more_rough = self._try(factor, rows, destinations[part], own, tasks.poll, is_stopped=False)
                faint.extend(more_faint)
                rough.extend(more_rough)

        self._spread(len(destinations), LANES, self._row_memory(factor.planes), work)
        return faint, rough

    def _stop_at_each(self, destinations: list[Destination]) -> list[Destination]:
        """Return those that underflow."""
        system, faint = self._system, list[Destination]()

        def work(tasks: Tasks, threads: int) -> None:
            own = self._new_own()
            for part in tasks:
                factor = system.stopping_at(destinations[part.start].ends, lambda _: tasks.poll(), threads)
                rows = _new_rows(factor)
                more_faint, rough = self._try(factor, rows, destinations[part], own, tasks.poll, is_stopped=True)
                assert not rough, "nothing is subtracted from a stopped factor's sums"
                faint.extend(more_faint)
                del factor, rows  # before the next are made

        memory = system.memory_per_factor(system.planes) + self._row_memory(system.planes)
        self._spread(len(destinations), 1, memory, work)
        return faint

    def _try(
        self,
        factor: Factor,
        rows: tuple[Floats, Floats],
        destinations: list[Destination],
        own: list[Floats],
        poll: Poll,
        *,
        is_stopped: bool,
    ) -> tuple[list[Destination], list[Destination]]:
        arrivals = Arrivals(
            factor, *rows, self._origins, [each.ends for each in destinations], is_stopped=is_stopped, poll=poll
        )
        arrivals.find_onward(everywhere=self._task.needs_ratios)
        is_asked, is_faint = np.zeros((self._origins.count, LANES), bool), np.zeros(LANES, bool)
        for lane, destination in enumerate(destinations):
            is_asked[:, lane] = self._task.asked(destination)
            if not arrivals.is_rough[lane]:
                is_faint[lane] = self._is_faint(arrivals.totals[:, :, lane], is_asked[:, lane], destination, poll)
        arrivals.is_rough |= is_faint  # so that the task leaves them out
        if not arrivals.is_rough[: len(destinations)].all():
            self._task.finish(arrivals, destinations, is_asked & ~arrivals.is_rough, own)
        self._finished.extend(each for lane, each in enumerate(destinations) if not arrivals.is_rough[lane])
        return (
            [each for lane, each in enumerate(destinations) if is_faint[lane]],
            [each for lane, each in enumerate(destinations) if arrivals.is_rough[lane] and not is_faint[lane]],
        )

    def _is_faint(self, totals: Floats, is_asked: NDArray[np.bool_], destination: Destination, poll: Poll) -> bool:
        """Whether plain floats may have lost some of a trip's walks."""
        if totals.shape[1] == WIDE:
            if self._task.needs_ratios and (is_asked & (totals[:, 0] != 0) & (totals[:, 1] < LEAST_EXPONENT)).any():
                raise ValueError(
                    "theta times the cost of a trip is over 1e15, where its walks can't be told apart; use a smaller"
                    " theta, or inf for a wall"
                )
            return False
        is_small = is_asked & (totals[:, 0] < LEAST_PLAIN_SUM)
        if not is_small.any() or totals[is_small, 0].any():
            return bool(is_small.any())
        # A sum of 0 may also mean that there is no walk, as a search tells more cheaply.
        router, sites = self._system.router, self._origins.sites[is_small[self._origins.owners]]
        costs = np.empty(len(sites))
        with router.workspace(poll) as space:
            router.search(space, destination.sites, Question(sites)).write_costs(sites, costs)
        return bool((costs < np.inf).any())


def _new_rows(factor: Factor) -> tuple[Floats, Floats]:
    return factor.new_rows(), factor.new_rows()
