/* Threads that set up alternate stacks and never need them. Each argument is one thread's size; a
 * leading r has it use the bare system call. As a library without hooks, this has only set_stack().
 */
#include <sys/mman.h>
#include <sys/syscall.h>

#include "support/must.h"

void set_stack(const char *argument);

#ifdef LIBRARY

void set_stack(const char *argument)
{
    size_t page = (size_t)getpagesize(), size = strtoul(argument + (*argument == 'r'), NULL, 10);
    char *memory =
        mmap(NULL, 4 * page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    stack_t stack = {.ss_sp = memory + 4 * page, .ss_size = size}, seen;
    MUST(mprotect(memory, 4 * page, PROT_NONE) == 0);
    long result =
        *argument == 'r' ? syscall(SYS_sigaltstack, &stack, NULL) : sigaltstack(&stack, NULL);
    MUST(sigaltstack(NULL, &seen) == 0);
    printf("%ld %zu\n", result, seen.ss_size);
}

#else

static void *run(void *argument)
{
    set_stack(argument);
    FOR_CPU_TIME (0.03)
        continue;
    return NULL;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        join_thread(start_thread(run, argv[i]));
    return 0;
}

#endif
