/* AVX-512 F, BW, DQ and VL. A gate is a mask register. */
#include <immintrin.h>

#include "cells_avx2.h"

#define VECTOR_BYTES 64
typedef __m512i vec;
typedef __m512d reals;
typedef __mmask16 gate;

#define AS_PD _mm512_castsi512_pd
#define OF_PD _mm512_castpd_si512

INLINE vec v_load(const void *p) { return _mm512_loadu_si512(p); }
INLINE void v_store(void *p, vec a) { _mm512_storeu_si512(p, a); }
INLINE vec v_fill64(uint64_t x) { return _mm512_set1_epi64((long long)x); }
INLINE vec v_and(vec a, vec b) { return _mm512_and_si512(a, b); }
INLINE vec v_or(vec a, vec b) { return _mm512_or_si512(a, b); }
INLINE vec v_xor(vec a, vec b) { return _mm512_xor_si512(a, b); }
INLINE int v_any(vec a) { return _mm512_test_epi64_mask(a, a) != 0; }
INLINE vec v_add32(vec a, vec b) { return _mm512_add_epi32(a, b); }
INLINE vec v_min32(vec a, vec b) { return _mm512_min_epu32(a, b); }
INLINE vec v_equal32(vec a, vec b) { return _mm512_maskz_mov_epi32(_mm512_cmpeq_epi32_mask(a, b), _mm512_set1_epi32(-1)); }
INLINE vec v_add64(vec a, vec b) { return _mm512_add_epi64(a, b); }
INLINE vec v_shl64(vec a, int n) { return _mm512_sllv_epi64(a, v_fill64(n)); }
INLINE vec v_shr64(vec a, int n) { return _mm512_srlv_epi64(a, v_fill64(n)); }
INLINE vec v_mul32(vec a, vec b) { return _mm512_mul_epu32(a, b); }
INLINE vec v_equal8(vec a, uint8_t code) { return _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(a, _mm512_set1_epi8((char)code))); }

INLINE vec packed_in_order(vec a) { return _mm512_permutexvar_epi64(_mm512_set_epi64(7, 5, 3, 1, 6, 4, 2, 0), a); }
INLINE vec v_halve64(vec a, vec b) {
    return _mm512_permutex2var_epi32(a, _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0), b);
}
INLINE vec v_halve32(vec a, vec b) { return packed_in_order(_mm512_packs_epi32(a, b)); }
INLINE vec v_halve16(vec a, vec b) { return packed_in_order(_mm512_packus_epi16(a, b)); }
INLINE vec v_fadd32(vec a, vec b) { return _mm512_castps_si512(_mm512_add_ps(_mm512_castsi512_ps(a), _mm512_castsi512_ps(b))); }

/* Gates hold the lanes whose bit is clear, so that dropping folds into the instruction before. */
enum { MASKS_ARE_FREE = 1 };
INLINE gate v_gate32(vec plane, ptrdiff_t bit) {
    return _mm512_testn_epi32_mask(plane, _mm512_set1_epi32((int)BITS32[bit]));
}
INLINE gate v_gate64(vec plane, ptrdiff_t bit) { return _mm512_testn_epi64_mask(plane, v_fill64(BITS64[bit])); }
INLINE vec v_pick32(gate g, vec a, vec b) { return _mm512_mask_blend_epi32(g, a, b); }
INLINE vec v_pick64(gate g, vec a, vec b) { return _mm512_mask_blend_epi64((__mmask8)g, a, b); }
INLINE vec v_drop32(gate g, vec a) { return _mm512_maskz_mov_epi32(g, a); }
INLINE vec v_drop64(gate g, vec a) { return _mm512_maskz_mov_epi64((__mmask8)g, a); }

INLINE vec v_addmod32(vec a, vec b, vec m) {
    vec sum = _mm512_add_epi32(a, b);
    return _mm512_min_epu32(sum, _mm512_sub_epi32(sum, m));
}
INLINE vec v_addmod64(vec a, vec b, vec m) {
    vec sum = v_add64(a, b);
    return _mm512_min_epu64(sum, _mm512_sub_epi64(sum, m));
}

INLINE vec v_shift32(vec a, const uint32_t *in, uint32_t *out) {
    vec shifted = _mm512_alignr_epi32(_mm512_set1_epi32((int)*in), a, 1);
    *out = (uint32_t)_mm_cvtsi128_si32(_mm512_castsi512_si128(a));
    return shifted;
}
INLINE vec v_shift64(vec a, const uint64_t *in, uint64_t *out) {
    vec shifted = _mm512_alignr_epi64(v_fill64(*in), a, 1);
    *out = (uint64_t)_mm_cvtsi128_si64(_mm512_castsi512_si128(a));
    return shifted;
}

INLINE reals load_reals(const double *p) { return _mm512_loadu_pd(p); }
INLINE void store_reals(double *p, reals a) { _mm512_storeu_pd(p, a); }
INLINE vec v_ffill(double x) { return OF_PD(_mm512_set1_pd(x)); }
INLINE vec v_fadd(vec a, vec b) { return OF_PD(_mm512_add_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fsub(vec a, vec b) { return OF_PD(_mm512_sub_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fmul(vec a, vec b) { return OF_PD(_mm512_mul_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fdiv(vec a, vec b) { return OF_PD(_mm512_div_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fsqrt(vec a) { return OF_PD(_mm512_sqrt_pd(AS_PD(a))); }
INLINE vec v_fmin(vec a, vec b) { return OF_PD(_mm512_min_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fmax(vec a, vec b) { return OF_PD(_mm512_max_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fma(vec a, vec b, vec c) { return OF_PD(_mm512_fmadd_pd(AS_PD(a), AS_PD(b), AS_PD(c))); }
INLINE vec v_fless(vec a, vec b) { return _mm512_movm_epi64(_mm512_cmp_pd_mask(AS_PD(a), AS_PD(b), _CMP_LT_OQ)); }

INLINE __m512d four_rows(const char **rows, ptrdiff_t offset) {
    __m512d low = _mm512_castpd256_pd512(two_rows(rows[0] + offset, rows[2] + offset));
    return _mm512_insertf64x4(low, two_rows(rows[4] + offset, rows[6] + offset), 1);
}
INLINE void v_columns64(const char **rows, ptrdiff_t offset, vec *out) {
    __m512d even = four_rows(rows, offset), odd = four_rows(rows + 1, offset);
    out[0] = OF_PD(_mm512_unpacklo_pd(even, odd)), out[1] = OF_PD(_mm512_unpackhi_pd(even, odd));
}
INLINE void v_columns32(const char **rows, ptrdiff_t offset, vec *out) {
    __m256 four[4];
    for (int k = 0; k < 4; k++) four[k] = _mm256_castpd_ps(two_rows(rows[k] + offset, rows[k + 4] + offset));
    __m256 low = _mm256_unpacklo_ps(four[0], four[1]), later_low = _mm256_unpacklo_ps(four[2], four[3]);
    __m256 high = _mm256_unpackhi_ps(four[0], four[1]), later_high = _mm256_unpackhi_ps(four[2], four[3]);
    out[0] = OF_PD(_mm512_cvtps_pd(_mm256_shuffle_ps(low, later_low, 0x44)));
    out[1] = OF_PD(_mm512_cvtps_pd(_mm256_shuffle_ps(low, later_low, 0xee)));
    out[2] = OF_PD(_mm512_cvtps_pd(_mm256_shuffle_ps(high, later_high, 0x44)));
    out[3] = OF_PD(_mm512_cvtps_pd(_mm256_shuffle_ps(high, later_high, 0xee)));
}

/* A city cell takes six operations: two bit tests, this add and subtract, and one `min` for each way out. */
INLINE vec v_turn32(const vec *wall, const vec *straight, ptrdiff_t bit, vec kept, vec a, vec b, vec m) {
    vec sum = _mm512_maskz_add_epi32(v_gate32(*wall, bit), a, b);
    return _mm512_mask_min_epu32(kept, v_gate32(*straight, bit), sum, _mm512_sub_epi32(sum, m));
}

enum { FED_WORDS = 2 };
typedef __m512i fed_cells;
INLINE fed_cells f_zero(void) { return _mm512_setzero_si512(); }
INLINE int f_above(fed_cells a, uint8_t code) { return _mm512_cmpgt_epu8_mask(a, _mm512_set1_epi8((char)code)) != 0; }
INLINE void put_halves(char *low, ptrdiff_t next, uint64_t bits) {
    uint32_t high = (uint32_t)(bits >> 32);
    memcpy(low, &bits, 4);
    memcpy(low + next, &high, 4);
}
INLINE fed_cells f_planes(fed_cells highest, const uint8_t *cells, char *wall, ptrdiff_t straight, ptrdiff_t next) {
    vec codes = v_load(cells);
    put_halves(wall, next, _mm512_cmpeq_epi8_mask(codes, _mm512_set1_epi8(1)));
    put_halves(wall + straight, next, _mm512_cmpeq_epi8_mask(codes, _mm512_set1_epi8(2)));
    return _mm512_max_epu8(highest, codes);
}
