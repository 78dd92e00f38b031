"""The walks to a few destinations, one in each lane of a factor's solves.

A factor sums the walks that may pass a destination and go on. Let D be its nodes, and Z_DD the sums among those.
Every such walk is one that first arrives in D and then goes on, so dividing by Z_DD leaves the first part:

    onward = Z[:, D] Z_DD^-1 1          the sum over the walks from each node that end on first arrival
    Z_stopped = Z - Z[:, D] Z_DD^-1 Z[D, :]

That subtracts, and loses digits where walks return very often. So each result is weighed against what was taken
from it. A lane that has lost too much is *rough*, and its destination needs a factor of its own.
"""

import functools

import numpy as np
from numpy.typing import NDArray

from waycount._sparse import wide
from waycount._sparse.factor import LANES, Factor, Floats, Nodes, Poll, kernels
from waycount._walks.origins import Origins

NOISE = 1e-13  # of a sum, as a part of it
MOST_TAKEN = 1e6  # times a result, which then keeps seven digits

Lanes = NDArray[np.bool_]


class Arrivals:
    """With `is_stopped`, the factor is a destination's own, and Z_DD is the identity. It solves in the rows given."""

    def __init__(
        self,
        factor: Factor,
        rows: Floats,
        spare: Floats,
        origins: Origins,
        ends: list[Nodes],
        *,
        is_stopped: bool,
        poll: Poll,
    ) -> None:
        self._factor, self._origins, self._poll = factor, origins, poll
        self._rows, self._spare = rows, spare
        self.ends, sizes = np.concatenate(ends), list(map(len, ends))
        self._lanes = np.arange(len(ends)).repeat(sizes)
        self._parts = [slice(end - size, end) for end, size in zip(np.cumsum(sizes), sizes)]
        self.is_rough = np.zeros(LANES, bool)
        self._returns = None if is_stopped else self._find_returns()

    def _solve(self, rows: Floats, values: Floats, wanted: Nodes | None, *, transposed: bool = False) -> Floats:
        """From a value for each end, in its own lane."""
        given = np.zeros((len(self.ends), LANES))
        given[np.arange(len(self.ends)), self._lanes] = values
        given = wide.rows_of(given, self._factor.planes)
        return self._factor.solve(rows, self.ends, given, wanted=wanted, transposed=transposed, poll=self._poll)

    def _at_ends(self, rows: Floats) -> Floats:
        return wide.as_plain(rows[self.ends])[np.arange(len(self.ends)), self._lanes]

    def _find_returns(self) -> list[Floats]:
        """Z_DD of each lane."""
        returns = [np.empty((part.stop - part.start,) * 2) for part in self._parts]
        for first in range(0, len(self.ends), LANES):
            nodes, lanes = self.ends[first : first + LANES], self._lanes[first : first + LANES]
            given = wide.rows_of(np.eye(len(nodes), LANES), self._factor.planes)
            wanted = self.ends[self._parts[lanes[0]].start : self._parts[lanes[-1]].stop]
            rows = self._factor.solve(self._rows, nodes, given, wanted=wanted, poll=self._poll)
            for column, lane in enumerate(lanes.tolist()):
                part = self._parts[lane]
                returns[lane][:, first + column - part.start] = wide.as_plain(rows[self.ends[part]])[:, column]
        for lane, sums in enumerate(returns):
            if not sums.max() <= 1 / NOISE:
                self.is_rough[lane], returns[lane] = True, np.eye(len(sums))
        return returns

    def _before_returns(self, values: Floats, *, transposed: bool = False) -> tuple[Floats, Floats]:
        """Divide a value for each end by Z_DD. Also give, for each lane, the size of the terms that make them again."""
        if self._returns is None:
            return values, np.zeros(LANES)
        divided, taken = np.zeros(len(values)), np.zeros(LANES)
        for lane, (part, sums) in enumerate(zip(self._parts, self._returns)):
            sums = sums.T if transposed else sums
            if np.isfinite(values[part]).all():
                divided[part] = np.linalg.solve(sums, values[part])
                taken[lane] = (sums @ abs(divided[part])).max()
            else:
                self.is_rough[lane] = True
        return divided, taken

    def find_onward(self, *, everywhere: bool) -> None:
        """Set `totals`, the sum over each origin's walks; and `onward`, at the origins or `everywhere`."""
        seeds, taken = self._before_returns(np.ones(len(self.ends)))
        self.is_rough |= taken > MOST_TAKEN
        self.onward = self._solve(self._rows, seeds, None if everywhere else self._origins.nodes)
        self.totals = self._origins.pooled(self.onward[self._origins.nodes])

    def means(self, paid: Floats, at_starts: Floats | None, least: float, is_asked: Lanes) -> Floats:
        """The mean sum of an amount for each arc and each start. `least` is the smallest that matters.

        `paid` holds the arcs' amounts times their weights.
        """
        factor, origins = self._factor, self._origins
        sums = self._spare
        kernels.step(factor.pattern, paid, self.onward, sums, self._poll)
        sums[self.ends, 0, self._lanes] = 0
        sums[self.ends, 1:, self._lanes] = wide.EXPONENT_OF_ZERO
        factor.solve(sums, wanted=np.append(origins.nodes, self.ends), poll=self._poll)
        means = wide.ratios(origins.pooled(sums[origins.nodes]), self.totals)
        if self._returns is not None:
            beyond, taken = self._before_returns(self._at_ends(sums))
            means -= wide.ratios(
                origins.pooled(self._solve(self._spare, beyond, origins.nodes)[origins.nodes]), self.totals
            )
            smallest = np.fmin.reduce(abs(means), where=is_asked, initial=np.inf)
            self.is_rough |= taken > MOST_TAKEN * np.maximum(smallest, least)
            means[abs(means) <= NOISE * taken] = 0
        if at_starts is not None:
            means += wide.ratios(
                origins.pooled(wide.times(self.onward[origins.nodes], at_starts[:, None])), self.totals
            )
        return means

    def add_visits(self, demand: Floats, visits: Floats) -> None:
        """Add the mean visits to each node of some trips from each origin, for the lanes that are not rough."""
        origins, most = self._origins, demand.max(0, initial=0)
        given = wide.quotients(demand / np.where(most > 0, most, 1), self.totals)[origins.owners]
        solve = functools.partial(
            self._factor.solve, self._spare, origins.nodes, given, transposed=True, poll=self._poll
        )
        arrivals, _ = self._before_returns(self._at_ends(solve(wanted=self.ends)), transposed=True)

        # The visits after a first arrival, which the factor counts too. No trip's largest load is under an arrival's.
        beyond = self._solve(self._spare, arrivals, None, transposed=True)
        largest = np.zeros(LANES)
        np.maximum.at(largest, self._lanes, arrivals)
        self.is_rough |= ~(kernels.multiply(beyond, self.onward) <= MOST_TAKEN * largest)
        taken = self._over_lanes(beyond, most)

        gross = solve()
        kernels.multiply(gross, self.onward)
        net = self._over_lanes(gross, most)
        net -= taken
        np.abs(taken, out=taken)
        taken *= NOISE
        np.add(visits, net, out=visits, where=net > taken)
        np.add.at(visits, self.ends, np.where(self.is_rough[self._lanes], 0, arrivals.clip(0) * most[self._lanes]))

    def _over_lanes(self, rows: Floats, factors: Floats) -> Floats:
        rows[:, 0, self.is_rough] = 0
        total: Floats = np.einsum("ij,j->i", rows[:, 0], factors)
        return total
