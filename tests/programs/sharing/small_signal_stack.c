/* A handler that takes a while, on an alternate stack that has room for one signal's frame and 1
 * KB, with a guard page below. The handler is in a library's role: it has no hooks. */
#include <string.h>
#include <sys/mman.h>

#include "support/must.h"

static char text[1 << 20];

__attribute__((no_instrument_function)) static void handler(int number)
{
    (void)number;
    FOR_CPU_TIME (0.03)
        memfrob(text, sizeof text);
}

KEEP static void afterwards(void)
{
    FOR_CPU_TIME (0.05)
        memfrob(text, sizeof text);
}

int main(void)
{
    size_t page = (size_t)getpagesize(), size = (size_t)sysconf(_SC_MINSIGSTKSZ) + 1024;
    char *memory =
        mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    stack_t stack = {.ss_sp = memory + page, .ss_size = size};
    MUST(mprotect(memory, page, PROT_NONE) == 0 && sigaltstack(&stack, NULL) == 0);
    handle(SIGUSR1, handler, SA_ONSTACK);
    struct sigaction seen;
    MUST(sigaction(SIGUSR1, NULL, &seen) == 0 && !sigismember(&seen.sa_mask, SIGURG));
    afterwards();
    raise(SIGUSR1);
    afterwards();
    puts("fitted");
    return 0;
}
