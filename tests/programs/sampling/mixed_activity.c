/* One function for each kind of event: it sleeps, computes, touches new memory, or writes. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "support/must.h"

enum {
    PAGES = 20000,
    NAPS = 1000
};

KEEP static void sleeper(void)
{
    tell("sleeper", nap(0.3));
}

KEEP static void computer(void)
{
    tell("computer", burn(0.15));
}

KEEP static void toucher(void)
{
    size_t page = (size_t)getpagesize(), size = PAGES * page;
    volatile char *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < size; i += page)
        memory[i] = 1;
    tell("touched_mib", (double)size / (1 << 20));
}

KEEP static void writer(void)
{
    static char block[1 << 20];
    int fd = open("/dev/null", O_WRONLY);
    for (int i = 0; i < 64; i++)
        MUST(write(fd, block, sizeof block) == sizeof block);
}

KEEP static void napper(void)
{
    for (int i = 0; i < NAPS; i++)
        nap(0.0001);
}

int main(void)
{
    sleeper();
    napper();
    toucher();
    writer();
    computer();
    return 0;
}
