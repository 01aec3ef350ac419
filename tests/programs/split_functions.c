/* Functions that GCC at -O3 clones, splits into hot and cold parts, or ends with a jump. */
#include <stdio.h>
#include <stdlib.h>

#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

static volatile long sink;

OPAQUE __attribute__((cold)) static void complain(long value)
{
    sink += value;
}

__attribute__((noinline)) static long has_cold_part(long value)
{
    if (value % 10 == 0) {
        complain(value);
        complain(sink);
        return sink % 7;
    }
    return value + sink;
}

__attribute__((noinline)) static long cloned(long value, int shift)
{
    for (int i = 0; i < shift; i++)
        sink += value << i;
    return sink;
}

OPAQUE static long jumped_to(long value)
{
    return sink ^= value;
}

OPAQUE static long ends_with_jump(long value)
{
    return jumped_to(value + 1);
}

__attribute__((noinline)) static long twin_one(long value)
{
    return value * sink % 11;
}

__attribute__((noinline)) static long twin_two(long value)
{
    return value * sink % 11;
}

int main(int argc, char **argv)
{
    long sum = 0, count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    for (long i = 0; i < count; i++) {
        sum += has_cold_part(i) % 3 + cloned(i, 2) % 3 + cloned(i, 5) % 3 + ends_with_jump(i) % 3;
        sum += twin_one(i) + twin_two(i) + twin_two(sum);
        sink %= 1000;
    }
    printf("%ld\n", sum);
    return 0;
}
