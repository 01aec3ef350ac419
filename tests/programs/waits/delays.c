/* delays WAY: threads wait for each other in that way, because of guilty() and sometimes of
 * accomplice(). All do shared() alike, and rival() would be awaited if guilty() were gone. Each of
 * these prints how long it took, and the waits that matter print theirs as `waited`. */
#include <omp.h>
#include <semaphore.h>
#include <string.h>

#include "support/must.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t pair;
static sem_t permits, posts;
static int stage, signalled;

#define WORK(name)                                                                                 \
    KEEP static void name(double seconds)                                                          \
    {                                                                                              \
        tell(#name, nap(seconds));                                                                 \
    }
WORK(guilty)
WORK(accomplice)
WORK(shared)
WORK(rival)

#define WAIT(call)                                                                                 \
    do {                                                                                           \
        double start = now();                                                                      \
        call;                                                                                      \
        tell("waited", now() - start);                                                             \
    } while (0)

/* These two order the threads by no wait that the profiler sees. */
UNHOOKED void advance(void)
{
    __atomic_add_fetch(&stage, 1, __ATOMIC_SEQ_CST);
}

UNHOOKED void await(int wanted)
{
    while (__atomic_load_n(&stage, __ATOMIC_SEQ_CST) < wanted)
        nap(0.001);
}

/* ---- Locks. A holder's name ends in that of its work. ---- */

#define HOLDER(name, work, take, give_back)                                                        \
    KEEP static void name(double seconds)                                                          \
    {                                                                                              \
        take;                                                                                      \
        advance();                                                                                 \
        await(3);                                                                                  \
        work(seconds);                                                                             \
        give_back;                                                                                 \
    }
HOLDER(locks_guilty, guilty, pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex))
HOLDER(locks_accomplice, accomplice, WAIT(pthread_mutex_lock(&mutex)), pthread_mutex_unlock(&mutex))
HOLDER(reads_guilty, guilty, pthread_rwlock_rdlock(&rwlock), pthread_rwlock_unlock(&rwlock))
HOLDER(reads_accomplice, accomplice, pthread_rwlock_rdlock(&rwlock), pthread_rwlock_unlock(&rwlock))
HOLDER(takes_guilty, guilty, sem_wait(&permits), sem_post(&permits))
HOLDER(takes_accomplice, accomplice, sem_wait(&permits), sem_post(&permits))

/* The last to get the mutex waits for both of the others in turn. */
static void by_mutex(int thread)
{
    if (!thread) {
        shared(0.2);
        locks_guilty(0.3);
        return;
    }
    await(1);
    advance();
    locks_accomplice(0.2);
}

KEEP static void glance(void)
{
    if (pthread_rwlock_tryrdlock(&rwlock) == 0)
        pthread_rwlock_unlock(&rwlock);
}

/* One reader holds on. Another glances often, and holds it too for the first half of that time. */
static void by_readers(int thread)
{
    if (thread == 0) {
        reads_guilty(0.6);
    } else if (thread == 1) {
        for (int i = 0; i < 30; i++) {
            glance();
            if (i == 0)
                reads_accomplice(0.3);
            nap(0.005);
        }
    } else {
        await(2);
        advance();
        WAIT(pthread_rwlock_wrlock(&rwlock));
        pthread_rwlock_unlock(&rwlock);
    }
}

/* Both permits are held, and the longer hold ends when nobody waits any more. */
static void by_permits(int thread)
{
    if (thread == 0) {
        takes_guilty(0.6);
    } else if (thread == 1) {
        takes_accomplice(0.4);
    } else {
        await(2);
        advance();
        WAIT(sem_wait(&permits));
        sem_post(&permits);
    }
}

/* ---- Other waits of POSIX threads ---- */

static void by_barrier(int thread)
{
    if (thread == 2)
        return;
    shared(0.3);
    if (thread == 0) {
        guilty(0.3);
        accomplice(0.25);
    }
    WAIT(pthread_barrier_wait(&pair));
}

/* A barrier as programs make it for themselves. */
static void by_meeting(int thread)
{
    if (thread == 2)
        return;
    shared(0.3);
    if (thread == 0)
        guilty(0.3);
    pthread_mutex_lock(&mutex);
    if (++signalled == 2)
        pthread_cond_broadcast(&condition);
    while (signalled < 2)
        pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
}

/* The thread that is late at the barrier was waiting for a third. */
static void by_relay(int thread)
{
    if (thread == 2) {
        shared(0.1);
        guilty(0.4);
        sem_post(&posts);
        return;
    }
    shared(0.1);
    if (thread == 0)
        sem_wait(&posts);
    WAIT(pthread_barrier_wait(&pair));
}

static void by_post(int thread)
{
    if (thread == 0) {
        guilty(0.4);
        sem_post(&posts);
    } else if (thread == 1) {
        WAIT(sem_wait(&posts));
        shared(0.1);
    }
}

/* The signal comes early, but the mutex stays held. */
static void by_condition(int thread)
{
    if (thread == 0) {
        await(1);
        pthread_mutex_lock(&mutex);
        signalled = 1;
        pthread_cond_signal(&condition);
        guilty(0.4);
        pthread_mutex_unlock(&mutex);
    } else if (thread == 1) {
        pthread_mutex_lock(&mutex);
        advance();
        while (!signalled)
            WAIT(pthread_cond_wait(&condition, &mutex));
        pthread_mutex_unlock(&mutex);
        shared(0.1);
    }
}

/* ---- OpenMP ---- */

/* The primary thread is the last, and so waits for nobody. */
static void by_primary(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0)
        guilty(0.5);
    else
        rival(0.1);
    shared(0.05);
}

/* One thread of one inner team holds up both teams. */
static void by_nesting(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    {
        int team = omp_get_thread_num();
#pragma omp parallel num_threads(2)
        {
            shared(0.1);
            if (team == 1 && omp_get_thread_num() == 1)
                guilty(0.3);
        }
    }
}

KEEP static void enters_guilty(void)
{
#pragma omp critical
    {
        advance();
        await(2);
        guilty(0.4);
    }
}

static void by_critical(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        enters_guilty();
    } else {
        await(1);
        advance();
#pragma omp critical
        shared(0.1);
    }
}

/* Idle threads run the tasks. */
static void by_tasks(void)
{
#pragma omp parallel num_threads(3)
#pragma omp single
    for (int round = 1; round <= 2; round++) {
        shared(0.1);
#pragma omp task
        {
            advance();
            guilty(0.25);
        }
#pragma omp task
        {
            advance();
            rival(0.05);
        }
        await(2 * round);
#pragma omp taskwait
    }
}

static void by_dependences(void)
{
    static char first, second;
#pragma omp parallel num_threads(3)
#pragma omp single
    {
#pragma omp task depend(out : first)
        {
            advance();
            guilty(0.5);
        }
#pragma omp task depend(out : second)
        {
            advance();
            rival(0.15);
        }
#pragma omp task depend(in : first, second)
        shared(0.2);
        await(2);
    }
}

/* One thread runs a long task while the other runs all the short ones. They could share those. */
static void by_backlog(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 13; i++) {
#pragma omp task
        if (__atomic_fetch_add(&stage, 1, __ATOMIC_SEQ_CST) == 0)
            guilty(0.7);
        else
            shared(0.05);
    }
}

static const struct way {
    const char *name;
    void (*of_thread)(int thread), (*of_team)(void);
} ways[] = {{"mutex", by_mutex, NULL},
            {"readers", by_readers, NULL},
            {"permits", by_permits, NULL},
            {"barrier", by_barrier, NULL},
            {"meeting", by_meeting, NULL},
            {"relay", by_relay, NULL},
            {"post", by_post, NULL},
            {"condition", by_condition, NULL},
            {"primary", NULL, by_primary},
            {"nesting", NULL, by_nesting},
            {"critical", NULL, by_critical},
            {"tasks", NULL, by_tasks},
            {"dependences", NULL, by_dependences},
            {"backlog", NULL, by_backlog}},
  *way;

static void *run(void *number)
{
    way->of_thread(*(const int *)number);
    return NULL;
}

int main(int argc, char **argv)
{
    static int numbers[] = {0, 1, 2};
    pthread_t threads[3];
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        way = strcmp(ways[i].name, argv[argc - 1]) == 0 ? &ways[i] : way;
    MUST(way);
    if (way->of_team) {
        way->of_team();
        return 0;
    }
    pthread_barrier_init(&pair, NULL, 2);
    sem_init(&permits, 0, 2);
    sem_init(&posts, 0, 0);
    for (int i = 0; i < 3; i++)
        threads[i] = start_thread(run, &numbers[i]);
    for (int i = 0; i < 3; i++)
        join_thread(threads[i]);
    return 0;
}
