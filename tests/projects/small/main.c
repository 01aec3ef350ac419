/* The program of a small project that many kinds of build are tried on. */
#include <pthread.h>
#include <stdio.h>

#include "tally.h"

#ifndef GREETING
#define GREETING "total"
#endif

__attribute__((noinline)) static void *worker(void *unused)
{
    for (int i = 0; i < 5; i++)
        tally_add(i);
    return unused;
}

int main(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, worker, NULL) != 0)
        return 1;
    pthread_join(thread, NULL);
    printf("%s %d\n", GREETING, tally_add(32));
    return 0;
}
