/* Works until it is killed, and counts each finished call in a mapped file that outlives it:
 * whether main was reached, then the calls of step(), of side_step() and of short_task().
 *
 * counts_its_calls FILE [paced | checkpoint]
 * paced: sleeps between calls. checkpoint: also answers SIGTERM with last_words(), then waits. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <trace.h>
#include <unistd.h>

#include "support/work.h"

static volatile struct {
    int64_t in_main, steps, side_steps, short_tasks;
} * done;
static volatile sig_atomic_t terminated;
static int paced;

KEEP static void step(void)
{
    spin(200);
}

KEEP static void side_step(void)
{
    spin(200);
}

KEEP static void short_task(void)
{
    EFFECT();
}

KEEP static void last_words(void)
{
    EFFECT();
}

static void *work_beside(void *unused)
{
    for (; !terminated; done->side_steps++)
        side_step();
    return unused;
}

static void *run_short_task(void *unused)
{
    short_task();
    done->short_tasks++;
    return unused;
}

static void on_termination(int number)
{
    terminated = number;
}

int main(int argc, char **argv)
{
    int fd = open(argv[1], O_RDWR | O_CREAT, 0600);
    if (fd < 0 || ftruncate(fd, sizeof *done) != 0)
        return 1;
    done = mmap(NULL, sizeof *done, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    done->in_main = 1;
    paced = argc > 2;
    if (paced && strcmp(argv[2], "checkpoint") == 0)
        signal(SIGTERM, on_termination);
    pthread_t thread;
    if (!paced)
        pthread_create(&thread, NULL, work_beside, NULL);

    /* New names and new threads keep the file growing, so that kills land in that too. */
    for (int round = 0; !terminated; round++) {
        char name[32];
        snprintf(name, sizeof name, "round %d", round % 200);
        trace_push(name);
        for (int i = 0; i < 100; i++, done->steps++)
            step();
        trace_pop(name);
        if (paced)
            nap(0.01);
        else if (round % 8 == 0 && pthread_create(&thread, NULL, run_short_task, NULL) == 0)
            pthread_detach(thread);
    }
    last_words();
    puts("checkpoint written");
    fflush(stdout);
    for (;;)
        pause();
}
