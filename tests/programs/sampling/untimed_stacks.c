/* CPU time at the end of known call chains: through inlined code, a library's callback, a realigned
 * stack, a signal handler, deep recursion, and code whose unwind table is missing or wrong. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>

#include "support/must.h"

KEEP static void leaf(double seconds)
{
    burn(seconds); /* the hot line */
}

UNHOOKED void inlined(void)
{
    leaf(0.1);
    EFFECT();
}

KEEP static void through_inlined(void)
{
    inlined();
}

static int compare(const void *a, const void *b)
{
    leaf(0.1);
    return *(const int *)a - *(const int *)b;
}

KEEP static void through_library(void)
{
    int pair[] = {2, 1};
    qsort(pair, 2, sizeof *pair, compare);
}

KEEP static void realigned(size_t size)
{
    _Alignas(64) char fixed[64];
    __asm__ volatile("" : : "r"(fixed), "r"(alloca(size)) : "memory");
    leaf(0.1);
}

KEEP static void handler(int number)
{
    (void)number;
    leaf(0.1);
}

KEEP static void through_signal(void)
{
    handle(SIGUSR1, handler, 0);
    raise(SIGUSR1);
}

KEEP static void descend(int depth);

KEEP static void descend_further(int depth)
{
    descend(depth - 1);
}

KEEP static void descend(int depth)
{
    if (depth == 0)
        leaf(0.1);
    else
        descend_further(depth);
}

KEEP static void *worker(void *unused)
{
    leaf(0.1);
    return unused;
}

/* On Arm, its return address never leaves the link register. */
KEEP static void frameless(long turns)
{
    spin(turns);
}

KEEP static void through_frameless(void)
{
    FOR_CPU_TIME (0.03)
        frameless(2000000);
}

/* Both count down from their argument. The second claims that its frame is at that address. */
void no_table(long turns), wrong_table(long turns);
#if defined __aarch64__
__asm__(".text\n"
        ".type no_table, %function\n"
        "no_table: sub x0, x0, 1; cbnz x0, no_table; ret\n"
        ".size no_table, . - no_table\n"
        ".type wrong_table, %function\n"
        "wrong_table: .cfi_startproc; .cfi_def_cfa x1, 0; .cfi_offset x30, -8; mov x2, sp\n"
        "1: add x1, x2, x0, lsl 20; sub x0, x0, 1; cbnz x0, 1b; ret; .cfi_endproc\n"
        ".size wrong_table, . - wrong_table\n");
#elif defined __x86_64__
__asm__(".text\n"
        ".type no_table, @function\n"
        "no_table: dec %rdi; jnz no_table; ret\n"
        ".size no_table, . - no_table\n"
        ".type wrong_table, @function\n"
        "wrong_table: .cfi_startproc; .cfi_def_cfa %rsi, 0\n"
        "1: mov %rdi, %rsi; shl $20, %rsi; add %rsp, %rsi; dec %rdi; jnz 1b; ret; .cfi_endproc\n"
        ".size wrong_table, . - wrong_table\n");
#endif

int main(void)
{
    through_inlined();
    through_library();
    realigned(100);
    through_signal();
    descend(500);
    join_thread(start_thread(worker, NULL));
    through_frameless();
#if defined __x86_64__ || defined __aarch64__
    no_table(100000000);
    wrong_table(100000000);
#endif
    return 0;
}
