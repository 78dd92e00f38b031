/* For emulate.sh: AVX-512 through SIMDe, on a CPU with AVX2. What SIMDe 0.7 lacks is written from Intel's guide. */
#include <immintrin.h>
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#define __m512i simde__m512i
#undef _mm512_testn_epi32_mask
#define _mm512_testn_epi32_mask(a, b) ((__mmask16)~simde_mm512_test_epi32_mask(a, b))
#undef _mm512_testn_epi64_mask
#define _mm512_testn_epi64_mask(a, b) ((__mmask8)~simde_mm512_test_epi64_mask(a, b))

static inline simde__m512i align_right(simde__m512i high, simde__m512i low, int bytes) {
    simde__m512i both[2] = {low, high}, shifted;
    memcpy(&shifted, (char *)both + bytes, sizeof shifted);
    return shifted;
}
#undef _mm512_alignr_epi32
#define _mm512_alignr_epi32(high, low, lanes) align_right(high, low, 4 * (lanes))
#undef _mm512_alignr_epi64
#define _mm512_alignr_epi64(high, low, lanes) align_right(high, low, 8 * (lanes))

#define __m512d simde__m512d
static inline simde__m512d widened(__m256 floats) {
    float given[8];
    double wide[8];
    memcpy(given, &floats, sizeof given);
    for (int lane = 0; lane < 8; lane++) wide[lane] = given[lane];
    return simde_mm512_loadu_pd(wide);
}
#undef _mm512_cvtps_pd
#define _mm512_cvtps_pd widened
