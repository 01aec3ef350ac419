/* One function gets new memory at every step, and another spends its time in system calls. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/work.h"

enum {
    BYTES = 40 << 20 /* more than malloc ever keeps */
};

static char *volatile block;

KEEP static void assemble(void)
{
    block = malloc(BYTES);
    memset(block, 1, BYTES);
    free(block);
}

KEEP static void draw_numbers(int source)
{
    static char bytes[1 << 18];
    if (read(source, bytes, sizeof bytes) < 0)
        abort();
}

KEEP static void compute(void)
{
    burn(0.1);
}

int main(void)
{
    struct rusage usage;
    int source = open("/dev/urandom", O_RDONLY);
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    FOR_CPU_TIME (0.3)
        assemble();
    FOR_CPU_TIME (0.2)
        draw_numbers(source);
    compute();
    getrusage(RUSAGE_SELF, &usage);
    tell("faults", (double)usage.ru_minflt);
    return 0;
}
