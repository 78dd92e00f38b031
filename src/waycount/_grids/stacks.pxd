# Laying out a stack of small grids of bytes end to end, eight cells at a time. A row has eight cells or more, and
# its last word overlaps the one before.

from libc.string cimport memcpy, memset

from waycount._base.types cimport intp, u64, u8

cdef enum:
    ACROSS = 32     # grids that are transposed at once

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


cdef inline void riffle(const u8* source, u8* out) noexcept nogil:
    """Interleave a block's two halves, which compilers do in vectors. Three times over, that transposes it."""
    cdef intp index
    for index in range(4 * ACROSS):
        out[2 * index], out[2 * index + 1] = source[index], source[4 * ACROSS + index]


cdef inline void copy_across_grids(ByteStack stack, u8* out) noexcept nogil:
    """For a grid stride of 1, as in Fortran order."""
    cdef intp group, grid, count, row, first, index, each, size = stack.rows * stack.columns
    cdef const u8* source
    cdef u8 block[8 * ACROSS]
    cdef u8 spare[8 * ACROSS]
    memset(block, 0, sizeof(block))
    for group in range((stack.grids + ACROSS - 1) // ACROSS):
        grid = group * ACROSS
        count = min(<intp>ACROSS, stack.grids - grid)
        for row in range(stack.rows):
            for index in range((stack.columns + 7) // 8):
                first = min(8 * index, stack.columns - 8)
                source = stack.cells + grid + row * stack.row_stride + first * stack.column_stride
                for each in range(8):
                    if count == ACROSS:     # a constant size needs no call
                        memcpy(block + each * ACROSS, source + each * stack.column_stride, ACROSS)
                    else:
                        memcpy(block + each * ACROSS, source + each * stack.column_stride, count)
                riffle(block, spare)
                riffle(spare, block)
                riffle(block, spare)
                for each in range(count):
                    memcpy(out + (grid + each) * size + row * stack.columns + first, spare + 8 * each, 8)
