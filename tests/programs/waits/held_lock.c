/* held_lock KIND: a thread holds a lock of that kind for long in one function and briefly in
 * another, while two others wait. The waiters print how long they waited for each. */
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <threads.h>

#include "support/work.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, robust;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spin_lock;
static sem_t semaphore;
static mtx_t c11_mutex;

static const char *kind;
static int holds, waiting, served;

UNHOOKED int is(const char *name)
{
    return strcmp(kind, name) == 0;
}

UNHOOKED const struct timespec *never(struct timespec *time, clockid_t clock)
{
    clock_gettime(clock, time);
    time->tv_sec += 1000;
    return time;
}

/* A macro, so that each lock call has its caller's line. */
#define TAKE(holder)                                                                               \
    (is("mutex")   ? pthread_mutex_lock(&mutex)                                                    \
     : is("timed") ? pthread_mutex_timedlock(&mutex, never(&time, CLOCK_REALTIME))                 \
     : is("clock")                                                                                 \
         ? pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, never(&time, CLOCK_MONOTONIC))         \
     : is("try")    ? ((holder) ? pthread_mutex_trylock(&mutex) : pthread_mutex_lock(&mutex))      \
     : is("robust") ? pthread_mutex_lock(&robust)                                                  \
     : is("writer")                                                                                \
         ? ((holder) ? pthread_rwlock_wrlock(&rwlock)                                              \
                     : pthread_rwlock_timedrdlock(&rwlock, never(&time, CLOCK_REALTIME)))          \
     : is("reader")    ? ((holder) ? pthread_rwlock_rdlock(&rwlock)                                \
                                   : pthread_rwlock_clockwrlock(&rwlock, CLOCK_MONOTONIC,          \
                                                                never(&time, CLOCK_MONOTONIC)))    \
     : is("spin")      ? pthread_spin_lock(&spin_lock)                                             \
     : is("semaphore") ? sem_wait(&semaphore)                                                      \
                       : mtx_lock(&c11_mutex))

UNHOOKED int give_back(void)
{
    return is("robust")                   ? pthread_mutex_unlock(&robust)
           : is("writer") || is("reader") ? pthread_rwlock_unlock(&rwlock)
           : is("spin")                   ? pthread_spin_unlock(&spin_lock)
           : is("semaphore")              ? sem_post(&semaphore)
           : is("c11")                    ? mtx_unlock(&c11_mutex)
                                          : pthread_mutex_unlock(&mutex);
}

UNHOOKED void await(int *counter, int value)
{
    while (__atomic_load_n(counter, __ATOMIC_ACQUIRE) < value)
        nap(0.001);
}

UNHOOKED void hold_for(double seconds)
{
    int round = __atomic_add_fetch(&holds, 1, __ATOMIC_RELEASE);
    await(&waiting, 2 * round);
    nap(seconds);
    give_back();
    await(&served, 2 * round);
}

KEEP static void peek_cache(void)
{
    struct timespec time;
    if (TAKE(1) == 0)
        hold_for(0.05);
}

KEEP static void flush_cache(void)
{
    struct timespec time;
    if (TAKE(1) == 0) /* the guilty line */
        hold_for(0.25);
}

KEEP static void *look_up(void *unused)
{
    struct timespec time;
    for (int round = 1; round <= 2; round++) {
        await(&holds, round);
        __atomic_add_fetch(&waiting, 1, __ATOMIC_RELEASE);
        double start = now();
        if (TAKE(0) != 0)
            puts("failed");
        double waited = now() - start;
        give_back();
        tell(round == 1 ? "peek" : "flush", waited);
        __atomic_add_fetch(&served, 1, __ATOMIC_RELEASE);
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[2];
    pthread_mutexattr_t attributes;
    kind = argv[argc - 1];
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    pthread_spin_init(&spin_lock, PTHREAD_PROCESS_PRIVATE);
    sem_init(&semaphore, 0, 1);
    mtx_init(&c11_mutex, mtx_plain);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, look_up, NULL);
    peek_cache();
    flush_cache();
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
