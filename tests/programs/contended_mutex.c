/* One mutex that a thread must wait for, a known number of times, and one that is always free. */
#include <pthread.h>
#include <semaphore.h>

#include "support/work.h"

enum {
    ROUNDS = 3
};

static pthread_mutex_t busy_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t free_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t held, passed;

KEEP static void *waiter(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        sem_wait(&held);
        if (pthread_mutex_trylock(&busy_lock) != EBUSY)
            puts("the lock was free");
        double start = now();
        pthread_mutex_lock(&busy_lock);
        tell("waited", now() - start);
        pthread_mutex_unlock(&busy_lock);
        sem_post(&passed);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    sem_init(&held, 0, 0);
    sem_init(&passed, 0, 0);
    pthread_create(&thread, NULL, waiter, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&busy_lock);
        sem_post(&held);
        nap(0.15);
        pthread_mutex_unlock(&busy_lock);
        sem_wait(&passed);
    }
    for (int i = 0; i < 1000; i++) {
        pthread_mutex_lock(&free_lock);
        pthread_mutex_unlock(&free_lock);
    }
    return pthread_join(thread, NULL);
}
