/* Clang's own header, which lacks one of MSVC's intrinsics. */
#pragma once
#include_next <intrin.h>

static __forceinline unsigned __int64 _udiv128(unsigned __int64 high, unsigned __int64 low, unsigned __int64 divisor,
                                               unsigned __int64 *remainder) {
    __asm__("divq %2" : "+a"(low), "+d"(high) : "r"(divisor) : "cc");
    *remainder = high;
    return low;
}
