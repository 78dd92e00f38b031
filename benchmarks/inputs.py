"""Seeded inputs for the benchmarks."""

from typing import Any

import numpy as np

import waycount as wc

PRIME = 10**9 + 7


def random_grid(*shape: int, walls: int = 10, straight: int = 10) -> Any:
    """Percentages of walls and straight-only cells, with open corners."""
    codes = np.repeat(np.uint8([1, 2, 0]), [walls, straight, 100 - walls - straight])
    grid = np.empty(shape, np.uint8)
    generator = np.random.default_rng(2)
    for part in np.array_split(grid.reshape(-1), 1 + grid.size // 10**5):
        part[:] = codes[generator.integers(0, 100, len(part))]
    corner = max(1, min(8, *(side // 8 for side in shape[-2:])))
    grid[..., :corner, :corner] = grid[..., -corner:, -corner:] = 0
    return grid


def town(side: int) -> Any:
    """Square blocks of walls, scattered over a quarter of the map."""
    blocks = random_grid(side // 8 + 1, side // 8 + 1, walls=25, straight=0)
    grid = np.kron(blocks, np.ones((8, 8), np.uint8))[:side, :side].copy()
    grid[-24:, -24:] = 0
    return grid


def street_grid(side: int, towns: int = 1) -> wc.RoadNetwork:
    """Two-way streets with random times, where every eighth one is three times as fast.

    Each further town is a copy, joined to the one before by the ends of four of those streets.
    """
    ids = np.arange(side * side).reshape(side, side)
    tails = np.concatenate([ids[:, :-1].ravel(), ids[:-1].ravel()])
    heads = np.concatenate([ids[:, 1:].ravel(), ids[1:].ravel()])
    arterial = np.where(heads - tails == 1, tails // side, tails % side) % 8 == 0
    generator = np.random.default_rng(2)
    kept = arterial | (generator.random(len(tails)) < 0.6)
    times = generator.integers(9000, 18000, len(tails)) // np.where(arterial, 3, 1) / 1000
    firsts, gates = np.arange(towns)[:, None] * side**2, ids[: side // 32 * 32 : max(8, side // 32 * 8), -1]
    tails = np.append(firsts + tails[kept], firsts[:-1] + gates)
    heads = np.append(firsts + heads[kept], firsts[1:] + gates + 1 - side)
    times = np.tile(np.append(np.tile(times[kept], towns), np.full(gates.size * (towns - 1), 60)), 2)
    return wc.RoadNetwork(np.append(tails, heads), np.append(heads, tails), np.full(len(times), 100), times)
