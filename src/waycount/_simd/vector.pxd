# The primitives that each header in this folder defines.

from waycount._base.types cimport intp, u32, u64, u8

cdef extern from "_simd/vector.h" nogil:
    enum: VECTOR_BYTES
    enum: DOUBLES
    ctypedef struct vec:
        pass
    ctypedef struct gate:       # one bit of each lane, in whatever form selects fastest
        pass
    ctypedef struct cells32:    # 32 grid bytes
        pass

    vec v_load(const void* unaligned)
    void v_store(void* unaligned, vec a)
    vec v_held(vec a)
    vec v_gather64(const double* last_lane, intp stride)
    vec v_fill64(u64 x)
    vec v_and(vec a, vec b)
    vec v_or(vec a, vec b)
    vec v_xor(vec a, vec b)
    bint v_any(vec a)
    vec v_add32(vec a, vec b)
    vec v_equal32(vec a, vec b)                 # all ones where equal
    vec v_min32(vec a, vec b)                   # unsigned, for a < 2**31
    vec v_add64(vec a, vec b)
    vec v_shl64(vec a, int bits)
    vec v_shr64(vec a, int bits)
    vec v_mul32(vec a, vec b)                   # low halves of 64-bit lanes, full product
    vec v_equal8(vec a, u8 code)                # all ones in the bytes that equal it

    # The lanes of a and of b, each in half the bits. They must be under 256.
    vec v_halve64(vec a, vec b)
    vec v_halve32(vec a, vec b)
    vec v_halve16(vec a, vec b)
    vec v_in_order(vec a, intp size)            # after numbers of that size were halved to bytes: a's before b's
    vec v_fadd32(vec a, vec b)                  # of float32

    enum: MASKS_ARE_FREE                        # dropping folds into the instruction before
    gate v_held_gate(gate g)
    gate v_gate32(vec plane, intp bit)
    gate v_gate64(vec plane, intp bit)
    vec v_pick32(gate g, vec if_set, vec if_clear)
    vec v_pick64(gate g, vec if_set, vec if_clear)
    vec v_drop32(gate g, vec a)                 # zero where the bit is set
    vec v_drop64(gate g, vec a)
    vec v_addmod32(vec a, vec b, vec modulus)   # a, b < modulus <= 2**31
    vec v_addmod64(vec a, vec b, vec modulus)   # a, b < modulus <= 2**63
    vec v_prepare32(vec plane)                  # for the next two, which may read 2 bytes past such a plane
    enum: PREPARES_PLANES
    vec v_unless32(const vec* plane, intp bit, vec a)   # zero where the bit is set
    # `kept` where the bit of `straight` is set; else the sum, or zero where that of `wall` is.
    vec v_turn32(const vec* wall, const vec* straight, intp bit, vec kept, vec a, vec b, vec modulus)
    # The same in fewer operations, from planes in a form that only it can read.
    void v_pair32(vec wall, vec straight, vec* early, vec* late)
    vec v_turn_paired32(const vec* early, const vec* late, intp bit, vec kept, vec a, vec b, vec modulus)
    vec v_shift32(vec a, const u32* into_last_lane, u32* out_of_first_lane)
    vec v_shift64(vec a, const u64* into_last_lane, u64* out_of_first_lane)

    # The same bits. GCC copies a `vec` of doubles that is carried round a loop, but not these.
    ctypedef struct reals:
        pass
    reals as_reals "AS_PD"(vec a)
    vec of_reals "OF_PD"(reals a)
    reals load_reals(const double* unaligned)
    void store_reals(double* unaligned, reals a)

    vec v_ffill(double x)
    vec v_fadd(vec a, vec b)
    vec v_fsub(vec a, vec b)
    vec v_fgap(vec a, vec b)                    # the same difference, for a loop whose adders are busy
    vec v_fmul(vec a, vec b)
    vec v_fdiv(vec a, vec b)
    vec v_fsqrt(vec a)
    vec v_fmin(vec a, vec b)
    vec v_fmax(vec a, vec b)
    vec v_fma(vec a, vec b, vec addend)
    vec v_fless(vec a, vec b)                   # all ones where a < b

    # Rows as columns: lane k of out[i] is the i-th double of two, or float of four, from `offset` bytes into rows[k].
    void v_columns64(const char** rows, intp offset, vec* out)
    void v_columns32(const char** rows, intp offset, vec* out)

    cells32 c_zero()
    cells32 c_load(const u8* cells)
    cells32 c_max(cells32 a, cells32 b)
    u32 c_equal(cells32 a, u8 code)             # bit i answers for cell i
    u32 c_above(cells32 a, u8 code)

    # FED_WORDS times 32 cells at once: store their wall and straight-only bits, and keep their highest code.
    enum: FED_WORDS
    ctypedef struct fed_cells:
        pass
    fed_cells f_zero()
    fed_cells f_planes(fed_cells highest, const u8* cells, char* wall, intp to_straight, intp to_next_word)
    bint f_above(fed_cells a, u8 code)


cdef inline intp vectors_for(size_t doubles) noexcept nogil:
    return (doubles + DOUBLES - 1) // DOUBLES
