/* Ends without exit(), in the way that its argument names. */
#include <string.h>
#include <sys/mman.h>

#include "support/must.h"

LEAF(finished)

KEEP static void end(const char *way)
{
    if (strcmp(way, "_exit") == 0)
        _exit(7);
    if (strcmp(way, "abort") == 0)
        abort();
    if (strcmp(way, "SIGSEGV") == 0)
        *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    kill(getpid(), strcmp(way, "SIGTERM") == 0 ? SIGTERM : SIGKILL);
}

int main(int argc, char **argv)
{
    MUST(argc == 2);
    for (int i = 0; i < 100; i++)
        finished();
    end(argv[1]);
    return 0;
}
