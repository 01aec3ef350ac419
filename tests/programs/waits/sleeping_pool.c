/* Workers of C11's kind sleep on a condition, and one more on a semaphore, while the main thread
 * prepares their work. All along it takes and drops the condition's mutex, which is free. */
#include <semaphore.h>
#include <threads.h>

#include "support/work.h"

enum {
    WORKERS = 4
};

static mtx_t queue_lock;
static cnd_t queue_filled;
static sem_t tickets;
static int ready;

KEEP static int pool_worker(void *unused)
{
    (void)unused;
    mtx_lock(&queue_lock);
    double start = now();
    while (!ready)
        cnd_wait(&queue_filled, &queue_lock);
    double slept = now() - start;
    mtx_unlock(&queue_lock);
    tell("slept", slept);
    return 0;
}

KEEP static void write_results(void)
{
    nap(0.15);
}

KEEP static int ticket_worker(void *unused)
{
    (void)unused;
    sem_wait(&tickets);
    write_results();
    return 42;
}

KEEP static void prepare(void)
{
    for (int i = 0; i < 30; i++) {
        burn(0.01);
        mtx_lock(&queue_lock);
        mtx_unlock(&queue_lock);
    }
}

KEEP static void submit(void)
{
    mtx_lock(&queue_lock);
    ready = 1;
    mtx_unlock(&queue_lock);
    cnd_broadcast(&queue_filled);
    sem_post(&tickets);
}

int main(void)
{
    thrd_t threads[WORKERS + 1];
    int result = 0;
    mtx_init(&queue_lock, mtx_plain);
    cnd_init(&queue_filled);
    sem_init(&tickets, 0, 0);
    for (int i = 0; i <= WORKERS; i++)
        thrd_create(&threads[i], i < WORKERS ? pool_worker : ticket_worker, NULL);
    prepare();
    submit();
    for (int i = 0; i <= WORKERS; i++)
        thrd_join(threads[i], &result);
    return result != 42;
}
