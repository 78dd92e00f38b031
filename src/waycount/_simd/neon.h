/* NEON on 64-bit Arm. A gate is all ones in the lanes whose bit is set. */
#include <arm_neon.h>

#define VECTOR_BYTES 16
typedef uint64x2_t vec;
typedef float64x2_t reals;
typedef uint64x2_t gate;
typedef struct { uint8x16_t low, high; } cells32;

#define AS_32 vreinterpretq_u32_u64
#define OF_32 vreinterpretq_u64_u32
#define AS_PD vreinterpretq_f64_u64
#define OF_PD vreinterpretq_u64_f64

INLINE vec v_load(const void *p) { return vreinterpretq_u64_u8(vld1q_u8((const uint8_t *)p)); }
INLINE void v_store(void *p, vec a) { vst1q_u8((uint8_t *)p, vreinterpretq_u8_u64(a)); }
INLINE vec v_fill64(uint64_t x) { return vdupq_n_u64(x); }
INLINE vec v_and(vec a, vec b) { return vandq_u64(a, b); }
INLINE vec v_or(vec a, vec b) { return vorrq_u64(a, b); }
INLINE vec v_xor(vec a, vec b) { return veorq_u64(a, b); }
INLINE int v_any(vec a) { return vmaxvq_u32(AS_32(a)) != 0; }
INLINE vec v_add32(vec a, vec b) { return OF_32(vaddq_u32(AS_32(a), AS_32(b))); }
INLINE vec v_min32(vec a, vec b) { return OF_32(vminq_u32(AS_32(a), AS_32(b))); }
INLINE vec v_equal32(vec a, vec b) { return OF_32(vceqq_u32(AS_32(a), AS_32(b))); }
INLINE vec v_add64(vec a, vec b) { return vaddq_u64(a, b); }
INLINE vec v_shl64(vec a, int n) { return vshlq_u64(a, vdupq_n_s64(n)); }
INLINE vec v_shr64(vec a, int n) { return vshlq_u64(a, vdupq_n_s64(-n)); }
INLINE vec v_mul32(vec a, vec b) { return vmull_u32(vmovn_u64(a), vmovn_u64(b)); }
INLINE vec v_equal8(vec a, uint8_t code) { return vreinterpretq_u64_u8(vceqq_u8(vreinterpretq_u8_u64(a), vdupq_n_u8(code))); }

INLINE vec v_halve64(vec a, vec b) { return OF_32(vuzp1q_u32(AS_32(a), AS_32(b))); }
INLINE vec v_halve32(vec a, vec b) { return vreinterpretq_u64_u16(vuzp1q_u16(vreinterpretq_u16_u64(a), vreinterpretq_u16_u64(b))); }
INLINE vec v_halve16(vec a, vec b) { return vreinterpretq_u64_u8(vuzp1q_u8(vreinterpretq_u8_u64(a), vreinterpretq_u8_u64(b))); }
INLINE vec v_fadd32(vec a, vec b) { return vreinterpretq_u64_f32(vaddq_f32(vreinterpretq_f32_u64(a), vreinterpretq_f32_u64(b))); }

INLINE gate v_gate32(vec plane, ptrdiff_t bit) { return OF_32(vtstq_u32(AS_32(plane), vdupq_n_u32(BITS32[bit]))); }
INLINE gate v_gate64(vec plane, ptrdiff_t bit) { return vtstq_u64(plane, v_fill64(BITS64[bit])); }
INLINE vec v_pick32(gate g, vec a, vec b) { return vbslq_u64(g, a, b); }
INLINE vec v_drop32(gate g, vec a) { return vbicq_u64(a, g); }
#define v_pick64 v_pick32
#define v_drop64 v_drop32

INLINE vec v_addmod32(vec a, vec b, vec m) {
    uint32x4_t sum = vaddq_u32(AS_32(a), AS_32(b));
    return OF_32(vminq_u32(sum, vsubq_u32(sum, AS_32(m))));
}
INLINE vec v_addmod64(vec a, vec b, vec m) {
    vec sum = v_add64(a, b);
    return vsubq_u64(sum, v_and(m, vcgeq_u64(sum, m)));
}

INLINE vec v_shift32(vec a, const uint32_t *in, uint32_t *out) {
    vec shifted = OF_32(vextq_u32(AS_32(a), vld1q_dup_u32(in), 1));
    *out = vgetq_lane_u32(AS_32(a), 0);
    return shifted;
}
INLINE vec v_shift64(vec a, const uint64_t *in, uint64_t *out) {
    vec shifted = vextq_u64(a, vld1q_dup_u64(in), 1);
    *out = vgetq_lane_u64(a, 0);
    return shifted;
}

INLINE reals load_reals(const double *p) { return vld1q_f64(p); }
INLINE void store_reals(double *p, reals a) { vst1q_f64(p, a); }
INLINE vec v_ffill(double x) { return OF_PD(vdupq_n_f64(x)); }
INLINE vec v_fadd(vec a, vec b) { return OF_PD(vaddq_f64(AS_PD(a), AS_PD(b))); }
INLINE vec v_fsub(vec a, vec b) { return OF_PD(vsubq_f64(AS_PD(a), AS_PD(b))); }
INLINE vec v_fmul(vec a, vec b) { return OF_PD(vmulq_f64(AS_PD(a), AS_PD(b))); }
INLINE vec v_fdiv(vec a, vec b) { return OF_PD(vdivq_f64(AS_PD(a), AS_PD(b))); }
INLINE vec v_fsqrt(vec a) { return OF_PD(vsqrtq_f64(AS_PD(a))); }
INLINE vec v_fmin(vec a, vec b) { return OF_PD(vminq_f64(AS_PD(a), AS_PD(b))); }
INLINE vec v_fmax(vec a, vec b) { return OF_PD(vmaxq_f64(AS_PD(a), AS_PD(b))); }
INLINE vec v_fma(vec a, vec b, vec c) { return OF_PD(vfmaq_f64(AS_PD(c), AS_PD(a), AS_PD(b))); }
INLINE vec v_fless(vec a, vec b) { return vcltq_f64(AS_PD(a), AS_PD(b)); }

INLINE void v_columns64(const char **rows, ptrdiff_t offset, vec *out) {
    vec a = v_load(rows[0] + offset), b = v_load(rows[1] + offset);
    out[0] = vzip1q_u64(a, b), out[1] = vzip2q_u64(a, b);
}
INLINE void v_columns32(const char **rows, ptrdiff_t offset, vec *out) {
    float32x4_t a = vreinterpretq_f32_u64(v_load(rows[0] + offset)), b = vreinterpretq_f32_u64(v_load(rows[1] + offset));
    float32x4_t low = vzip1q_f32(a, b), high = vzip2q_f32(a, b);
    out[0] = OF_PD(vcvt_f64_f32(vget_low_f32(low))), out[1] = OF_PD(vcvt_high_f64_f32(low));
    out[2] = OF_PD(vcvt_f64_f32(vget_low_f32(high))), out[3] = OF_PD(vcvt_high_f64_f32(high));
}

INLINE cells32 c_pair(uint8x16_t low, uint8x16_t high) {
    cells32 pair;
    pair.low = low, pair.high = high;
    return pair;
}
/* NEON has no movemask: give each byte its bit, then add neighbours three times. */
INLINE uint32_t c_bits(uint8x16_t low, uint8x16_t high) {
    uint8x16_t place = vreinterpretq_u8_u64(v_fill64(0x8040201008040201ull));
    uint8x16_t sum = vpaddq_u8(vandq_u8(low, place), vandq_u8(high, place));
    sum = vpaddq_u8(sum, sum);
    return vgetq_lane_u32(vreinterpretq_u32_u8(vpaddq_u8(sum, sum)), 0);
}
INLINE cells32 c_zero(void) { return c_pair(vdupq_n_u8(0), vdupq_n_u8(0)); }
INLINE cells32 c_load(const uint8_t *p) { return c_pair(vld1q_u8(p), vld1q_u8(p + 16)); }
INLINE cells32 c_max(cells32 a, cells32 b) { return c_pair(vmaxq_u8(a.low, b.low), vmaxq_u8(a.high, b.high)); }
INLINE uint32_t c_equal(cells32 a, uint8_t code) {
    return c_bits(vceqq_u8(a.low, vdupq_n_u8(code)), vceqq_u8(a.high, vdupq_n_u8(code)));
}
INLINE uint32_t c_above(cells32 a, uint8_t code) {
    return c_bits(vcgtq_u8(a.low, vdupq_n_u8(code)), vcgtq_u8(a.high, vdupq_n_u8(code)));
}
