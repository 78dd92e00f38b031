"""Counting on a grid that is given by its shape and a list of walls."""

import bisect
import math
from collections.abc import Callable, Iterable, Mapping

from waycount._base.arguments import BOTTOM_RIGHT, TOP_LEFT, Cell, cell_in, integer_pair, modulus_of
from waycount._base.errors import GridError, shown
from waycount._base.headings import by_headings
from waycount._base.masks import unmasked
from waycount._base.memory import memory_limit, require_memory
from waycount._base.progress import unreported
from waycount._counting.driver import LARGEST_WORD_MODULUS, count_problem
from waycount._grids.base import ArrayGrid, Grid, as_ndarray
from waycount._grids.problem import checked_problem
from waycount._rules.presets import CITY

# With one side this short, a binomial is a short product, however long the other side is.
SHORT_SIDE = 300
# What a pair of walls costs, in cells of a sweep: with tables of words, and with Python integers.
PAIR_COST_IN_WORDS = 100
PAIR_COST_IN_INTEGERS = 2000


def count_sparse(shape: Cell, walls: Iterable[Iterable[int]], *, mod: int | None = None) -> int:
    """Count the right/down routes, corner to corner, on a grid of `shape` that is open but for `walls`.

    Time grows with the sum of the sides and the square of the number of walls, not with the area.
    """
    rows, columns = shape = integer_pair(shape, "shape")
    if rows < 1 or columns < 1:
        raise GridError(f"shape is {shown(shape)}; expected at least one row and one column")
    walls = by_headings(walls, "walls")
    if isinstance(walls, str | bytes | Mapping) or not isinstance(walls, Iterable):
        raise TypeError(f"walls must be a list of (row, column) pairs, not {shown(walls)}")
    if hasattr(walls, "iloc"):
        walls = unmasked(walls, "walls")
    cells = {cell_in(shape, wall, f"walls[{index}]", "the shape") for index, wall in enumerate(walls)}
    modulus, goal = modulus_of(mod), (rows - 1, columns - 1)
    if TOP_LEFT in cells or goal in cells or modulus == 1:
        return 0
    points = [*sorted(cells), goal]
    in_words = modulus is not None and modulus <= LARGEST_WORD_MODULUS
    bits = min(rows + columns, min(shape) * (rows + columns).bit_length())
    if modulus is None:
        way = _quickest_exact_way(shape, len(points), bits)
    else:
        pairs = len(cells) ** 2 * (PAIR_COST_IN_WORDS if in_words else PAIR_COST_IN_INTEGERS) // 2
        way = "sweep" if rows * columns < pairs else ""
    if way == "sweep":
        problem = checked_problem(
            _drawn(shape, points[:-1], exact=modulus is None), None, CITY, None, TOP_LEFT, BOTTOM_RIGHT
        )
        return count_problem(problem, modulus, 1, unreported)
    job = f"count_sparse on {shown(rows)} x {shown(columns)} cells"
    if way == "residues":
        return _count_by_residues(points, bits, job)
    if modulus is None or (min(shape) <= SHORT_SIDE and (not in_words or max(shape) > 1000 * len(points) ** 2)):
        require_memory((len(points) + 8) * bits // 7, job, "mod=10**9 + 7 needs less")
        return _count_in_integers(points, lambda down, right: math.comb(down + right, down), modulus)
    if in_words:
        return _count_in_words(points, modulus, job)
    require_memory((rows + columns) * (120 + modulus.bit_length() // 3), job, "a mod up to 2**63 needs less")
    return _count_in_integers(points, _Binomials(goal, modulus), modulus)


def _quickest_exact_way(shape: Cell, points: int, bits: int) -> str:
    """By measured costs, in picoseconds. Tables of residues must also fit in memory."""
    (rows, columns), words, pairs = shape, bits // 64 + 1, points * (points + 3) // 4
    costs = {"binomials": pairs * (300_000 + 9000 * words**2), "sweep": rows * columns * (200 + 40 * words)}
    if 16 * (rows + columns) < memory_limit():
        costs["residues"] = words * (300_000_000 + 30_000 * (rows + columns) + 30_000 * pairs)
    return min(costs, key=costs.__getitem__)


def _count_by_residues(points: list[Cell], bits: int, job: str) -> int:
    """Count modulo enough primes, and join the results by the Chinese remainder theorem."""
    count, product, candidate = 0, 1, 2**63 + 1
    while product.bit_length() <= bits + 1:
        candidate -= 2
        # A composite that passes would still do, as long as it shares no factor with the others.
        if pow(2, candidate - 1, candidate) == 1 and math.gcd(candidate, product) == 1:
            residue = _count_in_words(points, candidate, job)
            count += product * ((residue - count) * pow(product, -1, candidate) % candidate)
            product *= candidate
    return count


def _drawn(shape: Cell, walls: list[Cell], *, exact: bool) -> Grid:
    """An exact count is quicker on an array, which it can take by halves."""
    grid = _WallGrid(shape, walls)
    if not exact or not 1 << 16 < shape[0] * shape[1] < memory_limit() // 2:
        return grid
    return ArrayGrid(grid.name, as_ndarray(grid.band(0, shape[0]), grid.name), shape)


class _WallGrid(Grid):
    """Draws sorted walls into each band as it is needed."""

    in_memory = False

    def __init__(self, shape: Cell, walls: list[Cell]) -> None:
        super().__init__("shape", shape)
        self._walls = walls

    def band(self, first: int, end: int) -> memoryview:
        columns, walls = self.shape[1], self._walls
        codes = bytearray((end - first) * columns)
        for row, column in walls[bisect.bisect_left(walls, (first, 0)) : bisect.bisect_left(walls, (end, 0))]:
            codes[(row - first) * columns + column] = 1
        return memoryview(codes).cast("B", (end - first, columns))

    def band_memory(self, rows: int) -> int:
        return rows * self.shape[1]


def _count_in_words(points: list[Cell], modulus: int, job: str) -> int:
    import numpy as np

    from waycount._counting.binomials import count_around, shared_primes

    steps, cheaper = sum(points[-1]), "its tables grow with the sides, so only a smaller shape needs less"
    require_memory(8 * (steps + max(points[-1])), job, cheaper)
    primes = shared_primes(modulus, steps)
    require_memory(8 * (steps + max(points[-1])) + steps * len(primes), job, cheaper)
    return count_around(np.array(points, np.int64), modulus, primes)


def _count_in_integers(points: list[Cell], free_routes: Callable[[int, int], int], modulus: int | None) -> int:
    """The recurrence of binomials.pyx, for numbers longer than a word."""
    reaching: list[int] = []
    for row, column in points:
        count = free_routes(row, column) - sum(
            ways * free_routes(row - wall_row, column - wall_column)
            for (wall_row, wall_column), ways in zip(points, reaching)
            if wall_column <= column and ways
        )
        reaching.append(count % modulus if modulus else count)
    return reaching[-1]


class _Binomials:
    """The factorial tables of binomials.pyx, for a modulus longer than a word."""

    def __init__(self, goal: Cell, modulus: int) -> None:
        self._modulus, self._primes = modulus, []
        self._units, unshared = [1], modulus
        for number in range(1, sum(goal) + 1):
            if number > 1 and unshared % number == 0:
                self._primes.append(number)
                while unshared % number == 0:
                    unshared //= number
            self._units.append(self._units[-1] * self._unit_part(number) % modulus)
        self._inverses = [pow(self._units[max(goal)], -1, modulus)]
        for number in range(max(goal), 0, -1):
            self._inverses.append(self._inverses[-1] * self._unit_part(number) % modulus)
        self._inverses.reverse()

    def _unit_part(self, number: int) -> int:
        for prime in self._primes:
            while number % prime == 0:
                number //= prime
        return number

    def __call__(self, down: int, right: int) -> int:
        count = self._units[down + right] * self._inverses[down] * self._inverses[right]
        for prime in self._primes:
            power = prime
            while power <= down + right:
                # Kummer: one factor for each carry when the two are added in this base.
                count *= prime if down % power + right % power >= power else 1
                power *= prime
        return count % self._modulus
