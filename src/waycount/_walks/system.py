"""The linear system of one map's walks under some tastes, and its factors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from waycount._routes.router import Router
from waycount._sparse import wide
from waycount._sparse.factor import LANES, DivergenceError, Factor, Nodes
from waycount._walks.graph import graph_of
from waycount._walks.weights import Tastes, arc_weights

PLAIN, WIDE = 1, 2  # planes
# Plain floats lose what is under 1e-308. Sums before and after the lost part magnify it, by at most this much each.
LARGEST_TAME_SUM = 1e25
LEAST_PLAIN_SUM = 1e-230
ROWS_PER_THREAD = 3

Report = Callable[[float], object] | None


class System:
    """`Z`, the inverse of `I - W`, holds the sums over all the walks between two nodes, however they go on."""

    def __init__(self, router: Router[Any], tastes: Tastes, first_planes: int = PLAIN) -> None:
        self.router, self.graph, self.tastes = router, graph_of(router), tastes
        self.first_planes = first_planes  # the kind of number to try first
        self._factors: dict[int, Factor] = {}
        self._weights = {first_planes: arc_weights(self.router, tastes, first_planes)}

    def on(self, router: Router[Any]) -> "System":
        """The same sums on a map that may have more sites."""
        return self if router is self.router else System(router, self.tastes, self.first_planes)

    def require_convergence(self) -> None:
        """Also find out whether plain floats can be trusted. If every step loses some weight, both are plain."""
        if self._weights[PLAIN][1].min(initial=1) * LARGEST_TAME_SUM >= 1 or self._is_tame():
            return
        self._factors.clear()
        self._weights.clear()
        self.first_planes = WIDE
        self.factor(WIDE)

    def _is_tame(self) -> bool:
        try:
            factor = self.factor(PLAIN)
        except ValueError:  # a divergence or an overflow, as wide numbers will tell
            return False
        sums = factor.new_rows()
        sums[:] = 1
        return bool(factor.solve(sums)[:, 0, 0].max() <= LARGEST_TAME_SUM)

    def has_factor(self, planes: int) -> bool:
        return planes in self._factors

    def factor(self, planes: int, report: Report = None) -> Factor:
        """The one that all destinations share."""
        if planes not in self._factors:
            self._factors[planes] = self._factorised(planes, None, report, 1)
        return self._factors[planes]

    def stopping_at(self, ends: Nodes, planes: int, report: Report, threads: int) -> Factor:
        """A factor in which no walk goes on from these nodes. So many threads may each hold one."""
        return self._factorised(planes, ends, report, threads)

    def _factorised(self, planes: int, ends: Nodes | None, report: Report, threads: int) -> Factor:
        if planes not in self._weights:
            self._weights[planes] = arc_weights(self.router, self.tastes, planes)
        (weights, deficits), pattern = self._weights[planes], self.graph.pattern
        if ends is not None:
            is_end = np.zeros(pattern.nodes, bool)
            is_end[ends] = True
            weights, deficits = weights.copy(), np.where(is_end, 1, deficits)
            closed = is_end.repeat(np.diff(self.graph.arcs.firsts))
            weights[0, closed] = 0
            weights[1:, closed] = wide.EXPONENT_OF_ZERO
        other = self.memory + (threads - 1) * self.memory_per_factor(planes) + threads * self.row_memory(planes)
        has_deficits = deficits[: pattern.inner].min(initial=0) >= 0
        try:
            return Factor(pattern, weights, deficits if has_deficits else None, other_memory=other, report=report)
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
        return self.graph.memory + sum(factor.memory for factor in list(self._factors.values()))

    def memory_per_factor(self, planes: int) -> int:
        pattern = self.graph.pattern
        return 8 * planes * (2 * pattern.triangle + pattern.scratch + len(self.graph.arcs.heads))

    def row_memory(self, planes: int) -> int:
        return 8 * self.graph.pattern.nodes * (ROWS_PER_THREAD * planes * LANES + 1)
