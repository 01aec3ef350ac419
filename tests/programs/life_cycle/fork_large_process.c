/* Has so many page tables that each fork outlasts several sampling periods. Its pages are all the
 * kernel's one page of zeros, so it takes little memory. */
#include <sys/mman.h>

#include "support/must.h"

KEEP static void fork_once(void)
{
    pid_t child = fork();
    if (child == 0)
        exit(0);
    MUST(status_of(child) == 0);
}

int main(void)
{
    const size_t size = 4UL << 30, per_table = 2 << 20;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    MUST(memory != MAP_FAILED);
    madvise(memory, size, MADV_NOHUGEPAGE);
    memory[0] = 1;
    for (size_t at = per_table; at < size; at += per_table)
        MUST(((volatile char *)memory)[at] == 0);
    alarm(60);
    for (int i = 0; i < 3; i++)
        fork_once();
    burn(0.02);
    return 0;
}
