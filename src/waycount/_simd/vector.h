/* Vector primitives: one header for each instruction set, all with the same names.
 * vector.pxd lists them and says what each does. setup.py picks one by a macro. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "../_base/platform.h"

/* Broadcasting a bit from memory takes no arithmetic unit; from a register it takes two. */
#define FOUR_BITS(n) 1ull << (n), 2ull << (n), 4ull << (n), 8ull << (n)
#define ALL_BITS {FOUR_BITS(0), FOUR_BITS(4), FOUR_BITS(8), FOUR_BITS(12), \
                  FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)}
static const uint32_t BITS32[32] = ALL_BITS;
static const uint64_t BITS64[32] = ALL_BITS;

#if defined(WAYCOUNT_AVX512)
#include "avx512.h"
#elif defined(WAYCOUNT_AVX2)
#include "avx2.h"
#elif defined(WAYCOUNT_NEON)
#include "neon.h"
#elif (defined(__x86_64__) || defined(_M_X64)) && !defined(WAYCOUNT_PLAIN_C)
#include "sse2.h"
#else
#include "plain.h"
#endif

enum { DOUBLES = VECTOR_BYTES / 8 }; /* in a vector */

/* Keeps a value that is used twice in a register. GCC would load it twice, and loads are the scarcer on x86. */
INLINE vec v_held(vec a) {
#if defined(__GNUC__) && (defined(WAYCOUNT_AVX2) || defined(__AVX512F__) && defined(WAYCOUNT_AVX512))
    __asm__("" : "+v"(a));
#endif
    return a;
}

/* The same for a gate. GCC would load a mask register by way of an integer one. */
INLINE gate v_held_gate(gate g) {
#if defined(__GNUC__) && defined(WAYCOUNT_AVX2)
    g = v_held(g);
#elif defined(__GNUC__) && defined(WAYCOUNT_AVX512) && defined(__AVX512F__)
    __asm__("" : "+Yk"(g));
#endif
    return g;
}

/* a - b, to the last bit. AMD's family 26 takes maxima on its adders, which leaves the multipliers idle. */
INLINE vec v_fgap(vec a, vec b) {
#if defined(WAYCOUNT_AVX512)
    return v_fma(b, v_ffill(-1), a);
#else
    return v_fsub(a, b);
#endif
}

/* The last lane is *first, and each lane before it lies `stride` further on. */
INLINE vec v_gather64(const double *first, ptrdiff_t stride) {
#if defined(WAYCOUNT_AVX2)
    return OF_PD(_mm256_set_pd(first[0], first[stride], first[2 * stride], first[3 * stride]));
#elif defined(WAYCOUNT_AVX512)
    const double *later = first + 4 * stride;
    return OF_PD(_mm512_set_pd(first[0], first[stride], first[2 * stride], first[3 * stride],
                               later[0], later[stride], later[2 * stride], later[3 * stride]));
#elif defined(WAYCOUNT_NEON)
    return OF_PD(vcombine_f64(vld1_f64(first + stride), vld1_f64(first)));
#elif VECTOR_BYTES == 16
    return OF_PD(_mm_set_pd(first[0], first[stride]));
#else
    (void)stride;
    return v_load(first);
#endif
}

#ifndef WAYCOUNT_AVX2
#define PREPARES_PLANES 0
#define v_in_order(a, size) (a)
INLINE vec v_prepare32(vec plane) { return plane; }
INLINE vec v_unless32(const vec *plane, ptrdiff_t bit, vec a) { return v_drop32(v_gate32(*plane, bit), a); }
INLINE void v_pair32(vec wall, vec straight, vec *early, vec *late) { *early = wall, *late = straight; }
#define v_turn_paired32 v_turn32
#endif

#if !defined(WAYCOUNT_AVX2) && !defined(WAYCOUNT_AVX512)
INLINE vec v_turn32(const vec *wall, const vec *straight, ptrdiff_t bit, vec kept, vec a, vec b, vec m) {
    return v_pick32(v_gate32(*straight, bit), kept, v_unless32(wall, bit, v_addmod32(a, b, m)));
}
#endif

#ifndef WAYCOUNT_AVX512
enum { FED_WORDS = 1, MASKS_ARE_FREE = 0 };
typedef cells32 fed_cells;
#define f_zero c_zero
INLINE int f_above(fed_cells a, uint8_t code) { return c_above(a, code) != 0; }
INLINE fed_cells f_planes(fed_cells highest, const uint8_t *cells, char *wall, ptrdiff_t straight, ptrdiff_t next) {
    cells32 codes = c_load(cells);
    uint32_t walls = c_equal(codes, 1), straights = c_equal(codes, 2);
    (void)next;
    memcpy(wall, &walls, 4);
    memcpy(wall + straight, &straights, 4);
    return c_max(highest, codes);
}
#endif
