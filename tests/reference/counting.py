"""Counts from a full table of cells and memories."""

import decimal
from collections import defaultdict

import numpy as np

from reference import grids as checks
from waycount import CITY, PIPE, GridError

# Wide enough for exp(1e9) on every cell, so that the reference needs no scaling.
WIDE = decimal.Context(prec=40, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)


def table_of(cells, rules, start, heading):
    shape = len(cells), len(cells[0])
    start = checks.cell_in(shape, start)
    arriving = defaultdict(lambda: defaultdict(int))
    if checks.is_free(cells, *start):
        arriving[start][checks.first_memory(rules, heading)] = 1
    table = [[0] * shape[1] for _ in cells]
    for row, column in checks.in_topological_order(shape, rules):
        for memory, ways in arriving.pop((row, column), {}).items():
            if checks.may_end(rules, memory):
                table[row][column] += ways
            for cell, remembered, _ in checks.moves_from(cells, rules, (row, column), memory):
                arriving[cell][remembered] += ways
    return table


def city_routes(city_map):
    return count(city_map, CITY, mod=20170805)


def pipe_routes(house):
    return count(house, PIPE)


def count(grid, rules=CITY, *, start=(0, 0), goal=(-1, -1), heading=None, mod=None, threads=1, progress=None):
    table = count_table(grid, rules, start=start, heading=heading, mod=mod)
    row, column = checks.cell_in(table.shape, goal)
    return int(table[row, column])


def count_table(grid, rules=CITY, *, start=(0, 0), heading=None, mod=None):
    checks.check_rules(rules, heading, forward=True)
    mod = checks.modulus_of(mod)
    table = table_of(checks.cells_of(grid, rules), rules, start, heading)
    kind = np.int64 if mod and mod <= 2**63 else object
    return np.array([[ways % mod if mod else ways for ways in row] for row in table], kind)


def count_many(grids, rules=CITY, *, start=(0, 0), goal=(-1, -1), heading=None, mod=None, threads=1, progress=None):
    return [count(grid, rules, start=start, goal=goal, heading=heading, mod=mod) for grid in grids]


def count_sparse(shape, walls, *, mod=None):
    if min(checks.whole(side, "shape") for side in shape) < 1:
        raise GridError("the shape is empty")
    grid = [[0] * shape[1] for _ in range(shape[0])]
    for wall in walls:
        row, column = checks.cell_in(shape, wall)
        grid[row][column] = 1
    return count(grid, mod=mod)
