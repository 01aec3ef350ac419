/* Fills every register, runs a function's two hooks, and looks at the registers again. It does so
 * often enough to see the first call, the fast path, the budget's reviews and the retired hooks.
 * The hooks are spelt out, since no compiler would keep so much in registers at once. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define __TRACEWRAP_ONLY_MACROS /* NOLINT: the header's name for it */
#include "../../../include/inline_hooks.h"

#define ENTRY_HOOK __TRACEWRAP_NAMED_HOOK("enter", "hooked")
#define EXIT_HOOK __TRACEWRAP_NAMED_HOOK("exit", "hooked")

enum {
    GENERAL_BYTES = 256,
    VECTOR_BYTES = 9216,
    ROUNDS = 3000,
    CALLS_PER_ROUND = 100
};

struct registers {
    _Alignas(64) uint8_t general[GENERAL_BYTES];
    uint8_t vectors[VECTOR_BYTES];
};

__attribute__((visibility("hidden"))) struct registers given, before, after, own;
static char unit;

static void fill(uint8_t *bytes, size_t size)
{
    static unsigned seed;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)((seed = seed * 1103515245 + 12345) >> 16);
}

/* clang-format off */
#ifdef __x86_64__
#define EACH_GENERAL(move)                                                                         \
    ".set at, 0\n"                                                                                 \
    ".irp r, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15\n"            \
    move "\n.set at, at + 8\n.endr\n"
#define VECTORS(move, place) "mov $0xe7, %%eax\n xor %%edx, %%edx\n" move " " place " + 256(%%rip)\n"
#define SAVE(place) EACH_GENERAL("mov %%\\r, " place " + at(%%rip)") VECTORS("xsave64", place)

/* The x87 stack is full, and the SSE unit rounds upwards. All of AVX-512 is there if it exists. */
static void prepare(void)
{
    enum { X87_TAGS = 4, MXCSR = 24, REGISTERS = 32, REGISTER_BYTES = 384, HEADER = 512, AVX = 576 };
    unsigned enabled, high;
    __asm__ volatile(VECTORS("xsave64", "given") "xor %%ecx, %%ecx\n xgetbv"
                     : "=a"(enabled), "=d"(high) : : "rcx", "memory");
    fill(given.general, GENERAL_BYTES);
    fill(given.vectors + REGISTERS, REGISTER_BYTES);
    fill(given.vectors + AVX, VECTOR_BYTES - AVX);
    given.vectors[X87_TAGS] = 0xff;
    memcpy(given.vectors + MXCSR, &(uint32_t){0x5f85}, sizeof(uint32_t));
    given.vectors[HEADER] = enabled & 0xe7;
}

#define AROUND(hook)                                                                               \
    __asm__ volatile(VECTORS("xsave64", "own") VECTORS("xrstor64", "given")                        \
                     EACH_GENERAL("mov given + at(%%rip), %%\\r") SAVE("before")                   \
                     EACH_GENERAL("mov given + at(%%rip), %%\\r") hook SAVE("after")               \
                     VECTORS("xrstor64", "own")                                                    \
                     : : "i"(&unit)                                                                \
                     : "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "r8", "r9", "r10", "r11",  \
                       "r12", "r13", "r14", "r15", "memory")
#else
#include <sys/auxv.h>

__attribute__((visibility("hidden"))) uint64_t has_sve;

#define SIXTEEN "0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15"
#define MOST SIXTEEN ", 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28"
#define ALL MOST ", 16, 17, 29, 30, 31"
#define EACH(numbers, move) ".irp n, " numbers "\n" move "\n.endr\n"

/* The flags are in the places of x16 and x17, which a hook may change. */
#define MOVE(move, place, before_predicates, last)                                                 \
    ".arch_extension sve\n adrp x16, " place "\n add x16, x16, :lo12:" place "\n"                  \
    EACH(MOST, move " x\\n, [x16, 8 * \\n]") last                                                  \
    "add x16, x16, 256\n adrp x17, has_sve\n ldr x17, [x17, :lo12:has_sve]\n cbnz x17, 1f\n"       \
    EACH(ALL, move " q\\n, [x16, 16 * \\n]") "b 2f\n1:\n"                                          \
    EACH(ALL, move " z\\n, [x16, 3 + \\n, mul vl]") before_predicates                              \
    EACH(SIXTEEN, move " p\\n, [x16, \\n, mul vl]") "2:\n"
#define LOAD(place)                                                                                \
    MOVE("ldr", place, "ptrue p0.b, vl3\n wrffr p0.b\n",                                           \
         "ldr x17, [x16, 128]\n msr nzcv, x17\n ldr x17, [x16, 136]\n msr fpsr, x17\n")
#define SAVE(place)                                                                                \
    MOVE("str", place,                                                                             \
         "str p0, [x16]\n rdffr p0.b\n str p0, [x16, 16, mul vl]\n ldr p0, [x16]\n",               \
         "mrs x17, nzcv\n str x17, [x16, 128]\n mrs x17, fpsr\n str x17, [x16, 136]\n")

static void prepare(void)
{
    has_sve = getauxval(AT_HWCAP) >> 22 & 1;
    fill(given.general, GENERAL_BYTES);
    fill(given.vectors, VECTOR_BYTES);
    memcpy(given.general + 128, (uint64_t[]){0xa0000000, 0x3}, 2 * sizeof(uint64_t));
}

#define AROUND(hook)                                                                               \
    __asm__ volatile(SAVE("own") LOAD("given") SAVE("before") hook SAVE("after") LOAD("own")       \
                     : : "S"(&unit) : "x16", "x17", "x30", "memory")
#endif
/* clang-format on */

static int differences(const char *hook)
{
    int count = 0;
    for (size_t i = 0; memcmp(&before, &after, sizeof before) != 0 && i < sizeof before; i++)
        if (((uint8_t *)&before)[i] != ((uint8_t *)&after)[i] && count++ < 4)
            printf("the %s hook changed byte %zu\n", hook, i);
    return count;
}

__attribute__((noinline)) static int hooked(void)
{
    AROUND(ENTRY_HOOK);
    int count = differences("entry");
    AROUND(EXIT_HOOK);
    return count + differences("exit");
}

/* The same function, as far as the runtime can tell. These calls keep its average short enough for
 * it to be retired, even under an emulator. */
__attribute__((noinline)) static void brief(void)
{
    __asm__ volatile(ENTRY_HOOK : : __TRACEWRAP_ADDRESS(&unit) : __TRACEWRAP_CLOBBERS);
    __asm__ volatile(EXIT_HOOK : : __TRACEWRAP_ADDRESS(&unit) : __TRACEWRAP_CLOBBERS);
}

int main(void)
{
    prepare();
    for (int round = 0; round < ROUNDS; round++) {
        if (hooked())
            return 1;
        for (int i = 1; i < CALLS_PER_ROUND; i++)
            brief();
    }
    return 0;
}
