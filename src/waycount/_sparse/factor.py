"""The inverse of `I - W` in factors, where `W` holds the weights of a graph's arcs."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from waycount._base.memory import require_memory
from waycount._simd.dispatch import dispatched
from waycount._sparse.pattern import CHEAPER, Pattern

if TYPE_CHECKING:
    from waycount._sparse import kernels_portable as kernels
else:
    kernels = dispatched("waycount._sparse.kernels")

__all__ = ["LANES", "DivergenceError", "Factor", "Floats", "Nodes", "Poll", "kernels"]

LANES = 8  # as in solving.pxd; also the doubles in a cache line

Floats = NDArray[np.float64]
Nodes = NDArray[np.int64]
Poll = Callable[[], object] | None


class DivergenceError(Exception):
    """The paths that return to a node have no finite sum."""

    def __init__(self, node: int) -> None:
        super().__init__(node)
        self.node = node


def _aligned(*shape: int) -> Floats:
    memory = np.empty(math.prod(shape) + LANES)
    first = -memory.ctypes.data % 64 // 8
    return memory[first : first + math.prod(shape)].reshape(shape)


class Factor:
    """Immutable. Its solves take and give *rows*: arrays `[node, plane, lane]`, with the planes of the weights.

    Args:
        weights: `[plane, arc]`: one plane of plain floats, or two of wide ones; see wide.py.
        deficits: 1 less each node's sum of weights, if none is negative. With these the diagonal is never read, so
            rows may have any scale, and a graph's Laplacian is such a matrix too.
        is_symmetric: then it needs half the time and memory, and a part of the graph that has no deficit solves to 0.
        scales: with `is_symmetric` and `deficits`, what each node's row must be multiplied by to make it so.
        other_memory: the bytes that the caller needs beside it.
        report: takes the fraction done, now and then. It may raise.
    """

    def __init__(
        self,
        pattern: Pattern,
        weights: Floats,
        deficits: Floats | None,
        *,
        is_symmetric: bool = False,
        scales: Floats | None = None,
        other_memory: int = 0,
        report: Callable[[float], object] | None = None,
    ) -> None:
        self.pattern, self.planes = pattern, len(weights)
        self._weights = (
            weights if pattern.inner < pattern.nodes else np.zeros((self.planes, 0))
        )  # only starts read them
        self._scales = scales
        shape = self.planes, 1 if is_symmetric else 2, pattern.triangle + LANES
        self.memory = 8 * (math.prod(shape) + pattern.inner) + self._weights.nbytes
        size = self.memory + weights.nbytes + 8 * self.planes * pattern.scratch + other_memory
        require_memory(size, "eliminating {:,} states", CHEAPER, pattern.inner)
        self._stored, self._inverses = np.empty(shape), np.empty(pattern.inner)
        scratch, done = _aligned(self.planes, pattern.scratch), np.zeros(1, np.int64)
        on_poll = None if report is None else lambda: report(int(done[0]) / (pattern.triangle + 1))
        failed = kernels.eliminate(
            pattern, weights, deficits, scales, self._stored, self._inverses, scratch, done, on_poll
        )
        if failed >= 0:
            raise DivergenceError(failed)

    @property
    def row_memory(self) -> int:
        return 8 * self.pattern.nodes * self.planes * LANES

    def new_rows(self) -> Floats:
        return _aligned(self.pattern.nodes, self.planes, LANES)

    def solve(
        self,
        rows: Floats,
        nodes: Nodes | None = None,
        given: Floats | None = None,
        *,
        wanted: Nodes | None = None,
        transposed: bool = False,
        poll: Poll = None,
    ) -> Floats:
        """Return `rows`, with the answers at the `wanted` nodes, or at all.

        The right-hand sides are the rows `given` for some `nodes`, and 0 elsewhere; or else `rows` themselves.
        """
        scales = self._scales
        if scales is not None and not transposed:
            if given is None:
                rows[:, 0] *= scales[:, None]
            else:
                given = given.copy()
                given[:, 0] *= scales[nodes, None]
        near = _aligned((self.pattern.widest + 1) * self.planes * LANES)
        kernels.solve(
            self.pattern,
            self._weights,
            self._stored,
            self._inverses,
            rows,
            nodes,
            given,
            wanted,
            transposed,
            near,
            poll,
        )
        if scales is not None and transposed:
            asked = slice(None) if wanted is None else wanted
            rows[asked, 0] *= scales[asked, None]
        return rows
