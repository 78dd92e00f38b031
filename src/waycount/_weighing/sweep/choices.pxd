# The best routes of many small grids of weights. Their tiles would cost more than the pass along rows itself, so these
# kernels note each cell's choice as they go, in two bits:
#
#     later   last
#       0       0     the first of the plan's terms
#       1       0     the second
#       1       1     the third
#       0       1     the route ends here
#
# As in the tiles, ending wins a tie, and then the earlier term. Every route that reaches (0, 0) ends there.

from libc.math cimport INFINITY

from waycount._base.types cimport i32, intp, u64
from waycount._simd.vector cimport (
    DOUBLES, as_reals, load_reals, of_reals, reals, store_reals, v_and, v_fadd, v_fill64, v_fless, v_fmax,
    v_load, v_or, v_shl64, v_store, v_xor, vec,
)
from waycount._weighing.sweep.basics cimport MOST_LANES, ROW_LANES, Range, keep_apart
from waycount._weighing.sweep.cells cimport Group
from waycount._weighing.sweep.registers cimport DIAGONAL, DOWN, RIGHT, Registers
from waycount._weighing.sweep.trails cimport Walked, note_routes

cdef struct Choices:
    u64* bits       # [row][64 columns][later, last][lane]
    intp words      # across a row
    int steps[3]    # of each term: RIGHT, DOWN or DIAGONAL, or 0 if there is no third


cdef inline void order_steps(const Group* group, Choices* choices) noexcept nogil:
    cdef intp term
    choices.steps[2] = 0
    for term in range(group.nodes[0].end_term):
        if group.terms[term].rise == 0:
            choices.steps[term] = RIGHT
        else:
            choices.steps[term] = DIAGONAL if group.terms[term].run else DOWN


cdef inline u64* word_at(const Choices* choices, intp row, intp column) noexcept nogil:
    return choices.bits + (row * choices.words + (column >> 6)) * 2 * ROW_LANES


cdef inline vec source_by(int step, vec left, vec above, vec corner) noexcept nogil:
    if step == RIGHT:
        return left
    return above if step == DOWN else corner


cdef inline vec choose(
    vec left, vec above, vec corner, vec bit, vec* later, vec* last, int first, int second, int third
) noexcept nogil:
    """Return the largest source, and set the bit in `later` and `last` as the choice requires."""
    cdef vec earliest = source_by(first, left, above, corner), other = source_by(second, left, above, corner)
    cdef vec best = v_fmax(earliest, other)
    if third:
        other = source_by(third, left, above, corner)
        last[0] = v_or(last[0], v_and(v_fless(best, other), bit))
        best = v_fmax(best, other)
    later[0] = v_or(later[0], v_and(v_fless(earliest, best), bit))
    return best


cdef inline void choose_in_order(
    const Registers* kept, const Choices* choices, const double* weights, intp row, Range columns, int first,
    int second, int third,
) noexcept nogil:
    cdef reals upper[2]
    cdef reals lower[2]
    cdef reals corner[2]
    cdef vec later[4]   # [row][half]
    cdef vec last[4]
    cdef vec bit, up, best, value
    cdef double* above = kept.above
    cdef u64* word
    cdef intp half, at, column, end, begin = columns.first
    for half in range(2):
        upper[half] = load_reals(kept.chains + 2 * half * DOUBLES)
        corner[half] = load_reals(kept.chains + (2 * half + 1) * DOUBLES)
        lower[half] = load_reals(kept.chains + (2 * half + 4) * DOUBLES)
    while begin < columns.end:
        end, bit = min(columns.end, (begin | 63) + 1), v_fill64(<u64>1 << (begin & 63))
        later[0] = later[1] = later[2] = later[3] = last[0] = last[1] = last[2] = last[3] = v_fill64(0)
        for column in range(begin, end):
            for half in range(2):
                at = column * ROW_LANES + half * DOUBLES
                up = of_reals(load_reals(above + at))
                best = choose(
                    of_reals(upper[half]), up, of_reals(corner[half]), bit, &later[half], &last[half], first, second,
                    third,
                )
                value = v_fadd(best, v_load(weights + column * ROW_LANES + at))
                best = choose(
                    of_reals(lower[half]), value, of_reals(upper[half]), bit, &later[2 + half], &last[2 + half], first,
                    second, third,
                )
                corner[half], upper[half] = as_reals(up), as_reals(value)
                lower[half] = as_reals(v_fadd(best, v_load(weights + (column + 1) * ROW_LANES + at)))
                store_reals(above + at, lower[half])
            bit = v_shl64(bit, 1)
        for half in range(2):
            word = word_at(choices, row, begin) + half * DOUBLES
            v_store(word, later[half])
            v_store(word + ROW_LANES, last[half])
            word = word_at(choices, row + 1, begin) + half * DOUBLES
            v_store(word, later[2 + half])
            v_store(word + ROW_LANES, last[2 + half])
        begin = end
    for half in range(2):
        store_reals(kept.chains + 2 * half * DOUBLES, upper[half])
        store_reals(kept.chains + (2 * half + 1) * DOUBLES, corner[half])
        store_reals(kept.chains + (2 * half + 4) * DOUBLES, lower[half])


cdef inline void choose_after(
    const Registers* kept, const Choices* choices, const double* weights, intp row, Range columns, int first, int one,
    int other,
) noexcept nogil:
    """Each order of the steps has a loop of its own."""
    if choices.steps[1] == one and choices.steps[2]:
        choose_in_order(kept, choices, weights, row, columns, first, one, other)
    elif choices.steps[1] == one:
        choose_in_order(kept, choices, weights, row, columns, first, one, 0)
    elif choices.steps[2]:
        choose_in_order(kept, choices, weights, row, columns, first, other, one)
    else:
        choose_in_order(kept, choices, weights, row, columns, first, other, 0)


cdef inline void choose_in_two_rows_body(
    const Registers* kept, const Choices* choices, const double* weights, intp row, Range columns
) noexcept nogil:
    if choices.steps[0] == RIGHT:
        choose_after(kept, choices, weights, row, columns, RIGHT, DOWN, DIAGONAL)
    elif choices.steps[0] == DOWN:
        choose_after(kept, choices, weights, row, columns, DOWN, RIGHT, DIAGONAL)
    else:
        choose_after(kept, choices, weights, row, columns, DIAGONAL, RIGHT, DOWN)


cdef inline void choose_in_two_rows(
    const Registers* kept, const Choices* choices, const double* weights, intp row, Range columns
) noexcept nogil:
    """As `two_rows`. The columns of one word must all come in one call."""
    body = choose_in_two_rows_body
    keep_apart(&body)
    body(kept, choices, weights, row, columns)


cdef inline void choose_in_one_row_body(
    const Registers* kept, const Choices* choices, double* weights, intp row, Range columns
) noexcept nogil:
    cdef int first = choices.steps[0], second = choices.steps[1], third = choices.steps[2]
    cdef vec left, corner, up, bit, later, last, best, seed, ending
    cdef double* above
    cdef double* ends
    cdef intp half, column, begin, end
    for half in range(2):
        left, corner = v_load(kept.chains + 2 * half * DOUBLES), v_load(kept.chains + (2 * half + 1) * DOUBLES)
        above = kept.above + half * DOUBLES
        begin = columns.first
        while begin < columns.end:
            end, bit = min(columns.end, (begin | 63) + 1), v_fill64(<u64>1 << (begin & 63))
            later = last = ending = v_fill64(0)
            for column in range(begin, end):
                ends = weights + (4 * column + 2 + half) * DOUBLES
                up, seed = v_load(above + column * ROW_LANES), v_load(ends)
                best = choose(left, up, corner, bit, &later, &last, first, second, third)
                ending = v_or(ending, v_xor(v_and(v_fless(seed, best), bit), bit))
                left, corner = v_fadd(v_fmax(best, seed), v_load(ends - ROW_LANES)), up
                v_store(ends, left)
                v_store(above + column * ROW_LANES, left)
                bit = v_shl64(bit, 1)
            v_store(word_at(choices, row, begin) + half * DOUBLES, v_xor(later, v_and(later, ending)))
            v_store(word_at(choices, row, begin) + half * DOUBLES + ROW_LANES, v_or(last, ending))
            begin = end
        v_store(kept.chains + 2 * half * DOUBLES, left)
        v_store(kept.chains + (2 * half + 1) * DOUBLES, corner)


cdef inline void choose_in_one_row(
    const Registers* kept, const Choices* choices, double* weights, intp row, Range columns
) noexcept nogil:
    """Likewise, as `one_row`."""
    body = choose_in_one_row_body
    keep_apart(&body)
    body(kept, choices, weights, row, columns)


cdef inline int follow_choices_body(
    const Group* group, const Choices* choices, i32* trails, Walked* walked
) except -1 nogil:
    """The lanes take steps in turn, as each step waits for the lane's last. A place is the number of a cell's bit."""
    cdef const u64* bits = choices.bits
    cdef const u64* word
    cdef intp places[MOST_LANES]
    cdef intp lengths[MOST_LANES]
    cdef intp strides[3]
    cdef intp index, place, later, last, step = 0, pitch = 64 * choices.words
    cdef intp count = group.grid_count, longest = group.rows + group.columns
    cdef bint goes_on = True
    for index in range(group.nodes[0].end_term):
        strides[index] = group.terms[index].rise * pitch + group.terms[index].run
    for index in range(count):
        places[index] = lengths[index] = 0
        if group.members[index].total > -INFINITY:
            places[index] = group.members[index].best_row * pitch + group.members[index].best_front
    while goes_on:
        goes_on = False
        for index in range(count):
            place = places[index]
            word = bits + (place >> 6) * 2 * ROW_LANES + index
            if place:
                later, last = word[0] >> (place & 63) & 1, word[ROW_LANES] >> (place & 63) & 1
                if last <= later:
                    places[index] = place - strides[later + last]
                    trails[index * longest + step] = <i32>(later + last)
                    lengths[index], goes_on = step + 1, True
        step += 1
    return note_routes(group, trails, longest, lengths, walked)


cdef inline int follow_choices(const Group* group, const Choices* choices, i32* trails, Walked* walked) except -1 nogil:
    body = follow_choices_body
    keep_apart(&body)
    return body(group, choices, trails, walked)
