/* Two threads take one mutex 1,000 times each, and main computes. -DLIBRARY leaves out main. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>

void *count(void *unused);

#ifndef PROGRAM
static pthread_mutex_t tally_lock = PTHREAD_MUTEX_INITIALIZER;
static int tally;

void *count(void *unused)
{
    for (int i = 0; i < 1000; i++) {
        pthread_mutex_lock(&tally_lock);
        tally++;
        pthread_mutex_unlock(&tally_lock);
    }
    return unused;
}
#endif

#ifndef LIBRARY
__attribute__((noinline)) static void compute(void)
{
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 10;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

int main(void)
{
    pthread_t other;
    pthread_create(&other, NULL, count, NULL);
    count(NULL);
    pthread_join(other, NULL);
    compute();
    puts("done");
    return 0;
}
#endif
