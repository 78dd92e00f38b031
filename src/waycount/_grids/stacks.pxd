# Laying out a stack of small grids of bytes end to end, eight cells at a time. A row has eight cells or more, and
# its last word overlaps the one before.

from libc.string cimport memcpy

from waycount._base.types cimport intp, u64, u8

cdef struct ByteStack:
    const u8* cells
    intp grids, rows, columns, grid_stride, row_stride, column_stride


cdef inline u64 reversed_bytes(u64 word) noexcept nogil:
    cdef u64 bytes_apart = 0x00FF00FF00FF00FFULL, pairs_apart = 0x0000FFFF0000FFFFULL
    word = (word & bytes_apart) << 8 | (word >> 8) & bytes_apart
    word = (word & pairs_apart) << 16 | (word >> 16) & pairs_apart
    return word << 32 | word >> 32


cdef inline void copy_along_rows(ByteStack stack, u8* out) noexcept nogil:
    """For a column stride of 1 or -1."""
    cdef intp grid, row, first, index
    cdef bint is_reversed = stack.column_stride < 0
    cdef const u8* source
    cdef u64 word
    for grid in range(stack.grids):
        for index in range((stack.columns + 7) // 8):
            first = min(8 * index, stack.columns - 8)
            source = stack.cells + grid * stack.grid_stride + (-first - 7 if is_reversed else first)
            for row in range(stack.rows):
                memcpy(&word, source + row * stack.row_stride, 8)
                word = reversed_bytes(word) if is_reversed else word
                memcpy(out + (grid * stack.rows + row) * stack.columns + first, &word, 8)


cdef inline void swap_blocks(u64* words, int side, u64 mask) noexcept nogil:
    """One of the three rounds that transpose 8 x 8 bytes."""
    cdef int index
    cdef u64 changed
    for index in range(8):
        if not index & side:
            changed = (words[index] >> 8 * side ^ words[index + side]) & mask
            words[index] ^= changed << 8 * side
            words[index + side] ^= changed


cdef inline void copy_across_grids(ByteStack stack, u8* out) noexcept nogil:
    """For a grid stride of 1, as in Fortran order, and eight grids or more."""
    cdef intp group, grid, row, first, index, each, size = stack.rows * stack.columns
    cdef const u8* source
    cdef u64 words[8]
    for group in range((stack.grids + 7) // 8):
        grid = min(8 * group, stack.grids - 8)
        for row in range(stack.rows):
            for index in range((stack.columns + 7) // 8):
                first = min(8 * index, stack.columns - 8)
                source = stack.cells + grid + row * stack.row_stride + first * stack.column_stride
                for each in range(8):
                    memcpy(&words[each], source + each * stack.column_stride, 8)
                swap_blocks(words, 4, 0x00000000FFFFFFFFULL)
                swap_blocks(words, 2, 0x0000FFFF0000FFFFULL)
                swap_blocks(words, 1, 0x00FF00FF00FF00FFULL)
                for each in range(8):
                    memcpy(out + (grid + each) * size + row * stack.columns + first, &words[each], 8)
