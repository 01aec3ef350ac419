/* Loops that compilers turn into unlike machine code. Each function gets the same CPU time. */
#include <math.h>
#include <stdlib.h>

#include "support/work.h"

enum {
    SIZE = 4096
};

static float x[SIZE], y[SIZE];
static double wide[SIZE];
static int codes[SIZE];

KEEP static void long_arrays(float *to, const float *from, int count)
{
    for (int i = 0; i < count; i++) /* long */
        to[i] = 0.5F * to[i] + from[i];
}

/* It has a vector body too, which arrays that overlap never reach. */
KEEP static void overlapping_arrays(float *to, const float *from, int count)
{
    for (int i = 0; i < count; i++) /* overlapping */
        to[i] = 0.5F * to[i] + 0.25F * from[i];
}

KEEP static void integers(int *restrict to, int count)
{
    for (int i = 0; i < count; i++) /* integers */
        to[i] = (to[i] + 1) & 7;
}

KEEP static void with_libm(double *to, int count)
{
    for (int i = 0; i < count; i++) /* libm */
        to[i] = exp(-to[i]);
}

KEEP static long with_switch(const int *code, int count)
{
    long value = 1;
    for (int i = 0; i < count; i++) /* switch */
        switch (code[i]) {
        case 0:
            value += 3;
            break;
        case 1:
            value ^= value >> 3;
            break;
        case 2:
            value = value * 5 % 1000003;
            break;
        case 3:
            value -= i;
            break;
        case 4:
            value |= 64;
            break;
        case 5:
            value /= 3;
            break;
        case 6:
            value &= 0xfffff;
            break;
        default:
            value++;
        }
    return value;
}

__attribute__((cold)) KEEP static void seldom(void)
{
    EFFECT();
}

/* The compiler takes the branch for unlikely, and moves it out of the function. */
KEEP static double with_cold_part(const float *from, int count)
{
    double value = 1;
    for (int i = 0; i < count; i++) { /* cold */
        if (from[i] < -1)
            abort();
        if (from[i] >= 0) {
            seldom();
            value = 1 + 3 / (1 + 5 / (value + from[i]));
        }
    }
    return value;
}

static inline double sum_of(const double *from, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) /* inlined */
        sum += from[i] * from[i];
    return sum;
}

KEEP static double with_inlined_loop(const double *from, int count)
{
    double sum = 0;
    for (int first = 0; first < count; first += 1024) /* around inlined */
        sum += sum_of(from + first, count - first);
    return sum;
}

static float blend(float one, float other)
{
    return 0.5F * one + other;
}

KEEP static void with_helper(float *restrict to, const float *restrict from, int count)
{
    for (int i = 0; i < count; i++) /* helper */
        to[i] = blend(to[i], from[i]);
}

int main(int argc, char **argv)
{
    double each_s = argc > 1 ? strtod(argv[1], NULL) : 0.2;
    volatile double kept;
    for (int i = 0; i < SIZE; i++) {
        x[i] = y[i] = 1;
        codes[i] = i % 8;
    }
    FOR_CPU_TIME (each_s)
        long_arrays(x, y, SIZE);
    FOR_CPU_TIME (each_s)
        overlapping_arrays(x + 1, x, SIZE - 1);
    FOR_CPU_TIME (each_s)
        integers(codes, SIZE);
    FOR_CPU_TIME (each_s)
        with_libm(wide, SIZE);
    FOR_CPU_TIME (each_s)
        kept = (double)with_switch(codes, SIZE);
    FOR_CPU_TIME (each_s)
        kept = with_cold_part(y, SIZE);
    FOR_CPU_TIME (each_s)
        kept = with_inlined_loop(wide, SIZE);
    FOR_CPU_TIME (each_s)
        with_helper(x, y, SIZE);
    (void)kept;
    return 0;
}
