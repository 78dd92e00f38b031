"""`count`, and the two problems that the library began with. A Python frame would be a third of a small call."""

from waycount._counting.kernels import kernels
from waycount._counting.one_grid import count_named
from waycount._counting.programs import compiled
from waycount._rules.presets import CITY, PIPE

cdef object CITY_MODULUS = 20170805
cdef object CITY_PROGRAM = compiled(CITY, None).program, PIPE_PROGRAM = compiled(PIPE, None).program
cdef object sweep = kernels


def count(grid, rules=CITY, *, start=(0, 0), goal=(-1, -1), heading=None, mod=None, threads=1, progress=None):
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
    if progress is None:
        found = sweep.count_directly(grid, rules, start, goal, heading, mod, threads)
        if found is not None:
            return found
    return count_named("grid", grid, rules, start, goal, heading, mod, threads, progress)


def city_routes(city_map):
    """Count the routes from the top left to the bottom right that go right or down, modulo 20170805.

    Cells are 0 (open), 1 (wall) or 2 (no turning). This is Programmers problem 1832.
    """
    found = sweep.count_corner_to_corner(city_map, CITY_PROGRAM, CITY_MODULUS)
    return count_named("city_map", city_map, CITY, mod=CITY_MODULUS) if found is None else found


def pipe_routes(house):
    """Count, exactly, the ways to push a pipe from (0, 0) and (0, 1) until its front end is at the bottom right.

    Cells are 0 (free) or 1 (wall). This is Baekjoon problem 17069.
    """
    found = sweep.count_corner_to_corner(house, PIPE_PROGRAM, 0)
    return count_named("house", house, PIPE) if found is None else found
