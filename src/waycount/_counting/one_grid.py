"""Counting the routes across one grid under forward rules."""

from typing import TYPE_CHECKING, Any

from waycount._base.arguments import BOTTOM_RIGHT, TOP_LEFT, Cell, modulus_of
from waycount._base.memory import require_memory
from waycount._base.progress import Progress, reporting, unreported
from waycount._base.threads import thread_count
from waycount._counting.bounds import count_bits
from waycount._counting.driver import (
    LARGEST_WORD_MODULUS,
    checked_problem,
    count_problem,
    integer_sweep,
    run_sweep,
    word_modulus,
)
from waycount._counting.kernels import kernels
from waycount._counting.program import Program
from waycount._counting.programs import compiled
from waycount._grids.base import GridLike
from waycount._grids.wrapping import as_grid
from waycount._rules.automaton import forward_rules, is_forward
from waycount._rules.presets import CITY, PIPE
from waycount._rules.rules import Rules
from waycount._rules.sizes import cached_for_rules, most_transitions

if TYPE_CHECKING:
    from numpy.typing import NDArray

CITY_MODULUS = 20170805
_ONE_THREAD = 1


@cached_for_rules
def direct_program(rules: Rules) -> Program | None:
    """The table for `count_directly`, unless the rules need the driver to refuse them or to trim their limits."""
    return compiled(rules, None).program if is_forward(rules) and most_transitions(rules) <= 150 else None


_CITY_PROGRAM, _PIPE_PROGRAM = direct_program(CITY), direct_program(PIPE)


def city_routes(city_map: GridLike) -> int:
    """Count the routes from the top left to the bottom right that go right or down, modulo 20170805.

    Cells are 0 (open), 1 (wall) or 2 (no turning). This is Programmers problem 1832.
    """
    found = kernels.count_directly(_CITY_PROGRAM, city_map, CITY_MODULUS)
    return count_named("city_map", city_map, CITY, mod=CITY_MODULUS) if found is None else found


def pipe_routes(house: GridLike) -> int:
    """Count, exactly, the ways to push a pipe from (0, 0) and (0, 1) until its front end is at the bottom right.

    Cells are 0 (free) or 1 (wall). This is Baekjoon problem 17069.
    """
    found = kernels.count_directly(_PIPE_PROGRAM, house, None)
    return count_named("house", house, PIPE) if found is None else found


def count(
    grid: GridLike,
    rules: Rules = CITY,
    *,
    start: Cell = TOP_LEFT,
    goal: Cell = BOTTOM_RIGHT,
    heading: str | None = None,
    mod: int | None = None,
    threads: int = 1,
    progress: Progress = None,
) -> int:
    """Count the routes from `start` to `goal` under forward rules.

    Args:
        grid: cell codes: 0 open, 1 wall, 2 straight only, and those in the rules' bans.
        rules: the moves allowed.
        start, goal: `(row, column)`; negative indices count from the end.
        heading: the move by which the route arrived at `start`; it takes the place of the rules' `first`.
        mod: any integer from 1 up to count modulo it, or None for the exact count.
        threads: how many threads may work; -1 is every core.
        progress: True for a bar on stderr, or a callable that takes `(cells done, cells in all)`.
    """
    if (
        start is TOP_LEFT
        and goal is BOTTOM_RIGHT
        and heading is None
        and threads is _ONE_THREAD
        and progress is None
        and type(rules) is Rules
    ):
        found = kernels.count_directly(_CITY_PROGRAM if rules is CITY else direct_program(rules), grid, mod)
        if found is not None:
            return found
    return count_named("grid", grid, rules, start, goal, heading, mod, threads, progress)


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

    problem = checked_problem(as_grid(grid), None, forward_rules(rules, heading), heading, start, BOTTOM_RIGHT)
    modulus, (rows, columns) = modulus_of(mod), problem.grid.shape
    sweep = integer_sweep(problem, modulus, 1)
    as_words = modulus is not None and modulus <= LARGEST_WORD_MODULUS
    bits = 0 if as_words else count_bits(problem.rules, *problem.offset)
    # The average cell has half the digits of the last; Python keeps 30 bits in 4 bytes.
    cell_bytes = 8 if as_words else 56 + min(bits / 2, modulus.bit_length() if modulus else bits) / 7.5
    cheaper = "count() for one cell needs less" + ("" if as_words else ", and so does mod=10**9 + 7")
    require_memory(rows * columns * cell_bytes + sweep.memory, f"count_table on {rows} x {columns} cells", cheaper)
    flat = np.zeros(rows * columns, np.int64) if word_modulus(bits, modulus) else [0] * (rows * columns)
    sweep.write_table(flat)
    run_sweep(sweep, problem, unreported, "count_table", cheaper)
    return np.asarray(flat, np.int64 if as_words else object).reshape(rows, columns)
