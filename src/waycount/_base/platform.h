/* What differs between compilers and systems: inlining, prefetch, a clock, atomics. */
#pragma once
#include <stdint.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#define NOMINMAX
#include <windows.h>
/* windows.h defines these as nothing, and our structs have fields of the same names. */
#undef near
#undef far
static inline double wc_seconds(void) { return GetTickCount64() * 1e-3; }
static inline void wc_yield(void) { SwitchToThread(); }
#else
#include <sched.h>
#include <time.h>
static inline double wc_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + now.tv_nsec * 1e-9;
}
static inline void wc_yield(void) { sched_yield(); }
#endif

#ifdef _MSC_VER
#define INLINE static __forceinline
#define wc_prefetch(p) PreFetchCacheLine(PF_TEMPORAL_LEVEL_1, (const char *)(p))
INLINE int64_t wc_acquire(int64_t *p) { return ReadAcquire64(p); }
INLINE void wc_release(int64_t *p, int64_t value) { WriteRelease64(p, value); }
#else
#define INLINE static inline __attribute__((always_inline))
#define wc_prefetch(p) __builtin_prefetch((const char *)(p))
INLINE int64_t wc_acquire(int64_t *p) { return __atomic_load_n(p, __ATOMIC_ACQUIRE); }
INLINE void wc_release(int64_t *p, int64_t value) { __atomic_store_n(p, value, __ATOMIC_RELEASE); }
#endif
