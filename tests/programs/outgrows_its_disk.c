/* Makes a long timeline, then new totals: regions, and threads.
 *
 * outgrows_its_disk CALLS REGIONS [FILE]
 * With FILE, it first fills the disk by writing to that. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <trace.h>
#include <unistd.h>

#include "support/work.h"

KEEP static void early(void)
{
    EFFECT();
}

KEEP static void *late(void *unused)
{
    EFFECT();
    return unused;
}

UNHOOKED void fill_disk(const char *path)
{
    static const char block[4096];
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    while (write(fd, block, sizeof block) > 0)
        continue;
    close(fd);
}

int main(int argc, char **argv)
{
    long calls = strtol(argv[1], NULL, 10), regions = strtol(argv[2], NULL, 10);
    for (long i = 0; i < calls; i++) {
        if (i == 1000 && argc > 3)
            fill_disk(argv[3]);
        errno = EDOM;
        early();
        if (errno != EDOM)
            return 1;
    }
    for (long i = 0; i < regions; i++) {
        char name[32];
        snprintf(name, sizeof name, "region %ld", i);
        trace_push(name);
        trace_pop(name);
    }
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, late, NULL) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
    }
    puts("finished");
    return 7;
}
