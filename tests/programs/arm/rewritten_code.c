/* Calls a short function until it is retired, and prints what became of its instructions. With
 * -DLIBRARY this is that function alone. With an argument, the program then calls past the
 * function's landing pad, which branch protection must still punish. */
#include <stdint.h>
#include <string.h>

#include "support/work.h"

void bump(long *value);

#if defined LIBRARY
/* Any real module has a return somewhere, for a retired jump to go to. */
__attribute__((section("hot"), no_instrument_function)) void only_returns(void)
{
}

/* At -O2 its exit hook is a jump. It is the module's last function. */
__attribute__((section("hot"))) void bump(long *value)
{
    ++*value;
}
#else

enum {
    WORDS = 32
};

static const char *kind_of(const uint32_t *instruction)
{
    const uint32_t nop = 0xd503201f, ret = 0xd65f03c0, branch = 5;
    if (*instruction >> 26 == branch && instruction[(int32_t)(*instruction << 6) >> 6] == ret)
        return "branch to a return";
    return *instruction == nop ? "nop" : "something else";
}

int main(int argc, char **argv)
{
    const uint32_t *code = (const uint32_t *)bump;
    uint32_t before[WORDS];
    long value = 0;
    (void)argv;
    memcpy(before, code, sizeof before);
    for (long i = 0; i < 200000; i++)
        bump(&value);
    printf("%ld\n", value);
    for (int i = 0; i < WORDS; i++)
        if (code[i] != before[i])
            puts(kind_of(&code[i]));
    fflush(stdout);
    if (argc > 1)
        ((void (*)(long *))(code + 1))(&value);
    return 0;
}

#endif
