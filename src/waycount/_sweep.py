"""The driver of the sweep: it owns conversion, memory checks, progress and threads."""

import functools
from typing import TYPE_CHECKING, Any, NamedTuple

from waycount import _backend
from waycount._arguments import Cell, cell_in
from waycount._automaton import cell_codes, fitted, goes_left
from waycount._bounds import count_bits
from waycount._errors import BadCellError, GridError, TooLargeError
from waycount._grids.bands import Band, band_edges, band_height
from waycount._grids.base import ArrayGrid, BufferGrid, Grid
from waycount._memory import require_memory
from waycount._progress import Report
from waycount._recurrence import compiled
from waycount._rules import Move, Rules
from waycount._threads import run_together

if TYPE_CHECKING:
    from waycount._kernels.sweep_portable import Sweep

LARGEST_WORD_MODULUS = 2**63
# Past this, a side would overflow the kernels' indices or the exponents of log_count.
LONGEST_SIDE = 10**9
# A thread follows the one above at a distance, so each needs this many columns of work.
COLUMNS_PER_THREAD = 1024
COLUMNS_PER_THREAD_WITH_DIGITS = 256
NARROW_COLUMNS = 32


class Problem(NamedTuple):
    grid: Grid
    weights: Grid | None
    rules: Rules
    heading: str | None
    start: Cell
    goal: Cell

    @property
    def offset(self) -> Cell:
        return self.goal[0] - self.start[0], self.goal[1] - self.start[1]

    @property
    def goal_is_ahead(self) -> bool:
        return self.offset >= (0, 0) and (self.offset[1] >= 0 or goes_left(self.rules))


def pose(grid: Grid, weights: Grid | None, rules: Rules, heading: str | None, start: Any, goal: Any) -> Problem:
    if max(grid.shape) > LONGEST_SIDE:
        raise TooLargeError(
            f"{grid.name} has the shape {grid.shape}, over the limit of {LONGEST_SIDE} cells a side;"
            " count_sparse() takes a shape and a list of walls"
        )
    ends = cell_in(grid.shape, start, "start", grid.name), cell_in(grid.shape, goal, "goal", grid.name)
    return Problem(grid, weights, fitted(rules, grid.shape), heading, *ends)


def word_modulus(bits: int, modulus: int | None) -> int | None:
    """A modulus up to 2**63 that gives the result for a count under 2**bits, if there is one."""
    if modulus is not None and modulus <= LARGEST_WORD_MODULUS:
        return modulus
    return 2**31 if bits <= 31 else 2**63 if bits <= 63 else None


def integer_sweep(problem: Problem, modulus: int | None, threads: int) -> "Sweep":
    """Set up the cheapest arithmetic that gives the count modulo `modulus`."""
    fits_a_word = modulus is not None and modulus <= LARGEST_WORD_MODULUS
    bits = 0 if fits_a_word else count_bits(problem.rules, *problem.offset)
    word = word_modulus(bits, modulus)
    sweep = _new_sweep(problem, threads, COLUMNS_PER_THREAD if word else COLUMNS_PER_THREAD_WITH_DIGITS)
    if word:
        sweep.use_residues(word)
    elif modulus is not None and 3 * modulus.bit_length() < bits:
        sweep.use_folded_digits(modulus)
    else:
        sweep.use_digits(bits, modulus)
    return sweep


def _new_sweep(problem: Problem, threads: int, columns_per_thread: int) -> "Sweep":
    table = compiled(problem.rules, problem.heading)
    columns = problem.grid.shape[1] if table.goes_left else problem.offset[1] + 1
    threads = max(1, min(threads, columns // columns_per_thread))
    # With no way to the goal there is nothing to sweep, but the cells are still checked.
    goal = problem.goal if problem.goal_is_ahead else problem.start
    return _backend.kernels.Sweep(table.program, problem.grid.shape, problem.start, goal, threads)


def count_problem(problem: Problem, modulus: int | None, threads: int, report: Report) -> int:
    def solve(posed: Problem) -> int:
        sweep = integer_sweep(posed, modulus, threads)
        cheaper = "count(..., mod=10**9 + 7) or log_count() needs less" if modulus is None else _FEWER_STATES
        run_sweep(sweep, posed, report, "count", cheaper)
        return int(sweep.result())

    return int(_either_way_round(problem, solve))


def log_count_problem(problem: Problem, threads: int, report: Report) -> float:
    def solve(posed: Problem) -> float:
        sweep = _new_sweep(posed, threads, COLUMNS_PER_THREAD)
        sweep.use_scaled_floats(posed.weights is not None)
        run_sweep(sweep, posed, report, "log_count", _FEWER_STATES)
        return float(sweep.result())

    return float(_either_way_round(problem, solve))


_FEWER_STATES = "rules with fewer states, fewer threads or count_sparse() need less"


def run_sweep(sweep: "Sweep", problem: Problem, report: Report, call: str, cheaper: str) -> None:
    grid, weights, rules = problem.grid, problem.weights, problem.rules
    table, (rows, columns) = compiled(rules, problem.heading), grid.shape
    sources = [grid] if weights is None else [grid, weights]
    height = band_height(sources, sweep.strip_rows)
    band_memory = sum(source.band_memory(min(rows, height + table.above + table.below)) for source in sources)
    require_memory(sweep.memory + band_memory, f"{call} on {rows} x {columns} cells", cheaper)
    sweep.allocate()
    # The kernel checks the codes that it passes over, if only the three common ones are allowed.
    check_first = bool(rules.bans) or problem.offset != (rows - 1, columns - 1)
    size = rows * columns
    for first, end in band_edges(rows, height, problem.start[0]):
        report(first * columns, size)
        band = Band(grid, weights, cell_codes(rules), max(first - table.above, 0), min(end + table.below, rows))
        if check_first:
            band.check()
        if problem.goal_is_ahead and end > problem.start[0]:
            sweep.begin(end, check_first)
            _advance(sweep, band, lambda: report(min(max(sweep.next_row, first), end) * columns, size))  # noqa: B023
        del band  # so that its rows are freed before the next are read
    report(size, size)


def _advance(sweep: "Sweep", band: Band, on_poll: Any) -> None:
    def work(index: int) -> None:
        sweep.advance(band.cells, band.weights, None if index else on_poll)

    try:
        run_together(sweep.threads, work, sweep.stop)
    except BadCellError:
        band.explain()


def _either_way_round(problem: Problem, solve: Any) -> Any:
    """Solve the transposed problem where that gives longer or more contiguous rows."""
    if _better_transposed(problem):
        try:
            return solve(_transposed(problem))
        except GridError:
            pass  # solving it as given names the place as the caller knows it
    return solve(problem)


def _better_transposed(problem: Problem) -> bool:
    grids = [problem.grid] if problem.weights is None else [problem.grid, problem.weights]
    if any(not grid.in_memory or isinstance(grid, BufferGrid) for grid in grids) or goes_left(problem.rules):
        return False
    rows, columns = problem.grid.shape
    if min(rows, columns) < NARROW_COLUMNS:
        return rows > 4 * columns
    row_stride, column_stride = grids[-1].band(0, rows).strides
    return bool(0 < abs(row_stride) < abs(column_stride))


def _transposed(problem: Problem) -> Problem:
    def flip(grid: Grid) -> Grid:
        shape = grid.shape[::-1]
        return ArrayGrid(grid.name, grid.array.T, shape) if isinstance(grid, ArrayGrid) else Grid(grid.name, shape)

    grid, weights, rules, heading, start, goal = problem
    return Problem(flip(grid), weights and flip(weights), _transposed_rules(rules), heading, start[::-1], goal[::-1])


@functools.lru_cache(maxsize=32)
def _transposed_rules(rules: Rules) -> Rules:
    moves = {
        name: Move(move.step[::-1], then=move.then, clear=[offset[::-1] for offset in move.clear])
        for name, move in rules.moves.items()
    }
    return Rules(moves, **rules._options())
