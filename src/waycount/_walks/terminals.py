"""A network of resistors as its places see it.

With every place held at 0 volts, the other nodes are one symmetric system. Raising one place to 1 volt then gives
its conductance to each other, and those make a small network that stands for the whole. No step subtracts.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from waycount._base.memory import require_memory
from waycount._sparse.factor import LANES, Factor, Floats, Poll
from waycount._walks.graph import WalkGraph
from waycount._walks.wires import take_outflow

ROUNDING = 2.0**-53
NEGLIGIBLE_AMPERES = 1e-10
MOST_CORRECTIONS = 3


class Terminals:
    """`owners` has each node's place, or -1. `weights` has each arc's conductance."""

    def __init__(
        self,
        graph: WalkGraph,
        weights: Floats,
        owners: NDArray[np.int32],
        count: int,
        report: Callable[[float], object],
    ) -> None:
        self.graph, self.weights, self.count = graph, weights, count
        self._shorted = np.flatnonzero(owners >= 0)
        self._owners = owners[self._shorted]
        firsts, heads = graph.arcs.firsts, graph.arcs.heads
        leaving = graph.arcs_of(self._shorted)
        places = self._owners.repeat(firsts[self._shorted + 1] - firsts[self._shorted])
        reached = owners[heads[leaving]]
        is_lead = reached < 0

        # The leads join a place to a node of none, its neighbour.
        self._lead_places, self._lead_weights = places[is_lead], weights[leaving[is_lead]]
        self._neighbours = heads[leaving[is_lead]].astype(np.int64)
        self.between = np.zeros((count, count))
        np.add.at(self.between, (places[~is_lead], reached[~is_lead]), weights[leaving[~is_lead]])

        deficits = np.bincount(self._neighbours, self._lead_weights, len(owners)).astype(np.float64, copy=False)
        deficits[self._shorted] = 1
        returning = graph.arcs_of(np.unique(self._neighbours))
        cut = np.append(leaving, returning[owners[heads[returning]] >= 0])
        kept = weights[cut]
        weights[cut] = 0  # for a moment, since a copy would be large, and the factor keeps none
        try:
            other = graph.memory + 8 * LANES * len(owners)
            self.factor = Factor(
                graph.pattern, weights[None], deficits, is_symmetric=True, other_memory=other, report=report
            )
        finally:
            weights[cut] = kept
        self._largest_weight = float(weights.max(initial=0))

    @property
    def memory(self) -> int:
        return self.graph.memory + self.weights.nbytes + self.factor.memory

    def join(self, places: slice, rows: Floats, poll: Poll) -> None:
        """Add to `between` the conductances from up to LANES places by way of other nodes."""
        is_raised = (places.start <= self._lead_places) & (self._lead_places < places.stop)
        given = np.zeros((np.count_nonzero(is_raised), 1, LANES))
        given[np.arange(len(given)), 0, self._lead_places[is_raised] - places.start] = self._lead_weights[is_raised]
        self.factor.solve(rows, self._neighbours[is_raised], given, wanted=self._neighbours, poll=poll)
        self.between[:, places] += self._drawn(rows[:, 0])[:, : places.stop - places.start]

    def _drawn(self, volts: Floats) -> Floats:
        """The current into each place along its leads, if it is at 0 volts."""
        currents = np.zeros((self.count, LANES))
        np.add.at(currents, self._lead_places, self._lead_weights[:, None] * volts[self._neighbours])
        return currents

    def voltages(self, places: NDArray[np.int64], potentials: Floats, poll: Poll) -> list[Floats]:
        """Arrays `[node, lane]` whose sum is the voltage when an ampere goes from each of some places to its ground.

        `potentials[p, q]` is that of place p for an ampere from q. Behind a barrier all voltages are so high that
        rounding hides their drops. What the first array's currents then leave over drives a correction.
        """
        lanes, fed = np.arange(len(places)), np.zeros((self.count, LANES))
        fed[places, lanes] = 1
        layers = [self._spread(potentials @ fed, None, poll)]
        while len(layers) <= MOST_CORRECTIONS and self._is_blurred(layers[-1]):
            size = self.memory + (len(layers) + 2) * self.factor.row_memory
            require_memory(size, "the current behind a barrier", "a smaller map, or inf for a wall, needs less")
            left = np.zeros(layers[0].shape)
            for volts in layers:
                take_outflow(self.graph.arcs, self.weights, volts, left)
            at_places = fed.copy()
            np.add.at(at_places, self._owners, left[self._shorted])
            left[self._shorted] = 0
            at_places += self._drawn(self.factor.solve(left[:, None].copy(), poll=poll)[:, 0])
            layers.append(self._spread(potentials @ at_places, left, poll))
        return layers

    def _is_blurred(self, volts: Floats) -> bool:
        return bool(max(volts.max(), -volts.min()) * self._largest_weight * ROUNDING > NEGLIGIBLE_AMPERES)

    def _spread(self, at_places: Floats, fed: Floats | None, poll: Poll) -> Floats:
        """The voltage everywhere, from that of the places and any current that is `fed` to other nodes."""
        given = self._lead_weights[:, None] * at_places[self._lead_places]
        if fed is None:
            rows = self.factor.solve(self.factor.new_rows(), self._neighbours, given[:, None].copy(), poll=poll)
        else:
            np.add.at(fed, self._neighbours, given)
            rows = self.factor.solve(fed[:, None], poll=poll)
        rows[self._shorted, 0] = at_places[self._owners]
        return rows[:, 0]


def effective_resistances(between: Floats) -> Floats:
    """Of a small network, from its conductances, whose diagonal is ignored.

    Its nodes are taken out one by one, and then put back. A node that conducts d in all, a share p[j] of it to node j,
    has the resistance `1 / d + p @ R[:, x] - p @ R @ p / 2` to any other, x. What is subtracted there is at most the
    number of nodes times the result, whatever the contrast.
    """
    count = len(between)
    joins = (between + between.T) / 2
    totals = np.zeros(count)
    for node in range(count - 1, 0, -1):
        totals[node] = joins[node, :node].sum()
        if totals[node]:
            joins[:node, :node] += np.outer(joins[node, :node], joins[node, :node] / totals[node])
    resistances, parts = np.zeros((count, count)), np.arange(count)
    for node in np.flatnonzero(totals).tolist():
        shares = joins[node, :node] / totals[node]
        onward = shares @ resistances[:node, :node]
        resistances[node, :node] = resistances[:node, node] = 1 / totals[node] + onward - shares @ onward / 2
        parts[node] = parts[shares.argmax()]
    resistances[parts[:, None] != parts] = np.inf
    return resistances


def potentials_of(resistances: Floats) -> Floats:
    """Entry `[p, q]` is the voltage at p for an ampere from q to the first place that q is joined to."""
    is_joined = np.isfinite(resistances)
    to_ground = resistances[np.arange(len(resistances)), is_joined.argmax(1)]
    return np.where(is_joined, (to_ground[:, None] + to_ground - resistances) / 2, 0)
