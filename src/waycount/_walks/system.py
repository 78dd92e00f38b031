"""The linear system of one map's walks under some tastes, and its factors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from waycount._routes.router import Router
from waycount._sparse import wide
from waycount._sparse.factor import LANES, DivergenceError, Factor, Nodes
from waycount._walks.graph import graph_of
from waycount._walks.weights import ArcWeights, Tastes, arc_weights

PLAIN, WIDE = 1, 2  # planes
# Plain floats lose what is under 1e-308. Sums before and after the lost part magnify it, by at most this much each.
LARGEST_TAME_SUM = 1e25
LEAST_PLAIN_SUM = 1e-230
ROWS_PER_THREAD = 2

Report = Callable[[float], object] | None


class System:
    """`Z`, the inverse of `I - W`, holds the sums over all the walks between two nodes, however they go on."""

    def __init__(self, router: Router[Any], tastes: Tastes, planes: int = PLAIN) -> None:
        self.router, self.graph, self.tastes = router, graph_of(router), tastes
        self.planes = planes  # the kind of number in use
        self._factor: Factor | None = None

    @property
    def has_factor(self) -> bool:
        return self._factor is not None

    def on(self, router: Router[Any]) -> "System":
        """The same sums on a map that may have more sites."""
        return self if router is self.router else System(router, self.tastes, self.planes)

    def widen(self) -> None:
        """For good, as there may be no room for both factors."""
        self.planes = WIDE
        factor = self._factor
        if factor is not None and factor.planes == PLAIN:
            self._factor = None

    def require_convergence(self) -> None:
        """Also find out whether plain floats can be trusted. If every step loses some weight, both are evident."""
        theta, prior, log_weights = self.tastes
        has_gains = prior is None or (log_weights is not None and log_weights.max(initial=0) > 0)
        if not has_gains and theta * self.graph.cheapest * LARGEST_TAME_SUM >= 1:
            return
        if not self._is_tame():
            self.widen()
            self.factor()

    def _is_tame(self) -> bool:
        try:
            factor = self.factor()
        except ValueError:  # a divergence or an overflow, as wide numbers will tell
            return False
        sums = factor.new_rows()
        sums[:] = 1
        return bool(factor.solve(sums)[:, 0, 0].max(initial=0) <= LARGEST_TAME_SUM)

    def factor(self, report: Report = None) -> Factor:
        """The one that all destinations share."""
        factor, planes = self._factor, self.planes  # which another thread may change
        if factor is None or factor.planes < planes:
            factor = self._factor = self._factorised(arc_weights(self.router, self.tastes, planes), report, 1)
        return factor

    def stopping_at(self, ends: Nodes, report: Report, threads: int) -> Factor:
        """A factor in which no walk goes on from these nodes. So many threads may each hold one."""
        weights, deficits, _ = arc_weights(self.router, self.tastes, self.planes)
        closed = self.graph.arcs_of(ends)
        weights[0, closed] = 0
        weights[1:, closed] = wide.EXPONENT_OF_ZERO
        deficits[ends] = 1
        return self._factorised(ArcWeights(weights, deficits, None), report, threads)

    def _factorised(self, given: ArcWeights, report: Report, threads: int) -> Factor:
        (weights, deficits, scales), pattern = given, self.graph.pattern
        planes = len(weights)
        other = self.memory + (threads - 1) * self.memory_per_factor(planes) + threads * self.row_memory(planes)
        try:
            return Factor(
                pattern,
                weights,
                deficits if deficits[: pattern.inner].min(initial=0) >= 0 else None,
                is_symmetric=scales is not None,
                scales=scales,
                other_memory=other,
                report=report,
            )
        except DivergenceError as error:
            raise self._divergence(error.node) from None

    def _divergence(self, node: int) -> ValueError:
        (label,) = self.router.labels_of(self.graph.arcs.sites[node : node + 1].astype(np.int64))
        place = f"the cell {label}" if isinstance(label, tuple) else f"the junction {label}"
        advice = "use a larger theta, or a prior" if self.tastes.prior is None else "use a larger theta"
        if self.tastes.log_weights is not None:
            advice += ", or lower log_weights"
        return ValueError(
            f"with theta={self.tastes.theta:g}, the weights of the walks that return to {place} have no finite sum;"
            f" {advice}"
        )

    @property
    def memory(self) -> int:
        factor = self._factor
        return self.graph.memory + (0 if factor is None else factor.memory)

    def memory_per_factor(self, planes: int) -> int:
        pattern = self.graph.pattern
        return 8 * planes * (2 * pattern.triangle + pattern.scratch + len(self.graph.arcs.heads))

    def row_memory(self, planes: int) -> int:
        return 8 * self.graph.pattern.nodes * (ROWS_PER_THREAD * planes * LANES + 4)
