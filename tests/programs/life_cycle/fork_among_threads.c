/* Forks again and again while other threads are in hooks and wrappers. Each child starts a thread.
 */
#include "support/must.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int done;

KEEP static void *in_child(void *unused)
{
    return unused;
}

KEEP static void lock_once(void)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

KEEP static void *work(void *unused)
{
    while (!__atomic_load_n(&done, __ATOMIC_RELAXED))
        lock_once();
    return unused;
}

int main(void)
{
    pthread_t thread = start_thread(work, NULL);
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0)
            return join_thread(start_thread(in_child, NULL)) != NULL;
        MUST(status_of(child) == 0);
    }
    __atomic_store_n(&done, 1, __ATOMIC_RELAXED);
    join_thread(thread);
    return 0;
}
