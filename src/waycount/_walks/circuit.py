"""`Circuit`: the resistances between places, and the current that flows between them."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from waycount._base.memory import fits_memory, require_memory
from waycount._base.progress import Progress, Report, reporting
from waycount._base.threads import Tasks, share_out, thread_count
from waycount._routes.backdrop import Backdrop
from waycount._routes.results import as_array
from waycount._routes.router import Groups, Router
from waycount._sparse.factor import LANES, Floats
from waycount._walks.graph import WalkGraph, graph_of
from waycount._walks.terminals import Terminals, effective_resistances, potentials_of
from waycount._walks.wires import add_currents

Pairs = NDArray[np.int64]

MOST_PLACES_AT_ONCE = 64  # then summing their pairs takes far longer than finding their voltages
NODES_AT_ONCE = 1 << 16
STEPS = 1000  # of progress
# The part of the whole that is done after the factor, and after the resistances if the current follows.
AFTER_FACTOR, AFTER_RESISTANCES = 0.5, 0.6


class Wiring(NamedTuple):
    """What a circuit needs until both of its results are known."""

    router: Router[Any]
    owners: NDArray[np.int32]  # of each node: its place, or -1
    places: int
    pairs: Pairs | None
    conductances: Callable[[WalkGraph], Floats]
    threads: int
    progress: Progress


class Circuit:
    """A map as a network of resistors, from `circuit`. `np.asarray` of it is `current`.

    Each result is computed when it is first asked for.
    """

    __module__ = "waycount"

    def __init__(self, wiring: Wiring, backdrop: Backdrop, /) -> None:
        if not isinstance(wiring, Wiring):
            raise TypeError("a Circuit comes from GridMap.circuit()")
        self._wiring, self._backdrop, self._count = wiring, backdrop, wiring.places
        self._terminals: Terminals | None = None
        self._resistance: Floats | None = None
        self._current: Floats | None = None

    @property
    def resistance(self) -> NDArray[np.float64]:
        """The effective resistance between each two places; inf if they are not joined."""
        if self._resistance is None:
            with reporting(self._wiring.progress) as report:
                return self._solved(report, 1)[1].copy()
        return self._resistance.copy()

    @property
    def current(self) -> NDArray[np.float64]:
        """The current through each cell, summed over the pairs, with one ampere from the first of each to the second.

        A place's cells all have their node's, and a wall has 0.
        """
        if self._current is None:
            with reporting(self._wiring.progress) as report:
                terminals, resistance = self._solved(report, AFTER_RESISTANCES)
                self._current = _currents(self._wiring, terminals, resistance, _part_of(report, AFTER_RESISTANCES, 1))
            self._terminals = None  # its factor is many times the map's size
        return self._current

    def _solved(self, report: Report, end: float) -> tuple[Terminals, Floats]:
        terminals, resistance, wiring = self._terminals, self._resistance, self._wiring
        if terminals is not None and resistance is not None:
            return terminals, resistance
        graph, factoring = graph_of(wiring.router), _part_of(report, 0, AFTER_FACTOR)
        factoring(0, 1)
        weights = wiring.conductances(graph)
        terminals = Terminals(
            graph, weights, wiring.owners, wiring.places, lambda done: factoring(int(done * STEPS), STEPS)
        )

        def join(tasks: Tasks) -> None:
            rows = terminals.factor.new_rows()
            for places in tasks:
                terminals.join(places, rows, tasks.poll)

        threads = _threads_that_fit(wiring, terminals, terminals.factor.row_memory)
        share_out(wiring.places, LANES, threads, _part_of(report, AFTER_FACTOR, end), join)
        resistance = effective_resistances(terminals.between)
        self._terminals, self._resistance = terminals, resistance
        return terminals, resistance

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return as_array(self.current, dtype, copy)

    def __repr__(self) -> str:
        return f"<Circuit: {self._count:,} {'place' if self._count == 1 else 'places'}>"

    def __getstate__(self) -> dict[str, Any]:
        return {"current": self.current, "resistance": self.resistance, "scene": self._backdrop._asdict()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._current, self._resistance = state["current"], state["resistance"]
        self._backdrop, self._count = Backdrop(**state["scene"]), len(state["resistance"])


def circuit_on(
    router: Router[Any],
    places: Groups,
    pairs: Pairs | None,
    conductances: Callable[[WalkGraph], Floats],
    threads: Any,
    progress: Progress,
) -> Circuit:
    """On a map that has one node for each open site."""
    threads, count = thread_count(threads), places.places
    reporting(progress)  # which refuses a wrong one now
    require_memory(56 * count**2, "a circuit of {:,} places", "fewer at a time need less", count)
    arcs = graph_of(router).arcs
    nodes, indices = arcs.starts[places.sites], np.arange(count, dtype=np.int32).repeat(np.diff(places.edges()))
    nodes, indices = nodes[nodes >= 0], indices[nodes >= 0]
    owners = np.full(len(arcs.places), -1, np.int32)
    owners[nodes] = indices
    is_shared = owners[nodes] != indices
    if is_shared.any():
        node, index = nodes[is_shared][0], indices[is_shared][0]
        (cell,) = router.labels_of(arcs.sites[node : node + 1].astype(np.int64))
        raise ValueError(
            f"places[{index}] and places[{owners[node]}] overlap, at the cell {cell}; expected places apart, since the"
            " cells of each are shorted. Make them one place, or pass them in separate calls"
        )
    return Circuit(Wiring(router, owners, count, pairs, conductances, threads, progress), router.backdrop(places.sites))


def _part_of(report: Report, begin: float, end: float) -> Report:
    return lambda done, total: report(round(STEPS * (begin + (end - begin) * (done / total if total else 1))), STEPS)


def _threads_that_fit(wiring: Wiring, terminals: Terminals, each: int, beside: int = 0) -> int:
    threads = wiring.threads
    while threads > 1 and not fits_memory(terminals.memory + beside + threads * each):
        threads -= 1
    return threads


def _blocks(pairs: Pairs, size: int) -> Iterator[tuple[NDArray[np.int64], Pairs]]:
    """Runs of pairs that have at most twice `size` places: those places, and the pairs as indices into them."""
    used, numbers = np.unique(pairs, return_inverse=True)
    numbers = np.sort(numbers.reshape(pairs.shape), axis=1)
    keys = numbers // (2 * size if len(used) <= 2 * size else size) @ (len(used), 1)
    order = keys.argsort()
    for part in np.split(numbers[order], np.flatnonzero(np.diff(keys[order])) + 1):
        own, indices = np.unique(part, return_inverse=True)
        yield used[own], indices.reshape(part.shape).astype(np.int64)


def _currents(wiring: Wiring, terminals: Terminals, resistance: Floats, report: Report) -> Floats:
    graph, owners = terminals.graph, wiring.owners
    pairs = np.transpose(np.triu_indices(wiring.places, 1)) if wiring.pairs is None else wiring.pairs
    pairs = pairs[(pairs[:, 0] != pairs[:, 1]) & np.isfinite(resistance[pairs[:, 0], pairs[:, 1]])]
    currents = np.zeros(len(owners))
    if len(pairs):
        size, sheet = MOST_PLACES_AT_ONCE // 2, terminals.factor.row_memory
        while 2 * size > LANES and not fits_memory(terminals.memory + (2 * size // LANES + 1) * sheet):
            size //= 2
        blocks, potentials = list(_blocks(pairs, size)), potentials_of(resistance)
        for number, (places, indices) in enumerate(blocks):
            part = _part_of(report, number / len(blocks), (number + 1) / len(blocks))
            currents += _currents_of_block(wiring, terminals, potentials, places, indices, part)
    # So far each node has half of what its links carry. The ends of a pair have half an ampere more.
    shorted = np.flatnonzero(owners >= 0)
    at_places = (
        np.bincount(owners[shorted], currents[shorted], wiring.places)
        + np.bincount(pairs.ravel(), None, wiring.places) / 2
    )
    currents[shorted] = at_places[owners[shorted]]
    report(1, 1)
    return wiring.router.by_place(graph.at_places(currents, wiring.router.place_count))


def _currents_of_block(
    wiring: Wiring, terminals: Terminals, potentials: Floats, places: NDArray[np.int64], pairs: Pairs, report: Report
) -> Floats:
    nodes = len(wiring.owners)
    volts: list[list[Floats]] = [[] for _ in range(0, len(places), LANES)]
    memory = len(volts) * terminals.factor.row_memory
    require_memory(terminals.memory + memory + 16 * nodes, "this circuit's current", "a smaller map needs less")
    threads = _threads_that_fit(wiring, terminals, 8 * nodes, memory)

    def solve(tasks: Tasks) -> None:
        for part in tasks:
            volts[part.start // LANES] = terminals.voltages(places[part], potentials, tasks.poll)

    def add(tasks: Tasks) -> Floats:
        currents = np.zeros(nodes)
        for part in tasks:
            add_currents(
                terminals.graph.arcs, terminals.weights, volts, pairs, part.start, part.stop, currents, tasks.poll
            )
        return currents

    share_out(len(places), LANES, threads, _part_of(report, 0, 0.5), solve)
    currents, *more = share_out(nodes, NODES_AT_ONCE, threads, _part_of(report, 0.5, 1), add)
    return sum(more, currents)
