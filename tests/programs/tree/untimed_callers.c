/* A timed function and a lock are reached through functions that have no hooks. */
#include <alloca.h>
#include <pthread.h>
#include <stdlib.h>

#include "support/work.h"

#define UNTIMED __attribute__((no_instrument_function)) KEEP static

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

KEEP static void leaf(void)
{
    EFFECT();
}

UNTIMED void middle(void)
{
    leaf();
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    EFFECT();
}

/* These two have frames of one size, so only a return address tells them apart. */
UNTIMED void left(void)
{
    middle();
    EFFECT();
}

UNTIMED void right(void)
{
    middle();
    spin(1);
}

UNTIMED void growing(size_t bytes)
{
    volatile char *room = alloca(bytes);
    middle();
    *room = 0;
}

/* Reaches the lock in more ways than are told apart. */
UNTIMED void branch(int depth)
{
    if (!depth) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
        return;
    }
    branch(depth - 1);
    spin(1);
    branch(depth - 1);
    EFFECT();
}

KEEP static void sleeper(void)
{
    tell("slept", nap(0.03));
}

UNHOOKED void inlined(void)
{
    sleeper();
    EFFECT();
}

KEEP static void everywhere(void)
{
    EFFECT();
}

UNHOOKED void one_of_its_callers(void)
{
    everywhere();
    EFFECT();
}

KEEP static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int main(void)
{
    for (size_t i = 0; i < 60; i++) {
        (i % 3 ? left : right)();
        leaf();
        if (i % 2)
            growing(16 * i);
    }
    branch(12);
    inlined();
    one_of_its_callers();
    everywhere();
    int pair[] = {2, 1};
    qsort(pair, 2, sizeof *pair, compare);
    return pair[0] != 1;
}
