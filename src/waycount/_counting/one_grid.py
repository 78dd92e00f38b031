"""Counting the routes across one grid under forward rules."""

from typing import TYPE_CHECKING, Any

from waycount._base.arguments import BOTTOM_RIGHT, TOP_LEFT, Cell, modulus_of
from waycount._base.progress import Progress, reporting, unreported
from waycount._base.threads import thread_count
from waycount._counting.bounds import count_bits
from waycount._counting.driver import LARGEST_WORD_MODULUS, count_problem, integer_sweep, run_sweep, word_modulus
from waycount._grids.base import GridLike
from waycount._grids.problem import checked_problem
from waycount._grids.wrapping import as_grid
from waycount._rules.presets import CITY
from waycount._rules.rules import Rules
from waycount._rules.turning import checked_turn, forward_rules

if TYPE_CHECKING:
    from numpy.typing import NDArray


def count_named(
    name: str,
    grid: GridLike,
    rules: Rules,
    start: Cell = TOP_LEFT,
    goal: Cell = BOTTOM_RIGHT,
    heading: str | None = None,
    mod: int | None = None,
    threads: int = 1,
    progress: Progress = None,
) -> int:
    """`count`, for a grid that messages call `name`."""
    problem = checked_problem(as_grid(grid, name), None, forward_rules(rules, heading), heading, start, goal)
    modulus, threads = modulus_of(mod), thread_count(threads)
    with reporting(progress) as report:
        return count_problem(problem, modulus, threads, report)


def count_table(
    grid: GridLike,
    rules: Rules = CITY,
    *,
    start: Cell = TOP_LEFT,
    heading: str | None = None,
    mod: int | None = None,
) -> "NDArray[Any]":
    """Return `count(..., goal=cell)` for every cell: int64 under a `mod` up to 2**63, else Python integers."""
    import numpy as np

    cells, turn = as_grid(grid), checked_turn(rules, heading)
    problem = checked_problem(cells, None, rules, heading, start, BOTTOM_RIGHT).forward()
    problem = problem._replace(goal=(problem.grid.shape[0] - 1, problem.grid.shape[1] - 1))
    modulus, (rows, columns) = modulus_of(mod), problem.grid.shape
    sweep = integer_sweep(problem, modulus, 1)
    as_words = modulus is not None and modulus <= LARGEST_WORD_MODULUS
    bits = 0 if as_words else count_bits(problem.rules, *problem.offset)
    # The average cell has half the digits of the last; Python keeps 30 bits in 4 bytes.
    cell_bytes = 8 if as_words else 56 + min(bits / 2, modulus.bit_length() if modulus else bits) / 7.5
    cheaper = "count() for one cell needs less" + ("" if as_words else ", and so does mod=10**9 + 7")
    problem.require_memory(rows * columns * cell_bytes + sweep.memory, "count_table", cheaper)
    # From the first cell, the sweep writes every other.
    new_array = np.empty if problem.start == TOP_LEFT else np.zeros
    flat = new_array(rows * columns, np.int64) if word_modulus(bits, modulus) else [0] * (rows * columns)
    sweep.write_table(flat)
    run_sweep(sweep, problem, unreported, "count_table", cheaper)
    table: NDArray[Any] = turn.array_back(np.asarray(flat, np.int64 if as_words else object).reshape(rows, columns))
    return np.ascontiguousarray(table)
