"""Counting many grids at once, with the vector lanes across the grids."""

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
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
from waycount._counting.programs import compiled, flattened
from waycount._counting.sorting import sort_grids
from waycount._grids.base import Grid, GridLike
from waycount._grids.problem import checked_problem
from waycount._grids.reading import Matrix, copy_stack
from waycount._grids.wrapping import has_native_numbers, is_sliceable
from waycount._rules.presets import CITY
from waycount._rules.rules import Rules
from waycount._rules.turning import checked_turn, forward_rules

CELLS_PER_GROUP = 1 << 22
LARGEST_BATCHED_GRID = 1 << 16
LARGEST_INTERPRETED = 1 << 12  # cells; without a register kernel, a larger grid is quicker alone
FEWEST_BATCHED_GRIDS = 4
# An exact count of a few words is put together from its residues. The first has the quickest kernel.
COPRIME_MODULI = [2**63, 2**63 - 25, 2**63 - 165]
BYTES_PER_COUNT = 40  # an integer of one word, and its place in the list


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
    counts: list[int] = []
    total, held, done = _length(grids), 0, 0
    _require_room(total, BYTES_PER_COUNT * total)
    with reporting(progress) as report:
        for coming in (
            counter.count_stack(grids, counts) if _is_stack(grids) else counter.count_each(iter(grids), counts)
        ):
            # Neither an iterator's length nor that of an exact count is known beforehand.
            held += (len(counts) - done) * (8 + sys.getsizeof(max(counts[-8:], default=0)))
            done, seen = len(counts), max(total, len(counts) + coming)
            _require_room(seen, held + BYTES_PER_COUNT * (seen - done))
            report(done, seen)
        report(len(counts), len(counts))
    return counts


def _require_room(grids: int, size: int) -> None:
    require_memory(size, "count_many on {} grids", "fewer grids at a time need less", grids)


def _is_stack(grids: Any) -> bool:
    """Whether this is an array of cells; one of objects is an iterable like any other."""
    is_array = is_sliceable(grids) and not (len(grids.shape) == 1 and grids.dtype == object)
    if is_array and len(grids.shape) != 3:
        raise GridError(f"grids has the shape {grids.shape}; expected 3 dimensions: grids, rows and columns")
    return is_array


def _length(grids: Any) -> int:
    if is_sliceable(grids):
        return int(grids.shape[0])
    return len(grids) if isinstance(grids, Sized) else 0


def _group_cells() -> int:
    return min(CELLS_PER_GROUP, memory_limit() // 32)


class _Layer:
    """One grid of a lazy 3-D array, itself lazy."""

    def __init__(self, grids: Any, index: int) -> None:
        self._grids, self._index = grids, index
        self.shape, self.dtype = grids.shape[1:], grids.dtype

    def __getitem__(self, rows: slice) -> Any:
        return self._grids[self._index, rows]


class _Counter(NamedTuple):
    """Its two loops append to `counts`. Before each piece of work, they yield how many grids they know are coming."""

    rules: Rules
    start: Cell
    goal: Cell
    heading: str | None
    modulus: int | None
    threads: int

    def count_stack(self, grids: Any, counts: list[int]) -> Iterator[int]:
        import numpy as np

        total, rows, columns = grids.shape
        if not 0 < rows * columns <= LARGEST_BATCHED_GRID:
            for index in range(total):
                yield 1
                grid = grids[index] if isinstance(grids, np.ndarray) else _Layer(grids, index)
                counts.append(self.count_one(grid, index, self.threads))
            return
        size = max(1, _group_cells() // (rows * columns))
        for first in range(0, total, size):
            block = np.asanyarray(grids[first : first + size])
            if type(block) in (np.ndarray, np.memmap) and has_native_numbers(block):
                yield len(block)
                counts += self.count_group(np.asarray(block), range(first, first + len(block)))
            else:
                yield from self.count_each(iter(block), counts)

    def count_each(self, grids: Iterator[Any], counts: list[int]) -> Iterator[int]:
        room = _group_cells()
        unusual: tuple[Any, ...] | None = ()
        yield 0
        while unusual is not None:
            piles, unusual = sort_grids(grids, counts, room, kernels.count_directly, (*self[:5], 1))
            for pile in piles:
                if not pile.indices:
                    continue
                stack, indices = memoryview(pile.cells).cast("B", (len(pile.indices), *pile.shape)), pile.indices
                found = self.count_group(stack, indices)
                if indices[-1] - indices[0] < len(indices):
                    counts[indices[0] : indices[-1] + 1] = found
                else:
                    for index, count in zip(indices, found):
                        counts[index] = count
            yield 0
            for grid in unusual or ():
                yield 1
                counts.append(self.count_one(grid, len(counts), self.threads))

    def count_one(self, grid: Any, index: int, threads: int, poll: Callable[[], None] | None = None) -> int:
        """A thread that signals can't reach gives `poll`, to learn when the others have stopped."""
        if poll is None:
            found = kernels.count_directly(grid, *self[:5], threads)
            if found is not None:
                return found
        return count_named(f"grids[{index}]", grid, *self[:5], threads, poll and (lambda done, total: poll()))

    def count_group(self, grids: Any, indices: Sequence[int]) -> list[int]:
        import numpy as np

        grids = np.asarray(grids)
        at_once = -(-len(grids) // min(self.threads, 1 + len(grids) // 64))
        counts: list[list[int]] = [[] for _ in range(0, len(grids), at_once)]

        def work(tasks: Tasks) -> None:
            for part in tasks:
                counts[part.start // at_once] = self._count_share(grids[part], indices[part], tasks.poll)

        share_out(len(grids), at_once, self.threads, unreported, work)
        return counts[0] if len(counts) == 1 else list(itertools.chain(*counts))

    def _count_share(self, grids: Any, indices: Sequence[int], poll: Callable[[], None]) -> list[int]:
        counts = self._count_in_lanes(grids, indices[0], poll) if len(grids) >= FEWEST_BATCHED_GRIDS else None
        if counts is None:
            counts = []
            for index, grid in zip(indices, grids):
                poll()
                counts.append(self.count_one(grid, index, 1, poll if self.threads > 1 else None))
        return counts

    def _count_in_lanes(self, grids: Any, first: int, poll: Callable[[], None]) -> list[int] | None:
        """None if the grids are better counted one by one: for long counts, or to name a bad cell."""
        grid = Grid(f"grids[{first}]", grids.shape[1:])
        problem = checked_problem(grid, None, self.rules, self.heading, self.start, self.goal).forward()
        grids = checked_turn(self.rules, self.heading).array(grids)
        size, shape = len(grids), problem.grid.shape
        if not problem.goal_is_ahead:
            return None
        bits = 0 if word_modulus(64, self.modulus) else count_bits(problem.rules, *problem.offset)
        word = word_modulus(bits, self.modulus)
        moduli = [word] if word else COPRIME_MODULI[: bits // 63 + 1]
        program, recurrence = compiled(problem.rules, self.heading)
        by_rows = recurrence.is_boxed and recurrence.kernels[1].shape >= 0 and problem.start != problem.goal
        cells = shape[0] * shape[1]
        if bits >= 63 * len(moduli) + (word is not None) or (not by_rows and cells * len(moduli) > LARGEST_INTERPRETED):
            return None
        program, boxes = (program, None) if by_rows else flattened(problem.rules, self.heading, shape)
        batch = program, boxes, shape, problem.start, problem.goal
        if kernels.batch_memory(*batch) * self.threads > min(memory_limit(), 1 << 28):
            return None
        try:
            residues = kernels.count_batch(*batch, Matrix(_flat(grids), 0, size, cells), moduli, poll)
        except BadCellError:
            return None
        return residues[0] if word else _from_residues(residues, moduli, self.modulus)


def _flat(grids: Any) -> Any:
    """A row for each grid. Where that takes a copy, NumPy spends longer on a short row than counting it does."""
    import numpy as np

    (size, rows, columns), (_, row_stride, stride) = grids.shape, grids.strides
    if grids.itemsize == 1 and row_stride != columns * stride:
        copy = np.empty(grids.shape, grids.dtype)
        if copy_stack(grids.view(np.uint8), copy.view(np.uint8)):
            grids = copy
    return grids.reshape(size, rows * columns)


def _from_residues(residues: list[list[int]], moduli: list[int], modulus: int | None) -> list[int]:
    """By the Chinese remainder theorem, one modulus at a time."""
    counts, product = residues[0], moduli[0]
    for later, prime in zip(residues[1:], moduli[1:]):
        inverse = pow(product, -1, prime)
        counts = [count + (residue - count) * inverse % prime * product for count, residue in zip(counts, later)]
        product *= prime
    return counts if modulus is None else [count % modulus for count in counts]
