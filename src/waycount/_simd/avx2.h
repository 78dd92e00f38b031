/* AVX2 with FMA. A gate is all ones in the lanes whose bit is clear. */
#include <immintrin.h>

#include "cells_avx2.h"

#define VECTOR_BYTES 32
typedef __m256i vec;
typedef __m256d reals;
typedef __m256i gate;

#ifdef __GNUC__
#define IS_CONSTANT __builtin_constant_p
#else
#define IS_CONSTANT(n) 0
#endif

#define AS_PD _mm256_castsi256_pd
#define OF_PD _mm256_castpd_si256

INLINE vec v_load(const void *p) { return _mm256_loadu_si256((const vec *)p); }
INLINE void v_store(void *p, vec a) { _mm256_storeu_si256((vec *)p, a); }
INLINE vec v_fill64(uint64_t x) { return _mm256_set1_epi64x((long long)x); }
INLINE vec v_and(vec a, vec b) { return _mm256_and_si256(a, b); }
INLINE vec v_or(vec a, vec b) { return _mm256_or_si256(a, b); }
INLINE vec v_xor(vec a, vec b) { return _mm256_xor_si256(a, b); }
INLINE int v_any(vec a) { return !_mm256_testz_si256(a, a); }
INLINE vec v_add32(vec a, vec b) { return _mm256_add_epi32(a, b); }
INLINE vec v_min32(vec a, vec b) { return _mm256_min_epu32(a, b); }
INLINE vec v_equal32(vec a, vec b) { return _mm256_cmpeq_epi32(a, b); }
INLINE vec v_add64(vec a, vec b) { return _mm256_add_epi64(a, b); }
/* A count in a vector is slow on older AMD cores, and one in a register on Intel's. */
INLINE vec v_shl64(vec a, int n) { return IS_CONSTANT(n) ? _mm256_slli_epi64(a, n) : _mm256_sllv_epi64(a, v_fill64(n)); }
INLINE vec v_shr64(vec a, int n) { return IS_CONSTANT(n) ? _mm256_srli_epi64(a, n) : _mm256_srlv_epi64(a, v_fill64(n)); }
INLINE vec v_mul32(vec a, vec b) { return _mm256_mul_epu32(a, b); }
INLINE vec v_equal8(vec a, uint8_t code) { return _mm256_cmpeq_epi8(a, _mm256_set1_epi8((char)code)); }

#define AS_PS _mm256_castsi256_ps
#define OF_PS _mm256_castps_si256
/* These keep to each 128-bit half, since crossing is slow. v_in_order then crosses once. */
INLINE vec v_halve64(vec a, vec b) { return OF_PS(_mm256_shuffle_ps(AS_PS(a), AS_PS(b), 0x88)); }
INLINE vec v_halve32(vec a, vec b) { return _mm256_packs_epi32(a, b); }
INLINE vec v_halve16(vec a, vec b) { return _mm256_packus_epi16(a, b); }
INLINE vec v_in_order(vec a, ptrdiff_t size) {
    __m128i pairs = _mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
    if (size == 4) return _mm256_permutevar8x32_epi32(a, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    a = _mm256_permute4x64_epi64(a, 0xd8);
    return size == 2 ? a : _mm256_shuffle_epi8(a, _mm256_broadcastsi128_si256(pairs));
}
INLINE vec v_fadd32(vec a, vec b) { return OF_PS(_mm256_add_ps(AS_PS(a), AS_PS(b))); }

INLINE gate v_gate32(vec plane, ptrdiff_t bit) {
    return _mm256_cmpeq_epi32(v_and(plane, _mm256_set1_epi32((int)BITS32[bit])), _mm256_setzero_si256());
}
INLINE gate v_gate64(vec plane, ptrdiff_t bit) {
    return _mm256_cmpeq_epi64(v_and(plane, v_fill64(BITS64[bit])), _mm256_setzero_si256());
}
INLINE vec v_pick32(gate g, vec a, vec b) {
#if defined(__GNUC__) && !defined(__clang__)
    /* GCC 12 puts a needless comparison before the intrinsic. */
    __asm__("vpblendvb %3, %2, %1, %0" : "=x"(a) : "x"(a), "x"(b), "x"(g));
    return a;
#else
    return _mm256_blendv_epi8(a, b, g);
#endif
}
#define v_pick64 v_pick32
#define v_drop32 v_and
#define v_drop64 v_and

/* Multiplying by a sign takes two operations where a gate takes three, given planes whose bits are set where open.
 * Bit 31 would be a negative sign, so it is read as bit 15 of a vector that lies two bytes further on. */
#define PREPARES_PLANES 1
static const uint32_t SIGN_BITS[32] = {FOUR_BITS(0), FOUR_BITS(4), FOUR_BITS(8), FOUR_BITS(12), FOUR_BITS(16),
                                       FOUR_BITS(20), FOUR_BITS(24), 1 << 28, 1 << 29, 1 << 30, 1 << 15};
INLINE vec v_prepare32(vec plane) { return _mm256_xor_si256(plane, v_fill64(~0ull)); }
static const uint32_t FURTHER[32] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                                     0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2};
INLINE vec v_unless32(const vec *plane, ptrdiff_t bit, vec a) {
    vec open = v_load((const char *)plane + FURTHER[bit]);
    return _mm256_sign_epi32(a, v_and(open, _mm256_set1_epi32((int)SIGN_BITS[bit])));
}

INLINE vec v_addmod32(vec a, vec b, vec m) {
    vec sum = _mm256_add_epi32(a, b);
    return _mm256_min_epu32(sum, _mm256_sub_epi32(sum, m));
}
INLINE vec v_turn32(const vec *wall, const vec *straight, ptrdiff_t bit, vec kept, vec a, vec b, vec m) {
    vec open = v_load((const char *)straight + FURTHER[bit]);
    gate keeps = _mm256_cmpeq_epi32(v_and(open, _mm256_set1_epi32((int)SIGN_BITS[bit])), _mm256_setzero_si256());
    return v_pick32(keeps, v_unless32(wall, bit, v_addmod32(a, b, m)), kept);
}
/* Paired, a lane holds 16 steps: its low half is set where there is no wall, its high half on straight-only cells.
 * One mask then reads both. The sign is negative only on a straight-only cell, where the sum is not picked. */
#define FOUR_PAIRS(n) 0x10001u << (n), 0x20002u << (n), 0x40004u << (n), 0x80008u << (n)
#define ALL_PAIRS FOUR_PAIRS(0), FOUR_PAIRS(4), FOUR_PAIRS(8), FOUR_PAIRS(12)
static const uint32_t PAIR_BITS[32] = {ALL_PAIRS, ALL_PAIRS};
INLINE void v_pair32(vec wall, vec straight, vec *early, vec *late) {
    vec passable = v_prepare32(wall);
    *early = _mm256_blend_epi16(passable, _mm256_slli_epi32(straight, 16), 0xaa);
    *late = _mm256_blend_epi16(_mm256_srli_epi32(passable, 16), straight, 0xaa);
}
INLINE vec v_turn_paired32(const vec *early, const vec *late, ptrdiff_t bit, vec kept, vec a, vec b, vec m) {
    vec pair = _mm256_set1_epi32((int)PAIR_BITS[bit]);
    vec found = v_and(v_load((const char *)early + (bit & 16) * (((const char *)late - (const char *)early) / 16)), pair);
    return v_pick32(v_equal32(found, pair), _mm256_sign_epi32(v_addmod32(a, b, m), found), kept);
}
INLINE vec v_addmod64(vec a, vec b, vec m) {
    vec sum = v_add64(a, b), less = _mm256_sub_epi64(sum, m);
    return OF_PD(_mm256_blendv_pd(AS_PD(less), AS_PD(sum), AS_PD(less)));
}

INLINE vec v_shift32(vec a, const uint32_t *in, uint32_t *out) {
    vec upper = _mm256_permute2x128_si256(a, _mm256_set1_epi32((int)*in), 0x21);
    *out = (uint32_t)_mm_cvtsi128_si32(_mm256_castsi256_si128(a));
    return _mm256_alignr_epi8(upper, a, 4);
}
INLINE vec v_shift64(vec a, const uint64_t *in, uint64_t *out) {
    vec upper = _mm256_permute2x128_si256(a, v_fill64(*in), 0x21);
    *out = (uint64_t)_mm_cvtsi128_si64(_mm256_castsi256_si128(a));
    return _mm256_alignr_epi8(upper, a, 8);
}

INLINE reals load_reals(const double *p) { return _mm256_loadu_pd(p); }
INLINE void store_reals(double *p, reals a) { _mm256_storeu_pd(p, a); }
INLINE vec v_ffill(double x) { return OF_PD(_mm256_set1_pd(x)); }
INLINE vec v_fadd(vec a, vec b) { return OF_PD(_mm256_add_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fsub(vec a, vec b) { return OF_PD(_mm256_sub_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fmul(vec a, vec b) { return OF_PD(_mm256_mul_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fdiv(vec a, vec b) { return OF_PD(_mm256_div_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fsqrt(vec a) { return OF_PD(_mm256_sqrt_pd(AS_PD(a))); }
INLINE vec v_fmin(vec a, vec b) { return OF_PD(_mm256_min_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fmax(vec a, vec b) { return OF_PD(_mm256_max_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fma(vec a, vec b, vec c) { return OF_PD(_mm256_fmadd_pd(AS_PD(a), AS_PD(b), AS_PD(c))); }
INLINE vec v_fless(vec a, vec b) { return OF_PD(_mm256_cmp_pd(AS_PD(a), AS_PD(b), _CMP_LT_OQ)); }

INLINE void v_columns64(const char **rows, ptrdiff_t offset, vec *out) {
    __m256d even = two_rows(rows[0] + offset, rows[2] + offset), odd = two_rows(rows[1] + offset, rows[3] + offset);
    out[0] = OF_PD(_mm256_unpacklo_pd(even, odd)), out[1] = OF_PD(_mm256_unpackhi_pd(even, odd));
}
INLINE void v_columns32(const char **rows, ptrdiff_t offset, vec *out) {
    __m128 four[4];
    for (int k = 0; k < 4; k++) four[k] = _mm_castsi128_ps(_mm_loadu_si128((const __m128i *)(rows[k] + offset)));
    _MM_TRANSPOSE4_PS(four[0], four[1], four[2], four[3]);
    for (int i = 0; i < 4; i++) out[i] = OF_PD(_mm256_cvtps_pd(four[i]));
}
