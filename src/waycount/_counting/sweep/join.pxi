# Joining the two halves of an exact count: the sum, over each way to cross between them, of the routes
# that lead up to it times the routes that go on from it.

from libc.stdlib cimport free

from waycount._base.carver cimport CACHE_LINE, allocate
from waycount._base.platform cimport wc_prefetch
from waycount._base.types cimport i64, intp, u64
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._base.wide cimport bit_length, wide, wide_add, wide_high, wide_low, wide_of, wide_product, wide_shift_down
from waycount._counting.sweep.job cimport CountingJob


cdef intp read_limbs(
    CountingJob* job, intp line, intp rows_back, intp column, i64* limbs, intp room, int bits
) noexcept nogil:
    """The count that left a cell in the last rows by this line, in limbs of `bits`. Return how many."""
    cdef intp layer, count = 0, place = column + job.table.skew * (job.height - 1 - rows_back) - job.first_step
    cdef const char* digits = job.lines + line * job.line_bytes + place * 8
    cdef u64 digit, pending = 0, low = (<u64>1 << bits) - 1
    cdef int taken, left, held = 0
    for layer in range(job.tops[place]):
        wc_prefetch(<size_t>digits + layer * job.layer_bytes + CACHE_LINE)
        digit, left = (<const u64*>(digits + layer * job.layer_bytes))[0], job.digit_bits
        while left and count < room:
            taken = min(left, bits - held)
            pending, digit, left, held = (pending | digit << held) & low, digit >> taken, left - taken, held + taken
            if held == bits:
                limbs[count], count, pending, held = <i64>pending, count + 1, 0, 0
    if count < room:
        limbs[count], count = <i64>pending, count + 1
    while count and limbs[count - 1] == 0:
        count -= 1
    return count


cdef void add_product(
    i64* total, intp room, int bits, const i64* a, intp a_size, const i64* b, intp b_size
) noexcept nogil:
    cdef wide other, carry = wide_of(0)
    cdef intp index, end, place = 0
    while place < room and (place < a_size + b_size or wide_low(carry) or wide_high(carry)):
        carry = wide_add(carry, wide_of(total[place]))
        index, end, other = max(0, place + 1 - b_size), min(a_size, place + 1), wide_of(0)
        while index + 1 < end:
            carry = wide_add(carry, wide_product(a[index], b[place - index]))
            other, index = wide_add(other, wide_product(a[index + 1], b[place - index - 1])), index + 2
        if index < end:
            other = wide_add(other, wide_product(a[index], b[place - index]))
        carry = wide_add(carry, other)
        total[place], carry = <i64>(wide_low(carry) & ((<u64>1 << bits) - 1)), wide_shift_down(carry, bits)
        place += 1


def join_halves(CountingSweep top not None, CountingSweep bottom not None, crossings, intp answer_bits):
    """Both are open-ended and finished. A crossing is (line, rows back) in each half, and the columns that it moves.

    Both halves dropped what is over 2**answer_bits, and so does this.
    """
    cdef int bits = (126 - bit_length(answer_bits + 1)) // 2    # so that no sum of products wraps
    cdef intp room = answer_bits // bits + 1, top_line, top_back, bottom_line, bottom_back, run, column, a_size, b_size
    cdef i64* total = <i64*>allocate(3 * room * sizeof(i64))
    cdef i64* a = total + room
    cdef i64* b = a + room
    cdef Watch watch = new_watch()
    try:
        for top_line, top_back, bottom_line, bottom_back, run in crossings:
            with nogil:
                for column in range(top.job.start_column, top.job.goal_column + 1 - run):
                    a_size = read_limbs(&top.job, top_line, top_back, column, a, room, bits)
                    b_size = read_limbs(
                        &bottom.job, bottom_line, bottom_back, top.job.columns - 1 - column - run, b, room, bits
                    )
                    add_product(total, room, bits, a, a_size, b, b_size)
                    spend(&watch, 64 + a_size * b_size)
        return integer_of(<u64*>total, room, bits) & ((<object>1 << answer_bits) - 1)
    finally:
        free(total)
