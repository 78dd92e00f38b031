from waycount._base.types cimport i64, u64

cdef extern from "_base/wide.h" nogil:
    ctypedef struct wide:
        pass

    wide wide_of(i64 x)
    wide wide_pair(u64 low, u64 high)
    wide wide_sub(wide a, wide b)
    wide wide_add(wide a, wide b)
    wide wide_product(i64 a, i64 b)
    bint wide_less(wide a, wide b)
    bint wide_equal(wide a, wide b)
    i64 wide_high(wide a)
    u64 wide_low(wide a)
    wide wide_shift_down(wide a, int bits)
    u64 mulmod(u64 a, u64 b, u64 modulus)
    int bit_length(u64 x)
    int lowest_bit(u64 x)
