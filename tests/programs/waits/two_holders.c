/* Two callers hold a lock through one helper, for different times, while a pool waits for work. */
#include <semaphore.h>

#include "support/must.h"

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t work_to_do;

KEEP static void lock_table(void)
{
    MUST(pthread_mutex_lock(&table_lock) == 0);
}

KEEP static void *look_up(void *unused)
{
    lock_table();
    pthread_mutex_unlock(&table_lock);
    return unused;
}

UNHOOKED void keep_a_reader_waiting(double seconds)
{
    lock_table();
    pthread_t reader = start_thread(look_up, NULL);
    nap(seconds);
    pthread_mutex_unlock(&table_lock);
    join_thread(reader);
}

KEEP static void rebuild(void)
{
    keep_a_reader_waiting(0.4);
}

KEEP static void compact(void)
{
    keep_a_reader_waiting(0.2);
}

KEEP static void *pool_worker(void *unused)
{
    while (sem_wait(&work_to_do) != 0)
        continue;
    return unused;
}

int main(void)
{
    sem_init(&work_to_do, 0, 0);
    pthread_t worker = start_thread(pool_worker, NULL);
    rebuild();
    compact();
    sem_post(&work_to_do);
    join_thread(worker);
    return 0;
}
