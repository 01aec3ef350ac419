/* Passes and returns values in every kind of register, to functions with every shape of entry and
 * exit. Each is called once, or often enough to be retired if there is an argument. */
#include <complex.h>
#include <immintrin.h>
#include <stdarg.h>
#include <stdio.h>

#ifdef __clang__
#define CALLED __attribute__((noinline))
#else
#define CALLED __attribute__((noipa))
#endif

struct pair {
    long whole;
    double part;
};
struct large {
    long values[9];
};

CALLED long integers(long a, long b, long c, long d, long e, long f, long g)
{
    return a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g;
}

CALLED double doubles(double a, double b, double c, double d, double e, double f, double g,
                      double h)
{
    return a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h;
}

CALLED double variadic(int count, ...)
{
    double sum = 0;
    va_list rest;
    va_start(rest, count);
    while (count-- > 0)
        sum = 2 * sum + va_arg(rest, double);
    va_end(rest);
    return sum;
}

CALLED long double complex extended(long double a)
{
    return a / 3 + a / 7 * I;
}

CALLED __int128 wide(long a)
{
    return (__int128)a << 70 | 5;
}

CALLED struct pair mixed(struct pair in)
{
    return (struct pair){in.whole + 1, in.part / 3};
}

CALLED struct large in_memory(struct large in)
{
    in.values[8] += in.values[0];
    return in;
}

CALLED __attribute__((target("avx"))) __m256d vector256(__m256d a, __m256d b)
{
    return a * b;
}

CALLED __attribute__((target("avx512f"))) __m512d vector512(__m512d a, __m512d b)
{
    return a * b;
}

CALLED __attribute__((target("avx"))) double use_avx(double x)
{
    __m256d product = vector256((__m256d){1, 2, 3, x}, (__m256d){5, 6, 7, 8});
    return product[0] + product[2] + product[3];
}

CALLED __attribute__((target("avx512f"))) double use_avx512(double x)
{
    __m512d product =
        vector512((__m512d){1, 2, 3, 4, 5, 6, 7, x}, (__m512d){2, 2, 2, 2, 3, 3, 3, 3});
    return product[0] + product[5] + product[7];
}

/* With all argument registers taken, and %al too, the target of the jump is in r10 or r11. */
CALLED double tail_call(double (*target)(int, ...), long a, long b, long c, long d, long e)
{
    return target(0, a, b, c, d, e, 1.5);
}

#ifndef __clang__
CALLED long with_static_chain(long base)
{
    __attribute__((noipa)) long nested(long add)
    {
        return base + add;
    }
    return nested(1) + nested(2);
}
#else
#define with_static_chain(base) (base)
#endif

int main(int argc, char **argv)
{
    long double sums[8] = {0};
    (void)argv;
    for (long i = 1; i <= (argc > 1 ? 200000 : 1); i++) {
        double x = (double)i;
        struct pair pair = mixed((struct pair){i, x});
        long double complex both = extended(x);
        sums[0] += integers(i, 2, 3, 4, 5, 6, 7) + with_static_chain(i);
        sums[1] += doubles(x, 2, 3, 4, 5, 6, 7, 8);
        sums[2] += variadic(3, x, 2.5, 3.5) + tail_call(variadic, 1, 2, 3, 4, 5);
        sums[3] += creall(both) - cimagl(both);
        sums[4] += (long double)wide(i);
        sums[5] +=
            (long double)pair.part + pair.whole + in_memory((struct large){{i, [8] = 4}}).values[8];
        sums[6] += __builtin_cpu_supports("avx") ? use_avx(x) : 0;
        sums[7] += __builtin_cpu_supports("avx512f") ? use_avx512(x) : 0;
    }
    for (int i = 0; i < 8; i++)
        printf("%La\n", sums[i]);
    return 0;
}
