/* Shared by AVX2 and AVX-512: 32 grid cells in one 256-bit register, and loads from two rows. */
typedef __m256i cells32;

INLINE cells32 c_zero(void) { return _mm256_setzero_si256(); }
INLINE cells32 c_load(const uint8_t *p) { return _mm256_loadu_si256((const __m256i *)p); }
INLINE cells32 c_max(cells32 a, cells32 b) { return _mm256_max_epu8(a, b); }
INLINE uint32_t c_equal(cells32 a, uint8_t code) {
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(a, _mm256_set1_epi8((char)code)));
}
INLINE uint32_t c_above(cells32 a, uint8_t code) {
    return ~c_equal(c_max(a, _mm256_set1_epi8((char)code)), code);
}

INLINE __m256d two_rows(const char *low, const char *high) {
    __m256i first = _mm256_castsi128_si256(_mm_loadu_si128((const __m128i *)low));
    return _mm256_castsi256_pd(_mm256_insertf128_si256(first, _mm_loadu_si128((const __m128i *)high), 1));
}
