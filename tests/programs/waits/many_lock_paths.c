/* many_lock_paths COUNT: two threads meet at a barrier and then take one lock, on that many call
 * paths each. One holds the lock until the other waits for it. */
#include "support/must.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static int count;

KEEP static void meet(int is_holder)
{
    if (is_holder)
        pthread_mutex_lock(&lock);
    pthread_barrier_wait(&barrier);
    if (!is_holder)
        pthread_mutex_lock(&lock);
    while (is_holder && __atomic_load_n(&lock.__data.__lock, __ATOMIC_RELAXED) < 2)
        nap(0.00005);
    pthread_mutex_unlock(&lock);
    pthread_barrier_wait(&barrier);
}

static void one(int bits, int is_holder);

KEEP static void zero(int bits, int is_holder)
{
    bits == 1 ? meet(is_holder) : (bits & 1 ? one : zero)(bits / 2, is_holder);
}

KEEP static void one(int bits, int is_holder)
{
    bits == 1 ? meet(is_holder) : (bits & 1 ? one : zero)(bits / 2, is_holder);
    EFFECT();
}

static void *run(void *is_holder)
{
    for (int i = count; i < 2 * count; i++)
        zero(i, is_holder != NULL);
    return NULL;
}

int main(int argc, char **argv)
{
    count = (int)strtol(argv[argc - 1], NULL, 10);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t other = start_thread(run, NULL);
    run(&count);
    join_thread(other);
    return 0;
}
