/* Which x86 vector instructions both the CPU and the operating system support. */
#include <stdint.h>

#if defined(__x86_64__) || defined(_M_X64)
#ifdef _MSC_VER
#include <intrin.h>
static void read_cpuid(int leaf, uint32_t out[4]) { __cpuidex((int *)out, leaf, 0); }
static uint64_t saved_registers(void) { return _xgetbv(0); }
#else
#include <cpuid.h>
static void read_cpuid(int leaf, uint32_t out[4]) { __cpuid_count(leaf, 0, out[0], out[1], out[2], out[3]); }
static uint64_t saved_registers(void) {
    uint32_t low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return (uint64_t)high << 32 | low;
}
#endif

static int has_all(uint64_t found, uint64_t wanted) { return (found & wanted) == wanted; }

/* 0: neither; 1: AVX2; 2: AVX-512 too. MSVC's /arch flags also imply BMI and AVX-512 CD. */
static int x86_level(void) {
    const uint32_t fma_osxsave_avx = 1u << 12 | 1u << 27 | 1u << 28;
    const uint32_t bmi1_avx2_bmi2 = 1u << 3 | 1u << 5 | 1u << 8;
    const uint32_t f_dq_cd_bw_vl = 1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31;
    uint32_t registers[4];
    read_cpuid(0, registers);
    if (registers[0] < 7) return 0;
    read_cpuid(1, registers);
    if (!has_all(registers[2], fma_osxsave_avx) || !has_all(saved_registers(), 0x06)) return 0;
    read_cpuid(7, registers);
    if (!has_all(registers[1], bmi1_avx2_bmi2)) return 0;
    return has_all(registers[1], f_dq_cd_bw_vl) && has_all(saved_registers(), 0xe6) ? 2 : 1;
}
#else
static int x86_level(void) { return 0; }
#endif
