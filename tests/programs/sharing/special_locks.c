/* Prints what each call returns for robust, recursive, error-checking, priority and process-shared
 * mutexes. */
#include <string.h>
#include <sys/mman.h>

#include "support/must.h"

#define SHOW(call) printf("%s: %s: %s\n", __func__, #call, strerror(call))

static const struct timespec past = {1, 0}, invalid = {0, -1};

UNHOOKED void init(pthread_mutex_t *mutex, int (*set)(pthread_mutexattr_t *, int), int value)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    MUST(set(&attributes, value) == 0 && pthread_mutex_init(mutex, &attributes) == 0);
}

KEEP static void *die_holding(void *mutex)
{
    pthread_mutex_lock(mutex);
    return NULL;
}

KEEP static void robust(void)
{
    static pthread_mutex_t robust_lock;
    init(&robust_lock, pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
    join_thread(start_thread(die_holding, &robust_lock));
    SHOW(pthread_mutex_lock(&robust_lock));
    SHOW(pthread_mutex_consistent(&robust_lock));
    SHOW(pthread_mutex_unlock(&robust_lock));
    join_thread(start_thread(die_holding, &robust_lock));
    SHOW(pthread_mutex_trylock(&robust_lock));
    SHOW(pthread_mutex_unlock(&robust_lock));
    SHOW(pthread_mutex_lock(&robust_lock));
    SHOW(pthread_mutex_timedlock(&robust_lock, &past));
}

KEEP static void relock(pthread_mutex_t *mutex)
{
    SHOW(pthread_mutex_lock(mutex));
    SHOW(pthread_mutex_trylock(mutex));
    SHOW(pthread_mutex_timedlock(mutex, &past));
    SHOW(pthread_mutex_timedlock(mutex, &invalid));
    SHOW(pthread_mutex_clocklock(mutex, CLOCK_PROCESS_CPUTIME_ID, &past));
    SHOW(pthread_mutex_destroy(mutex));
}

KEEP static void by_kind(void)
{
    static pthread_mutex_t recursive_lock, checking_lock, inheriting_lock, ceiling_lock;
    init(&recursive_lock, pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE);
    init(&checking_lock, pthread_mutexattr_settype, PTHREAD_MUTEX_ERRORCHECK);
    init(&inheriting_lock, pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);
    init(&ceiling_lock, pthread_mutexattr_setprotocol, PTHREAD_PRIO_PROTECT);
    SHOW(pthread_mutex_unlock(&recursive_lock));
    SHOW(pthread_mutex_unlock(&checking_lock));
    relock(&recursive_lock);
    relock(&checking_lock);
    SHOW(pthread_mutex_lock(&checking_lock));
    relock(&inheriting_lock);
    SHOW(pthread_mutex_lock(&ceiling_lock));
}

KEEP static void shared(void)
{
    struct {
        pthread_mutex_t mutex;
        int count;
    } *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    init(&memory->mutex, pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED);
    fflush(stdout);
    pid_t child = fork();
    for (int i = 0; i < 20000; i++) {
        MUST(pthread_mutex_lock(&memory->mutex) == 0);
        memory->count++;
        MUST(pthread_mutex_unlock(&memory->mutex) == 0);
    }
    if (child == 0)
        exit(0);
    MUST(status_of(child) == 0 && memory->count == 40000);
}

int main(void)
{
    robust();
    by_kind();
    shared();
    return 0;
}
