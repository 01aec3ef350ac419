/* Threads that spend their time in hooks and wrappers are cancelled asynchronously. */
#include "support/must.h"

static int started;

LEAF(leaf)
LEAF(after)

KEEP static void *work(void *unused)
{
    pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    __atomic_store_n(&started, 1, __ATOMIC_RELEASE);
    for (;;) {
        pthread_mutex_lock(&own);
        leaf();
        pthread_mutex_unlock(&own);
    }
    return unused;
}

int main(void)
{
    for (int i = 0; i < 200; i++) {
        pthread_t thread = start_thread(work, NULL);
        while (!__atomic_exchange_n(&started, 0, __ATOMIC_ACQUIRE))
            nap(0.0001);
        pthread_cancel(thread);
        MUST(join_thread(thread) == PTHREAD_CANCELED);
    }
    after();
    return 0;
}
