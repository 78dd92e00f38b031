# The choices of choices.pxd, where each move has a constant weight of its own.
#
# `above` then holds only the larger of a cell's two arrivals from the row before. So a row leaves a bit for each cell
# of the next, which is set if that came straight down. That row finds it where its own `later` bit will go.

from waycount._base.types cimport intp, u64
from waycount._simd.vector cimport (
    DOUBLES, v_and, v_fadd, v_ffill, v_fill64, v_fless, v_fmax, v_load, v_or, v_shl64, v_store, v_xor, vec,
)
from waycount._weighing.sweep.basics cimport ROW_LANES, Range, keep_apart
from waycount._weighing.sweep.choices cimport Choices, word_at
from waycount._weighing.sweep.registers cimport DIAGONAL, DOWN, RIGHT, Registers

cdef struct Compared:       # a bit for each column of a word
    vec above_wins, left_wins, down_wins, corner_wins, goes_on
    vec met             # up to the last column in hand; the one after it has only the diagonal arrival


cdef inline vec without(vec bits, vec others) noexcept nogil:
    return v_xor(bits, v_and(bits, others))


cdef inline vec comes_before(const Choices* choices, int step, int other) noexcept nogil:
    """All ones if the step wins a tie with the other."""
    cdef bint wins = choices.steps[0] == step or (choices.steps[1] == step and choices.steps[0] != other)
    return v_fill64(-<u64>wins)


cdef inline vec chosen_by(int step, vec from_above, vec came_down) noexcept nogil:
    if step == RIGHT:
        return v_xor(from_above, v_fill64(~<u64>0))
    if step == DOWN:
        return v_and(from_above, came_down)
    return without(from_above, came_down) if step == DIAGONAL else v_fill64(0)


cdef inline void note_word(const Choices* choices, const Compared* compared, u64* word, u64* word_below) noexcept nogil:
    cdef vec came_down = v_load(word), ends = v_xor(compared.goes_on, v_fill64(~<u64>0))
    cdef vec wins_tie = v_or(
        v_and(comes_before(choices, DOWN, RIGHT), came_down), without(comes_before(choices, DIAGONAL, RIGHT), came_down)
    )
    cdef vec from_above = v_or(compared.above_wins, without(wins_tie, compared.left_wins))
    cdef vec third = chosen_by(choices.steps[2], from_above, came_down)
    v_store(word, without(v_or(chosen_by(choices.steps[1], from_above, came_down), third), ends))
    v_store(word + ROW_LANES, v_or(third, ends))
    wins_tie = v_and(comes_before(choices, DOWN, DIAGONAL), compared.met)
    v_store(word_below, v_or(compared.down_wins, without(wins_tie, compared.corner_wins)))


cdef inline void tolled_row(
    const Registers* kept, const Choices* choices, double* chain, double* weights, intp half, intp row, Range columns,
    bint has_ends,
) noexcept nogil:
    """One vector of one row, as `advance` computes it."""
    cdef vec right_toll = v_ffill(kept.offsets[0]), down_toll = v_ffill(kept.offsets[1])
    cdef vec diagonal_toll = v_ffill(kept.offsets[2]), left = v_load(chain), corner = v_load(chain + DOUBLES)
    cdef vec bit, up, best, weight, down, seed
    cdef double* above = kept.above + half * DOUBLES
    cdef double* cell
    cdef intp column, end, begin = columns.first
    cdef Compared compared
    while begin < columns.end:
        end, bit = min(columns.end, (begin | 63) + 1), v_fill64(<u64>1 << (begin & 63))
        compared.above_wins = compared.left_wins = compared.down_wins = compared.corner_wins = v_fill64(0)
        compared.goes_on = v_fill64(0 if has_ends else ~<u64>0)
        for column in range(begin, end):
            cell = weights + 2 * column * ROW_LANES + half * DOUBLES
            up, weight = v_load(above + column * ROW_LANES), v_load(cell)
            compared.above_wins = v_or(compared.above_wins, v_and(v_fless(left, up), bit))
            compared.left_wins = v_or(compared.left_wins, v_and(v_fless(up, left), bit))
            best = v_fmax(up, left)
            if has_ends:
                seed = v_load(cell + ROW_LANES)
                compared.goes_on = v_or(compared.goes_on, v_and(v_fless(seed, best), bit))
                best = v_fmax(best, seed)
                v_store(cell + ROW_LANES, v_fadd(best, weight))
            down = v_fadd(best, v_fadd(weight, down_toll))
            compared.down_wins = v_or(compared.down_wins, v_and(v_fless(corner, down), bit))
            compared.corner_wins = v_or(compared.corner_wins, v_and(v_fless(down, corner), bit))
            v_store(above + column * ROW_LANES, v_fmax(down, corner))
            left, corner = v_fadd(best, v_fadd(weight, right_toll)), v_fadd(best, v_fadd(weight, diagonal_toll))
            bit = v_shl64(bit, 1)
        compared.met = v_fill64(~<u64>0 >> (-end & 63))
        note_word(
            choices, &compared, word_at(choices, row, begin) + half * DOUBLES,
            word_at(choices, row + 1, begin) + half * DOUBLES,
        )
        begin = end
    v_store(chain, left)
    v_store(chain + DOUBLES, corner)


cdef inline void choose_with_tolls_body(
    const Registers* kept, const Choices* choices, double* weights, intp row, Range columns, intp height
) noexcept nogil:
    cdef intp index
    if height == 1:
        for index in range(2):
            tolled_row(kept, choices, kept.chains + 2 * index * DOUBLES, weights, index, row, columns, True)
        return
    for index in range(4):
        tolled_row(
            kept, choices, kept.chains + 2 * index * DOUBLES, weights + index // 2 * ROW_LANES, index % 2,
            row + index // 2, columns, False,
        )


cdef inline void choose_with_tolls(
    const Registers* kept, const Choices* choices, double* weights, intp row, Range columns, intp height
) noexcept nogil:
    """As `choose_in_two_rows`, or with a height of 1 as `choose_in_one_row`. The bits must begin as zeros."""
    body = choose_with_tolls_body
    keep_apart(&body)
    body(kept, choices, weights, row, columns, height)
