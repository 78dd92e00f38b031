"""SciPy's Dijkstra on a raster's graph, built without the package's rules."""

import itertools
import math

import numpy as np
import pytest
from reference.landscape import as_kept, metres, walking_seconds


def explicit(cost, transform, crs, heights=None, *, knights=False, charge="mean", speed=None):
    """Return a function from a cell to the least costs from it, or with `outward=False` to it."""
    sparse, graphs = pytest.importorskip("scipy.sparse"), pytest.importorskip("scipy.sparse.csgraph")
    cells, ids = np.indices(cost.shape).reshape(2, -1), np.arange(cost.size).reshape(cost.shape)
    graph = sparse.csr_matrix((cost.size, cost.size))
    moves = {}
    for step in itertools.product(range(-2, 3), repeat=2):
        square = step[0] ** 2 + step[1] ** 2
        heads = cells + np.c_[list(step)]
        inside = ((heads.T >= 0) & (cost.shape > heads.T)).all(1)
        if square not in ((1, 2, 5) if knights else (1, 2)) or not inside.any():
            continue
        tails, heads = tuple(cells[:, inside]), tuple(heads[:, inside])
        moves[step] = tails, heads, metres(transform, crs, tails, heads)
    for step, (tails, heads, length) in moves.items():
        if heights is not None:
            longest = max(each.max() for *_, each in moves.values())
            length = as_kept(walking_seconds(length, heights[heads] - heights[tails], speed), longest)
        paid = [cost[heads], cost[tails]] if charge == "mean" else [cost[heads]]
        if 2 in map(abs, step):  # its middle lies on the side that two cells share
            for rounded in (math.floor, math.ceil):
                paid.append(cost[tails[0] + rounded(step[0] / 2), tails[1] + rounded(step[1] / 2)])
        weights = length * np.mean(paid, 0)
        kept = np.isfinite(weights) & np.isfinite(cost[tails])
        graph += sparse.csr_matrix((weights[kept], (ids[tails][kept], ids[heads][kept])), graph.shape)

    def least_costs(row, column, outward=True):
        return graphs.dijkstra(graph if outward else graph.T, indices=ids[row, column]).reshape(cost.shape)

    return least_costs
