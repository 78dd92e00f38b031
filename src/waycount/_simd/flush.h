/* Numbers under 1e-308 take x86 up to a hundred times as long, so a kernel may have them flushed to zero. */
#pragma once
#include "../_base/platform.h"

#if defined(__x86_64__) || defined(_M_X64)
#include <xmmintrin.h>
INLINE unsigned wc_begin_flushing(void) {
    unsigned before = _mm_getcsr();
    _mm_setcsr(before | 0x8000);
    return before;
}
INLINE void wc_end_flushing(unsigned before) { _mm_setcsr(before); }
#else
INLINE unsigned wc_begin_flushing(void) { return 0; }
INLINE void wc_end_flushing(unsigned before) { (void)before; }
#endif
