/* Plain C for any little-endian CPU: a vector is one 64-bit word.
 * A gate is all ones in the lanes whose bit is clear. */
#include <math.h>

#define VECTOR_BYTES 8
typedef uint64_t vec;
typedef double reals;
typedef uint64_t gate;
typedef struct { uint8_t cell[32]; } cells32;

INLINE vec v_load(const void *p) {
    vec a;
    memcpy(&a, p, sizeof a);
    return a;
}
INLINE void v_store(void *p, vec a) { memcpy(p, &a, sizeof a); }
INLINE vec v_fill64(uint64_t x) { return x; }
INLINE vec v_and(vec a, vec b) { return a & b; }
INLINE vec v_or(vec a, vec b) { return a | b; }
INLINE vec v_xor(vec a, vec b) { return a ^ b; }
INLINE int v_any(vec a) { return a != 0; }
INLINE vec v_add32(vec a, vec b) { return ((a >> 32) + (b >> 32)) << 32 | (uint32_t)(a + b); }
INLINE vec v_min32(vec a, vec b) {
    uint32_t low = (uint32_t)a < (uint32_t)b ? (uint32_t)a : (uint32_t)b;
    return (a < b ? a : b) >> 32 << 32 | low;
}
INLINE vec v_equal32(vec a, vec b) { return ((uint32_t)(a ^ b) ? 0 : 0xffffffffu) | ((a ^ b) >> 32 ? 0 : ~0ull << 32); }
INLINE vec v_add64(vec a, vec b) { return a + b; }
INLINE vec v_shl64(vec a, int n) { return a << n; }
INLINE vec v_shr64(vec a, int n) { return a >> n; }
INLINE vec v_mul32(vec a, vec b) { return (a & 0xffffffffu) * (b & 0xffffffffu); }
INLINE vec v_equal8(vec a, uint8_t code) {
    const vec low = 0x7f7f7f7f7f7f7f7full, differing = a ^ code * 0x0101010101010101ull;
    return (~(((differing & low) + low) | differing | low) >> 7) * 0xff;
}

INLINE vec v_halve64(vec a, vec b) { return (uint32_t)a | b << 32; }
INLINE vec v_halve32(vec a, vec b) { return v_halve64(a | a >> 16, b | b >> 16); }
INLINE vec v_halve16(vec a, vec b) {
    return v_halve32((a | a >> 8) & 0x0000ffff0000ffffull, (b | b >> 8) & 0x0000ffff0000ffffull);
}
INLINE vec v_fadd32(vec a, vec b) {
    float x[2], y[2];
    memcpy(x, &a, 8), memcpy(y, &b, 8);
    x[0] += y[0], x[1] += y[1];
    return v_load(x);
}

INLINE gate v_gate32(vec plane, ptrdiff_t bit) { return (~plane >> bit & 0x100000001ull) * 0xffffffffu; }
INLINE gate v_gate64(vec plane, ptrdiff_t bit) { return (plane >> bit & 1) - 1; }
INLINE vec v_pick32(gate g, vec a, vec b) { return a ^ (g & (a ^ b)); }
#define v_pick64 v_pick32
#define v_drop32 v_and
#define v_drop64 v_and

INLINE vec v_addmod32(vec a, vec b, vec m) {
    /* Each half of a + b + (2**31 - m) stays under 2**32, and its top bit says a + b >= m. */
    vec sum = a + b, over = (sum + (0x8000000080000000ull - m)) >> 31 & 0x100000001ull;
    return sum - over * (uint32_t)m;
}
INLINE vec v_addmod64(vec a, vec b, vec m) {
    vec sum = a + b, less = sum - m;
    return sum < less ? sum : less;
}

INLINE vec v_shift32(vec a, const uint32_t *in, uint32_t *out) {
    vec shifted = a >> 32 | (uint64_t)*in << 32;
    *out = (uint32_t)a;
    return shifted;
}
INLINE vec v_shift64(vec a, const uint64_t *in, uint64_t *out) {
    vec shifted = *in;
    *out = a;
    return shifted;
}

INLINE double as_double(vec a) {
    double x;
    memcpy(&x, &a, sizeof x);
    return x;
}
INLINE reals load_reals(const double *p) { return *p; }
INLINE void store_reals(double *p, reals a) { *p = a; }
INLINE vec v_ffill(double x) { return v_load(&x); }
#define AS_PD as_double
#define OF_PD v_ffill
INLINE vec v_fadd(vec a, vec b) { return v_ffill(as_double(a) + as_double(b)); }
INLINE vec v_fsub(vec a, vec b) { return v_ffill(as_double(a) - as_double(b)); }
INLINE vec v_fmul(vec a, vec b) { return v_ffill(as_double(a) * as_double(b)); }
INLINE vec v_fdiv(vec a, vec b) { return v_ffill(as_double(a) / as_double(b)); }
INLINE vec v_fsqrt(vec a) { return v_ffill(sqrt(as_double(a))); }
INLINE vec v_fmin(vec a, vec b) { return as_double(a) < as_double(b) ? a : b; }
INLINE vec v_fmax(vec a, vec b) { return as_double(a) > as_double(b) ? a : b; }
INLINE vec v_fma(vec a, vec b, vec c) { return v_fadd(v_fmul(a, b), c); }
INLINE vec v_fless(vec a, vec b) { return as_double(a) < as_double(b) ? ~(vec)0 : 0; }

INLINE void v_columns64(const char **rows, ptrdiff_t offset, vec *out) { memcpy(out, rows[0] + offset, 16); }
INLINE void v_columns32(const char **rows, ptrdiff_t offset, vec *out) {
    float four[4];
    memcpy(four, rows[0] + offset, sizeof four);
    for (int i = 0; i < 4; i++) out[i] = v_ffill(four[i]);
}

INLINE cells32 c_zero(void) {
    cells32 a = {{0}};
    return a;
}
INLINE cells32 c_load(const uint8_t *p) {
    cells32 a;
    memcpy(&a, p, sizeof a);
    return a;
}
INLINE cells32 c_max(cells32 a, cells32 b) {
    for (int i = 0; i < 32; i++) a.cell[i] = a.cell[i] > b.cell[i] ? a.cell[i] : b.cell[i];
    return a;
}
/* Gathers 32 bytes of 0 or 1 into bits; the product moves byte i of a word to bit 56 + i. */
INLINE uint32_t c_bits(cells32 a) {
    uint32_t bits = 0;
    for (int i = 0; i < 32; i += 8) bits |= (uint32_t)(v_load(a.cell + i) * 0x0102040810204080ull >> 56) << i;
    return bits;
}
INLINE uint32_t c_equal(cells32 a, uint8_t code) {
    for (int i = 0; i < 32; i++) a.cell[i] = a.cell[i] == code;
    return c_bits(a);
}
INLINE uint32_t c_above(cells32 a, uint8_t code) {
    for (int i = 0; i < 32; i++) a.cell[i] = a.cell[i] > code;
    return c_bits(a);
}
