#include <cpuid.h>

#include "arch/arch.h"

/* The kernel must have turned the registers on, too. */
const char *tw_arch_wide_vectors(void)
{
    enum {
        AVX_STATE = 0x06,
        AVX512_STATE = 0xe6
    };
    unsigned eax, ebx, ecx, edx, enabled;
    __cpuid(1, eax, ebx, ecx, edx);
    if (!(ecx & bit_OSXSAVE)) /* any processor that has this has leaf 7 too */
        return "";
    __asm__ volatile("xgetbv" : "=a"(enabled), "=d"(edx) : "c"(0));
    __cpuid_count(7, 0, eax, ebx, ecx, edx);
    if (ebx & bit_AVX512F && (enabled & AVX512_STATE) == AVX512_STATE)
        return "AVX-512";
    return ebx & bit_AVX2 && (enabled & AVX_STATE) == AVX_STATE ? "AVX2" : "";
}
