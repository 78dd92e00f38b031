# The city cell by cell, where a strip would not pay: one small grid, or many with one to a lane.
#
# Both kernels count the ways between the two ends, and read neither. `with_ends` makes a count of that.

from waycount._base.carver cimport CACHE_LINE
from waycount._base.platform cimport wc_prefetch
from waycount._base.types cimport intp, u64, u8
from waycount._counting.program cimport DEPTH
from waycount._counting.sweep.planes cimport PAIR
from waycount._counting.sweep.step cimport WORD, Run, Step, first_step, turned
from waycount._rules.codes cimport OPEN, STRAIGHT, WALL
from waycount._simd.lanes cimport Residues, filled, lane_bytes, nothing, plus
from waycount._simd.vector cimport VECTOR_BYTES

cdef enum:
    SCALAR_CELLS = 800      # measured: up to here one row at a time beats setting up a strip
    SCALAR_COLUMNS = 8      # so few that a skewed strip would be mostly padding

cdef struct Stretch:        # the rectangle from the start to the goal, in a grid whose rows lie `pitch` apart
    intp start, rows, columns, pitch

cdef u64 TURNS[256]     # masks by cell code; looking them up takes fewer instructions than comparing
cdef u64 PASSES[256]
cdef u64 EITHER[256]
TURNS[OPEN] = PASSES[STRAIGHT] = EITHER[OPEN] = EITHER[STRAIGHT] = ~<u64>0


cdef inline u64 with_ends(u64 between, const u8* cells, Stretch stretch, u64 modulus) noexcept nogil:
    """A route turns at neither end, so only a wall matters there."""
    cells += stretch.start
    if cells[0] == WALL or cells[(stretch.rows - 1) * stretch.pitch + stretch.columns - 1] == WALL:
        return 0
    if stretch.rows == stretch.columns == 1:
        between = 1
    return between % modulus if between >= modulus else between


cdef inline u64 city_by_rows(const u8* cells, Stretch stretch, u64 modulus) noexcept nogil:
    """A `modulus` of 0 reduces nothing."""
    cdef u64 above[SCALAR_CELLS]
    cdef intp row, column, code, columns = stretch.columns
    cdef u64 up, left = 1
    cells += stretch.start
    above[columns - 1] = 0
    above[0] = 1
    for column in range(1, columns - (stretch.rows == 1)):
        left &= EITHER[cells[column]]
        above[column] = left & TURNS[cells[column]]
    for row in range(1, stretch.rows):
        cells, left = cells + stretch.pitch, 0
        for column in range(columns - (row == stretch.rows - 1)):
            code, up = cells[column], above[column]
            left = (left & EITHER[code]) + (up & TURNS[code])
            left = min(left, left - modulus)
            above[column] = (left & TURNS[code]) | (up & PASSES[code])
    return left + above[columns - 1]


cdef inline void city_cell(Residues* across, Residues* down, Step* step, int v) noexcept nogil:
    """Replace what arrives from the left and from above by what leaves to the right and downwards."""
    cdef Residues left = across[0], above = down[v]
    across[0], down[v] = turned(left, left, above, step, v, True), turned(above, left, above, step, v, True)


cdef Residues* city_in_lanes(Residues* above, Run* run, Stretch stretch, size_t upcoming) noexcept nogil:
    """`above` is a row of zeros, and `run.masks` the grids' paired planes. The next grids begin at `upcoming`."""
    cdef Residues left0, left1, left2, left3
    cdef Residues* down = above
    cdef Step step = first_step(run)
    cdef intp _, row, cell, first
    cdef int v
    for v in range(DEPTH):
        above[v].value = filled(above, 1)
    left0 = left1 = left2 = left3 = above[0]
    for row in range(stretch.rows):
        for _ in range(stretch.pitch * DEPTH * VECTOR_BYTES // lane_bytes(above) // CACHE_LINE):
            wc_prefetch(upcoming)
            upcoming += CACHE_LINE
        if row:
            left0 = left1 = left2 = left3 = nothing(above)
        first = row == 0
        cell, down = stretch.start + row * stretch.pitch + first, above + first * DEPTH
        step.bit, step.masks = cell % WORD, run.masks + cell // WORD * PAIR
        for _ in range(first, stretch.columns - (row == stretch.rows - 1)):
            city_cell(&left0, down, &step, 0)
            city_cell(&left1, down, &step, 1)
            city_cell(&left2, down, &step, 2)
            city_cell(&left3, down, &step, 3)
            down += DEPTH
            step.bit += 1
            if step.bit == WORD:
                step.bit, step.masks = 0, step.masks + PAIR
    down = above + (stretch.columns - 1) * DEPTH
    down[0], down[1] = plus(down[0], left0, step.modulus), plus(down[1], left1, step.modulus)
    down[2], down[3] = plus(down[2], left2, step.modulus), plus(down[3], left3, step.modulus)
    return down
