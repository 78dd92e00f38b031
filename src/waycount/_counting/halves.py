"""An exact count in two halves, one from the start and one from the goal, whose numbers are shorter."""

import itertools

from waycount._base.errors import BadCellError
from waycount._base.progress import Report
from waycount._base.threads import run_together
from waycount._counting.kernels import kernels
from waycount._counting.programs import compiled
from waycount._counting.recurrence import Recurrence
from waycount._grids.bands import Band
from waycount._grids.base import ArrayGrid
from waycount._grids.problem import Problem
from waycount._grids.reading import Matrix
from waycount._rules.automaton import cell_codes, goes_left

# Under these, the two sweeps and their join cost more than they save.
FEWEST_ROWS, FEWEST_BITS = 128, 1000


def can_be_halved(problem: Problem, bits: int) -> bool:
    is_array = type(problem.grid) is ArrayGrid
    return (
        is_array
        and bits >= FEWEST_BITS
        and problem.offset[0] >= FEWEST_ROWS
        and problem.offset[1] >= 0
        and not goes_left(problem.rules)
    )


def count_by_halves(problem: Problem, bits: int, threads: int, report: Report) -> int:
    """The count is under 2**bits. With several threads, each half has its own."""
    shape = rows, columns = problem.grid.shape
    (start_row, start_column), (goal_row, goal_column) = problem.start, problem.goal
    middle, each = (start_row + goal_row + 1) // 2, max(1, threads // 2)
    forward, backward = (compiled(problem.rules, problem.heading, way) for way in (False, True))
    from_goal = (rows - 1 - goal_row, columns - 1 - goal_column), (rows - 1 - middle, columns - 1 - start_column)
    sweeps = [
        kernels.CountingSweep(forward.program, shape, problem.start, (middle - 1, goal_column), each, True),
        kernels.CountingSweep(backward.program, shape, *from_goal, each, True),
    ]
    for sweep in sweeps:
        sweep.use_digits(bits, None)
    problem.require_memory(
        sum(sweep.memory for sweep in sweeps), "count", "count(..., mod=10**9 + 7) or log_count() needs less"
    )
    band = Band(problem.grid, None, cell_codes(problem.rules), 0, rows)
    if band.first_bad_row() >= 0:
        problem.explain(band)
    cells = [band.cells, Matrix(band.cell_rows[::-1, ::-1], 0, rows, columns)]
    for sweep in sweeps:
        sweep.allocate()
        sweep.begin(rows, True)

    def on_poll() -> None:
        done = sum(max(0, sweep.next_row - first) for sweep, first in zip(sweeps, (start_row, from_goal[0][0])))
        report(min(done, rows) * columns, rows * columns)

    def work(index: int) -> None:
        for half in (index % 2,) if threads > 1 else (0, 1):
            sweeps[half].advance(cells[half], None, index // 2, None if index else on_poll)

    def stop() -> None:
        for sweep in sweeps:
            sweep.stop()

    report(0, rows * columns)
    try:
        run_together(2 * each if threads > 1 else 1, work, stop)
    except BadCellError:
        problem.explain(band)
    count = kernels.join_halves(sweeps[0], sweeps[1], _crossings(forward.recurrence, backward.recurrence), bits)
    report(rows * columns, rows * columns)
    return count


def _crossings(forward: Recurrence, backward: Recurrence) -> list[tuple[int, int, int, int, int]]:
    """A channel has a line for each row that its move goes down, and the first is that of the strip's last row."""
    top, bottom = (
        dict(zip(each.states, itertools.accumulate((channel.rise for channel in each.channels), initial=0)))
        for each in (forward, backward)
    )
    return [
        (top[state] + back, back, bottom[state] + rise - 1 - back, rise - 1 - back, run)
        for state, (rise, run) in zip(forward.states, (move.step for move in forward.moves))
        for back in range(rise)
    ]
