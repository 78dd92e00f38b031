/* 128-bit integers: the compiler's own where it has them, else two words. */
#pragma once
#include <stdint.h>

#if defined(_MSC_VER) && !defined(WAYCOUNT_PLAIN_C)
#include <intrin.h>
#define MSVC_INTRINSICS
#endif

/* The number of bits in x, which isn't 0. */
static inline int bit_length(uint64_t x) {
#if defined(__GNUC__) && !defined(WAYCOUNT_PLAIN_C)
    return 64 - __builtin_clzll(x);
#elif defined(MSVC_INTRINSICS)
    unsigned long place;
    _BitScanReverse64(&place, x);
    return (int)place + 1;
#else
    int bits = 1;
    for (int half = 32; half; half >>= 1)
        if (x >> half) x >>= half, bits += half;
    return bits;
#endif
}

/* The place of the lowest bit set in x, which isn't 0. */
static inline int lowest_bit(uint64_t x) {
#if defined(__GNUC__) && !defined(WAYCOUNT_PLAIN_C)
    return __builtin_ctzll(x);
#elif defined(MSVC_INTRINSICS)
    unsigned long place;
    _BitScanForward64(&place, x);
    return (int)place;
#else
    return bit_length(x & (0 - x)) - 1;
#endif
}

#if defined(__SIZEOF_INT128__) && !defined(WAYCOUNT_PLAIN_C)
/* Arrays from NumPy or malloc promise only 8-byte alignment. */
typedef __int128 wide __attribute__((aligned(8)));

static inline wide wide_of(int64_t x) { return x; }
static inline wide wide_pair(uint64_t low, uint64_t high) { return (wide)((unsigned __int128)high << 64 | low); }
static inline wide wide_add(wide a, wide b) { return a + b; }
static inline wide wide_sub(wide a, wide b) { return a - b; }
static inline wide wide_product(int64_t a, int64_t b) { return (wide)a * b; }
static inline int wide_less(wide a, wide b) { return a < b; }
static inline int wide_equal(wide a, wide b) { return a == b; }
static inline int64_t wide_high(wide a) { return (int64_t)(a >> 64); }
static inline uint64_t wide_low(wide a) { return (uint64_t)a; }
static inline wide wide_shift_down(wide a, int bits) { return a >> bits; }
static inline uint64_t long_mulmod(uint64_t a, uint64_t b, uint64_t m) {
    return (uint64_t)((unsigned __int128)a * b % m);
}
#else
typedef struct { uint64_t low; int64_t high; } wide;

static inline wide wide_pair(uint64_t low, uint64_t high) {
    wide a = {low, (int64_t)high};
    return a;
}
static inline wide wide_of(int64_t x) { return wide_pair((uint64_t)x, -(uint64_t)(x < 0)); }
static inline wide wide_add(wide a, wide b) {
    uint64_t low = a.low + b.low;
    return wide_pair(low, (uint64_t)a.high + (uint64_t)b.high + (low < a.low));
}
static inline wide wide_sub(wide a, wide b) {
    return wide_pair(a.low - b.low, (uint64_t)a.high - (uint64_t)b.high - (a.low < b.low));
}
static inline wide wide_product(int64_t a, int64_t b) {
#if defined(MSVC_INTRINSICS)
    return wide_pair((uint64_t)a * (uint64_t)b, (uint64_t)__mulh(a, b));
#else
    uint64_t x = (uint64_t)a, y = (uint64_t)b, half = 0xffffffffu;
    uint64_t cross = (x >> 32) * (y & half) + ((x & half) * (y & half) >> 32);
    uint64_t other = (x & half) * (y >> 32) + (cross & half);
    uint64_t high = (x >> 32) * (y >> 32) + (cross >> 32) + (other >> 32);
    return wide_pair(x * y, high - (a < 0 ? y : 0) - (b < 0 ? x : 0));
#endif
}
static inline int wide_less(wide a, wide b) { return a.high < b.high || (a.high == b.high && a.low < b.low); }
static inline int wide_equal(wide a, wide b) { return a.high == b.high && a.low == b.low; }
static inline int64_t wide_high(wide a) { return a.high; }
static inline uint64_t wide_low(wide a) { return a.low; }
/* For a >= 0. */
static inline wide wide_shift_down(wide a, int bits) {
    uint64_t high = (uint64_t)a.high;
    if (bits >= 64) return wide_pair(high >> (bits - 64), 0);
    return bits ? wide_pair(a.low >> bits | high << (64 - bits), high >> bits) : a;
}
static inline uint64_t long_mulmod(uint64_t a, uint64_t b, uint64_t m) {
#if defined(MSVC_INTRINSICS) && defined(_M_X64)
    uint64_t high, rest, low = _umul128(a, b, &high);
    _udiv128(high, low, m, &rest); /* a < m, so the quotient fits in a word */
    return rest;
#else
    /* Long division in digits of 32 bits, with the modulus shifted up so that each guessed digit is nearly right. */
    wide product = wide_product((int64_t)a, (int64_t)b);
    int shift = 64 - bit_length(m);
    uint64_t rest = (uint64_t)product.high << shift | product.low >> 1 >> (63 - shift), low = product.low << shift;
    m <<= shift;
    for (int step = 0; step < 2; step++, low <<= 32) {
        uint64_t digit = rest / (m >> 32), over = rest % (m >> 32);
        while (!(over >> 32) && digit * (m & 0xffffffffu) > (over << 32 | low >> 32)) digit--, over += m >> 32;
        rest = (rest << 32 | low >> 32) - digit * m;
    }
    return rest >> shift;
#endif
}
#endif

/* For a, b < m <= 2**63. */
static inline uint64_t mulmod(uint64_t a, uint64_t b, uint64_t m) {
    return m >> 32 ? long_mulmod(a, b, m) : a * b % m;
}
