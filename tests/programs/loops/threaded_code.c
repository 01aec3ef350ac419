/* An interpreter in which each case jumps straight to the next. */
#include "support/work.h"

enum {
    STEPS = 4096
};

#define NEXT()                                                                                     \
    do {                                                                                           \
        goto *cases[*code++];                                                                      \
    } while (0)

KEEP static long interpret(const unsigned char *code)
{
    static const void *const cases[] = {&&stop, &&add, &&shift, &&multiply, &&invert, &&divide};
    long value = 1;
    for (;;) { /* dispatch */
        NEXT();
    add:
        value += 3;
        NEXT();
    shift:
        value ^= value >> 3;
        NEXT();
    multiply:
        value = value * 5 % 1000003;
        NEXT();
    invert:
        value = ~value;
        NEXT();
    divide:
        value /= 3;
        NEXT();
    stop:
        return value;
    }
}

int main(void)
{
    static unsigned char code[STEPS + 1];
    for (int i = 0; i < STEPS; i++)
        code[i] = (unsigned char)(1 + i % 5);
    FOR_CPU_TIME (0.2)
        interpret(code);
    return 0;
}
