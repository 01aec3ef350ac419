/* One loop touches fresh pages, and the next the same ones again. */
#include <sys/mman.h>

#include "support/work.h"

enum {
    PAGES = 2000,
    PAGE_BYTES = 4096
};

KEEP static void touch(volatile char *memory, long pages)
{
    for (long page = 0; page < pages; page++) /* fresh */
        memory[page * PAGE_BYTES] = 1;
    FOR_CPU_TIME (0.1)
        for (long page = 0; page < pages; page++) /* again */
            memory[page * PAGE_BYTES] = 2;
}

int main(void)
{
    size_t size = (size_t)PAGES * PAGE_BYTES;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    touch(memory, PAGES);
    return 0;
}
