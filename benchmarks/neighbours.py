"""Each fast path against its neighbours: the calls that are one ordinary step away from it."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from inputs import PRIME, random_grid
from ratios import best_times

import waycount as wc

BOUND = 2
NOTABLE = 1.5  # the neighbours under this share one row
Call = Callable[[], Any]


class MoreWork(NamedTuple):
    """A neighbour that does `times` the work, and so may take that many times the bound."""

    call: Call
    times: float
    reason: str


Family = tuple[str, Call, dict[str, Call | MoreWork]]


def with_steps(rules: wc.Rules, turned: Callable[[int, int], tuple[int, int]]) -> wc.Rules:
    return wc.Rules({name: wc.Move(turned(*move.step)) for name, move in rules.moves.items()})


def mirrored(rules: wc.Rules) -> wc.Rules:
    return with_steps(rules, lambda rows, columns: (rows, -columns))


def respelt(rules: wc.Rules) -> dict[str, wc.Rules]:
    return {
        "equal rules in another object": wc.Rules.from_dict(rules.to_dict()),
        "the moves in reverse order": wc.Rules(dict(reversed(list(rules.moves.items())))),
        "a `first` that lists every move": wc.Rules(rules.moves, first=list(rules.moves)),
    }


def layouts(array: Any, *dtypes: str) -> dict[str, Any]:
    """The same values, held in other ways."""
    return {
        **{dtype: array.astype(dtype) for dtype in dtypes},
        "Fortran order": np.asfortranarray(array),
        "a reversed view": np.flip(np.flip(array).copy()),
        "a slice of a wider array": np.concatenate([array, array], -1)[..., : array.shape[-1]],
        "every other column": np.repeat(array, 2, -1)[..., ::2],
    }


def held_and_spelt(call: Any, array: Any, rules: wc.Rules, *dtypes: str) -> dict[str, Any]:
    """For a `call` that takes the array, and rules by that name."""
    return {
        **{name: partial(call, each) for name, each in layouts(array, *dtypes).items()},
        **{name: partial(call, array, rules=each) for name, each in respelt(rules).items()},
    }


def counting_neighbours(call: Any, grid: Any) -> dict[str, Any]:
    transposed = with_steps(wc.CITY, lambda rows, columns: (columns, rows))
    return {
        **held_and_spelt(call, grid, wc.CITY, "int8", "int32", "int64", "float64"),
        "NumPy integers for the ends": partial(call, grid, start=(np.int64(0), np.uint8(0)), goal=(np.int32(-1), -1)),
        "a heading": partial(call, grid, heading="right"),
        "a goal short of the corner": partial(call, grid, goal=(-1, -2)),
        "mirrored rules": partial(call, grid[..., ::-1].copy(), mirrored(wc.CITY), start=(0, -1), goal=(-1, 0)),
        "transposed rules": partial(call, grid.swapaxes(-1, -2).copy(), transposed),
    }


def repeated(call: Call, times: int = 300) -> Call:
    def run() -> None:
        for _ in range(times):
            call()

    return run


def tiny_count() -> Family:
    grid, count = random_grid(6, 6), partial(wc.count, mod=PRIME)
    neighbours = {
        **counting_neighbours(count, grid),
        "a NumPy integer for `mod`": partial(count, grid, mod=np.int64(PRIME)),
        "a NumPy integer for `threads`": partial(count, grid, threads=np.int8(1)),
        "a list for `start`": partial(count, grid, start=[0, 0]),
        "an array for `start`": partial(count, grid, start=np.zeros(2, int)),
        "`mod=2**64`": partial(count, grid, mod=2**64),
        "lists": partial(count, grid.tolist()),
        "lists of NumPy integers": partial(count, [list(row) for row in grid]),
        "a list of arrays": partial(count, list(grid)),
    }
    return "`count`, 6 x 6", repeated(partial(count, grid)), {name: repeated(each) for name, each in neighbours.items()}


def modular_count() -> Family:
    grid, count = random_grid(1500, 1500), partial(wc.count, mod=PRIME)
    neighbours = {
        **counting_neighbours(count, grid),
        "a NumPy integer for `mod`": partial(count, grid, mod=np.uint32(PRIME)),
        "`mod=2**61 - 1`": MoreWork(partial(count, grid, mod=2**61 - 1), 2, "residues of twice the width"),
    }
    for name, times in (("int32", 4), ("int64", 8), ("float64", 8)):
        neighbours[name] = MoreWork(neighbours[name], times / BOUND, f"{times} times the bytes to read")
    return "`count` with `mod`, 1500 x 1500", partial(count, grid), neighbours


def exact_count() -> Family:
    grid = random_grid(800, 800)
    return "Exact `count`, 800 x 800", partial(wc.count, grid), counting_neighbours(wc.count, grid)


def many_counts() -> Family:
    grids, count = random_grid(5000, 16, 16), partial(wc.count_many, mod=PRIME)
    neighbours = {**counting_neighbours(count, grids), "no `mod`": partial(count, grids, mod=None)}
    return "`count_many`, 5,000 of 16 x 16", partial(count, grids), neighbours


def weighing_neighbours(call: Any, weights: Any) -> dict[str, Any]:
    closed, flipped = weights.copy(), weights[..., ::-1].copy()
    closed[..., 5, 5] = -np.inf
    return {
        **held_and_spelt(call, weights, wc.CITY, "float32"),
        "a cell closed by -inf": partial(call, closed),
        "a free end": partial(call, weights, goal="bottom"),
        "a penalty": partial(call, weights, move_log_weights={"down": -0.5}),
        "a wide band": partial(call, weights, band=weights.shape[-1] * 3 // 4),
        "mirrored rules": partial(call, flipped, rules=mirrored(wc.CITY), start=(0, -1), goal=(-1, 0)),
    }


def best_route() -> Family:
    def best(weights: Any, grid: Any = None, **options: Any) -> Any:
        return wc.best(grid, log_weights=weights, **options)

    weights, grid = np.random.default_rng(2).normal(size=(800, 800)), np.zeros((800, 800), np.uint8)
    grid[5, 5] = 1
    neighbours = {
        **weighing_neighbours(best, weights),
        "a wall": partial(best, weights, grid),
        "a heading": partial(best, weights, heading="right"),
    }
    return "`best`, 800 x 800", partial(best, weights), neighbours


def best_routes() -> Family:
    weights = np.random.default_rng(2).normal(size=(500, 32, 32))
    return "`best_many`, 500 of 32 x 32", partial(wc.best_many, weights), weighing_neighbours(wc.best_many, weights)


def warping_neighbours(call: Any, x: Any) -> dict[str, Any]:
    return {
        **held_and_spelt(call, x, wc.DELANNOY, "float32", "int64"),
        "a free end": partial(call, x, subsequence=True),
        "a penalty": partial(call, x, penalties={"right": 0.5, "down": 0.5}),
        "factors": partial(call, x, factors={"diagonal": 2}),
        "a wide band": partial(call, x, band=x.shape[-1] * 3 // 4),
        "the cityblock metric": partial(call, x, metric="cityblock"),
    }


def warping(part: str) -> Family:
    def warp(x: Any, **options: Any) -> Any:
        return getattr(wc.dtw(x, y, **options), part)

    x, y = np.random.default_rng(2).normal(size=(2, 1500)).cumsum(1)
    return f"The `{part}` of `dtw`, 1500 x 1500", partial(warp, x), warping_neighbours(warp, x)


def warping_matrix() -> Family:
    xs, ys = np.random.default_rng(2).normal(size=(2, 24, 128)).cumsum(2)
    matrix = partial(wc.dtw_matrix, ys=ys)
    neighbours = {**warping_neighbours(matrix, xs), "a list of series": partial(matrix, list(xs))}
    return "`dtw_matrix`, 24 x 24 series of 128", partial(matrix, xs), neighbours


def field() -> Family:
    def costs(grid: Any, rules: wc.Rules = wc.EIGHT_WAY, goal: Any = (-1, -1), outward: bool = False) -> Any:
        return wc.GridMap(grid, rules).field(goal, outward=outward).cost

    grid = random_grid(250, 250, straight=0)
    marked = grid.copy()
    marked[3, 3] = 2
    neighbours = {
        **held_and_spelt(costs, grid, wc.EIGHT_WAY, "bool", "int64", "float64"),
        "an array for the goal": partial(costs, grid, goal=np.array([249, 249])),
        "a straight-only cell": partial(costs, marked),
        "outward": partial(costs, grid, outward=True),
    }
    return "A `GridMap` and a `field`, 250 x 250", partial(costs, grid), neighbours


FAMILIES: list[Callable[[], Family]] = [
    *(tiny_count, modular_count, exact_count, many_counts, best_route, best_routes),
    *(partial(warping, "cost"), partial(warping, "path"), warping_matrix, field),
]


def rows_of(family: Family) -> Iterator[str]:
    path, plain, neighbours = family
    close = []
    for name, neighbour in neighbours.items():
        call, times, reason = neighbour if isinstance(neighbour, MoreWork) else (neighbour, 1, "")
        ratio, bound = np.divide(*best_times(call, plain, seconds=0.08)), BOUND * times
        if ratio < NOTABLE:
            close.append(ratio)
            continue
        figure = f"{ratio:.2f} x" if ratio <= bound else f"**{ratio:.2f} x, missed**"
        yield f"| {path} | {name} | {figure} | {bound:g} x | {reason} |"
    if close:
        yield f"| {path} | the slowest of {len(close)} others | {max(close):.2f} x | {BOUND} x | |"


def table(osm: Path | None) -> Iterator[str]:
    yield from ("| fast path | neighbour | time, against it | bound | more work |", "| --- | --- | ---: | ---: | --- |")
    for family in FAMILIES:
        yield from rows_of(family())
