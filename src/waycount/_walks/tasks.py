"""What each call on `Walks` takes from the sums."""

import numpy as np
from numpy.typing import NDArray

from waycount._routes.demand import DenseDemand, Indices, SparseDemand
from waycount._sparse import wide
from waycount._sparse.factor import LANES, Floats
from waycount._walks.arrivals import Arrivals
from waycount._walks.destinations import Destination, Task
from waycount._walks.origins import Origins
from waycount._walks.system import System
from waycount._walks.weights import arc_weights

Asked = NDArray[np.bool_]


class TableTask(Task):
    """A number for each trip. `columns` has those of each destination."""

    def __init__(self, origins: Origins, columns: list[Indices], table: Floats) -> None:
        self._origins, self._columns, self._table = origins, columns, table

    def asked(self, destination: Destination) -> Asked:
        is_asked = np.ones(self._origins.count, bool)
        is_asked[self._origins.overlap(destination.sites)[0]] = False
        return is_asked

    def values(self, arrivals: Arrivals, is_asked: Asked) -> Floats:
        raise NotImplementedError

    def finish(self, arrivals: Arrivals, destinations: list[Destination], is_asked: Asked, own: list[Floats]) -> None:
        is_asked &= arrivals.totals[:, 0] > 0
        values = self.values(arrivals, is_asked)
        for lane, destination in enumerate(destinations):
            if not arrivals.is_rough[lane]:
                rows = np.flatnonzero(is_asked[:, lane])[:, None]
                self._table[rows, self._columns[destination.number]] = values[rows, lane]


class LogCounts(TableTask):
    needs_ratios = False

    def values(self, arrivals: Arrivals, is_asked: Asked) -> Floats:
        return wide.logs(arrivals.totals)


class Means(TableTask):
    """Of the cost, or of the sum of a value for each node."""

    def __init__(
        self, origins: Origins, columns: list[Indices], table: Floats, system: System, values: Floats | None
    ) -> None:
        super().__init__(origins, columns, table)
        self._system, self._values = system, values
        sizes = system.graph.arcs.costs if values is None else abs(values)
        self._unit = float(sizes.max(initial=0)) or 1.0  # so that no product with a small sum underflows
        self._least = float(sizes.min(where=sizes > 0, initial=self._unit)) / self._unit
        self._at_starts = None if values is None else values[origins.nodes] / self._unit
        self._paid = np.zeros((0, 0))

    def _paid_in(self, planes: int) -> Floats:
        paid, system = self._paid, self._system
        if len(paid) != planes:
            arcs, paid = system.graph.arcs, arc_weights(system.router, system.tastes, planes).weights
            for _, part in system.graph.blocks():
                paid[0, part] *= (
                    arcs.costs[part] if self._values is None else self._values[arcs.heads[part]]
                ) / self._unit
            paid[1:, paid[0] == 0] = wide.EXPONENT_OF_ZERO
            self._paid = paid
        return paid

    def values(self, arrivals: Arrivals, is_asked: Asked) -> Floats:
        paid = self._paid_in(arrivals.onward.shape[1])
        return arrivals.means(paid, self._at_starts, self._least, is_asked) * self._unit


class Loads(Task):
    """Each thread keeps the visits to each node, and the demand that it found no walk for."""

    def __init__(
        self, origins: Origins, columns: list[Indices], demand: DenseDemand | SparseDemand, nodes: int
    ) -> None:
        self._origins, self._columns, self._demand, self._nodes = origins, columns, demand, nodes

    def demand_for(self, destination: Destination) -> Floats:
        places, amounts = self._demand.line(self._columns[destination.number], of_origin=False)
        if isinstance(places, slice):
            return amounts
        return np.bincount(places, amounts, self._origins.count).astype(np.float64, copy=False)

    def asked(self, destination: Destination) -> Asked:
        is_asked = self.demand_for(destination) > 0
        is_asked[self._origins.overlap(destination.sites)[0]] = False
        return is_asked

    def finish(self, arrivals: Arrivals, destinations: list[Destination], is_asked: Asked, own: list[Floats]) -> None:
        if not own:
            own += [np.zeros(self._nodes), np.zeros(1)]
        visits, unserved = own
        demand = np.zeros((self._origins.count, LANES))
        for lane, destination in enumerate(destinations):
            demand[:, lane] = self.demand_for(destination)
        has_walks = arrivals.totals[:, 0] > 0
        arrivals.add_visits(demand * (is_asked & has_walks), visits)
        unserved += demand.sum(where=is_asked & ~has_walks & ~arrivals.is_rough)


class OnwardLogs(Task):
    """For one trip, the log of the sum over the walks from each node."""

    logs: Floats | None = None

    def asked(self, destination: Destination) -> Asked:
        return np.ones(1, bool)

    def finish(self, arrivals: Arrivals, destinations: list[Destination], is_asked: Asked, own: list[Floats]) -> None:
        self.logs = wide.logs(arrivals.onward[:, :, :1])[:, 0]
