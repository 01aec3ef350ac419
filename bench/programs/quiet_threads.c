/* quiet_threads COUNT: starts that many threads, which make a few calls and wait. Prints the
 * process's resident memory at that point, in KiB for each thread. Without COUNT, does nothing. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static pthread_barrier_t all_started;

static void *wait_quietly(void *unused)
{
    pthread_barrier_wait(&all_started);
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    if (count <= 0)
        return 0;
    pthread_barrier_init(&all_started, NULL, (unsigned)count + 1);
    for (long i = 0; i < count; i++)
        if (pthread_create(&(pthread_t){0}, NULL, wait_quietly, NULL) != 0)
            return 1;
    pthread_barrier_wait(&all_started);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%.1f\n", (double)usage.ru_maxrss / (double)count);
    return 0;
}
