/* Runs BATCHES of COUNT threads at once, on stacks of the smallest size, with few descriptors to
 * spare. While a batch is alive, the program can open as many files as it could before. */
#include <fcntl.h>
#include <limits.h>
#include <semaphore.h>
#include <sys/resource.h>

#include "support/must.h"

static sem_t arrived, released;

LEAF(task)

KEEP static void *work(void *unused)
{
    task();
    sem_post(&arrived);
    MUST(sem_wait(&released) == 0);
    return unused;
}

UNHOOKED int lowest_descriptor(void)
{
    int fd = open("/dev/null", O_RDONLY);
    MUST(close(fd) == 0);
    return fd;
}

int main(int argc, char **argv)
{
    static pthread_t threads[2000];
    struct rlimit few = {64, 64};
    MUST(argc == 3 && setrlimit(RLIMIT_NOFILE, &few) == 0);
    int batches = atoi(argv[1]), count = atoi(argv[2]), lowest = lowest_descriptor();
    pthread_attr_t small;
    pthread_attr_init(&small);
    MUST(pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN) == 0);
    sem_init(&arrived, 0, 0);
    sem_init(&released, 0, 0);
    while (batches--) {
        for (int i = 0; i < count; i++)
            MUST(pthread_create(&threads[i], &small, work, NULL) == 0);
        for (int i = 0; i < count; i++)
            MUST(sem_wait(&arrived) == 0);
        MUST(batches > 0 || lowest_descriptor() == lowest);
        for (int i = 0; i < count; i++)
            sem_post(&released);
        for (int i = 0; i < count; i++)
            join_thread(threads[i]);
    }
    printf("lowest descriptor %d\n", lowest);
    return 0;
}
