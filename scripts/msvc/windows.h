/* Wine's headers stand in for Microsoft's in scripts/windows.sh. The files here add the names that they lack. */
#pragma once
#ifdef __INTRIN_H /* Wine defines this function, which clang forbids once intrin.h has declared it */
#define _InterlockedCompareExchange128 wine_compare_exchange_128
#endif
#include_next <windows.h>

#define ReadAcquire64(source) __atomic_load_n(source, __ATOMIC_ACQUIRE)
#define WriteRelease64(target, value) __atomic_store_n(target, value, __ATOMIC_RELEASE)
#define PF_TEMPORAL_LEVEL_1 3
#define PreFetchCacheLine(level, address) __builtin_prefetch(address, 0, level)
