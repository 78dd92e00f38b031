"""Directed graphs in flat arrays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.ranges import ranges
from waycount._roads.arc_kernels import grouped

NEVER = 1 << 62  # as in arc_kernels.pxd
LARGEST_TOTAL = 1 << 60


class Arcs(NamedTuple):
    """Node n has the arcs `firsts[n]` to `firsts[n + 1] - 1`."""

    firsts: NDArray[np.int64]
    heads: NDArray[np.int32]
    costs: NDArray[np.int64]

    @classmethod
    def of(cls, nodes: int, tails: Any, heads: Any, costs: Any = None) -> "Arcs":
        """Arcs of one node keep their order."""
        firsts, order = grouped(np.ascontiguousarray(tails, np.int64), nodes)
        return cls(firsts, heads[order].astype(np.int32), np.zeros(0, np.int64) if costs is None else costs[order])

    @property
    def tails(self) -> NDArray[np.int64]:
        return np.repeat(np.arange(len(self.firsts) - 1, dtype=np.int64), np.diff(self.firsts))

    def arcs_of(self, nodes: Any) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For each arc of the nodes, the index of its node among them, and its own."""
        sizes = self.firsts[nodes + 1] - self.firsts[nodes]
        return np.arange(len(nodes)).repeat(sizes), ranges(self.firsts[nodes], sizes)
