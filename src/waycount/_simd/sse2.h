/* SSE2, which every x86-64 CPU has: the portable back end there.
 * A gate is all ones in the lanes whose bit is clear. */
#include <emmintrin.h>

#define VECTOR_BYTES 16
typedef __m128i vec;
typedef __m128d reals;
typedef __m128i gate;
typedef struct { __m128i low, high; } cells32;

#define AS_PD _mm_castsi128_pd
#define OF_PD _mm_castpd_si128

INLINE vec v_load(const void *p) { return _mm_loadu_si128((const vec *)p); }
INLINE void v_store(void *p, vec a) { _mm_storeu_si128((vec *)p, a); }
INLINE vec v_fill64(uint64_t x) { return _mm_set1_epi64x((long long)x); }
INLINE vec v_and(vec a, vec b) { return _mm_and_si128(a, b); }
INLINE vec v_or(vec a, vec b) { return _mm_or_si128(a, b); }
INLINE vec v_xor(vec a, vec b) { return _mm_xor_si128(a, b); }
INLINE int v_any(vec a) { return _mm_movemask_epi8(_mm_cmpeq_epi8(a, _mm_setzero_si128())) != 0xffff; }
INLINE vec v_add32(vec a, vec b) { return _mm_add_epi32(a, b); }
INLINE vec v_min32(vec a, vec b) {
    /* b - a is negative, and b is too small to have made it wrap. */
    vec less = _mm_sub_epi32(b, a);
    return v_add32(a, v_and(less, _mm_srai_epi32(_mm_andnot_si128(b, less), 31)));
}
INLINE vec v_equal32(vec a, vec b) { return _mm_cmpeq_epi32(a, b); }
INLINE vec v_add64(vec a, vec b) { return _mm_add_epi64(a, b); }
INLINE vec v_shl64(vec a, int n) { return _mm_sll_epi64(a, _mm_cvtsi32_si128(n)); }
INLINE vec v_shr64(vec a, int n) { return _mm_srl_epi64(a, _mm_cvtsi32_si128(n)); }
INLINE vec v_mul32(vec a, vec b) { return _mm_mul_epu32(a, b); }
INLINE vec v_equal8(vec a, uint8_t code) { return _mm_cmpeq_epi8(a, _mm_set1_epi8((char)code)); }

#define AS_PS _mm_castsi128_ps
#define OF_PS _mm_castps_si128
INLINE vec v_halve64(vec a, vec b) { return OF_PS(_mm_shuffle_ps(AS_PS(a), AS_PS(b), 0x88)); }
INLINE vec v_halve32(vec a, vec b) { return _mm_packs_epi32(a, b); }
INLINE vec v_halve16(vec a, vec b) { return _mm_packus_epi16(a, b); }
INLINE vec v_fadd32(vec a, vec b) { return OF_PS(_mm_add_ps(AS_PS(a), AS_PS(b))); }

INLINE gate v_gate32(vec plane, ptrdiff_t bit) {
    return _mm_cmpeq_epi32(v_and(plane, _mm_set1_epi32((int)BITS32[bit])), _mm_setzero_si128());
}
INLINE gate v_gate64(vec plane, ptrdiff_t bit) { return _mm_shuffle_epi32(v_gate32(plane, bit), 0xa0); }
INLINE vec v_pick32(gate g, vec a, vec b) { return v_xor(a, v_and(g, v_xor(a, b))); }
#define v_pick64 v_pick32
#define v_drop32 v_and
#define v_drop64 v_and

INLINE vec v_addmod32(vec a, vec b, vec m) {
    vec less = _mm_sub_epi32(_mm_add_epi32(a, b), m);
    return _mm_add_epi32(less, v_and(m, _mm_srai_epi32(less, 31)));
}
INLINE vec v_addmod64(vec a, vec b, vec m) {
    vec less = _mm_sub_epi64(v_add64(a, b), m);
    return v_add64(less, v_and(m, _mm_shuffle_epi32(_mm_srai_epi32(less, 31), 0xf5)));
}

INLINE vec v_shift32(vec a, const uint32_t *in, uint32_t *out) {
    vec shifted = v_or(_mm_srli_si128(a, 4), _mm_slli_si128(_mm_cvtsi32_si128((int)*in), 12));
    *out = (uint32_t)_mm_cvtsi128_si32(a);
    return shifted;
}
INLINE vec v_shift64(vec a, const uint64_t *in, uint64_t *out) {
    vec shifted = _mm_unpackhi_epi64(a, v_fill64(*in));
    *out = (uint64_t)_mm_cvtsi128_si64(a);
    return shifted;
}

INLINE reals load_reals(const double *p) { return _mm_loadu_pd(p); }
INLINE void store_reals(double *p, reals a) { _mm_storeu_pd(p, a); }
INLINE vec v_ffill(double x) { return OF_PD(_mm_set1_pd(x)); }
INLINE vec v_fadd(vec a, vec b) { return OF_PD(_mm_add_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fsub(vec a, vec b) { return OF_PD(_mm_sub_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fmul(vec a, vec b) { return OF_PD(_mm_mul_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fdiv(vec a, vec b) { return OF_PD(_mm_div_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fsqrt(vec a) { return OF_PD(_mm_sqrt_pd(AS_PD(a))); }
INLINE vec v_fmin(vec a, vec b) { return OF_PD(_mm_min_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fmax(vec a, vec b) { return OF_PD(_mm_max_pd(AS_PD(a), AS_PD(b))); }
INLINE vec v_fma(vec a, vec b, vec c) { return v_fadd(v_fmul(a, b), c); }
INLINE vec v_fless(vec a, vec b) { return OF_PD(_mm_cmplt_pd(AS_PD(a), AS_PD(b))); }

INLINE void v_columns64(const char **rows, ptrdiff_t offset, vec *out) {
    vec a = v_load(rows[0] + offset), b = v_load(rows[1] + offset);
    out[0] = _mm_unpacklo_epi64(a, b), out[1] = _mm_unpackhi_epi64(a, b);
}
INLINE void v_columns32(const char **rows, ptrdiff_t offset, vec *out) {
    __m128 a = AS_PS(v_load(rows[0] + offset)), b = AS_PS(v_load(rows[1] + offset));
    __m128 low = _mm_unpacklo_ps(a, b), high = _mm_unpackhi_ps(a, b);
    out[0] = OF_PD(_mm_cvtps_pd(low)), out[1] = OF_PD(_mm_cvtps_pd(_mm_movehl_ps(low, low)));
    out[2] = OF_PD(_mm_cvtps_pd(high)), out[3] = OF_PD(_mm_cvtps_pd(_mm_movehl_ps(high, high)));
}

INLINE cells32 c_pair(vec low, vec high) {
    cells32 pair = {low, high};
    return pair;
}
INLINE cells32 c_zero(void) { return c_pair(_mm_setzero_si128(), _mm_setzero_si128()); }
INLINE cells32 c_load(const uint8_t *p) { return c_pair(v_load(p), v_load(p + 16)); }
INLINE cells32 c_max(cells32 a, cells32 b) {
    return c_pair(_mm_max_epu8(a.low, b.low), _mm_max_epu8(a.high, b.high));
}
INLINE uint32_t c_equal(cells32 a, uint8_t code) {
    vec codes = _mm_set1_epi8((char)code);
    return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(a.low, codes))
         | (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(a.high, codes)) << 16;
}
INLINE uint32_t c_above(cells32 a, uint8_t code) {
    vec codes = _mm_set1_epi8((char)code);
    return ~c_equal(c_max(a, c_pair(codes, codes)), code);
}
