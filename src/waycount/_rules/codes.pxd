# The cell codes that all rules share, as in automaton.py.

cdef enum:
    OPEN = 0
    WALL = 1
    STRAIGHT = 2
