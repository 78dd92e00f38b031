"""The driver of the sweep: it owns conversion, memory checks, progress and threads."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from waycount._base.errors import BadCellError
from waycount._base.memory import fits_memory
from waycount._base.progress import Report
from waycount._base.threads import run_together
from waycount._counting.bounds import count_bits
from waycount._counting.halves import can_be_halved, count_by_halves
from waycount._counting.kernels import kernels, narrow_kernels
from waycount._counting.programs import compiled
from waycount._grids.bands import Band, band_edges, band_height
from waycount._grids.base import BufferGrid, Grid
from waycount._grids.problem import Problem
from waycount._rules.automaton import cell_codes, goes_left
from waycount._rules.turning import TRANSPOSED

if TYPE_CHECKING:
    from waycount._counting.sweep_portable import CountingSweep

LARGEST_WORD_MODULUS = 2**63
# A thread follows the one above at a distance, so each needs this many columns of work.
COLUMNS_PER_THREAD = 1024
COLUMNS_PER_THREAD_WITH_DIGITS = 256
NARROW_COLUMNS = 32
NARROW_STRIP_BYTES = 128  # what a strip holds on AVX2
SMALL_BUFFERS = 32 << 20


def word_modulus(bits: int, modulus: int | None) -> int | None:
    """A modulus up to 2**63 that gives the result for a count under 2**bits, if there is one."""
    if modulus is not None and modulus <= LARGEST_WORD_MODULUS:
        return modulus
    if bits <= 31:
        return 2**31
    return 2**63 if bits <= 63 else None


def integer_sweep(problem: Problem, modulus: int | None, threads: int) -> "CountingSweep":
    """Set up the cheapest arithmetic that gives the count modulo `modulus`."""
    fits_a_word = modulus is not None and modulus <= LARGEST_WORD_MODULUS
    bits = 0 if fits_a_word else count_bits(problem.rules, *problem.offset)
    word = word_modulus(bits, modulus)
    columns_per_thread = COLUMNS_PER_THREAD if word else COLUMNS_PER_THREAD_WITH_DIGITS
    sweep = _new_sweep(problem, threads, columns_per_thread, 4 if word and word <= 2**31 else 8)
    if word:
        sweep.use_residues(word)
    elif modulus is not None and 3 * modulus.bit_length() < bits:
        sweep.use_folded_digits(modulus)
    else:
        sweep.use_digits(bits, modulus)
    return sweep


def _new_sweep(problem: Problem, threads: int, columns_per_thread: int, lane_bytes: int = 8) -> "CountingSweep":
    table = compiled(problem.rules, problem.heading)
    columns = problem.grid.shape[1] if table.recurrence.goes_left else problem.offset[1] + 1
    threads = max(1, min(threads, columns // columns_per_thread))
    # With no way to the goal there is nothing to sweep, but the cells are still checked.
    goal = problem.goal if problem.goal_is_ahead else problem.start
    grid = problem.grid
    is_narrow = min(problem.offset[0] + 1, columns) * lane_bytes <= NARROW_STRIP_BYTES
    new_sweep = narrow_kernels.CountingSweep if is_narrow else kernels.CountingSweep
    return new_sweep(table.program, grid.shape, problem.start, goal, threads, wide_cells=grid.has_wide_cells())


def count_problem(problem: Problem, modulus: int | None, threads: int, report: Report) -> int:
    problem, sweep = _either_way_round(problem.forward(), lambda turned: integer_sweep(turned, modulus, threads))
    if modulus is None:
        bits = count_bits(problem.rules, *problem.offset)
        if can_be_halved(problem, bits):
            return count_by_halves(problem, bits, min(threads, 2 * sweep.threads), report)
    cheaper = "count(..., mod=10**9 + 7) or log_count() needs less" if modulus is None else _FEWER_STATES
    run_sweep(sweep, problem, report, "count", cheaper)
    return int(sweep.result())


def log_count_problem(problem: Problem, threads: int, report: Report) -> float:
    def float_sweep(turned: Problem) -> "CountingSweep":
        sweep = _new_sweep(turned, threads, COLUMNS_PER_THREAD)
        sweep.use_scaled_floats(turned.weights is not None)
        return sweep

    problem, sweep = _either_way_round(problem.forward(), float_sweep)
    run_sweep(sweep, problem, report, "log_count", _FEWER_STATES)
    return float(sweep.result())


_FEWER_STATES = "rules with fewer states, fewer threads or count_sparse() need less"


def run_sweep(sweep: "CountingSweep", problem: Problem, report: Report, call: str, cheaper: str) -> None:
    grid, weights, rules = problem.grid, problem.weights, problem.rules
    above, below, _, _ = compiled(rules, problem.heading).recurrence.halo
    rows, columns = grid.shape
    sources = [grid] if weights is None else [grid, weights]
    height = band_height(sources, sweep.strip_rows)
    band_memory = sum(source.band_memory(min(rows, height + above + below)) for source in sources)
    problem.require_memory(sweep.memory + band_memory, call, cheaper)
    sweep.allocate()
    # The kernel checks the codes that it passes over, if only the three common ones are allowed.
    check_first = bool(rules.bans) or problem.offset != (rows - 1, columns - 1)
    size = rows * columns
    for first, end in band_edges(rows, height, problem.start[0]):
        report(first * columns, size)
        band = Band(grid, weights, cell_codes(rules), max(first - above, 0), min(end + below, rows))
        good = not check_first or band.first_bad_row() < 0
        if good and problem.goal_is_ahead and end > problem.start[0]:
            sweep.begin(end, check_first)
            good = _advance(sweep, band, lambda: report(min(max(sweep.next_row, first), end) * columns, size))  # noqa: B023
        if not good:
            problem.explain(band)
        del band  # so that its rows are freed before the next are read
    report(size, size)


def _advance(sweep: "CountingSweep", band: Band, on_poll: Callable[[], object]) -> bool:
    """False if the sweep met a bad cell."""

    def work(index: int) -> None:
        sweep.advance(band.cells, band.weights, index, None if index else on_poll)

    try:
        run_together(sweep.threads, work, sweep.stop)
    except BadCellError:
        return False
    return True


def _either_way_round(problem: Problem, plan: Callable[[Problem], "CountingSweep"]) -> tuple[Problem, "CountingSweep"]:
    """Take the faster of the problem and its transpose, unless the other saves much memory."""
    grids = [problem.grid] if problem.weights is None else [problem.grid, problem.weights]
    if any(not grid.in_memory or isinstance(grid, BufferGrid) for grid in grids) or goes_left(problem.rules):
        return problem, plan(problem)
    transposing = _is_faster_transposed(grids[-1])
    faster = problem.turned(TRANSPOSED) if transposing else problem
    sweep = plan(faster)
    if sweep.memory > SMALL_BUFFERS or not fits_memory(sweep.memory):
        other = problem if transposing else problem.turned(TRANSPOSED)
        leaner = plan(other)
        if 4 * leaner.memory < sweep.memory:
            return other, leaner
    return faster, sweep


def _is_faster_transposed(grid: Grid) -> bool:
    """Whether that gives longer or more contiguous rows."""
    rows, columns = grid.shape
    if min(rows, columns) < NARROW_COLUMNS:
        return rows > 4 * columns
    row_stride, column_stride = grid.band(0, rows).strides
    return bool(0 < abs(row_stride) < abs(column_stride))
