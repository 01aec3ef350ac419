/* deadlocks KIND: hangs in a way of that kind, most of them deadlocks, until it is killed. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <trace.h>
#include <unistd.h>

#include "support/work.h"

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t both;
static const char *kind;

UNHOOKED int is(const char *name)
{
    return strcmp(kind, name) == 0;
}

KEEP static void *deposit(void *unused)
{
    struct timespec never = {time(NULL) + 1000, 0};
    trace_thread_name("teller");
    if (is("rwlock"))
        pthread_rwlock_rdlock(&table);
    else
        pthread_mutex_lock(&right); /* the teller's hold */
    pthread_barrier_wait(&both);
    if (is("timed"))
        pthread_mutex_timedlock(&left, &never);
    else if (is("slow"))
        pause();
    else
        pthread_mutex_lock(&left);
    return unused;
}

KEEP static void withdraw(pthread_t teller)
{
    TRACE_SCOPE("transfer");
    pthread_mutex_lock(&left);
    pthread_barrier_wait(&both);
    if (is("join"))
        pthread_join(teller, NULL);
    else if (is("rwlock"))
        pthread_rwlock_wrlock(&table);
    else
        pthread_mutex_lock(&right);
}

KEEP static void *customer(void *unused)
{
    pthread_mutex_lock(&left);
    return unused;
}

KEEP static void audit(void)
{
    pthread_mutex_lock(&left);
    for (int i = 0; i < 1000; i++)
        if (pthread_create(&(pthread_t){0}, NULL, customer, NULL) != 0)
            abort();
    pause();
}

int main(int argc, char **argv)
{
    pthread_t teller;
    kind = argv[argc - 1];
    alarm(60);
    if (is("crowd"))
        audit();
    pthread_barrier_init(&both, NULL, 2);
    pthread_create(&teller, NULL, deposit, NULL);
    withdraw(teller);
    return 0;
}
