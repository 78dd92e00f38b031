# The one dense operation of an elimination:  out[r, :] += the sum over t of a[t, r] * b[t, :].

from waycount._base.types cimport intp
from waycount._simd.vector cimport DOUBLES
from waycount._sparse.numbers cimport Numbers, load, plus_product, repeated, store
from waycount._sparse.pace cimport Pace, keep_pace

cdef enum:
    TILE_ROWS = 4
    TILE_VECTORS = 3    # the tile, a row of b and a factor then fill the 16 registers of AVX2
    MOST_DEPTH = 128    # so that a strip of b stays in the first cache
    MOST_ROWS = 128     # and a block of a in the second

cdef struct Product:
    double* out
    const double* a
    const double* b
    intp out_pitch, pitch   # the second is that of a and of b
    intp rows, vectors, depth
    intp gap


cdef inline void add_tile(
    const Product* product, double* out, const double* a, const double* b, intp depth, intp rows, intp vectors,
    bint wide,
) noexcept nogil:
    cdef Numbers sums[TILE_ROWS][TILE_VECTORS]
    cdef Numbers line[TILE_VECTORS]
    cdef Numbers factor
    cdef intp row, vector, _, gap = product.gap, pitch = product.pitch, out_pitch = product.out_pitch
    for row in range(rows):
        for vector in range(vectors):
            sums[row][vector] = load(out + row * out_pitch + vector * DOUBLES, gap, wide)
    for _ in range(depth):
        for vector in range(vectors):
            line[vector] = load(b + vector * DOUBLES, gap, wide)
        for row in range(rows):
            factor = repeated(a + row, gap, wide)
            for vector in range(vectors):
                sums[row][vector] = plus_product(sums[row][vector], factor, line[vector], wide)
        a += pitch
        b += pitch
    for row in range(rows):
        for vector in range(vectors):
            store(out + row * out_pitch + vector * DOUBLES, sums[row][vector], gap, wide)


cdef inline void add_strip(
    const Product* product, double* out, const double* a, const double* b, intp depth, intp rows, intp vectors,
    bint wide,
) noexcept nogil:
    cdef intp row = 0
    while row + TILE_ROWS <= rows:
        add_tile(product, out + row * product.out_pitch, a + row, b, depth, TILE_ROWS, vectors, wide)
        row += TILE_ROWS
    if row + 2 <= rows:
        add_tile(product, out + row * product.out_pitch, a + row, b, depth, 2, vectors, wide)
        row += 2
    if row < rows:
        add_tile(product, out + row * product.out_pitch, a + row, b, depth, 1, vectors, wide)


cdef inline int add_product(const Product* product, bint only_upper, Pace* pace, bint wide) except -1 nogil:
    """With `only_upper`, the entries under the diagonal may be left out."""
    cdef intp first = 0, first_row, vector, depth, rows, vectors
    cdef double* out
    cdef const double* a
    cdef const double* b
    while first < product.depth:
        depth, first_row = min(product.depth - first, MOST_DEPTH), 0
        while first_row < product.rows:
            a = product.a + first * product.pitch + first_row
            vector = first_row // DOUBLES if only_upper else 0
            while vector < product.vectors:
                vectors = 1 if wide else min(product.vectors - vector, TILE_VECTORS)
                rows = min(product.rows - first_row, MOST_ROWS)
                if only_upper:
                    rows = min(rows, (vector + vectors) * DOUBLES - first_row)
                out = product.out + first_row * product.out_pitch + vector * DOUBLES
                b = product.b + first * product.pitch + vector * DOUBLES
                if vectors == 1:
                    add_strip(product, out, a, b, depth, rows, 1, wide)
                elif vectors == 2:
                    add_strip(product, out, a, b, depth, rows, 2, wide)
                else:
                    add_strip(product, out, a, b, depth, rows, TILE_VECTORS, wide)
                vector += vectors
            keep_pace(pace, depth * min(product.rows, MOST_ROWS) * product.vectors // 4)
            first_row += MOST_ROWS
        first += MOST_DEPTH
    return 0
