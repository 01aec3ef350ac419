/* Inline functions that compile only where their arguments are constants. */
#include <stdio.h>

#if defined __SSE2__ && !defined __clang__
#include <emmintrin.h>

static inline __attribute__((always_inline)) int lane(__m128i lanes, const int which)
{
    return _mm_cvtsi128_si32(_mm_srli_si128(lanes, which * 4));
}
#define THIRD_OF(a, b, c, d) lane(_mm_setr_epi32(a, b, c, d), 2)
#else
static inline __attribute__((always_inline)) int keep(int value, const int constant)
{
    __asm__("" : "+r"(value) : "i"(constant));
    return value;
}
#define THIRD_OF(a, b, c, d) keep(c, 2)
#endif

__attribute__((noinline)) int third(int first)
{
    return THIRD_OF(first, first + 1, first + 2, first + 3);
}

int main(int argc, char **argv)
{
    (void)argv;
    printf("%d\n", third(argc));
    return 0;
}
