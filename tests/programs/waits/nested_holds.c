/* A recursive mutex is held for long by its outer acquisition. Other locks are taken inside, and
 * let go out of order. */
#include <pthread.h>

#include "support/work.h"

static pthread_mutex_t registry = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_mutex_t other = PTHREAD_MUTEX_INITIALIZER;

KEEP static void *visitor(void *unused)
{
    double start = now();
    pthread_mutex_lock(&registry);
    tell("waited", now() - start);
    pthread_mutex_unlock(&registry);
    return unused;
}

KEEP static void inner(void)
{
    pthread_mutex_lock(&registry);
    pthread_mutex_unlock(&registry);
    pthread_mutex_lock(&other);
}

KEEP static void let_go(void)
{
    pthread_mutex_unlock(&registry);
    pthread_mutex_unlock(&other);
}

KEEP static void outer(pthread_t *thread)
{
    pthread_mutex_lock(&registry);
    pthread_create(thread, NULL, visitor, NULL);
    nap(0.15);
    inner();
    nap(0.1);
    let_go();
}

int main(void)
{
    pthread_t thread;
    outer(&thread);
    return pthread_join(thread, NULL);
}
