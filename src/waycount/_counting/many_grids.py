"""Counting many grids at once, with the vector lanes across the grids."""

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from typing import Any, NamedTuple

from waycount._base.arguments import BOTTOM_RIGHT, TOP_LEFT, Cell, integer_pair, modulus_of
from waycount._base.errors import BadCellError, GridError, shown
from waycount._base.memory import memory_limit, require_memory
from waycount._base.progress import Progress, reporting, unreported
from waycount._base.threads import Tasks, share_out, thread_count
from waycount._counting.bounds import count_bits
from waycount._counting.driver import word_modulus
from waycount._counting.kernels import kernels
from waycount._counting.one_grid import count_named
from waycount._counting.problem import checked_problem
from waycount._counting.programs import flattened
from waycount._grids.base import Grid, GridLike
from waycount._grids.reading import Matrix, pack_grid
from waycount._grids.wrapping import as_grid, has_native_numbers, is_sliceable
from waycount._rules.presets import CITY
from waycount._rules.rules import Rules
from waycount._rules.turning import checked_turn, forward_rules

CELLS_PER_GROUP = 1 << 22
LARGEST_BATCHED_GRID = 1 << 16
FEWEST_BATCHED_GRIDS = 4
BYTES_PER_COUNT = 40  # an integer of one word, and its place in the list
SMALL_RESULT = 1 << 16  # bytes; not worth looking up the limit for


class _Group(NamedTuple):
    """Small grids of one shape, as a 3-D array of native numbers."""

    grids: Any


def count_many(
    grids: GridLike,
    rules: Rules = CITY,
    *,
    start: Cell = TOP_LEFT,
    goal: Cell = BOTTOM_RIGHT,
    heading: str | None = None,
    mod: int | None = None,
    threads: int = 1,
    progress: Progress = None,
) -> list[int]:
    """Return `count` of each grid in a 3-D array, or in any iterable of grids of any shapes.

    `progress` gets `(grids done, grids in all)`; for an iterable without a length, the total is of the
    grids seen so far. The other arguments are those of `count`.
    """
    ends = integer_pair(start, "start"), integer_pair(goal, "goal")
    counter = _Counter(forward_rules(rules, heading), *ends, heading, modulus_of(mod), thread_count(threads))
    if isinstance(grids, memoryview):
        import numpy as np

        grids = np.asarray(grids)
    if isinstance(grids, str | bytes | Mapping) or not (isinstance(grids, Iterable) or is_sliceable(grids)):
        raise TypeError(f"grids must be a 3-D array or an iterable of grids, not {shown(grids)}")
    pieces = _sliced(grids) if _is_stack(grids) else _packed(iter(grids))
    counts: list[int] = []
    total, held = _length(grids), 0
    _require_room(total, BYTES_PER_COUNT * total)
    with reporting(progress) as report:
        for piece in pieces:
            size = len(piece.grids) if isinstance(piece, _Group) else 1
            seen = max(total, len(counts) + size)
            # Neither an iterator's length nor that of an exact count is known beforehand.
            _require_room(seen, held + BYTES_PER_COUNT * (seen - len(counts)))
            report(len(counts), seen)
            if isinstance(piece, _Group):
                counts += counter.count_group(piece.grids, len(counts))
            else:
                counts.append(counter.count_one(piece, len(counts), counter.threads))
            held += size * (8 + sys.getsizeof(max(counts[-min(size, 8) :])))
        report(len(counts), len(counts))
    return counts


def _require_room(grids: int, size: int) -> None:
    if size > SMALL_RESULT:
        require_memory(size, f"count_many on {grids} grids", "fewer grids at a time need less")


def _is_stack(grids: Any) -> bool:
    """Whether this is an array of cells; one of objects is an iterable like any other."""
    is_array = is_sliceable(grids) and not (len(grids.shape) == 1 and grids.dtype == object)
    if is_array and len(grids.shape) != 3:
        raise GridError(f"grids has the shape {grids.shape}; expected 3 dimensions: grids, rows and columns")
    return is_array


def _length(grids: Any) -> int:
    return int(grids.shape[0]) if is_sliceable(grids) else len(grids) if isinstance(grids, Sized) else 0


def _group_size(cells: int) -> int:
    return max(1, min(CELLS_PER_GROUP, memory_limit() // 32) // cells)


def _sliced(grids: Any) -> Iterator[Any]:
    import numpy as np

    total, rows, columns = grids.shape
    if not 0 < rows * columns <= LARGEST_BATCHED_GRID:
        yield from (
            _Layer(grids, index) if not isinstance(grids, np.ndarray) else grids[index] for index in range(total)
        )
        return
    size = _group_size(rows * columns)
    for first in range(0, total, size):
        block = np.asanyarray(grids[first : first + size])
        if type(block) in (np.ndarray, np.memmap) and has_native_numbers(block):
            yield _Group(np.asarray(block))
        else:
            yield from block


class _Layer:
    """One grid of a lazy 3-D array, itself lazy."""

    def __init__(self, grids: Any, index: int) -> None:
        self._grids, self._index = grids, index
        self.shape, self.dtype = grids.shape[1:], grids.dtype

    def __getitem__(self, rows: slice) -> Any:
        return self._grids[self._index, rows]


def _packed(grids: Iterator[Any]) -> Iterator[Any]:
    """Gather runs of plain grids of one shape. Each is copied at once, as a generator may reuse its buffer."""
    waiting = list(itertools.islice(grids, 1))
    while waiting:
        grid = waiting.pop()
        rows, columns = _plain_shape(grid)
        cells = rows * columns
        packed, size = bytearray(cells if cells <= LARGEST_BATCHED_GRID else 0), 1
        if not (packed and pack_grid(grid, rows, columns, packed, 0)):
            yield grid
            waiting = list(itertools.islice(grids, 1))
            continue
        for grid in itertools.islice(grids, _group_size(cells) - 1):
            if len(packed) == size * cells:
                packed += bytes(len(packed))
            if not pack_grid(grid, rows, columns, packed, size):
                waiting = [grid]
                break
            size += 1
        yield _Group(memoryview(packed)[: size * cells].cast("B", (size, rows, columns)))
        waiting = waiting or list(itertools.islice(grids, 1))


def _plain_shape(grid: Any) -> Cell:
    try:
        return as_grid(grid).shape if isinstance(grid, list | tuple) or is_sliceable(grid) else (0, 0)
    except (GridError, TypeError):
        return 0, 0  # counting it alone gives the message


class _Counter(NamedTuple):
    rules: Rules
    start: Cell
    goal: Cell
    heading: str | None
    modulus: int | None
    threads: int

    def count_one(self, grid: Any, index: int, threads: int, poll: Callable[[], None] | None = None) -> int:
        """A thread that signals can't reach gives `poll`, to learn when the others have stopped."""
        if poll is None:
            found = kernels.count_directly(grid, *self[:5], threads)
            if found is not None:
                return found
        return count_named(f"grids[{index}]", grid, *self[:5], threads, poll and (lambda done, total: poll()))

    def count_group(self, grids: Any, first: int) -> list[int]:
        import numpy as np

        grids = np.asarray(grids)
        at_once = -(-len(grids) // min(self.threads, 1 + len(grids) // 64))
        counts: list[list[int]] = [[] for _ in range(0, len(grids), at_once)]

        def work(tasks: Tasks) -> None:
            for part in tasks:
                counts[part.start // at_once] = self._count_share(grids[part], first + part.start, tasks.poll)

        share_out(len(grids), at_once, self.threads, unreported, work)
        return counts[0] if len(counts) == 1 else list(itertools.chain(*counts))

    def _count_share(self, grids: Any, first: int, poll: Callable[[], None]) -> list[int]:
        counts = self._count_in_lanes(grids, first, poll) if len(grids) >= FEWEST_BATCHED_GRIDS else None
        if counts is None:
            counts = []
            for index, grid in enumerate(grids, first):
                poll()
                counts.append(self.count_one(grid, index, 1, poll if self.threads > 1 else None))
        return counts

    def _count_in_lanes(self, grids: Any, first: int, poll: Callable[[], None]) -> list[int] | None:
        """None if the grids must be counted one by one: for long counts, or to name a bad cell."""
        grid = Grid(f"grids[{first}]", grids.shape[1:])
        problem = checked_problem(grid, None, self.rules, self.heading, self.start, self.goal).forward()
        grids = checked_turn(self.rules, self.heading).array(grids)
        size, shape = len(grids), problem.grid.shape
        rows, columns = shape
        modulus = word_modulus(count_bits(problem.rules, *problem.offset), self.modulus)
        if modulus is None or not problem.goal_is_ahead:
            return None
        program, boxes = flattened(problem.rules, self.heading, shape)
        start, goal = (row * columns + column for row, column in (problem.start, problem.goal))
        if kernels.batch_memory(program, shape, start, goal) * self.threads > min(memory_limit(), 1 << 28):
            return None
        matrix = Matrix(grids.reshape(size, rows * columns), 0, size, rows * columns)
        try:
            return kernels.count_batch(program, boxes, matrix, shape, start, goal, modulus, poll)
        except BadCellError:
            return None
