/* One thread calls pthread_exit from deep down. Others are cancelled inside a wrapped wait. */
#include "support/must.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_key_t key;
static int value;

KEEP static void forget(void *unused)
{
    (void)unused;
}

KEEP static void unlock(void *held)
{
    MUST(pthread_mutex_unlock(held) == 0);
}

KEEP static void leave(void)
{
    pthread_exit(&value);
}

KEEP static void *exits(void *unused)
{
    pthread_setspecific(key, &value);
    leave();
    return unused;
}

KEEP static void *waits(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(unlock, &mutex);
    while (!value)
        pthread_cond_wait(&never, &mutex);
    pthread_cleanup_pop(1);
    return unused;
}

KEEP static void *joins(void *other)
{
    return join_thread(*(pthread_t *)other);
}

KEEP static void afterwards(void)
{
    pthread_mutex_lock(&mutex);
    nap(0.1);
    pthread_mutex_unlock(&mutex);
}

int main(void)
{
    pthread_key_create(&key, forget);
    MUST(join_thread(start_thread(exits, NULL)) == &value);
    pthread_t waiter = start_thread(waits, NULL), joiner = start_thread(joins, &waiter);
    pthread_cancel(joiner);
    MUST(join_thread(joiner) == PTHREAD_CANCELED);
    pthread_cancel(waiter);
    MUST(join_thread(waiter) == PTHREAD_CANCELED);
    afterwards();
    return 0;
}
